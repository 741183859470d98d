"""Exhaustive breadth-first exploration, in native code."""

from verides.checking.exploration.counting import Exploration, explore

__all__ = ["Exploration", "explore"]
