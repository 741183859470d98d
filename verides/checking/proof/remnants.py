"""Guesses for delays that are cut from a stored amount, as in `min(quantum, job.left)`."""

from collections.abc import Iterable, Iterator

from verides.checking.proof.horn import Clause, System
from verides.checking.proof.terms import REAL, Number, Term, variables

_MOST_MARKS, _MOST_FIELDS = 4, 6


def spent_when_due(
    system: System, steps: Iterable[Clause], constants: Iterable[Number]
) -> Iterator[Term]:
    """Such an event is due at once only if little is left. Like any guess, each must be proved."""
    positive = sorted(mark for mark in constants if mark > 0)
    marks = sorted({0, *positive[:_MOST_MARKS]})
    amounts = [t for t in system.state.own if t.sort is REAL and t in system.fields]
    pairs: dict[tuple[Term, Term], None] = {}
    for step in steps:
        after = step.head.values
        for due in (due for due in system.due if due in after):
            read = {term for term in variables(after[due]) if term.sort is REAL} - {system.now}
            cut = [t for t in amounts if read and not read.isdisjoint(variables(after.get(t, t)))]
            pairs |= dict.fromkeys((due, amount) for amount in cut[:_MOST_FIELDS])
    return ((due <= 0) | (amount <= mark) for due, amount in pairs for mark in marks)
