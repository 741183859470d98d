"""From a model to proofs: encode it, infer an invariant, and check that afresh."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from attrs import evolve

from verides.checking.evidence import Findings, Proof
from verides.checking.proof import conditions
from verides.checking.proof.conditions import Condition, Facts
from verides.checking.proof.encoding import contracts_in, encode, key_types
from verides.checking.proof.horn import Goal
from verides.checking.proof.inference import Failure, Inference
from verides.checking.proof.ranking import Ranking, find_ranking, ranking_conditions
from verides.checking.proof.samples import sampled
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import OutOfTime, Solver, Unknown
from verides.checking.proof.state import State
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import ZERO, variables
from verides.checking.proof.trimming import Trimmer
from verides.checking.proof.wording import Wording
from verides.checking.properties import Kind, properties_of
from verides.compiler import Purpose, compile_model
from verides.compiler.actions import Delay, Exit, Schedule
from verides.compiler.program import Program
from verides.kernel import contracts
from verides.kernel.conditions import preconditions
from verides.kernel.model import Model

METHOD = "induction"
ALWAYS = (
    "The run starts from the model's own initial state, and nothing outside it changes the state, "
    "the calendar or a global that the model reads.",
    "A run that meets a limit of the kernel, such as the end of the clock, stops there.",
)
FINITE_RUNS = "A run has fewer than 2**64 events."
LONG_BURSTS = (
    "Every instant ends, but its events are not counted: the kernel also stops a finite burst of "
    "more than burst_limit ({:,}) new events, and calls it a violation."
)
_BY_CONSTRUCTION = Proof(
    method="compilation",
    relies_on=frozenset(),
    detail="no compiled code can break it",
    assumptions=ALWAYS[:1],
)


def prove(model: Model[Any], names: Sequence[str], deadline: float) -> Findings:
    """A proof or an obstacle for each of `names`, and for each contract that the code can break.

    `deadline` is a reading of `time.monotonic`. Raises `Unsupported` if the model does not compile.
    """
    program = compile_model(model, Purpose.ANALYSE)
    kinds = dict(properties_of(model))
    required = contracts_in(*program.functions)
    unlisted = [name for name in required if isinstance(name, str) and name not in kinds]
    remaining = [name for name in (*names, *unlisted) if kinds.get(name) is not Kind.RECOVERABLE]
    proofs: dict[str, Proof] = {}
    obstacles: dict[str, str] = {}
    try:
        for effort in _efforts(program):
            state = encode(program, model.initial, effort, deadline)
            at_stake = {*required, *(goal.contract for goal in state.system.goals), *_unseen(model)}
            if Exit.UNMODELLED not in at_stake:
                proofs |= {name: _BY_CONSTRUCTION for name in remaining if name not in at_stake}
            attempt = _Attempt(model, state, effort, deadline)
            proofs |= attempt.prove([name for name in remaining if name not in proofs])
            # The plainest account of a failure is the first.
            obstacles = attempt.obstacles | obstacles
            if not (remaining := [name for name in remaining if name not in proofs]):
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
    return Findings(
        proofs={name: p for name, p in proofs.items() if kinds.get(name) is not Kind.SOMETIMES},
        unreachable={name: p for name, p in proofs.items() if kinds.get(name) is Kind.SOMETIMES},
        obstacles={
            name: text
            for name, text in obstacles.items()
            if name not in proofs and kinds.get(name) is not Kind.SOMETIMES
        },
    )


def _unseen(model: Model[Any]) -> Iterator[str]:
    """What may be at stake with no `Require` to say so."""
    yield contracts.TIME_ADVANCES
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


class _Attempt:
    """One try, with one choice of candidates."""

    def __init__(self, model: Model[Any], state: State, effort: Effort, deadline: float) -> None:
        self.plan, self.system, self.deadline = model.plan, state.system, deadline
        self.lemmas, self.wording = Lemmas(), Wording(state.system)
        self.inference = Inference(self.system, effort, Solver(deadline, self.lemmas))
        self.inference.solve(sampled(model, state, effort, deadline))
        self.obstacles: dict[str, str] = {}

    def prove(self, names: Collection[str]) -> dict[str, Proof]:
        goals = [
            g for g in self.system.goals if g.contract in names or g.contract is Exit.UNMODELLED
        ]
        for (contract, _), group in conditions.by_contract(goals).items():
            if failure := self.inference.failure(group):
                blocked = names if contract is Exit.UNMODELLED else [str(contract)]
                self.obstacles |= dict.fromkeys(blocked, self._explained(failure))
        ranking = None
        if contracts.TIME_ADVANCES in names and contracts.TIME_ADVANCES not in self.obstacles:
            ranking = find_ranking(self.inference, (time.monotonic() + self.deadline) / 2)
            if ranking.unranked:
                self.obstacles[contracts.TIME_ADVANCES], ranking = _unranked(ranking), None
        proved = [name for name in names if name not in self.obstacles]
        if not proved:
            return {}
        goals = [goal for goal in goals if goal.contract not in self.obstacles]
        proof = self._checked(goals, ranking, proved)
        proofs = dict.fromkeys(proved, proof)
        if ranking:
            proofs[contracts.TIME_ADVANCES] = self._of_progress(proof, ranking)
        for rule in self.plan.rules:
            # The compiler drops the checks that a precondition has already made.
            if preconditions(rule.function):
                premises = frozenset({*self.system.cuts, contracts.precondition(rule.name)})
                for name in {contracts.no_error(rule.name), contracts.postcondition(rule.name)} & {
                    *proofs
                }:
                    proofs[name] = evolve(proof, relies_on=premises)
        return proofs

    def _checked(
        self, goals: Sequence[Goal], ranking: Ranking | None, names: Sequence[str]
    ) -> Proof:
        system = self.system

        def aims(facts: Facts) -> list[Condition]:
            progress = ranking_conditions(system, facts, ranking.stages) if ranking else ()
            return [*conditions.safety(system, facts, goals), *progress]

        nothing = dict.fromkeys(system.predicates, ())
        facts = Trimmer(system, self.inference.facts, self.inference.solver).trimmed(aims(nothing))
        state = conditions.about_state(system, facts)
        needed = [*conditions.induction(system, facts), *aims(facts)]
        if not conditions.all_hold(state, needed, Solver(self.deadline, self.lemmas)):
            raise Unknown
        invariant = self.wording.invariant(facts)
        counted = system.events in variables(*facts[system.state])
        assumptions = (*ALWAYS, *system.assumptions, *[FINITE_RUNS] * counted)
        header = [
            "A certificate from verides, format 1. Every check-sat must answer unsat.",
            *(f"Proves: {name}" for name in names),
            *(f"Invariant: {line}" for line in invariant),
            *(f"Assumes: {line}" for line in assumptions),
        ]
        return Proof(
            method=METHOD,
            relies_on=frozenset(system.cuts),
            invariant=invariant,
            assumptions=assumptions,
            certificate=conditions.certificate(header, state, needed, self.lemmas),
        )

    def _of_progress(self, proof: Proof, ranking: Ranking) -> Proof:
        reasons = [
            f"{', '.join(move.name for move in moves)} lowers {self.wording.fact(rank)}"
            for rank, moves in ranking.stages
            if rank is not ZERO
        ]
        detail = "every instant ends, since " + (
            "with no delay " + "; then ".join(reasons)
            if reasons
            else "every event comes after a delay"
        )
        bursts = LONG_BURSTS.format(self.plan.burst_limit)
        return evolve(proof, detail=detail, assumptions=(*proof.assumptions, bursts))

    def _explained(self, failure: Failure) -> str:
        goal, state = failure
        if state is None:
            return "The solver gave up on it."
        parts = [part for part, name in self.wording.claims.items() if name == goal.contract]
        for part in parts:
            if lapse := self.inference.lapses.get(part):
                if not lapse.state:
                    return "Induction fails at the start."
                shown = self.wording.state(lapse.state, [part])
                return f"Induction fails: {lapse.step} can break it from a state with {shown}. {_ADVICE}"
        place = f" at {goal.place}" if goal.place else ""
        if goal.contract is Exit.UNMODELLED:
            return f"Nothing is proved, since {goal.where}{place} may leave what the prover covers: {goal.reason}."
        shown = self.wording.state(state, [goal.failure])
        origin = f" from a state with {shown}. {_ADVICE}" if shown else "."
        return f"Induction cannot rule out a failure in {goal.where}{place} ({goal.reason}){origin}"


_ADVICE = "If no run reaches that state, add an invariant that says why."


def _unranked(ranking: Ranking) -> str:
    names = [move.name for move in ranking.unranked]
    listed = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
    return f"These can fire with no delay, and nothing was found that they use up: {listed}."
