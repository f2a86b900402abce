"""Picturing a face from a voice."""
