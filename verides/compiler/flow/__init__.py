"""Symbolic values, and the blocks that follow each path through the code."""
