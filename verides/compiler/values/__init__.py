"""What Python's operators, attributes and built-ins do to each kind of value."""
