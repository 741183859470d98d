"""Event graphs: vertices that change the state, and edges that schedule and cancel them."""

from verides.eventgraph.changes import (
    Add,
    Change,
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
from verides.eventgraph.formulas import Formula
from verides.eventgraph.graph import EventGraph, Graph
from verides.eventgraph.vertices import RUN, Cancel, Edge, Vertex

__all__ = [
    "RUN",
    "Add",
    "Cancel",
    "Change",
    "Count",
    "Edge",
    "EventGraph",
    "Formula",
    "Graph",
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
