"""Checks on parameters. Each returns the parameter in the form that is stored."""

import math
from collections.abc import Hashable, Iterable
from numbers import Integral, Real
from typing import Any

from verides.kernel.errors import ModelError

NUMBER = (float, int, Real)  # Real admits NumPy's scalars, but is slow to test
INTEGER = (int, Integral)
LARGEST_WHOLE = 2**52  # every whole number in a range this wide is a float
SUM_TOLERANCE = 1e-9


def finite(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, NUMBER) or not math.isfinite(value):
        raise ModelError(f"{owner}: {name} must be a finite number, not {value!r}")
    return float(value)


def positive(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, NUMBER) or not 0 < float(value) < math.inf:
        raise ModelError(f"{owner}: {name} must be a finite number above 0, not {value!r}")
    return float(value)


def non_negative(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, NUMBER) or not 0 <= float(value) < math.inf:
        raise ModelError(f"{owner}: {name} must be a finite number, 0 or more, not {value!r}")
    return float(value)


def probability(owner: str, name: str, value: Any) -> float:
    if not isinstance(value, NUMBER) or not 0 <= float(value) <= 1:
        raise ModelError(f"{owner}: {name} must be a probability from 0 to 1, not {value!r}")
    return float(value)


def whole_number(owner: str, name: str, value: Any) -> int:
    if not abs(finite(owner, name, value)) <= LARGEST_WHOLE or value != int(value):
        raise ModelError(f"{owner}: {name} must be a whole number within 2**52, not {value!r}")
    return int(value)


def one_of(owner: str, names: str, *given: object) -> None:
    if sum(0 if value is None else 1 for value in given) != 1:
        raise ModelError(f"{owner} takes exactly one of {names}")


def spread(owner: str, sd: float | None, variance: float | None) -> float:
    """The standard deviation, from whichever of the two was given."""
    one_of(owner, "sd= and variance=", sd, variance)
    if sd is not None:
        return non_negative(owner, "sd", sd)
    return math.sqrt(non_negative(owner, "variance", variance))


def interval(owner: str, low: float | None, high: float | None) -> tuple[float, float]:
    """Closed bounds, of which one may be left out."""
    if low is None and high is None:
        raise ModelError(f"{owner} needs low=, high= or both")
    least = -math.inf if low is None else low
    most = math.inf if high is None else high
    if not (isinstance(least, NUMBER) and isinstance(most, NUMBER) and least <= most):
        raise ModelError(f"{owner} needs numbers with low <= high, not {low!r} and {high!r}")
    if least == math.inf or most == -math.inf:
        raise ModelError(f"{owner}: no number lies between {least} and {most}")
    return float(least), float(most)


def listed(owner: str, name: str, items: Any) -> tuple[Any, ...]:
    # A set is refused because its order, and so each draw, can change from process to process.
    if not isinstance(items, Iterable) or isinstance(items, (str, bytes, set, frozenset, dict)):
        raise ModelError(f"{owner}: {name} must be a list or a tuple, not {items!r}")
    result = tuple(items)
    if len(result) == 0:
        raise ModelError(f"{owner}: {name} is empty")
    return result


def drawable(owner: str, items: Any) -> tuple[Any, ...]:
    """Immutable values. Numbers come out as all int or all float, as native code holds them."""
    values = listed(owner, "values", items)
    for value in values:
        if not isinstance(value, Hashable):
            raise ModelError(f"{owner}: a value must be immutable, and {value!r} is not")
        if isinstance(value, NUMBER):
            finite(owner, "a value", value)
    if not all(isinstance(value, NUMBER) for value in values):
        return values
    if not all(isinstance(value, INTEGER) for value in values):
        return tuple(float(value) for value in values)
    # Booleans and integer enums keep their type.
    return tuple(value if isinstance(value, int) else int(value) for value in values)


def drawable_data(owner: str, items: Any) -> tuple[Any, ...]:
    """The same, and quick for a million values of one plain type. It is not compiled."""
    values = listed(owner, "values", items)
    kinds = set(map(type, values))
    if kinds == {str} or (kinds in ({int}, {float}, {bool}) and all(map(math.isfinite, values))):
        return values
    return drawable(owner, values)


def probabilities(owner: str, items: Any, count: int) -> tuple[float, ...]:
    chances = tuple(probability(owner, "a chance", p) for p in listed(owner, "chances", items))
    if len(chances) != count:
        raise ModelError(f"{owner}: {len(chances)} chances for {count} alternatives")
    total = 0.0
    for chance in chances:
        total += chance
    if abs(total - 1.0) > SUM_TOLERANCE:
        raise ModelError(f"{owner}: the chances must sum to 1, but they sum to {total:.12g}")
    return chances
