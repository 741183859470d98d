"""The few things that the prelude asks of the compiler itself. They are never run."""

from typing import Any, NoReturn


def compute(name: str, *args: Any) -> Any:
    """One of the IR's operations."""
    raise NotImplementedError


def give_up(reason: str) -> NoReturn:
    """Leave what happens here to the reference kernel."""
    raise NotImplementedError


def content(container: Any) -> tuple[Any, ...]:
    """The items of a list, or the pairs of a dict."""
    raise NotImplementedError


def become(container: Any, items: tuple[Any, ...]) -> None:
    """Replace the content of a list or a dict."""
    raise NotImplementedError


def same(a: Any, b: Any) -> bool:
    """How containers compare their items: `a is b or a == b`."""
    raise NotImplementedError


def blur() -> None:
    """Count a delay that is too short for the resolution."""
    raise NotImplementedError
