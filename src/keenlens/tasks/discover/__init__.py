"""Finding concepts in unlabelled pictures."""
