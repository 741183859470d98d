"""A hint to the compiler, for a long method that many events call."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def compiled_apart(function: F) -> F:
    """A large model's run may call one copy of this method for each object.

    It takes no keywords, and its few arguments are values that a state could hold.
    """
    vars(function)["__apart__"] = True
    return function


def is_compiled_apart(function: object) -> bool:
    return type(function) is type(compiled_apart) and "__apart__" in vars(function)
