"""Exhaustive exploration: breadth first in native code, or by a diagram for a large plain net."""
