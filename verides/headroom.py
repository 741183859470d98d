"""Room on Python's stack of frames, for work that calls deeply."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
_WORDS = 2**15


def with_headroom(function: Callable[P, R]) -> Callable[P, R]:
    """CPython maps a new piece of stack whenever a call passes the end of one, and unmaps it on
    return. A piece is 16 KB, or the next power of two, so a large frame brings as much to spare.
    """

    def roomy(*args: P.args, **named: P.kwargs) -> R:
        return function(*args, **named)

    roomy.__code__ = roomy.__code__.replace(co_stacksize=_WORDS)
    return wraps(function)(roomy)
