"""A model's derived measures, from what its chain knows of the others.

The model's own function is called on stand-ins for a run's measures, which notice what it reads.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from verides.kernel.statistics import UNOBSERVED, Measure, Measures

FOR_EVER = 2.0**200
"""The length of the window in the long run. Whatever happens only so often vanishes beside it."""
_UNSURE = 1e-6


class Figure(NamedTuple):
    value: float
    error: float

    def over(self, other: Figure) -> Figure:
        if not other.value > 2 * other.error:
            return UNKNOWN
        ratio = self.value / other.value
        return Figure(ratio, (self.error + abs(ratio) * other.error) / (other.value - other.error))

    def times(self, factor: float) -> Figure:
        return Figure(self.value * factor, self.error * abs(factor))

    @property
    def is_known(self) -> bool:
        return math.isfinite(self.value + self.error)


UNKNOWN = Figure(math.nan, math.nan)


class Known(NamedTuple):
    """A measure. Its `total` and `count` are for each unit of time."""

    kind: str
    mean: Figure = UNKNOWN
    total: Figure = UNKNOWN
    count: Figure = UNKNOWN  # type: ignore[assignment]
    last: Figure = UNKNOWN


class _Linear:
    """A figure that differs from run to run. Only its linear functions can be averaged."""

    def _sum(self, other: object) -> _Linear:
        return self

    def _scaled(self, other: object) -> _Linear:
        return NotImplemented if isinstance(other, _Linear) else self

    __add__ = __radd__ = __sub__ = __rsub__ = _sum
    __mul__ = __rmul__ = __truediv__ = _scaled

    def __neg__(self) -> _Linear:
        return self

    def __eq__(self, other: object) -> bool:
        raise TypeError

    __hash__ = None  # type: ignore[assignment]


class _Seen(Measure):
    note: Callable[[str], None]

    def __getattribute__(self, name: str) -> Any:
        if name in Measure._fields[1:]:
            vars(self)["note"](name)
        return super().__getattribute__(name)


class _View(Measures):
    def __init__(self, find: Callable[[str], Known | None], elapsed: float, change: Any) -> None:
        self._find, self.elapsed, self._change = find, elapsed, change
        self.read: dict[tuple[str, str], Figure] = {}

    def __missing__(self, name: str) -> Measure:
        if (known := self._find(name)) is None:
            return UNOBSERVED
        figures = known._asdict() | {
            field: getattr(known, field).times(self.elapsed) for field in ("total", "count")
        }
        if known.kind == "count":
            figures["mean"] = figures["total"]

        def value(field: str) -> Any:
            if field == "distribution":
                return None
            figure = figures.get(field, UNKNOWN)
            return self._change((name, field), figure) if figure.is_known else math.nan

        seen = _Seen(known.kind, *map(value, Measure._fields[1:]))  # type: ignore[arg-type]
        seen.note = lambda field: self.read.update({(name, field): figures.get(field, UNKNOWN)})
        return seen

    def _refuse(self, *args: Any) -> Any:
        raise TypeError("which measures a run has depends on the run")

    __iter__ = __contains__ = __len__ = get = keys = values = items = _refuse


def _as_it_is(source: object, figure: Figure) -> float:
    return figure.value


def derive(
    function: Callable[[Measures], Any],
    find: Callable[[str], Known | None],
    elapsed: float,
    is_ergodic: bool,
) -> Known | None:
    """None if it cannot be known. Where it `is_ergodic`, all long runs give the same figures."""
    try:
        return _derive(function, find, elapsed, is_ergodic)
    except Exception:  # Whatever the model's function raises, a run will report.
        return None


def _derive(
    function: Callable[[Measures], Any],
    find: Callable[[str], Known | None],
    elapsed: float,
    is_ergodic: bool,
) -> Known | None:
    given = function(view := _View(find, elapsed, _as_it_is))
    kind = given.kind if isinstance(given, Measure) else "derived"
    is_pooled = kind == "observation" and is_ergodic
    if not (is_pooled or all(figure.is_known for figure in view.read.values())):
        return None
    if view.read and not is_ergodic:
        linear = function(_View(find, elapsed, lambda *_: _Linear()))
        if not isinstance(linear, _Linear):
            return None

    def moved(which: object) -> Any:
        def change(source: object, figure: Figure) -> float:
            return figure.value + figure.error * (source == which)

        return function(_View(find, elapsed, change))

    others = [moved(source) for source, figure in view.read.items() if figure.is_known]
    later = function(_View(find, 2 * elapsed, _as_it_is)) if elapsed == FOR_EVER else given

    def figure(field: str, grows: bool) -> Figure:
        def read(result: Any) -> float:
            return float(getattr(result, field) if isinstance(result, Measure) else result)

        value = read(given)
        error = math.fsum(abs(read(other) - value) for other in others) + 8 * math.ulp(value)
        found = Figure(value, error).times(1 / elapsed if grows else 1.0)
        is_steady = math.isclose(read(later), value * (1 + grows), rel_tol=1e-9)
        is_sure = found.error <= max(_UNSURE, 0.01 * abs(found.value))
        return found if elapsed != FOR_EVER or (is_steady and is_sure) else UNKNOWN

    if is_pooled:
        return Known(kind, figure("mean", False), figure("total", True), figure("count", True))
    if kind != "count" and (mean := figure("mean", False)).is_known:
        return Known("derived", mean)
    return Known("count", total=rate) if (rate := figure("mean", True)).is_known else None


def finder(
    known: Mapping[str, Known], is_lacking: Callable[[str], bool], prefix: str
) -> Callable[[str], Known | None]:
    """A name that is neither known nor lacking is one under which nothing is ever recorded."""

    def find(name: str) -> Known | None:
        return Known("observation") if is_lacking(prefix + name) else known.get(prefix + name)

    return find
