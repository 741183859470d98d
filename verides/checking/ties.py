"""Finds simultaneous events whose order changes the outcome."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from attrs import evolve

from verides.checking.deciders import Lenient, chosen
from verides.checking.evidence import Decision
from verides.checking.purity import alike
from verides.checking.remarks import Race
from verides.checking.runs import Moment, Play
from verides.checking.trace import call
from verides.kernel.calendar import Entry
from verides.kernel.errors import ModelError
from verides.kernel.fields import changes, cut, is_line, said
from verides.kernel.model import Model, replanned
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import is_settled, upcoming
from verides.kernel.violation import Violation

_SWAPS_OF_A_PAIR = 30
_LONGEST_INSTANT = 40
_LONGEST_VALUES = 80
_LONGEST_CALENDAR = 256


class _Rival(NamedTuple):
    """An event that could have gone first, and how to make it."""

    event: str
    arguments: tuple[Any, ...]
    model: Model[Any]
    snapshot: Snapshot[Any]
    choices: tuple[Decision, ...] = ()


class Ties:
    """Plays each tie of a run both ways round, to the end of its instant."""

    def __init__(self, model: Model[Any]) -> None:
        self.model = model
        self.races: dict[frozenset[str], Race] = {}
        self.work = 0
        """In events."""
        self._swaps: Counter[frozenset[str]] = Counter()
        self._levelled = _levelled(model)

    def examine(self, play: Play, work: int, deadline: float, is_steered: bool = False) -> None:
        moments, limit = play.moments, self.work + work
        contrived = _contrived(play) if is_steered else set()
        for place, (before, first) in enumerate(pairwise(moments), 1):
            if self.work >= limit:
                return
            if not (before.snapshot and first.number == before.number + 1):
                continue
            if first.number in contrived:
                continue
            for rival in self._rivals(before.snapshot, first):
                pair = frozenset((first.event, rival.event))
                if pair in self.races or self._swaps[pair] >= _SWAPS_OF_A_PAIR:
                    continue
                self._swaps[pair] += 1
                self._compare(play, moments[place - 1 : place + _LONGEST_INSTANT], rival, deadline)

    def _rivals(self, snapshot: Snapshot[Any], first: Moment) -> Iterator[_Rival]:
        rules, calendar = self.model.plan.rules, snapshot.calendar
        try:
            coming = upcoming(self._levelled, snapshot)
        except Violation:  # A guard that the real order never asks here.
            return
        if isinstance(coming, Entry):
            for entry in islice(calendar, 1, 2):
                if entry.due == coming.due and entry[3:] != coming[3:]:
                    ahead = calendar.removing(entry).adding(entry._replace(priority=-(2**17)))
                    swapped = evolve(snapshot, calendar=ahead)
                    yield _Rival(rules[entry.event].name, entry.args, self.model, swapped)
        elif coming:
            # Events of one priority are a choice that the model asks for, and every way is checked.
            for option in coming:
                if option.rule.priority != coming[0].rule.priority:
                    picked = (chosen(option),)
                    yield _Rival(option.rule.name, option.args, self._levelled, snapshot, picked)

    def _compare(
        self, play: Play, moments: Sequence[Moment], rival: _Rival, deadline: float
    ) -> None:
        before, first, *_ = moments
        instant = [moment for moment in moments[1:] if moment.time == first.time]
        real = instant[-1].snapshot
        if real is None or not is_settled(self.model, real):
            return
        decisions = _with_own_draws(play.recorder.decisions, [before, *instant], rival)
        chance = Lenient([*rival.choices, *decisions])
        try:
            other = Play(rival.model, chance, origin=rival.snapshot).run(first.number, deadline)
            other.model = self.model
            other.run(first.number + _LONGEST_INSTANT, deadline, _has_settled)
        except ModelError:  # No real run takes this order, so the model is not refused for it.
            return
        self.work += 2 + other.events - before.number
        if outcome := _otherwise(other, real):
            rules = {rule.name: rule for rule in self.model.plan.rules}
            calls = (
                call(*rules[first.event].called(first.arguments)),
                call(*rules[rival.event].called(rival.arguments)),
            )
            pair = first.event, rival.event
            race = Race(pair, calls, first.time, cut(said(before.after)), outcome)
            self.races[frozenset(pair)] = race


def _contrived(play: Play) -> set[int]:
    """The steps at instants where events meet only because continuous draws were steered to.

    Each pending event descends from the last continuous delay in the chain that led to it.
    Events of different descent have no real chance of sharing a tick.
    """
    if not play.recorder.continuous:
        return set()
    moments, per_unit = play.moments, play.model.plan.per_unit
    descents: dict[int, int] = {}
    present: set[int] = set()
    found: set[int] = set()
    earlier = None
    for moment in moments:
        snapshot = moment.snapshot
        if snapshot is None or len(snapshot.calendar) > _LONGEST_CALENDAR:
            return found | {each.number for each in moments if each.number >= moment.number}
        if earlier and snapshot.ticks > earlier.ticks:
            present = {descents[e.sequence] for e in earlier.calendar if e.due == snapshot.ticks}
        if len(present) > 1:
            found.add(moment.number)
        drawn = [x * per_unit for stream, x in moment.draws if stream in play.recorder.continuous]
        for entry in snapshot.calendar:
            if entry.sequence not in descents:
                delay = entry.due - snapshot.ticks
                is_drawn = delay and any(math.isclose(x, delay, abs_tol=1) for x in drawn)
                descents[entry.sequence] = entry.sequence if is_drawn else min(present, default=-1)
        earlier = snapshot
    return found


def _levelled(model: Model[Any]) -> Model[Any]:
    """The model with no priorities among its immediate events."""
    plan = model.plan
    early, late = ((sum(groups, ()),) if groups else () for groups in (plan.early, plan.late))
    return replanned(model, early=early, late=late)


def _with_own_draws(
    decisions: list[Decision], moments: list[Moment], rival: _Rival
) -> list[Decision]:
    """The instant's decisions, the rival's first: two events may share a stream."""
    steps = [(now, decisions[last.decided : now.decided]) for last, now in pairwise(moments)]
    steps.sort(key=lambda step: (step[0].event, step[0].arguments) != rival[:2])
    return [decision for _, own in steps for decision in own]


def _has_settled(play: Play) -> bool:
    return play.snapshot is not None and is_settled(play.model, play.snapshot)


def _otherwise(other: Play, real: Snapshot[Any]) -> str | None:
    if other.violation:
        return f'"{other.violation.contract}" is violated'
    if other.hindrance or other.snapshot is None or not _has_settled(other):
        return None
    for path, mine, theirs in changes(real.state, other.snapshot.state):
        if not (alike(mine, theirs) or _close(mine, theirs)):
            return _instead(path, mine, theirs)
    ours, others = (_totals(other.model, snapshot) for snapshot in (real, other.snapshot))
    for what in sorted({*ours, *others}):
        mine, theirs = ours.get(what, 0), others.get(what, 0)
        if not math.isclose(mine, theirs):
            return f"{what} would be {theirs:.12g} and not {mine:.12g}"
    return None


def _instead(path: str, mine: Any, theirs: Any) -> str:
    real, other = said(mine), said(theirs)
    if real != other and len(real + other) <= _LONGEST_VALUES:
        return f"{path} would be {other} and not {real}"
    if is_line(mine) and is_line(theirs):
        ours, others = (sorted(map(repr, each)) for each in (mine, theirs))
        if len(ours) != len(others):
            return f"{path} would hold {len(others):,} and not {len(ours):,}"
        return f"{path} would {'be in another order' if ours == others else 'hold other items'}"
    return f"{path} would be {cut(other)}"


def _close(one: Any, other: Any) -> bool:
    """Floats that are added in another order differ in the last place."""
    return isinstance(one, float) and isinstance(other, float) and math.isclose(one, other)


def _totals(model: Model[Any], snapshot: Snapshot[Any]) -> dict[str, float]:
    rules, counted = model.plan.rules, snapshot.statistics.totals
    pending = Counter(f"pending({rules[entry.event].name})" for entry in snapshot.calendar)
    return {**pending, **{f'the count of "{name}"': total for name, total in counted.items()}}
