"""An experiment: how long to run a model, how often, and what it is expected to show."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, get_args

from attrs import evolve, field, frozen

from verides.kernel.errors import ModelError

DEFAULT_EVENTS = 20_000
DEFAULT_REPS = 10
Statistic = Literal["mean", "count", "min", "max", "total", "variance"]


def _real(name: str, value: Any, wanted: str, accepts: Callable[[float], bool]) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not accepts(float(value)):
        raise ModelError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def _finite(name: str, value: Any) -> float:
    return _real(name, value, "a finite number", math.isfinite)


def _size(name: str, value: Any) -> float:
    return _real(name, value, "a finite number, zero or more", lambda x: 0 <= x < math.inf)


def _confidence(name: str, value: Any) -> float:
    return _real(name, value, "between 0 and 1, as in 0.95", lambda x: 0 < x < 1)


def _vet(record: object, name: str, vetted: Callable[..., float], *bounds: int) -> None:
    """Replace a field by its vetted value, a plain int or float."""
    object.__setattr__(record, name, vetted(name, getattr(record, name), *bounds))


def whole(name: str, value: Any, least: int) -> int:
    """`value` as an int. 1e6 counts as whole, since that is how people write a million."""
    number = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise ModelError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return operator.index(number)


@frozen
class Expect:
    """What a measure should come to, how near is near enough, and who says so."""

    value: float
    tolerance: float
    """The largest acceptable difference, in the measure's own units unless `relative`."""
    source: str = ""
    relative: bool = field(default=False, kw_only=True)
    """Whether `tolerance` is a share of `value`."""
    statistic: Statistic = field(default="mean", kw_only=True)
    """Which figure of each replication is meant."""

    def __attrs_post_init__(self) -> None:
        _vet(self, "value", _finite)
        _vet(self, "tolerance", _size)
        if self.statistic not in get_args(Statistic):
            choices = ", ".join(get_args(Statistic))
            raise ModelError(f"statistic is one of {choices}, not {self.statistic!r}")

    @property
    def margin(self) -> float:
        """The tolerance in the measure's own units."""
        return self.tolerance * abs(self.value) if self.relative else self.tolerance


def _by_measure(given: Mapping[str, Expect | Sequence[Expect]]) -> Mapping[str, tuple[Expect, ...]]:
    example = '{"wait": vd.Expect(4.5, tolerance=0.2)}'
    if not isinstance(given, Mapping):
        raise ModelError(f"expect is a dict by measure, as in {example}, not {given!r}")
    listed: dict[str, tuple[Any, ...]] = {
        k: tuple(v) if isinstance(v, list | tuple) else (v,) for k, v in given.items()
    }
    for name, entries in listed.items():
        if not (isinstance(name, str) and all(isinstance(entry, Expect) for entry in entries)):
            raise ModelError(f"expect is written as in {example}, not {name!r}: {given[name]!r}")
    return listed


def _columns(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _rows(given: Iterable[Iterable[float | str]]) -> tuple[tuple[float | str, ...], ...]:
    return tuple(map(tuple, given))


@frozen
class ExpectTable:
    """The trace that a deterministic model should give, under some of its table's headings."""

    columns: tuple[str, ...] = field(converter=_columns)
    rows: tuple[tuple[float | str, ...], ...] = field(converter=_rows)
    source: str = ""

    def __attrs_post_init__(self) -> None:
        if not (self.columns and self.rows):
            raise ModelError("an expected table needs at least one column and one row")
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ModelError(
                    f"row {number} of the expected table has {len(row)} cells, "
                    f"but there are {len(self.columns)} columns"
                )


@frozen(kw_only=True)
class Experiment:
    """A replication stops at whichever of `until`, `events` and `condition` it meets first."""

    until: float | None = None
    """A time on the model's clock, so the warm-up lies within it."""
    events: int | None = None
    """A number of events, those of the warm-up included."""
    condition: Callable[[Any], object] | None = None
    """A function of the state."""
    warmup: float = 0.0
    """How long after the start the statistics are cleared."""
    reps: int | None = None
    seed: int = 0
    confidence: float = 0.95
    expect: Mapping[str, tuple[Expect, ...]] = field(factory=dict, converter=_by_measure)
    """By measure: one expectation, or a list of them."""
    table: ExpectTable | None = None
    purpose: str = ""
    """The question that it answers, for the report."""
    note: str = ""
    """A remark for the report, such as why nothing is expected."""

    def __attrs_post_init__(self) -> None:
        if self.until is not None:
            _vet(self, "until", _size)
        if self.events is not None:
            _vet(self, "events", whole, 0)
        if self.reps is not None:
            _vet(self, "reps", whole, 1)
        _vet(self, "warmup", _size)
        _vet(self, "seed", whole, 0)
        _vet(self, "confidence", _confidence)
        if not isinstance(self.table, ExpectTable | None):
            raise ModelError(f"table is a vd.ExpectTable, not {self.table!r}")
        if not (self.condition is None or callable(self.condition)):
            raise ModelError(f"condition is a function of the state, not {self.condition!r}")

    @property
    def has_length(self) -> bool:
        return not (self.until is None and self.events is None and self.condition is None)

    def changed(self, **settings: Any) -> Experiment:
        """With every setting that is not None. A new length replaces the whole of the old."""
        given = {name: value for name, value in settings.items() if value is not None}
        length = dict.fromkeys(("until", "events", "condition"))
        return evolve(self, **(length | given if given.keys() & length else given))

    def completed(self) -> Experiment:
        """With a length and a number of replications, by default where it has none."""
        if self.has_length:
            return evolve(self, reps=self.reps or 1)
        return evolve(self, events=DEFAULT_EVENTS, reps=self.reps or DEFAULT_REPS)

    def to_json(self) -> dict[str, Any]:
        return {
            "until": self.until,
            "events": self.events,
            "condition": self.condition is not None,
            "warmup": self.warmup,
            "reps": self.reps,
            "seed": self.seed,
            "confidence": self.confidence,
        }
