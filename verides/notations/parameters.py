"""NAME=VALUE: parameters as they are typed, read in the light of their defaults."""

from __future__ import annotations

import enum
import math
import numbers
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from verides.kernel.distributions import Distribution
from verides.notations.expressions import ExpressionError, constant
from verides.notations.expressions.parsing import likely_mend
from verides.notations.spec import SpecError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Typed(str):
    """A value as it was typed, whose type is not known until its parameter is."""

    __slots__ = ()


def assignments(words: Iterable[str]) -> dict[str, Typed]:
    """`["servers=2"]` in the form that `load` takes."""
    found: dict[str, Typed] = {}
    for word in words:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals):
            raise SpecError(f"a parameter is set as NAME=VALUE, with no spaces, not as {word!r}")
        if name in found:
            raise SpecError(f"{name} is set twice")
        found[name] = Typed(value)
    return found


def as_typed(value: Any) -> str:
    """The text that `interpreted` reads as this value, where there is one."""
    if isinstance(value, enum.Enum):
        return value.name
    return str(value) if isinstance(value, str | numbers.Number) else repr(value)


def interpreted(name: str, value: Any, default: Any, annotation: object = "") -> Any:
    """A typed value as the kind of thing that the default is. Any other value is left alone."""
    if not isinstance(value, Typed):
        return value
    text = str(value)

    def refusal(wanted: str) -> SpecError:
        mend = likely_mend(text) * wanted.startswith("a number")
        return SpecError(f"{name} must be {wanted}, not {text!r:.80}{mend}")

    if isinstance(default, enum.Enum):
        members = type(default).__members__
        spellings = {key.lower(): member for key, member in members.items()} | dict(members)
        if (member := spellings.get(text, spellings.get(text.lower()))) is None:
            raise refusal(f"one of {', '.join(members)}")
        return member
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        if text.lower() not in _TRUTH:
            raise refusal("true or false")
        return _TRUTH[text.lower()]
    if text.lower() == "none" and (default is None or "None" in str(annotation)):
        return None
    is_number = isinstance(default, int | float)
    try:
        found = _value(text)
    except ExpressionError as error:
        if default is None and text.isidentifier():
            return _TRUTH.get(text.lower(), text)
        if is_number:
            raise refusal(f"a number, such as {default!r}") from None
        raise refusal(
            f"a value{f' such as {default!r}' * (default is not None)} ({error})"
        ) from None
    if is_number:
        if isinstance(found, bool) or not isinstance(found, int | float):
            raise refusal(f"a number, such as {default!r}")
        if isinstance(default, float):
            return float(found)
        if isinstance(found, int) or found.is_integer():
            return int(found)
        if annotation in (int, "int"):
            raise refusal("a whole number")
        return found  # People write `mean=2` for a parameter that may well be 2.5.
    if isinstance(default, tuple | list):
        items = found if isinstance(found, tuple) else (found,)
        return list(items) if isinstance(default, list) else items
    return found


def loosely(name: str, value: Any, default: Any) -> Any:
    """The same, where a number and a distribution may stand for each other, or None for either."""
    if isinstance(default, bool) or not isinstance(default, int | float):
        return interpreted(name, value, default, "object | None")
    if isinstance(value, Typed) and "(" in value:
        found = interpreted(name, value, None)
        if isinstance(found, Distribution):
            return found
    return interpreted(name, value, default if math.isfinite(default) else 1, "float | None")


def differs(value: Any, default: Any) -> bool:
    return value is not default and (value == default) is not True


def _value(text: str) -> Any:
    """Besides expressions, numbers as people type them: 007, Infinity, ∞. And lists: 1,2."""
    text = text.replace("∞", "inf").replace("\N{MINUS SIGN}", "-") if "'" not in text else text
    for kind in (int, float):
        with suppress(ValueError):
            if abs(number := kind(text)) <= sys.float_info.max or number in (math.inf, -math.inf):
                return number
    return constant(f"({text})" if "," in text else text)
