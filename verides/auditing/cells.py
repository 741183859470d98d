"""A cell's text against a model's value."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from itertools import repeat
from typing import Any
from unicodedata import normalize

from verides.auditing.unknowns import SHOWN, Needed, Unknown
from verides.display import words
from verides.experiments.plain import plain, shown
from verides.kernel.distributions import DiscreteUniform, Distribution
from verides.kernel.fields import by_path
from verides.kernel.values import PriorityQueue, Queue, Stack
from verides.tabular.values import TRUTH

NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?", re.I)
_TOKEN = re.compile(rf"{NUMBER.pattern}|\w+|[^\s'\"]", re.IGNORECASE)
_FIRST_INTEGER = re.compile(r"(-?[0-9]{1,18})\Z|[^(]*\((-?[0-9]{1,18})[,)]")


def spelt(value: Any) -> str:
    return shown(plain(value)).replace(SHOWN, "?")


def call(event: str, args: tuple[Any, ...]) -> str:
    return words.call(event, map(spelt, args))


def grain(number: str) -> float:
    """The worth of the last digit."""
    return 10.0 ** min(0, int(Decimal(number).as_tuple().exponent))


def agrees(text: str, value: Any, blur: float = 0.0) -> bool:
    """A float may be rounded, and a queue may be given by its length."""
    if isinstance(value, bool):
        return TRUTH.get(text.lower()) is value
    if NUMBER.fullmatch(text):
        if isinstance(value, Queue | Stack | PriorityQueue):
            value = len(value)
        if isinstance(value, int):
            return Decimal(text) == value
        if isinstance(value, float):
            return math.isclose(float(text), value, abs_tol=grain(text) * 0.501 + blur)
    return reads_as(text, spelt(value), blur)


def reads_as(text: str, ours: str, blur: float = 0.0) -> bool:
    if text == ours:
        return True
    given, own = (_TOKEN.findall(normalize("NFC", each).casefold()) for each in (text, ours))
    return len(given) == len(own) and all(map(_same_token, given, own, repeat(blur)))


def _same_token(given: str, own: str, blur: float) -> bool:
    if own in (given, "?"):
        return True
    if not (NUMBER.fullmatch(given) and NUMBER.fullmatch(own)):
        return False
    if grain(given) == grain(own) == 1:
        return Decimal(given) == Decimal(own)
    return math.isclose(
        float(given), float(own), rel_tol=1e-11, abs_tol=grain(given) * 0.501 + blur
    )


def literal(text: str) -> Any:
    if NUMBER.fullmatch(text):
        return int(text) if re.fullmatch("[-+]?[0-9]{1,4000}", text) else float(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def first_integer(text: str) -> int | None:
    """A cell that is plainly an integer, or such a first argument of a call, as in `leave(3)`."""
    found = _FIRST_INTEGER.match(text)
    return int(found[1] or found[2]) if found else None


def drawable(text: str, law: Distribution[Any]) -> list[Any]:
    """The values of a distribution for which this cell may stand."""
    is_by_range = isinstance(law, DiscreteUniform) and NUMBER.fullmatch(text)
    if not is_by_range and (outcomes := law.outcomes) is not None:
        found = [value for value, chance in outcomes if chance and agrees(text, value)]
        return list(dict.fromkeys(found))
    if not law.numeric:
        raise Needed(f"a value of {law!r} cannot be read from a cell")
    if not NUMBER.fullmatch(text):
        return []
    value = float(text)
    if law.whole:
        return [int(value)] if law.contains(value) else []
    nearest = min(max(value, law.low), law.high)
    return [float(nearest)] if math.isfinite(value) and agrees(text, float(nearest)) else []


def fields(state: Any) -> dict[str, Any]:
    """The state's fields, under the names that a trace gives them."""
    return by_path(state, whole=(Unknown,))
