"""Frozen backbones, the feature cache, kernel heads and neighbour search."""
