"""Local pages."""
