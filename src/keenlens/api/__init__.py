"""The public functions. Each command is a thin shell over the one of its name."""
