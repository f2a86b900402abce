"""Which class, or which tags, a whole picture has."""
