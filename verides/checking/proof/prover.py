"""From a model to proofs: ever more thorough attempts, until none is needed or time is up."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from verides.checking import assumptions
from verides.checking.evidence import Findings, Proof
from verides.checking.proof.attempt import Attempt
from verides.checking.proof.encoding import contracts_in, encodings, key_types
from verides.checking.proof.layers import rates_steer
from verides.checking.proof.solver import OutOfTime, Unknown
from verides.checking.proof.survey import Effort
from verides.checking.properties import LOOPS, PURE, Kind, properties_of
from verides.compiler.actions import Delay, Exit, Schedule
from verides.compiler.program import Program
from verides.kernel import contracts
from verides.kernel.conditions import preconditions
from verides.kernel.model import Model

_BY_CONSTRUCTION = Proof(
    method="compilation",
    relies_on=frozenset(),
    detail="no compiled code can break it",
    assumptions=(assumptions.CLOSED,),
)


def prove(
    model: Model[Any],
    program: Program,
    names: Sequence[str],
    deadline: float,
    meanwhile: Callable[[Findings, int], tuple[Collection[str], float]] | None = None,
) -> Findings:
    """A proof or an obstacle for each of `names`, and for each contract that the code can break.

    `program` is the model compiled for analysis, and `deadline` a reading of `stopwatch.now`.
    `meanwhile` is handed the proofs so far, and the work of each attempt that leaves something
    open. It answers with the names that need no more work, and a new deadline.
    """
    kinds = dict(properties_of(model))
    required = contracts_in(*program.functions)
    unlisted = [name for name in required if isinstance(name, str) and name not in kinds]
    remaining = [name for name in (*names, *unlisted) if _is_encoded(name, kinds.get(name))]
    proofs: dict[str, Proof] = {}
    obstacles: dict[str, str] = {}
    tries = (
        (effort, state, counts_only)
        for effort in _efforts(program)
        for state in encodings(program, model.initial, effort, deadline)
        for counts_only in (True, False)
        if not counts_only or (effort is Effort.RELATIONAL and rates_steer(state.system))
    )
    try:
        for effort, state, counts_only in tries:
            at_stake = {*required, *(goal.contract for goal in state.system.goals), *_unseen(model)}
            if Exit.UNMODELLED not in at_stake:
                proofs |= {name: _BY_CONSTRUCTION for name in remaining if name not in at_stake}
            attempt = Attempt(model, state, effort, deadline, counts_only)
            proofs |= attempt.prove([name for name in remaining if name not in proofs])
            if not state.survey.is_lean:  # The plainest fair account of a failure is the first.
                obstacles = attempt.obstacles | obstacles
            remaining = [name for name in remaining if name not in proofs]
            if remaining and meanwhile:
                work = attempt.inference.solver.work
                closed, deadline = meanwhile(_findings(kinds, proofs, {}), work)
                remaining = [name for name in remaining if name not in closed]
            if not remaining:
                break
    except (OutOfTime, Unknown, RecursionError) as error:
        reason = (
            "ran out of time" if isinstance(error, OutOfTime) else "was too much for the solver"
        )
        for name in remaining:
            earlier = (
                f"{obstacles[name]} A more thorough search" if name in obstacles else "The search"
            )
            obstacles[name] = f"{earlier} for an invariant {reason}."
    return _findings(kinds, proofs, obstacles)


def _findings(
    kinds: dict[str, Kind], proofs: dict[str, Proof], obstacles: dict[str, str]
) -> Findings:
    sought = (Kind.SOMETIMES, Kind.ALWAYS)  # An `always` claim is encoded as its denial.
    return Findings(
        proofs={name: p for name, p in proofs.items() if kinds.get(name) not in sought},
        unreachable={name: p for name, p in proofs.items() if kinds.get(name) in sought},
        obstacles={
            name: text
            for name, text in obstacles.items()
            if name not in proofs and kinds.get(name) is not Kind.SOMETIMES
        },
    )


def _is_encoded(name: str, kind: Kind | None) -> bool:
    """No goal would stand for any other property, so it would seem to hold."""
    if kind is Kind.BUILT_IN:
        return name in (contracts.CLOCK, contracts.TIME_ADVANCES, contracts.IMMUTABLE, PURE)
    return kind is not Kind.RECOVERABLE


def _unseen(model: Model[Any]) -> Iterator[str]:
    """What may be at stake with no `Require` to say so."""
    yield from (contracts.TIME_ADVANCES, LOOPS)
    guarded = (rule.name for rule in model.plan.rules if preconditions(rule.function))
    yield from (
        spell(name) for name in guarded for spell in (contracts.no_error, contracts.postcondition)
    )
    yield from (claim.name for group in model.plan.claims.values() for claim in group)


def _efforts(program: Program) -> Iterator[Effort]:
    """Those that can make a difference to this model, cheapest first."""
    yield from (Effort.PLAIN, Effort.RELATIONAL)
    done = [each for function in program.functions for each in function.instructions]
    if key_types(program):
        yield Effort.KEYED
    spans = [each.args[:2] for each in done if isinstance(each.action, Delay)]
    fixed = [each.args[0] for each in done if isinstance(each.action, Schedule)]
    if any(span not in ((0, 0), (0, math.inf)) for span in spans) or any(
        isinstance(ticks, int) and ticks > 0 for ticks in fixed
    ):
        yield Effort.TIMED
