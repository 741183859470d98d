"""Whatever an event graph works out: a value, a distribution, a name, or a function of names."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from attrs import field, frozen

from verides.authoring.constants import plain
from verides.authoring.mistakes import NotationError, here
from verides.kernel.distributions import Distribution, as_distribution


@frozen(eq=False)
class Formula:
    names: tuple[str, ...]
    """The variables and parameters that it reads, with `now` and `pending`."""
    function: Callable[..., Any]
    """Takes their values, in that order."""
    written: str | None = None
    is_constant: bool = False
    place: str = field(factory=here, repr=False)

    @property
    def value(self) -> Any:
        assert self.is_constant
        return self.function()

    @property
    def name(self) -> str | None:
        """The one name of which it consists, if it does."""
        return self.names[0] if self.names == (str(self),) else None

    def __str__(self) -> str:
        if self.written is not None:
            return self.written
        from verides.compiler.syntax.source import lambda_text

        if text := lambda_text(self.function):
            return text.replace("vd.", "")
        return f"{getattr(self.function, '__name__', 'function')}({', '.join(self.names)})"


def formula(given: Any) -> Formula:
    """Text is a name. A function asks for values by the names of its parameters."""
    if isinstance(given, Formula):
        return given
    if isinstance(given, str):
        if not given.isidentifier():
            raise NotationError(
                f"text stands for one variable or parameter, and {given!r} is not a name. For an "
                'expression write `lambda Q: Q + 1`, and for text as a value `lambda: "some text"`'
            )
        return Formula((given,), lambda value: value, given)
    if isinstance(given, type) and issubclass(given, Distribution):
        raise NotationError(f"give {given.__name__}(...) its parameters")
    if callable(given) and as_distribution(given) is None:
        return Formula(_asked_for(given), given)
    law = as_distribution(given)
    return constant(plain(given) if law is None else law)


def constant(value: Any, written: str | None = None) -> Formula:
    return Formula((), lambda: value, repr(value) if written is None else written, True)


def _asked_for(function: Callable[..., Any]) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise NotationError(f"{function!r} names no variable: write `lambda Q: ...`") from None
    needed = [each for each in parameters if each.default is each.empty]
    if any(each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in needed):
        raise NotationError(
            "a function lists the names that it reads, with no *: `lambda Q, S: ...`"
        )
    return tuple(each.name for each in needed)


def optional(given: Any) -> Formula | None:
    return None if given is None else formula(given)


def several(given: Any) -> tuple[Formula, ...]:
    """A list of them, or one alone."""
    return tuple(map(formula, given if isinstance(given, list | tuple) else [given]))
