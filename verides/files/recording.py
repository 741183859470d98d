"""Hearing which files a spec reads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def recording() -> Iterator[set[str]]:
    """The names by which files are opened for reading meanwhile, by whatever Python code."""
    _listen()
    opened: set[str] = set()
    token = _opened.set(opened)
    try:
        yield opened
    finally:
        _opened.reset(token)
        if (outer := _opened.get()) is not None:
            outer |= opened


@cache
def _listen() -> None:
    def hear(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened.get()) is not None:
            path, _, flags = args
            if not (isinstance(path, int) or flags & os.O_WRONLY):
                opened.add(os.fsdecode(path))

    sys.addaudithook(hear)
