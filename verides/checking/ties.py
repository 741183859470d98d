"""Finds simultaneous events whose order changes the outcome."""

from collections.abc import Iterator
from itertools import islice

from attrs import evolve

from verides.checking.chances import Lenient
from verides.checking.purity import alike
from verides.checking.runs import Moment, Play
from verides.kernel.errors import ModelError
from verides.kernel.violation import brief, changes

_MOST_SWAPS = 50


def races(play: Play, deadline: float) -> Iterator[tuple[frozenset[str], str]]:
    """Each pair of events that tied in this run and do not commute, with the example in words."""
    for before, first, second in islice(_ties(play), _MOST_SWAPS):
        assert before.snapshot
        calendar = before.snapshot.calendar
        leader, follower = islice(calendar, 2)
        overtaking = follower._replace(priority=leader.priority - 1)
        swapped = evolve(before.snapshot, calendar=calendar.removing(follower).adding(overtaking))
        chance = Lenient(play.recorder.decisions[before.decided : second.decided])
        try:
            other = Play(play.model, chance, origin=swapped).run(second.number, deadline)
        except ModelError:  # No real run takes this order, so the model is not refused for it.
            continue
        if outcome := _otherwise(other, first, second):
            yield (
                frozenset((first.event, second.event)),
                f"at time {first.time:.12g}, {first.event} and {second.event} are due together and "
                f"their order matters. {first.event} goes first; the other way round, {outcome}.",
            )


def _ties(play: Play) -> Iterator[tuple[Moment, Moment, Moment]]:
    moments, rules = play.moments, play.model.plan.rules
    for before, first, second in zip(moments, moments[1:], moments[2:], strict=False):
        if before.snapshot and second.snapshot and second.number == before.number + 2:
            entries = list(islice(before.snapshot.calendar, 2))
            due = [(entry.due, rules[entry.event].name, entry.args) for entry in entries]
            fired = [(second.snapshot.ticks, m.event, m.arguments) for m in (first, second)]
            if due == fired and fired[0] != fired[1]:
                yield before, first, second


def _otherwise(other: Play, first: Moment, second: Moment) -> str | None:
    if other.violation:
        return f'"{other.violation.contract}" is violated'
    if other.hindrance or not other.moments:
        return None
    last = other.moments[-1]
    if last.time != first.time:
        return f"{first.event} does not fire then"
    if (last.event, last.arguments) != (first.event, first.arguments):
        return None  # A third event came between, so the two states are not comparable.
    for path, mine, theirs in changes(second.after, last.after):
        if not alike(mine, theirs):
            return f"{path} would be {brief(theirs)} and not {brief(mine)}"
    return None
