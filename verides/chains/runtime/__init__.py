"""The routines that build and solve a chain, in the compiled subset of Python."""
