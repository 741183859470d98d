"""An experiment: how long to run a model, how often, and what it is expected to show."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from attrs import evolve, field, frozen

from verides.experiments.laws import Law, listed_laws
from verides.kernel.errors import ModelError

DEFAULT_EVENTS = 20_000
"""The length of a run where nothing better can be chosen: a trace's, or an untimed model's."""
DEFAULT_PRECISION = 0.05
MOST_REPS = 10_000_000
"""Each one's figures are kept."""
_MOST_EVENTS = 2**62
STATISTICS = ("mean", "count", "min", "max", "total", "variance")
Statistic: TypeAlias = str
"""One of `STATISTICS`, or a percentile such as `p95` or `p99.9`."""


def share_of(statistic: object) -> float | None:
    """0.95 for `p95`, and None for what is no percentile."""
    found = isinstance(statistic, str) and re.fullmatch(r"p([0-9]{1,2}(\.[0-9]+)?)", statistic)
    return float(f"{found[1]}e-2") or None if found else None


def percentile(share: float) -> Statistic:
    return f"p{share * 100:.12g}"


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


def _precision(name: str, value: Any) -> float:
    return _real(name, value, "a share of the mean, as in 0.05 for 5%", lambda x: 0 < x < 1)


def _shares(given: float | Iterable[float]) -> tuple[float, ...]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(sorted({_confidence("a quantile", share) for share in listed}))


class _Unsaid(float):
    """A warm-up of 0 that nobody asked for."""


class _Auto(float):
    """A warm-up that is still to be chosen."""


def _warmup(given: float | str) -> float:
    if isinstance(given, _Unsaid | _Auto):
        return given
    if given == "auto":
        return _Auto()
    return _real("warmup", given, 'a time, zero or more, or "auto"', lambda x: 0 <= x < math.inf)


def _vet(record: object, name: str, vetted: Callable[..., float], *bounds: int) -> None:
    """Replace a field by its vetted value, a plain int or float."""
    object.__setattr__(record, name, vetted(name, getattr(record, name), *bounds))


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value` as an int. 1e6 counts as whole, since that is how people write a million."""
    number = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise ModelError(f"{name} must be a whole number, {least} or more, not {value!r}")
    if int(number) > most:
        raise ModelError(f"{name} is over the limit of {most:,}. Give a smaller number")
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
    error: float = field(default=0.0, kw_only=True)
    """Where `value` is itself an estimate, the half-width of its 95% interval."""
    runs: int | None = field(default=None, kw_only=True)
    """How many independent values gave that interval, if too few for it to be normal."""

    def __attrs_post_init__(self) -> None:
        _vet(self, "value", _finite)
        _vet(self, "tolerance", _size)
        _vet(self, "error", _size)
        if self.runs is not None:
            _vet(self, "runs", whole, 2)
        if self.statistic not in STATISTICS and not share_of(self.statistic):
            choices = f"{', '.join(STATISTICS)} or a percentile such as p95"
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
    warmup: float = field(default=_Unsaid(), converter=_warmup)
    """How long after the start the statistics are cleared, or "auto"."""
    stagger: float = 0.0
    """Each replication's warm-up and `until` are put off by a random time up to this."""
    reps: int | None = None
    precision: float | None = None
    """The half-width to reach, as a share of each mean."""
    budget: int | None = None
    """About how many events may be spent on reaching it."""
    quantiles: tuple[float, ...] = field(default=(), converter=_shares)
    seed: int = 0
    confidence: float = 0.95
    expect: Mapping[str, tuple[Expect, ...]] = field(factory=dict, converter=_by_measure)
    """By measure: one expectation, or a list of them."""
    table: ExpectTable | None = None
    laws: tuple[Law, ...] = field(default=(), converter=listed_laws)
    purpose: str = ""
    """The question that it answers, for the report."""
    note: str = ""
    """A remark for the report, such as why nothing is expected."""

    def __attrs_post_init__(self) -> None:
        if self.until is not None:
            _vet(self, "until", _size)
        if self.events is not None:
            _vet(self, "events", whole, 0, _MOST_EVENTS)
        if self.reps is not None:
            _vet(self, "reps", whole, 1, MOST_REPS)
        if self.precision is not None:
            _vet(self, "precision", _precision)
        if self.budget is not None:
            _vet(self, "budget", whole, 1, _MOST_EVENTS)
        _vet(self, "stagger", _size)
        _vet(self, "seed", whole, 0)
        _vet(self, "confidence", _confidence)
        if not isinstance(self.table, ExpectTable | None):
            raise ModelError(f"table is a vd.ExpectTable, not {self.table!r}")
        if not (self.condition is None or callable(self.condition)):
            raise ModelError(f"condition is a function of the state, not {self.condition!r}")

    @property
    def has_length(self) -> bool:
        return not (self.until is None and self.events is None and self.condition is None)

    @property
    def warmup_is_auto(self) -> bool:
        return isinstance(self.warmup, _Auto)

    @property
    def chooses_warmup(self) -> bool:
        return self.warmup_is_auto or (isinstance(self.warmup, _Unsaid) and not self.has_length)

    @property
    def seeks_precision(self) -> bool:
        """With a length, a budget alone asks for precision unless it is there for the warm-up."""
        has_budget = self.budget is not None and not self.chooses_warmup
        return not self.has_length or self.precision is not None or has_budget

    @property
    def is_automatic(self) -> bool:
        """Whether its length, warm-up or number of replications is still to be chosen."""
        return self.seeks_precision or self.chooses_warmup

    @property
    def shares(self) -> tuple[float, ...]:
        """Of the quantiles that are asked for or expected."""
        expected = (share_of(each.statistic) for listed in self.expect.values() for each in listed)
        return tuple(sorted({*self.quantiles, *filter(None, expected)}))

    def changed(self, **settings: Any) -> Experiment:
        """With every setting that is not None. A new length replaces the whole of the old."""
        given = {name: value for name, value in settings.items() if value is not None}
        length = dict.fromkeys(("until", "events", "condition"))
        return evolve(self, **(length | given if given.keys() & length else given))

    def completed(self) -> Experiment:
        """With nothing left to choose: what it does not say is as little as can be."""
        events = self.events if self.has_length else DEFAULT_EVENTS
        settings: dict[str, Any] = {"precision": None, "budget": None, "warmup": self.warmup + 0.0}
        return evolve(self, events=events, reps=self.reps or 1, **settings)

    def to_json(self) -> dict[str, Any]:
        return {
            "until": self.until,
            "events": self.events,
            "condition": self.condition is not None,
            "warmup": float(self.warmup),
            "stagger": self.stagger,
            "reps": self.reps,
            "seed": self.seed,
            "confidence": self.confidence,
            "quantiles": list(self.quantiles),
        }
