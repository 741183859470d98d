"""Cuts an inductive invariant down to the facts that a proof uses."""

from collections.abc import Sequence

from verides.checking.proof.conditions import Condition, Facts, about_state, in_stages, to_show
from verides.checking.proof.horn import Predicate, System
from verides.checking.proof.solver import OutOfTime, Solver, Unknown
from verides.checking.proof.terms import BOOL, Term, all_of, conjuncts, implies, variable

_WORTH_POLISHING = 24
"""With more variables than this, or hard questions, the solver's first answer has to do."""
_MOST_MISSES = 24
"""To hear that too few facts are too few is the slowest answer, so polishing stops after these."""


class Trimmer:
    """Each fact hangs on a switch, and the solver says which switches it needed."""

    def __init__(self, system: System, facts: Facts, solver: Solver) -> None:
        self.system, self.facts, self.solver = system, facts, solver
        self.switches = {
            predicate: {fact: variable("switch", BOOL) for fact in found}
            for predicate, found in facts.items()
        }
        self.standing = about_state(system, {system.state: self._switched(system.state)})
        claims = {part for claim in system.claimed for part in conjuncts(claim)}
        self.alternatives = {
            switch
            for switches in self.switches.values()
            for fact, switch in switches.items()
            if fact.op == "or" and fact not in claims
        }
        """The facts that read worst, which are used only if they must be."""
        self.misses = 0
        self.needed: set[Term] = set()

    @property
    def polish(self) -> bool:
        is_small = len(self.system.state.own) <= _WORTH_POLISHING
        return is_small and self.misses < _MOST_MISSES and not self.solver.has_laboured

    def trimmed(self, conditions: Sequence[Condition]) -> Facts:
        """The conditions leave out what their uses of predicates stand for."""
        if self.solver.is_pressed:  # A long invariant is better than none, and is yet to check.
            return self.facts
        try:
            with self.solver.until(self.solver.halfway):
                self._find_needed(conditions)
        except (Unknown, OutOfTime):
            return self.facts
        return {predicate: self._among(predicate, self.needed) for predicate in self.facts}

    def _find_needed(self, conditions: Sequence[Condition]) -> None:
        for condition in conditions:
            self._use(condition.from_state, *condition.formulas)
        shown: set[Term] = set()
        while fresh := self.needed - shown:
            shown |= fresh
            wanted = {predicate: self._among(predicate, fresh) for predicate in self.facts}
            for clause in self.system.clauses:
                if after := to_show(clause, wanted[clause.head.predicate]):
                    for stage, earlier in in_stages(after):
                        broken = earlier & ~all_of(stage.values())
                        self._use(clause.from_state, clause.condition, broken)

    def _among(self, predicate: Predicate, switches: set[Term]) -> list[Term]:
        return [fact for fact, switch in self.switches[predicate].items() if switch in switches]

    def _switched(self, predicate: Predicate) -> list[Term]:
        return [implies(switch, fact) for fact, switch in self.switches[predicate].items()]

    def _use(self, from_state: bool, condition: Term, *more: Term) -> None:
        meanings, used = list[Term](), [self.system.state] * from_state
        for use in self.system.uses(condition):
            application = self.system.premises[use]
            used.append(application.predicate)
            meaning = all_of(map(application.of, self._switched(application.predicate)))
            meanings.append(implies(use, meaning))
        formulas = [condition, *meanings, *more]
        switches = [s for each in dict.fromkeys(used) for s in self.switches[each].values()]
        kept = [switch for switch in switches if switch in self.needed]

        def enough(extra: list[Term], is_brief: bool = True) -> bool:
            """Only the last resort is worth a long wait: a wrong no costs one more fact."""
            standing = self.standing if from_state else ()
            if self.solver.refute(standing, formulas, [*kept, *extra], is_brief):
                return True
            self.misses += 1
            return False

        if self.polish and enough([]):
            return
        others = [switch for switch in switches if switch not in self.needed]
        plain = [switch for switch in others if switch not in self.alternatives]
        if not (len(plain) < len(others) and enough(plain)) and not enough(others, is_brief=False):
            raise Unknown
        core = [switch for switch in self.solver.core if switch not in self.needed]
        for switch in core[::-1] if self.polish and len(core) > 1 else ():
            if self.polish and enough(fewer := [each for each in core if each is not switch]):
                core = fewer
        self.needed.update(core)
