"""What generated code calls, written as Python in the compiled subset.

These functions run only as machine code. An address is an int, and 0 is no address.
"""
