"""One try at a proof, with one choice of candidates: infer, trim, and check afresh."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from attrs import evolve

from verides.checking import assumptions
from verides.checking.evidence import Proof
from verides.checking.proof import conditions
from verides.checking.proof.conditions import Condition, Facts
from verides.checking.proof.horn import Goal, Move
from verides.checking.proof.inference import Failure, Inference
from verides.checking.proof.ranking import Ranking, find_ranking, ranking_conditions
from verides.checking.proof.samples import sampled
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import Solver, Unknown
from verides.checking.proof.state import State
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import variables
from verides.checking.proof.trimming import Trimmer
from verides.checking.proof.wording import Wording
from verides.checking.properties import LOOPS
from verides.compiler.actions import Exit
from verides.compiler.ir import Rows
from verides.display.words import in_brief
from verides.kernel import stopwatch
from verides.kernel.conditions import preconditions
from verides.kernel.contracts import TIME_ADVANCES, no_error, postcondition, precondition
from verides.kernel.model import Model

METHOD = "induction"
_ADVICE = "If no run reaches that state, add an invariant that says why."
_OF_ORDER = (
    "A proof knows how many items {name} holds and what is true of each, but not their order or "
    "which are alike. If the claim rests on those, assert it in the event that adds an item, as in "
    "`assert number == len({name})`, or keep a count or the last item in a field of its own."
)
_MOST_NAMED = 6


class Attempt:
    def __init__(
        self, model: Model[Any], state: State, effort: Effort, deadline: float, counts_only: bool
    ) -> None:
        self.plan, self.system, self.deadline = model.plan, state.system, deadline
        self.lemmas, self.wording = Lemmas(), Wording(state.system)
        samples = sampled(model, state, effort, deadline)
        solver = Solver(deadline, self.lemmas, recalls=True)
        self.inference = Inference(self.system, effort, solver, samples, counts_only)
        self.obstacles: dict[str, str] = {}
        self._state = state

    def prove(self, names: Collection[str]) -> dict[str, Proof]:
        """Each name gets a proof here, or an entry in `obstacles`."""
        wanted = {*names, Exit.UNMODELLED}
        goals = [goal for goal in self.system.goals if goal.contract in wanted]
        self.inference.cover(goal.failure for goal in goals)
        unmet = set()
        for group in conditions.in_groups(goals):
            contract, _ = key = group[0].contract, group[0].from_state
            if key not in unmet and (failure := self.inference.failure(group)):
                unmet.add(key)
                blocked = names if contract is Exit.UNMODELLED else [str(contract)]
                self.obstacles |= dict.fromkeys(blocked, self._explained(failure))
        if LOOPS in wanted - set(self.obstacles):
            goals += self._ends_of_loops()
        ranking = self._ranking() if TIME_ADVANCES in wanted - set(self.obstacles) else None
        proved = [name for name in names if name not in self.obstacles]
        if not proved:
            return {}
        met = [goal for goal in goals if goal.contract not in self.obstacles]
        proof = self._checked(met, ranking, proved)
        proofs = dict.fromkeys(proved, proof)
        if ranking:
            proofs[TIME_ADVANCES] = self._of_progress(proof, ranking)
        for rule in self.plan.rules:
            for name in (no_error(rule.name), postcondition(rule.name)):
                # The compiler drops the checks that a precondition has already made.
                if name in proofs and preconditions(rule.function):
                    premises = frozenset({*self.system.cuts, precondition(rule.name)})
                    proofs[name] = evolve(proof, relies_on=premises)
        return proofs

    def _ends_of_loops(self) -> list[Goal]:
        self.inference.cover(goal.failure for goals in self.system.turns for goal in goals)
        met = []
        for goals in self.system.turns:
            if not (goal := next((g for g in goals if not self.inference.failure([g])), None)):
                self.obstacles[LOOPS] = (
                    f"Nothing was found that each turn of the loop at {goals[0].place} uses up. "
                    "If it does end, give it a bound, as in `for _ in range(1000)`."
                )
                return []
            met.append(goal)
        return met

    def _ranking(self) -> Ranking | None:
        halfway = (stopwatch.now() + self.deadline) / 2
        ranking = find_ranking(self.inference, halfway)
        if not ranking.unranked:
            return ranking
        self.obstacles[TIME_ADVANCES] = (
            "These can fire with no delay, and nothing was found that they use up: "
            f"{_listed(ranking.unranked)}."
        )
        return None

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
        assumed = [assumptions.CLOSED, assumptions.LIMITS, *system.assumptions]
        assumed += [assumptions.FINITE_RUNS] * (system.events in variables(*facts[system.state]))
        header = [
            "A certificate from verides, format 1. Every check-sat must answer unsat.",
            *(f"Proves: {name}" for name in names),
            *(f"Invariant: {line}" for line in invariant),
            *(f"Assumes: {line}" for line in (*assumed, *self._of_bursts(ranking))),
        ]
        return Proof(
            method=METHOD,
            relies_on=frozenset(system.cuts),
            invariant=invariant,
            assumptions=tuple(assumed),
            certificate=conditions.certificate(header, state, needed, self.lemmas),
        )

    def _of_bursts(self, ranking: Ranking | None) -> list[str]:
        if not ranking:
            return []
        luck = [assumptions.LUCK] * any(stage.by_luck for stage in ranking.stages)
        return [assumptions.long_bursts(self.plan.burst_limit), *luck]

    def _of_progress(self, proof: Proof, ranking: Ranking) -> Proof:
        reasons = [
            f"{_listed(stage.lowered_by) or 'some step'} {'soon ' * stage.by_luck}uses up "
            + self.wording.fact(stage.rank)
            for stage in ranking.stages[:_MOST_NAMED]
            if stage.rank.op != "const"
        ]
        reasons += ["and so on"] * (len(ranking.stages) > _MOST_NAMED)
        why = "; ".join(reasons) or "every event comes after a delay"
        assumed = (*proof.assumptions, *self._of_bursts(ranking))
        return evolve(proof, detail=f"every instant ends: {why}", assumptions=assumed)

    def _explained(self, failure: Failure) -> str:
        goal, state, question = failure
        if state is None:
            return "The solver gave up on it."
        where = f'"{goal.where}"' if goal.where == goal.contract else goal.where
        where += f" at {goal.place}" if goal.place else ""
        queue = self._queue_walked_by(goal)
        advice = f"{_ADVICE}\n{_OF_ORDER.format(name=queue)}" if queue else _ADVICE
        if goal.contract is Exit.UNMODELLED:
            return f"Nothing is proved, since {where} may leave what is modelled: {goal.reason}."
        for part, name in self.wording.claims.items():
            if name == goal.contract and (lapse := self.inference.lapses.get(part)):
                if not lapse.state:
                    return "Induction fails at the start."
                state = self.inference.modest(lapse.state, lapse.question)
                shown = self.wording.state(state, [part])
                opening = f"Induction fails: {lapse.step} can break it from this state:"
                return f"{opening}\n{shown}\n{advice}"
        sums = [term for term in self.system.sums if str(term.data).startswith(f"sum({queue}[")]
        shown = self.wording.state(self.inference.modest(state, question), [goal.failure, *sums])
        origin = f" from this state:\n{shown}\n{advice}" if shown else "."
        return f"Induction cannot rule out a failure in {where} ({goal.reason}){origin}"

    def _queue_walked_by(self, goal: Goal) -> str | None:
        program = self._state.program
        for kind in program.claims:
            for claim, function in program.claims_of(kind):
                if claim.name == goal.contract and function.has_loop:
                    for leaf in (self._state.layout[at] for at in sorted(function.reads)):
                        if isinstance(leaf.type, Rows):
                            return leaf.name
        return None


def _listed(moves: Sequence[Move]) -> str:
    return in_brief([move.name for move in moves], _MOST_NAMED)
