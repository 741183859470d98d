"""The linear methods on a system that covers all that its model does, so that they also prove."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from verides.checking import assumptions
from verides.checking.evidence import Findings, Proof
from verides.checking.inquiry import Inquiry
from verides.checking.linear.conditions import FALSE, bounds_in, spelt, total
from verides.checking.linear.engines import Searcher
from verides.checking.linear.equation import Refuted
from verides.checking.linear.seeking import EQUATION, SEARCH, Seeker
from verides.checking.linear.system import Move, System
from verides.checking.properties import Kind
from verides.display.words import counted
from verides.kernel.contracts import TIME_ADVANCES

CONSTRUCTION, CONSERVATION = "construction", "place invariant"
_ASSUMED = (assumptions.CLOSED, assumptions.LIMITS)
_MANY_MOVES, _LUCKY_STEPS = 64, 200
_THE_EQUATION = "each count == its first value + what the firings so far have added and taken"


def _least_share(chance: float, burst_limit: int) -> int:
    """In thousandths. A rare way out, or a slight drift, would not end a burst within its limit."""
    return int(950 * chance) if chance * burst_limit >= _LUCKY_STEPS else 0


class Linear(Seeker):
    def __init__(self, inquiry: Inquiry, system: System) -> None:
        super().__init__(inquiry, system)
        self._assumed = _ASSUMED + (assumptions.MODEST_DRAWS,) * (not inquiry.model.plan.untimed)

    @property
    def suffices(self) -> bool:
        """Whether no other method could do better on what is open."""
        return self.system.is_exact and self._is_native and self.inquiry.open <= {*self.open}

    def __call__(self, depth: int) -> None:
        if depth == 0:
            self._read_off()
            if len(self.system.moves) > _MANY_MOVES and not self.system.is_exact:
                self._solve_first()
        super().__call__(depth)

    def _read_off(self) -> None:
        """What takes no search."""
        inquiry, system = self.inquiry, self.system
        inquiry.begin(CONSTRUCTION)
        assumed = (*self._assumed, assumptions.FINITE_RUNS)
        proofs = {
            name: Proof(method=CONSTRUCTION, relies_on=frozenset(), detail=why, assumptions=assumed)
            for name, why in system.given.items()
            if name in inquiry.open
        }
        inquiry.receive(Findings(proofs=proofs))
        inquiry.constant |= system.constant
        inquiry.fired |= {move.event.event for move in self._live.moves}
        live = set(self._live.moves)
        if idle := [move.name for move in system.moves if move not in live]:
            inquiry.note_idle(idle)
        for name in self.open:
            if self._goals[name] == FALSE:
                self._refute(name, CONSERVATION, Refuted(list(self._equation.facts.known)))
        if TIME_ADVANCES in inquiry.open and system.timeless is not None:
            self._rule_out_loops([move for move in system.timeless if move in live])

    def _rule_out_loops(self, moves: list[Move]) -> None:
        burst, among = self.inquiry.model.plan.burst_limit, set(moves)
        assumed: tuple[str, ...] = (*_ASSUMED, assumptions.long_bursts(burst))
        detail = "any series of steps that take no time lowers a count, so none is endless"
        deadline = self._until(self.inquiry.remaining / 4)
        if moves and self._equation.can_repeat(moves, deadline):
            shares = [
                {move: _least_share(chance, burst) for move, chance in lottery.items()}
                for lottery in self.system.lotteries
                if lottery.keys() <= among
            ]
            if not shares or self._equation.can_repeat(moves, deadline, shares):
                return
            assumed += (assumptions.FAIR_CHOICES,)
            detail = "by their weights, steps that take no time lower a count on average"
        self._prove([TIME_ADVANCES], method=EQUATION, detail=detail, assumptions=assumed)

    def _solve_first(self) -> None:
        """No search would finish, and other methods await their turn. It stops at a first miss."""
        for name in self.open:
            self._solve(name, 0, 0, by_last_step=False)
            if self._is_open(name):
                return

    def _prove(self, names: Iterable[str], **argument: Any) -> None:
        proof = Proof(relies_on=frozenset(), **{"assumptions": self._assumed, **argument})
        proofs = {name: proof for name in names if name in self.inquiry.open}
        wanted = {n: proof for n in proofs if self.inquiry.cases[n].kind is Kind.SOMETIMES}
        self.inquiry.receive(Findings(proofs=proofs, unreachable=wanted))

    def _opening(self, name: str) -> str:
        case = self.inquiry.cases[name]
        is_wanted = case.kind is Kind.SOMETIMES and not case.is_denial
        return "it is true in none of" if is_wanted else "it holds in all of"

    def _exhausted(self, searcher: Searcher, method: str) -> None:
        size = counted(searcher.states, "state")
        which = "that a run may reach" if method == SEARCH else "to which the search reduces"
        for name in searcher.open:
            self._prove([name], method=method, detail=f"{self._opening(name)} the {size} {which}")

    def _refute(self, name: str, method: str, refuted: Refuted) -> None:
        goal, live = self.system.goals[name], self._live
        laws = []
        for terms in dict.fromkeys(bound.terms for bound in bounds_in(goal)):
            signs = frozenset(by > 0 for by in live.shifts(terms).values())
            if len(signs) < 2:
                relation = "==" if not signs else ">=" if True in signs else "<="
                laws.append(
                    f"{spelt(terms, live.counters)} {relation} {total(terms, live.initial)}"
                )
        if method == EQUATION:
            laws += [_THE_EQUATION, *(fact.words for fact in refuted.facts)]
        detail = f"{self._opening(name)} the states that the invariant allows"
        if refuted.by_last_step:
            detail = "no step from a state that the invariant allows changes its first truth value"
        certificate = self._equation.certificate(goal, refuted)
        self._prove(
            [name], method=method, detail=detail, invariant=tuple(laws), certificate=certificate
        )
