"""Event graphs: vertices that change the state, and edges that schedule and cancel them."""

from verides.eventgraph.changes import (
    Add,
    Count,
    If,
    Observe,
    Pop,
    Push,
    Remove,
    Set,
    Stop,
    Subtract,
)
from verides.eventgraph.graph import EventGraph
from verides.eventgraph.vertices import Cancel, Edge, Vertex

__all__ = [
    "Add",
    "Cancel",
    "Count",
    "Edge",
    "EventGraph",
    "If",
    "Observe",
    "Pop",
    "Push",
    "Remove",
    "Set",
    "Stop",
    "Subtract",
    "Vertex",
]
