"""IDEF0: a hierarchy of activities, checked for syntax and balance, and run if it has times."""

from verides.idef0.boxes import Box, Idef0Error
from verides.idef0.diagrams import Diagram, End, Link
from verides.idef0.hierarchy import Hierarchy, Idef0

__all__ = ["Box", "Diagram", "End", "Hierarchy", "Idef0", "Idef0Error", "Link"]
