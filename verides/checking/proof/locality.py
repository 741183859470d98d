"""The small part of a question about a large model that is likely to settle it.

Formulas are only ever left out. So if the part cannot be satisfied, neither can the whole.
"""

from collections.abc import Iterable, Sequence

from verides.checking.proof.terms import Term, all_of, conjuncts, mentioned

_MANY_CONJUNCTS = 16


def variables_of(formulas: Iterable[Term]) -> frozenset[Term]:
    return frozenset().union(*map(mentioned, formulas))


def local_part(standing: Sequence[Term], formulas: Sequence[Term]) -> list[Term] | None:
    """The last formula is the point of the question. None if too much bears on it."""
    *given, point = formulas
    parts = [part for formula in given for part in conjuncts(formula)]
    if len(parts) > _MANY_CONJUNCTS:  # As when a step waits on every other part of the model.
        seeds = mentioned(point) | variables_of(_touching(standing, mentioned(point)))
        given = [all_of(_connected(parts, seeds))]
    near = _touching(standing, variables_of((*given, point)))
    return None if len(near) * 3 > len(standing) else [*near, *given, point]


def _touching(formulas: Iterable[Term], variables: frozenset[Term]) -> list[Term]:
    return [formula for formula in formulas if not variables.isdisjoint(mentioned(formula))]


def _connected(formulas: Sequence[Term], variables: frozenset[Term]) -> list[Term]:
    found = _touching(formulas, variables)
    while not (more := variables_of(found)) <= variables:
        variables |= more
        found = _touching(formulas, variables)
    return found
