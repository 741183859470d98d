"""Functions that a notation makes, which stand for what a modeller wrote."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def placed(function: F, place: str, text: str | None = None) -> F:
    """With its place for messages and, if it was an expression, its text for diagrams."""
    vars(function).update({"__place__": place} | ({} if text is None else {"text": text}))
    return function
