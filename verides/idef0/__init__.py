"""IDEF0: a hierarchy of activities, checked for syntax and balance, and run if it has times."""

from verides.idef0.boxes import Box, Idef0Error
from verides.idef0.hierarchy import Idef0

__all__ = [
    "Box",
    "Idef0",
    "Idef0Error",
]
