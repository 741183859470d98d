"""NAME=VALUE: parameters as they are typed, read in the light of their defaults."""

from __future__ import annotations

import ast
import enum
import math
import numbers
from collections.abc import Iterable
from typing import Any

from verides.kernel.distributions import Distribution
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


def interpreted(name: str, value: Any, default: Any, annotation: object = None) -> Any:
    """A typed value as the kind of thing that the default is. Any other value is left alone."""
    if not isinstance(value, Typed):
        return value
    text = str(value)

    def refusal(wanted: str) -> SpecError:
        return SpecError(f"{name} must be {wanted}, not {text!r}")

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
    number = _number(text)
    if isinstance(default, int | float):
        if number is None:
            raise refusal(f"a number, such as {default!r}")
        if isinstance(default, float):
            return float(number)
        if isinstance(number, int) or number.is_integer():
            return int(number)
        if annotation in (int, "int"):
            raise refusal("a whole number")
        return number  # People write `mean=2` for a parameter that may well be 2.5.
    try:
        literal = _literal(ast.parse(text, mode="eval").body) if number is None else number
    except (SyntaxError, ValueError, TypeError) as error:
        if isinstance(error, SpecError) or not (default is None and text.isidentifier()):
            detail = f" ({error})" if isinstance(error, SpecError) else ""
            raise refusal(f"a value such as {default!r}{detail}") from None
        return _TRUTH.get(text.lower(), text)
    if isinstance(default, tuple | list):
        items = literal if isinstance(literal, tuple | list) else (literal,)
        return list(items) if isinstance(default, list) else tuple(items)
    return literal


def _number(text: str) -> int | float | None:
    for kind in (int, float):
        try:
            number: int | float = kind(text)
        except ValueError:
            continue
        return None if isinstance(number, float) and math.isnan(number) else number
    return None


def _literal(node: ast.expr) -> Any:
    """A Python literal, or a distribution with literal parameters. No other code runs."""
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    from verides.kernel import distributions

    kind = getattr(distributions, ast.unparse(node.func).removeprefix("vd."), None)
    if not (isinstance(kind, type) and issubclass(kind, Distribution)):
        raise SpecError(f"{ast.unparse(node.func)} is not a distribution")
    try:
        return kind(
            *map(_literal, node.args), **{str(k.arg): _literal(k.value) for k in node.keywords}
        )
    except (TypeError, ValueError) as error:
        raise SpecError(str(error)) from None
