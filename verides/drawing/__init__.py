"""A neutral description of a diagram, and its rendering as SVG and DOT."""

from verides.drawing.diagram import Diagram, DrawingError, Edge, Node, Overview, Point, Shape
from verides.drawing.dot import to_dot
from verides.drawing.svg import to_svg
from verides.drawing.wording import worded

__all__ = [
    "Diagram",
    "DrawingError",
    "Edge",
    "Node",
    "Overview",
    "Point",
    "Shape",
    "to_dot",
    "to_svg",
    "worded",
]
