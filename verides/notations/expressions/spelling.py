"""From a value back to an expression that gives it."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

from verides.kernel.distributions import Clipped, Distribution, Empirical, Sequence, Truncated
from verides.notations.expressions.parsing import constant
from verides.notations.expressions.terms import ExpressionError


class Unspellable(ExpressionError):
    def __init__(self, value: Any) -> None:
        super().__init__(f"{value!r:.80}, for which there is no expression")


def spelt(value: Any, inf: str = "inf") -> str:
    """`inf` is how to write infinity, where that name means something else."""

    def spell(each: Any) -> str:
        return spelt(each, inf)

    match value:
        case None | bool() | str():
            return repr(value)
        case Integral():
            return str(int(value))
        case Real():
            return repr(float(value)).replace("inf", inf)
        case tuple():
            return f"({''.join(f'{spell(each)}, ' for each in value)})"
        case dict():
            return f"{{{', '.join(f'{spell(k)}: {spell(v)}' for k, v in value.items())}}}"
        case Truncated() | Clipped():
            ends = {"low": value.low, "high": value.high}
            kind = int if isinstance(value, Clipped) and value.whole else float
            bounds = ", ".join(f"{k}={kind(v)}" for k, v in ends.items() if math.isfinite(v))
            text = f"{spell(value.base)}.{type(value).__name__.lower()}({bounds})"
        case Empirical():  # Its repr, like the next one's, is abridged.
            text = f"Empirical(values={spell(value.values)})"
        case Sequence():
            ending = f"then={spell(value.then)}" if value.then else f"repeat={value.repeat}"
            text = f"Sequence(values={spell(value.values)}, {ending})"
        case Distribution():
            text = repr(value).replace("=inf", f"={inf}")
        case _:
            raise Unspellable(value)
    try:
        if constant(text) == value:
            return text
    except ExpressionError:
        pass
    raise Unspellable(value)
