"""A first run, doubled in length until it shows a steady state, a drift or an end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from attrs import evolve, frozen

from verides.experiments import settling
from verides.experiments.course import Course
from verides.experiments.engines import Engine
from verides.experiments.settling import FEWEST_WINDOWS
from verides.experiments.windows import WINDOWS, Series, Windows, breadth
from verides.kernel import clock
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.errors import LimitError

_SHARE_OF_BUDGET = 0.35
_FIRST_WINDOW = 16  # events
_LONG_ENOUGH = 2**18
"""A pilot of fewer events is not believed if the budget is ample, lest it miss something slow."""
_SURELY_CLIMBING, _SURELY_WANDERING = 2**22, 2**24  # events
_MOST_CORRELATION, _MOST_AT_LAST, _LEAST_OF_A_WALK = 0.4, 0.6, 0.75
_WARM_WINDOWS = 8
"""Windows that pass the test are longer than the model's memory, so little outlasts so many."""


@frozen(kw_only=True)
class Pilot:
    verdict: Literal["steady", "drifting", "unsettled", "ends"]
    ends: list[Reading]
    outgrown: str | None = None
    series: Series | None = None
    drifting: tuple[str, ...] = ()
    unsettled: tuple[str, ...] = ()
    """Those that neither settled nor clearly grew."""
    warmup: float = 0.0
    """A generous one, for runs of about the pilot's length."""
    short_warmup: float = 0.0
    """The one that the shortest adequate pilot gave."""
    is_sporadic: bool = False

    @property
    def events(self) -> int:
        return self.ends[-1].events


class _Look:
    """What the windows of a pilot of one length show."""

    def __init__(self, engine: Engine, ends: list[Reading]) -> None:
        self.plan, self.ends = engine.model.plan, ends
        self.series = series = Windows(self.plan, ends).series
        present = {name: settling.present(values) for name, values in series.values.items()}
        self.values = {name: xs for name, xs in present.items() if len(xs) >= FEWEST_WINDOWS}
        self.judged = {name: xs for name, xs in self.values.items() if name not in series.extremes}

    def unsettled(self, most: float) -> list[str]:
        return [name for name, xs in self.judged.items() if not settling.has_settled(xs, most)]

    def climbing(self) -> list[str]:
        return [name for name, xs in self.values.items() if settling.climbs(xs)]

    def wandering(self, first: _Look) -> list[str]:
        """Those that move as a random walk does: slowly, and ever more widely."""
        return [
            name
            for name, xs in self.values.items()
            if settling.correlation(xs) > _LEAST_OF_A_WALK
            and name in first.values
            and settling.spread(xs) > 4 * settling.spread(first.values[name]) > 0
        ]

    def warmup(self) -> float:
        start = max((settling.transient(xs) / len(xs) for xs in self.judged.values()), default=0)
        windows = _WARM_WINDOWS + round(1.5 * start * WINDOWS)
        return (self.ends[windows - 1].ticks - self.plan.start_ticks) / self.plan.per_unit


def fly(
    engine: Engine, seed: int, budget: int, sketching: bool, progress: Callable[[float], None]
) -> Pilot:
    """Replication 0, from the start. `progress` is told how many events have fired."""
    most = int(budget * _SHARE_OF_BUDGET)
    window = min(_FIRST_WINDOW << (breadth(engine.model.plan) // 16).bit_length(), most // WINDOWS)
    window, ends = max(window, 1), list[Reading]()
    first = look = short_warmup = None
    with Course(engine, seed, 0, sketching, lambda _, events: progress(events)) as course:
        while True:
            try:
                while len(ends) < WINDOWS:
                    ends.append(course.reach(Limits(None, (len(ends) + 1) * window, None)))
                    if ends[-1].stop is not Stop.EVENTS:
                        return Pilot(verdict="ends", ends=ends[-1:])
                    if (
                        course.outgrown and look
                    ):  # What follows would take hundreds of times longer.
                        break
            except LimitError:  # What grows can fill the memory, or slow down until the clock ends.
                if not (look and look.climbing()):
                    raise
            if len(ends) == WINDOWS:
                look = _Look(engine, ends)
            assert look
            first, events = first or look, look.ends[-1].events
            is_last = bool(
                2 * events > most
                or len(ends) < WINDOWS
                or course.outgrown
                or look.ends[-1].ticks > clock.BEYOND // 3
            )
            unsettled = look.unsettled(_MOST_AT_LAST if is_last else _MOST_CORRELATION)
            short_warmup = None if unsettled else short_warmup or look.warmup()
            found = Pilot(
                verdict="steady", ends=look.ends, outgrown=course.outgrown, series=look.series
            )
            has_warmup = short_warmup is not None and look.warmup() > 0
            if has_warmup and (is_last or events >= min(_LONG_ENOUGH, budget // 64)):
                sporadic = any(map(settling.is_sporadic, look.judged.values()))
                warmups = {"warmup": look.warmup(), "short_warmup": short_warmup or 0.0}
                return evolve(found, is_sporadic=sporadic, **warmups)  # type: ignore[arg-type]
            if is_last or (events >= _SURELY_CLIMBING and set(look.climbing()) & set(unsettled)):
                return _failed(engine, found, look, first, unsettled)
            ends, window = ends[1::2], 2 * window


def _failed(engine: Engine, pilot: Pilot, look: _Look, first: _Look, unsettled: list[str]) -> Pilot:
    """A slow approach and a random walk look alike in a short run, unless the notation knows."""
    is_stable = getattr(engine.model.origin, "is_stable", None)
    growing = set(look.climbing())
    if growing or is_stable is False or pilot.events >= _SURELY_WANDERING:
        growing.update(look.wandering(first))
    if is_stable or growing.isdisjoint(unsettled):
        growing.clear()
    return evolve(
        pilot,
        verdict="drifting" if growing else "unsettled",
        drifting=tuple(name for name in look.values if name in growing),
        unsettled=tuple(name for name in unsettled if name not in growing),
    )
