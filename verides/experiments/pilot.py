"""A first run, doubled in length until it shows a steady state, a drift or an end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

from attrs import evolve, frozen

from verides.experiments import settling
from verides.experiments.course import Course
from verides.experiments.design import Experiment
from verides.experiments.engines import Engine
from verides.experiments.settling import FEWEST_WINDOWS
from verides.experiments.windows import WINDOWS, Series, Windows, breadth
from verides.kernel import clock
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.calendar import Entry
from verides.kernel.errors import LimitError
from verides.kernel.limits import MOST_MEASURES, Runaway
from verides.kernel.plan import Plan
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start
from verides.kernel.tuning import is_free

_SHARE_OF_BUDGET = 0.35
_FIRST_WINDOW = 16  # events
_LONG_ENOUGH = 2**18
"""A pilot of fewer events is not believed if the budget is ample, lest it miss something slow."""
_SURELY_CLIMBING, _SURELY_WANDERING = 2**22, 2**24  # events
_MOST_CORRELATION, _MOST_AT_LAST, _LEAST_OF_A_WALK = 0.4, 0.6, 0.75
_MANY_MEASURES = 1000
_PAST_THE_AWAITED = 8
"""A change at an eighth of the pilot counts as its transient."""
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
    awaited: tuple[str, float] | None = None
    """An event too slow for the pilot to show what it does, and when it is due."""
    snapshot: Snapshot[Any] | None = None
    """Where it stopped, if it was asked to keep that and may be the result itself."""

    def is_sparse(self, name: str) -> bool:
        """Whether a measure had a value in under half of the windows."""
        values = self.series.values.get(name, ()) if self.series else ()
        return 2 * len(settling.present(values)) < WINDOWS

    @property
    def events(self) -> int:
        return self.ends[-1].events


class _Look:
    """What the windows of a pilot of one length show."""

    def __init__(self, engine: Engine, ends: list[Reading]) -> None:
        self.plan, self.ends = engine.model.plan, ends

    @cached_property
    def series(self) -> Series:
        return Windows(self.plan, self.ends).series

    @cached_property
    def values(self) -> dict[str, list[float]]:
        present = {name: settling.present(values) for name, values in self.series.values.items()}
        return {name: xs for name, xs in present.items() if len(xs) >= FEWEST_WINDOWS}

    @cached_property
    def judged(self) -> dict[str, list[float]]:
        return {name: xs for name, xs in self.values.items() if name not in self.series.extremes}

    def events_to_too_many_measures(self) -> int | None:
        """Amply, if new ones still come as fast as they did at first."""
        half, whole = (self.ends[at].statistics for at in (WINDOWS // 2, -1))
        before, now = (len(each.tallies) + len(each.totals) for each in (half, whole))
        is_rising = now > max(_MANY_MEASURES, 1.8 * before)
        return 2 * self.ends[-1].events * MOST_MEASURES // now if is_rising else None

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


def run_pilot(
    engine: Engine, asked: Experiment, budget: int, progress: Callable[[float], None], keeps: bool
) -> Pilot:
    """Replication 0, from the start. `progress` is told how many events have fired."""
    most, fewest = int(budget * _SHARE_OF_BUDGET), min(_LONG_ENOUGH, budget // 64)
    first, per_unit = engine.model.plan.start_ticks, engine.model.plan.per_unit
    while True:
        pilot = _attempt(engine, asked, fewest, most, progress, keeps and not asked.has_length)
        if pilot.awaited is None:
            return pilot
        reach = (pilot.awaited[1] * per_unit - first) / max(1, pilot.ends[-1].ticks - first)
        if 2 * pilot.events * reach > most or pilot.outgrown or pilot.events < fewest:
            assert pilot.series
            return evolve(pilot, verdict="unsettled", unsettled=tuple(pilot.series.values))
        fewest = int(_PAST_THE_AWAITED * pilot.events * reach)


def _awaited(plan: Plan, snapshot: Snapshot[Any]) -> tuple[str, float] | None:
    """A kind of event that has been pending for half the run, and is still not nearly due."""
    soonest: dict[str, Entry] = {}
    for entry in snapshot.calendar:
        soonest.setdefault(plan.rules[entry.event].called(entry.args)[0], entry)
    soon = snapshot.ticks + (snapshot.ticks - plan.start_ticks) // 4
    for name, entry in soonest.items():
        if 2 * entry.sequence < snapshot.scheduled and soon < entry.due < clock.NEVER:
            return name, entry.due / plan.per_unit
    return None


def _attempt(
    engine: Engine,
    asked: Experiment,
    fewest: int,
    most: int,
    progress: Callable[[float], None],
    keeps: bool,
) -> Pilot:
    sketching = bool(asked.shares) and not asked.has_length
    first, short_warmup, has_scouted = None, 0.0, False
    origin = start(engine.model, asked.seed, sketching=sketching) if keeps else None
    with Course(engine, asked.seed, 0, sketching, lambda _, n: progress(n), origin) as course:
        for look, is_last in _looks(engine, course, most):
            first, events = first or look, look.ends[-1].events
            if not has_scouted and (ahead := look.events_to_too_many_measures()):
                has_scouted = True  # Each window reads them all, so get there without any.
                with Course(engine, asked.seed, 0, False, None) as scout:
                    scout.reach(Limits(None, min(ahead, most), None))
            if not (is_last or events >= fewest or asked.has_length):
                continue
            unsettled = look.unsettled(_MOST_AT_LAST if is_last else _MOST_CORRELATION)
            short_warmup = 0.0 if unsettled else short_warmup or look.warmup()
            found = Pilot(
                verdict="steady", ends=look.ends, outgrown=course.outgrown, series=look.series
            )
            if short_warmup and (is_last or events >= fewest):
                sporadic = any(map(settling.is_sporadic, look.judged.values()))
                found = evolve(found, warmup=look.warmup(), short_warmup=short_warmup)
                if not asked.has_length:
                    end = course.snapshot() if keeps else course.last_snapshot()
                    awaited = _awaited(look.plan, end)
                    found = evolve(found, awaited=awaited, snapshot=end if keeps else None)
                return evolve(found, is_sporadic=sporadic)
            if _is_out_of_time(look) and is_free(engine.model):
                raise clock.out_of_range("the end of the pilot run", engine.model.plan.per_unit)
            if is_last or (events >= _SURELY_CLIMBING and set(look.climbing()) & set(unsettled)):
                if keeps and course.stands_at(look.ends[-1]):
                    found = evolve(found, snapshot=course.snapshot())
                return _failed(engine, found, look, first, unsettled)
        return Pilot(verdict="ends", ends=[course.reach(Limits(None, None, None))])


def _looks(engine: Engine, course: Course, most: int) -> Iterator[tuple[_Look, bool]]:
    """One at each doubling, and whether it must be the last. They stop if the run ends."""
    window = min(_FIRST_WINDOW << (breadth(engine.model.plan) // 16).bit_length(), most // WINDOWS)
    window, ends, look = max(window, 1), list[Reading](), None
    while True:
        try:
            # Once native code is outgrown, a doubling would take hundreds of times longer.
            while len(ends) < WINDOWS and not (course.outgrown and look):
                ends.append(course.reach(Limits(None, (len(ends) + 1) * window, None)))
                if ends[-1].stop is not Stop.EVENTS:
                    return
        except Runaway:
            raise
        except LimitError:  # What grows can fill the memory, or slow down until the clock ends.
            if not (look and look.climbing()):
                raise
        if look and len(ends) < WINDOWS:
            yield look, True
            return
        look, last = _Look(engine, ends), ends[-1]
        yield look, 2 * last.events > most or _is_out_of_time(look)
        ends, window = ends[1::2], 2 * window


def _is_out_of_time(look: _Look) -> bool:
    return look.ends[-1].ticks > clock.BEYOND // 3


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
