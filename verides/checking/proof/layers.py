"""Facts are found in two layers: first those about whole numbers, then those about floats.

In most models the floats are time stamps and totals that decide nothing. Questions that leave them
out are many times quicker, and the second layer is not needed unless a goal speaks of a float.
"""

from collections.abc import Iterable

from verides.checking.proof import floats
from verides.checking.proof.domain import Candidates
from verides.checking.proof.horn import Clause, System
from verides.checking.proof.terms import REAL, Term, mentioned, size, walk


def has_floats(terms: Iterable[Term]) -> bool:
    return any(term.sort is REAL and term.op != "const" for term in walk(terms))


def floats_steer(system: System) -> bool:
    """Whether a float decides which step is taken, or what becomes of a whole number."""
    stored = {term for term in system.state.own if term.sort is REAL} - {system.now}
    conditions = walk(clause.condition for clause in system.clauses)
    return any(t in stored or t.data is floats.ROUNDED for t in conditions) or has_floats(
        value
        for clause in system.clauses
        for term, value in clause.head.values.items()
        if term.sort is not REAL and (term in system.fields or _is_of_loop(clause, system))
    )


def rates_steer(system: System) -> bool:
    """Whether a step depends on a float that is worked out from whole numbers alone."""
    return any(
        term.data is floats.ROUNDED
        and not floats.is_integer(term.args[0])
        and all(each.sort is not REAL for each in mentioned(term))
        for term in walk(clause.condition for clause in system.clauses)
    )


def _is_of_loop(clause: Clause, system: System) -> bool:
    return not (clause.head.predicate is system.state or clause.head.predicate.of_rows)


def layers(whole: Candidates) -> tuple[Candidates, Candidates]:
    real = {each for each in (*whole.atoms, *whole.guesses) if has_floats([each])}
    mixed = tuple(group for group in whole.groups if not real.isdisjoint(group))
    # A whole number has a huge bound only so that it fits in a float.
    exact = {
        term: [limit for limit in limits if term.sort is not REAL and size(limit) < floats.EXACT]
        for term, limits in whole.limits.items()
    }
    rest = {term: [x for x in whole.limits[term] if x not in exact[term]] for term in exact}
    paired = real.union(*mixed)
    return (
        Candidates(
            tuple(term for term in whole.dimensions if term.sort is not REAL),
            whole.coordinates,
            exact,
            tuple(atom for atom in whole.atoms if atom not in real),
            tuple(group for group in whole.groups if real.isdisjoint(group)),
            tuple(guess for guess in whole.guesses if guess not in real),
        ),
        Candidates(
            whole.dimensions,
            (),
            {term: limits for term, limits in rest.items() if limits},
            tuple(atom for atom in whole.atoms if atom in paired),
            mixed,
            tuple(guess for guess in whole.guesses if guess in real),
        ),
    )
