"""Describe a model, and draw it in its own notation or as an event graph."""

from verides.showing.shown import Shown

__all__ = ["Shown"]
