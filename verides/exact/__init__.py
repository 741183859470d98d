"""Exact answers: the method that suits a spec, and what it found."""

from verides.exact.methods import solve
from verides.exact.refusals import NoMethod, Unreachable, Unsolved, Unstable
from verides.exact.request import MethodName, Request
from verides.exact.result import Solution, Value

__all__ = [
    "MethodName",
    "NoMethod",
    "Request",
    "Solution",
    "Unreachable",
    "Unsolved",
    "Unstable",
    "Value",
    "solve",
]
