"""Python's syntax, run on symbolic values."""
