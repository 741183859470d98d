"""A net as the checker's system of counters: its moves, its claims, and what needs no proof."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from verides.checking.evidence import Chosen
from verides.checking.linear.conditions import FALSE, TRUE, Condition, every, some
from verides.checking.linear.reading import Reading
from verides.checking.linear.system import Move, System
from verides.checking.properties import PURE
from verides.kernel import contracts
from verides.kernel.distributions import Exponential
from verides.kernel.model import Model
from verides.nets import moves
from verides.nets.net import NO_DEADLOCK, PetriNet
from verides.nets.nodes import Mover
from verides.nets.reading import Reader

_MOST_RIVALRIES = 100_000
"""Pairs of a move and one that outranks it. With more, priorities are left out."""
_NEVER = Reading(FALSE, TRUE, FALSE, is_exact=True)
_TURNS, _TIMED = {"at once": 0, "late": 2}, (1, 0)


class _Step(NamedTuple):
    move: moves.Move
    called: str
    """Its event's name in a trace."""
    can: Reading
    rank: tuple[int, int] | None
    """Of a step that fires as soon as it can. The least goes first."""


def system_of(net: PetriNet, model: Model[Any]) -> System:
    reader = Reader(net)
    steps = [step for step in _steps(net, reader) if step.can.true != FALSE]
    blocked: dict[tuple[int, int], list[Condition]] = defaultdict(list)
    for step in steps:
        if step.rank:
            blocked[step.rank].append(step.can.false)
    ahead = {s.rank: [r for r in blocked if r < (s.rank or _TIMED)] for s in steps}
    has_ranks = sum(len(blocked[r]) for s in steps for r in ahead[s.rank]) <= _MOST_RIVALRIES
    turns = {
        rank: every(each for other in others for each in blocked[other]) if has_ranks else TRUE
        for rank, others in ahead.items()
    }
    events = {
        text: Chosen(rule.name, (member,))
        for rule in model.plan.rules
        for member, text in enumerate(rule.function.__members__.texts)  # type: ignore[attr-defined]
    }
    made = {}
    for step in steps:
        guard = every([step.can.true, turns[step.rank]])
        change = tuple(sorted(pair for pair in step.move.changes if pair[0] not in reader.hidden))
        made[Move(step.move.name, events[step.called], guard, change)] = step
    claims = dict(_claims(net, reader, steps))
    is_free = has_ranks and not net.stop and all(s.can.is_exact and s.rank for s in steps)
    is_free = is_free and not any(node.hooks for node in net.transitions)
    per_unit = model.plan.per_unit
    return System(
        counters=net.rows,
        initial=net.initial,
        moves=tuple(made),
        goals={name: goal for name, (goal, _) in claims.items()},
        given=dict(_given(net, model, reader, [reading for _, reading in claims.values()])),
        constant=frozenset(name for name, (_, claim) in claims.items() if claim.false == FALSE),
        timeless=tuple(move for move, s in made.items() if s.rank or not _lasts(s, per_unit)),
        lotteries=tuple(_lotteries(made)),
        is_exact=is_free and all(reading.is_exact for _, reading in claims.values()),
    )


def _steps(net: PetriNet, reader: Reader) -> Iterator[_Step]:
    for move in net.moves:
        node = move.node
        if move.branch is not None:
            yield _Step(move, f"end {node.name}", reader.arcs(move), None)
        else:
            rank = None if move.turn == "timed" else (_TURNS[move.turn], -node.priority)
            yield _Step(
                move, move.name, _with_odds(reader.enabled(node.name), move.odds, reader), rank
            )


def _lotteries(made: Mapping[Move, _Step]) -> Iterator[dict[Move, float]]:
    """An activity's branches, and immediate steps of one rank that are only enabled together."""
    rivals: dict[object, dict[Move, float]] = defaultdict(dict)
    for move, (own, called, _, rank) in made.items():
        if own.is_exact and own.branch is not None:
            rivals[called][move] = own.odds
        elif own.is_exact and rank:
            rivals[rank, frozenset(own.needs), frozenset(own.limits)][move] = own.odds
    for odds in rivals.values():
        if len(odds) > 1:
            whole = sum(odds.values())
            yield {move: each / whole for move, each in odds.items()}


def _with_odds(enabled: Reading, odds: Any, reader: Reader) -> Reading:
    """A weight or a rate of zero keeps it from firing."""
    if not callable(odds):
        return enabled if odds else _NEVER
    also = reader.function(lambda m: odds(m) != 0)
    true, false = every([enabled.true, also.true]), some([enabled.false, also.false])
    return Reading(true, false, TRUE, enabled.is_exact and also.is_exact)


def _lasts(step: _Step, per_unit: float) -> bool:
    """Whether its delay is always a tick or more. A continuous draw rounds up."""
    law = step.move.node.law
    return law is not None and (isinstance(law, Exponential) or law.low * per_unit >= 1)


def _claims(
    net: PetriNet, reader: Reader, steps: list[_Step]
) -> Iterator[tuple[str, tuple[Condition, Reading]]]:
    settled = every(step.can.false for step in steps if step.rank)
    ended = every(step.can.false for step in steps if step.rank or step.move.node.is_sure_to_end)
    no_deadlock = {} if net.may_deadlock else {NO_DEADLOCK: lambda m: False}
    for claims, moment in (
        ({**net.invariants, **net.always}, TRUE),
        (net.settled, settled),
        ({**no_deadlock, **net.at_end}, ended),
    ):
        for name, function in claims.items():
            claim = reader.function(function)
            yield name, (every([moment, claim.false]), claim)
    for name, function in net.sometimes.items():
        claim = reader.function(function)
        yield name, (claim.true, claim)


def _given(
    net: PetriNet, model: Model[Any], reader: Reader, claims: list[Reading]
) -> Iterator[tuple[str, str]]:
    yield contracts.never_negative("Marking.tokens"), "a firing takes only tokens that are there"
    stops = [reader.function(function) for function in net.stop.values()]

    def is_simple(node: Mover) -> bool:
        """Whether its only function, if any, is a guard that is linear."""
        is_guard = all(function is node.guard for function in node.functions())
        return is_guard and not node.hooks and reader.enabled(node.name).error == FALSE

    laws = (node.law for node in net.transitions)
    if not (
        all(map(is_simple, net.transitions))
        and all(law is not None and law.low >= 0 for law in laws)
        and all(reading.error == FALSE for reading in stops)
    ):
        return
    reason = "each event only compares and adds whole numbers"
    yield from ((contracts.no_error(rule.name), reason) for rule in model.plan.rules)
    yield contracts.CLOCK, "no delay can be below zero"
    yield contracts.IMMUTABLE, reason
    if all(claim.error == FALSE for claim in claims) and not (net.averages or net.recoverable):
        yield PURE, reason
