"""An experiment: how long to run a model, how often, and what it is expected to show."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, get_args

from attrs import Attribute, Converter, evolve, field, frozen

from verides.kernel.errors import ModelError

DEFAULT_EVENTS = 20_000
DEFAULT_REPS = 10
Statistic = Literal["mean", "count", "min", "max", "total", "variance"]


def _number(wanted: str, accepts: Callable[[float], bool], optional: bool = False) -> Any:
    def convert(value: Any, attribute: Attribute[Any]) -> float | None:
        if value is None and optional:
            return None
        if isinstance(value, bool) or not isinstance(value, Real) or not accepts(float(value)):
            raise ModelError(f"{attribute.name} must be {wanted}, not {value!r}")
        return float(value)

    return Converter(convert, takes_field=True)


def _size(optional: bool = False) -> Any:
    return _number("a finite number, zero or more", lambda x: 0 <= x < math.inf, optional)


def whole(name: str, value: Any, least: int) -> int:
    """`value` as an int. 1e6 counts as whole, since that is how people write a million."""
    number = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise ModelError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return operator.index(number)


def _whole(least: int, optional: bool = False) -> Any:
    def convert(value: Any, attribute: Attribute[Any]) -> int | None:
        return None if value is None and optional else whole(attribute.name, value, least)

    return Converter(convert, takes_field=True)


@frozen
class Expect:
    """What a measure should come to, how near is near enough, and who says so."""

    value: float = field(converter=_number("a finite number", math.isfinite))
    tolerance: float = field(converter=_size())
    """The largest acceptable difference, in the measure's own units unless `relative`."""
    source: str = ""
    relative: bool = field(default=False, kw_only=True)
    """Whether `tolerance` is a share of `value`."""
    statistic: Statistic = field(default="mean", kw_only=True)
    """Which figure of each replication is meant."""

    def __attrs_post_init__(self) -> None:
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


@frozen(kw_only=True)
class Experiment:
    """A replication stops at whichever of `until`, `events` and `condition` it meets first."""

    until: float | None = field(default=None, converter=_size(optional=True))
    """A time on the model's clock, so the warm-up lies within it."""
    events: int | None = field(default=None, converter=_whole(0, optional=True))
    """A number of events, those of the warm-up included."""
    condition: Callable[[Any], object] | None = None
    """A function of the state."""
    warmup: float = field(default=0.0, converter=_size())
    """How long after the start the statistics are cleared."""
    reps: int | None = field(default=None, converter=_whole(1, optional=True))
    seed: int = field(default=0, converter=_whole(0))
    confidence: float = field(
        default=0.95, converter=_number("between 0 and 1, as in 0.95", lambda x: 0 < x < 1)
    )
    expect: Mapping[str, tuple[Expect, ...]] = field(factory=dict, converter=_by_measure)
    """By measure: one expectation, or a list of them."""
    purpose: str = ""
    """The question that it answers, for the report."""

    def __attrs_post_init__(self) -> None:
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
