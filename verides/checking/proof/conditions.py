"""The verification conditions: all that a proof rests on, apart from the encoding itself.

Facts are an inductive invariant if no `Condition` made from them can be satisfied. How they were
found is of no account here.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from verides.checking.proof.horn import Clause, Goal, Predicate, System
from verides.checking.proof.smtlib import Lemmas, Writer
from verides.checking.proof.solver import Solver
from verides.checking.proof.terms import FALSE, TRUE, Term, all_of, any_of, implies
from verides.display.words import printable

_MANY_EQUATIONS, _MANY_STEPS = 8, 8
Facts: TypeAlias = Mapping[Predicate, Sequence[Term]]


class Condition(NamedTuple):
    """Formulas that must not all be true."""

    title: str
    from_state: bool
    """Whether the state's facts are among them."""
    formulas: tuple[Term, ...]


def about_state(system: System, facts: Facts) -> tuple[Term, ...]:
    known = (*system.background, *system.state.ranges, *facts[system.state])
    return tuple(fact for fact in known if fact is not TRUE)


def with_premises(system: System, facts: Facts, condition: Term) -> tuple[Term, ...]:
    """A condition, with what each use of a predicate in it stands for."""
    meanings = []
    for use in system.uses(condition):
        application = system.premises[use]
        meanings.append(implies(use, all_of(map(application.of, facts[application.predicate]))))
    return (condition, *meanings)


def to_show(clause: Clause, facts: Sequence[Term]) -> dict[Term, Term]:
    """Each fact that the clause could break, with what it says of the clause's head."""
    said = clause.head.keeps if clause.frame else clause.head.of
    shown = {fact: said(fact) for fact in facts}
    return {
        fact: after
        for fact, after in shown.items()
        if after is not TRUE and not (clause.frame and after is fact)
    }


def in_stages(shown: Mapping[Term, Term]) -> Iterator[tuple[dict[Term, Term], Term]]:
    """Facts to show together, and what may be taken as shown by then.

    Many bounds follow at once from the equations, and only by a long search from the code.
    """
    equations = {fact: after for fact, after in shown.items() if fact.op == "eq"}
    if len(equations) < _MANY_EQUATIONS or len(equations) == len(shown):
        yield dict(shown), TRUE
    else:
        yield equations, TRUE
        yield {f: after for f, after in shown.items() if f.op != "eq"}, all_of(equations.values())


def induction(system: System, facts: Facts) -> Iterator[Condition]:
    for clause in system.clauses:
        if shown := to_show(clause, facts[clause.head.predicate]):
            title = f"{clause.name} keeps the facts of {clause.head.predicate.name}"
            premises = with_premises(system, facts, clause.condition)
            for stage, earlier in in_stages(shown):
                broken = ~all_of(stage.values())
                yield Condition(title, clause.from_state, (*premises, earlier, broken))


def safety(system: System, facts: Facts, goals: Sequence[Goal]) -> Iterator[Condition]:
    for group in in_groups(goals):
        contract, from_state = group[0].contract, group[0].from_state
        if (failure := any_of(goal.condition for goal in group)) is not FALSE:
            yield Condition(
                f"never broken: {contract}", from_state, with_premises(system, facts, failure)
            )


def in_groups(goals: Sequence[Goal]) -> Iterator[list[Goal]]:
    """By contract, and by step if there are many: one question about them all is slow."""
    groups: dict[tuple[object, bool], dict[str, list[Goal]]] = {}
    for goal in goals:
        steps = groups.setdefault((goal.contract, goal.from_state), {})
        steps.setdefault(goal.where, []).append(goal)
    for steps in groups.values():
        if len(steps) > _MANY_STEPS:
            yield from steps.values()
        else:
            yield [goal for step in steps.values() for goal in step]


def all_hold(state: tuple[Term, ...], conditions: Sequence[Condition], solver: Solver) -> bool:
    ordered = sorted(conditions, key=lambda condition: condition.from_state)
    return all(solver.refute(state if c.from_state else (), c.formulas) for c in ordered)


def certificate(
    header: Sequence[str], state: tuple[Term, ...], conditions: Sequence[Condition], lemmas: Lemmas
) -> str:
    """An SMT-LIB script, each of whose `check-sat` commands must answer `unsat`."""
    writer = Writer()
    definitions: list[str] = []
    commands: list[str] = []

    def assert_all(formulas: Sequence[Term]) -> None:
        whole = [each for f in formulas for each in (f, lemmas.about(f)) if each is not TRUE]
        definitions.extend(writer.introduce(whole))
        commands.extend(f"(assert {writer.names[each]})" for each in whole)

    for from_state in (False, True):
        if from_state:
            commands.append("; From here on, the invariant holds of the state.")
            assert_all(state)
        for condition in conditions:
            if condition.from_state is from_state:
                commands += _comment(condition.title), "(push 1)"
                assert_all(condition.formulas)
                commands += "(check-sat)", "(pop 1)"
    return "\n".join((*map(_comment, header), "(set-logic UFLIRA)", *definitions, *commands, ""))


def _comment(text: str) -> str:
    return "; " + printable(" ".join(text.splitlines()))
