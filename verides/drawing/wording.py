"""Numbers, distributions and functions in the few words that fit on a diagram."""

from __future__ import annotations

import enum
import math
import re
from collections.abc import Mapping
from typing import Any

from verides.kernel.bytecode import is_ours
from verides.kernel.distributions import Constant, Distribution, as_distribution
from verides.kernel.fields import ADDRESS

_MOST_ITEMS = 6
_LONG_FLOAT = re.compile(r"(?<![\w.'])\d+\.\d+(?:e[-+]\d+)?")


def worded(value: Any) -> str:
    """The same in every process: no address shows, and sets are sorted."""
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(value, str | int | None):
        return str(value)
    if isinstance(value, float):
        return _number(value)
    if (law := as_distribution(value)) is not None:
        return _law(law)
    if isinstance(value, Mapping):
        return _listed([f"{worded(key)}: {worded(item)}" for key, item in value.items()], "{}")
    if isinstance(value, set | frozenset):
        return _listed(sorted(map(worded, value)), "{}")
    if isinstance(value, tuple | list):
        return _listed([worded(item) for item in value[: _MOST_ITEMS + 1]], "()")
    if callable(value):
        return _function(value)
    return ADDRESS.sub("", str(value))


def _number(value: float) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 and value % 1 == 0 else f"{value:.5g}"


def _listed(items: list[str], brackets: str) -> str:
    shown = items[:_MOST_ITEMS] + ["…"] * (len(items) > _MOST_ITEMS)
    return brackets[0] + ", ".join(shown) + brackets[1]


def _law(law: Distribution[Any]) -> str:
    if isinstance(law, Constant):
        return worded(law.value)
    text = _LONG_FLOAT.sub(lambda found: _number(float(found[0])), ADDRESS.sub("", repr(law)))
    return re.sub(r"base=|, low=-inf|, high=inf", "", text)


def _function(function: Any) -> str:
    """The expression that a file gave, a lambda's body, or else its name."""
    if isinstance(text := getattr(function, "text", None), str):
        return " ".join(text.split())
    name = str(getattr(function, "__name__", getattr(function, "name", "")))
    if name != "<lambda>":
        return name or "ƒ"
    if is_ours(function):
        return "ƒ"
    from verides.compiler.syntax.source import lambda_text

    return lambda_text(function) or "ƒ"
