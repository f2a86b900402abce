"""Reading lines and pages of text."""
