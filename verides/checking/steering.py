"""Short runs with chance steered to ties and extremes. They cost less than loading a solver.

Besides faults, they find the ties and the rare events that a brief plain run does not meet.
"""

from itertools import count
from random import Random

from verides.checking.deciders import seeded
from verides.checking.inquiry import Inquiry
from verides.checking.pacing import Turn, events_in
from verides.checking.runs import Play
from verides.checking.sampling import follow_burst
from verides.checking.tactics import Tactics, constants_of

METHOD = "steered simulation"
_LENGTHS = (24, 48, 24, 160)
_WORK, _SECONDS = 1_500, 0.4
_WORK_FOR_RARE_EVENTS, _SECONDS_FOR_RARE_EVENTS = 10_000, 0.7
_MANY_RULES, _MOST_RUSHED, _LONGEST_RUSH, _SECONDS_OF_RUSH = 12, 4, 1_500, 0.6
_SETUP = 8  # what starting a run costs, in events
_TYING = ("meet", "meet", "meet", "sample", "sample", "sample", "low", "high")


class _Tying(Tactics):
    """Lands a good part of all delays on a pending event."""

    def move(self, stream: str) -> str:
        return self.random.choice(_TYING)


class _Rushing(Tactics):
    """One stream comes out low, and the rest as they would."""

    rushed = ""

    def move(self, stream: str) -> str:
        return "low" if stream == self.rushed else "sample"


def steer(inquiry: Inquiry) -> None:
    inquiry.begin(METHOD)
    _runs(inquiry, "first", _WORK, _SECONDS, until_all_fired=False)
    if len(inquiry.model.plan.rules) >= _MANY_RULES:
        _rush_hours(inquiry)


def _rush_hours(inquiry: Inquiry) -> None:
    """Overload each arrival stream in turn. Among many streams, some habit stalls most runs."""
    model, turn = inquiry.model, Turn(_SECONDS_OF_RUSH)
    begun = Play(model, seeded(model, inquiry.seed)).run(0, inquiry.deadline)
    streams = list(dict.fromkeys(stream for m in begun.moments for stream, _ in m.draws))
    streams = streams[:_MOST_RUSHED]
    for stream in streams:
        if inquiry.violated or not inquiry.worth_searching or turn.is_overdue:
            return
        tactics = _Rushing(model, Random(0).getrandbits, inquiry.seed, [])
        tactics.rushed = stream
        length = min(_LONGEST_RUSH, events_in(_SECONDS_OF_RUSH, model) // len(streams))
        play = Play(model, tactics, inquiry.open)
        play.run(length, inquiry.deadline, lambda _: turn.is_overdue)
        inquiry.tally(play)
        inquiry.admit(play)


def look_for_rare_events(inquiry: Inquiry) -> None:
    """Before an event is said never to fire, it gets more and longer runs."""
    if inquiry.never_fired and not inquiry.only_run:
        inquiry.begin(METHOD)
        _while_spreading(inquiry)
        _runs(inquiry, "rare", _WORK_FOR_RARE_EVENTS, _SECONDS_FOR_RARE_EVENTS, True)


def _while_spreading(inquiry: Inquiry) -> None:
    """One plain run, for as long as it meets new events: work takes time to get down a line."""
    play = Play(inquiry.model, seeded(inquiry.model, inquiry.seed), inquiry.open)
    turn, known = Turn(3 * _SECONDS_FOR_RARE_EVENTS), -1
    most = events_in(turn.left, inquiry.model)
    missing = set(inquiry.never_fired)
    while known < len(play.fired) and not (play.over or missing <= play.fired):
        known = len(play.fired)
        play.run(min(most, play.events + _WORK), inquiry.deadline, lambda _: turn.is_overdue)
    inquiry.tally(play)
    inquiry.admit(play)


def _runs(inquiry: Inquiry, salt: str, work: int, seconds: float, until_all_fired: bool) -> None:
    model, constants = inquiry.model, constants_of(inquiry.model)
    generator, turn = Random(f"{inquiry.seed} {salt}"), Turn(seconds)
    work = min(work, events_in(seconds, model))

    def follow(play: Play) -> bool:
        tactics.snapshot = play.snapshot
        return turn.is_overdue or bool(inquiry.news(play))

    for number in count():
        if work <= 0 or turn.is_overdue or inquiry.remaining <= 0:
            return
        if inquiry.only_run or (until_all_fired and not inquiry.never_fired):
            return
        kind = _Tying if number % 3 == 0 else Tactics
        tactics = kind(model, generator.getrandbits, generator.getrandbits(32), constants)
        length = min(work, _LENGTHS[number % len(_LENGTHS)] << (3 * until_all_fired))
        play = Play(model, tactics, inquiry.open).run(length, inquiry.deadline, follow)
        inquiry.ties.examine(play, length, inquiry.deadline, is_steered=True)
        if not inquiry.news(play):
            follow_burst(inquiry, play)
        work -= play.events + _SETUP
        inquiry.tally(play)
        inquiry.admit(play)
