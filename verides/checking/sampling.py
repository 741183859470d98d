"""Search by plain seeded runs on the reference kernel."""

from verides.checking.deciders import seeded
from verides.checking.evidence import Findings, Proof
from verides.checking.inquiry import Inquiry
from verides.checking.pacing import Turn, events_in
from verides.checking.properties import PURE, Kind
from verides.checking.runs import Play
from verides.kernel.contracts import TIME_ADVANCES

METHOD = "simulation"
_GLANCE_EVENTS, _GLANCE_RUNS, _GLANCE_SECONDS = 400, 8, 1.0
_BURST = 100
"""This many events at one instant may be the start of a zero-delay loop."""


def glance(inquiry: Inquiry) -> None:
    """A few hundred events: most faults show at once, and a sound model loses no time."""
    inquiry.begin(METHOD)
    left = min(_GLANCE_EVENTS, events_in(_GLANCE_SECONDS, inquiry.model))
    turn = Turn(_GLANCE_SECONDS)
    for number in range(_GLANCE_RUNS):
        play = Play(inquiry.model, seeded(inquiry.model, inquiry.seed + number), inquiry.open)
        play.run(left, inquiry.deadline, lambda _: turn.is_overdue)
        inquiry.test_purity(play)
        inquiry.ties.examine(play, _GLANCE_EVENTS, inquiry.deadline)
        # A proof shows that every instant ends, but not that it ends within `burst_limit`.
        follow_burst(inquiry, play)
        inquiry.tally(play)
        inquiry.admit(play)
        left -= play.events
        if not play.over or left <= 0 or not inquiry.worth_searching:
            return


def sample(inquiry: Inquiry, depth: int) -> None:
    """Longer runs at each depth, or many runs of a model that ends."""
    inquiry.begin(METHOD)
    left, seed = 6_000 << min(depth, 8), inquiry.seed + _GLANCE_RUNS + (depth << 20)
    while left > 0 and inquiry.worth_searching:
        play = Play(inquiry.model, seeded(inquiry.model, seed), inquiry.open)
        play.run(left, inquiry.deadline, lambda _: inquiry.report())
        follow_burst(inquiry, play)
        inquiry.tally(play)
        inquiry.admit(play)
        left, seed = left - play.events - 10, seed + 1


def judge_only_run(inquiry: Inquiry) -> None:
    """A pure model that draws and chooses nothing has one run. If that ends, it shows all."""
    play = inquiry.only_run
    if play is None or play.snapshot is None or play.violation or play.hindrance:
        return
    proof = Proof(
        method="complete run",
        relies_on=frozenset({PURE}),
        detail=f"the model has one run, which ends after {play.events:,} events",
    )
    unseen = inquiry.open - {PURE, *play.hits, *play.failed_claims}
    if play.snapshot.stopped is not None:
        unseen = {name for name in unseen if inquiry.cases[name].kind is not Kind.RECOVERABLE}
    wanted = {name for name in unseen if inquiry.cases[name].kind is Kind.SOMETIMES}
    proofs, unreachable = dict.fromkeys(unseen - wanted, proof), dict.fromkeys(wanted, proof)
    inquiry.receive(Findings(proofs=proofs, unreachable=unreachable))


def follow_burst(inquiry: Inquiry, play: Play) -> None:
    """If a run was cut off in a long instant, see whether that instant ever ends."""
    snapshot = play.snapshot
    if play.over or snapshot is None or TIME_ADVANCES not in inquiry.open:
        return
    recent = play.moments[-_BURST:]
    if len(recent) == _BURST and recent[0].time == snapshot.time:
        # Real chances from here on: a loop that only a hostile draw keeps going is none.
        play.recorder.chance = seeded(inquiry.model, inquiry.seed)

        def moved(play: Play) -> bool:
            inquiry.report()
            return play.snapshot is None or play.snapshot.ticks > snapshot.ticks

        play.run(play.events + snapshot.allowance + 1, inquiry.deadline, moved)
