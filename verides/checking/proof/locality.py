"""The small part of a question about a large model that is likely to settle it.

Formulas are only ever left out. So if the part cannot be satisfied, neither can the whole.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from verides.checking.proof.terms import Term, all_of, conjuncts, mentioned, walk

_MANY_CONJUNCTS, _MANY_USES, _MANY_VARIABLES = 16, 24, 12


def variables_of(formulas: Iterable[Term]) -> frozenset[Term]:
    return frozenset().union(*map(mentioned, formulas))


def local_part(
    standing: Sequence[Term], formulas: Sequence[Term], switches: Sequence[Term] = ()
) -> list[Term] | None:
    """The last formula is the point of the question. None if too much bears on it."""
    *given, point = formulas
    parts = [part for formula in given for part in conjuncts(formula)]
    if len(parts) > _MANY_CONJUNCTS:  # As when a step waits on every other part of the model.
        seeds = mentioned(point) | variables_of(_near(standing, mentioned(point), switches))
        given = [all_of(_connected(parts, seeds))]
    near = _near(standing, variables_of((*given, point)), switches)
    return None if len(near) * 3 > len(standing) else [*near, *given, point]


def outline(formulas: Sequence[Term]) -> tuple[Hashable, list[Term]]:
    """What they have in common with any that differ only in names, and their variables in order."""
    places: dict[Term, int] = {}
    text: list[Hashable] = []
    for term in walk(formulas):
        places[term] = len(places)
        if term.op == "var":
            text.append((term.sort, term.low, term.high))
        else:
            text.append((term.op, term.sort, term.data, *map(places.__getitem__, term.args)))
    return (*text, *map(places.__getitem__, formulas)), [t for t in places if t.op == "var"]


def _near(
    facts: Iterable[Term], variables: frozenset[Term], switches: Sequence[Term]
) -> list[Term]:
    """The facts about these variables. A long sum or a much-used variable leads to no others."""
    touching = _touching(facts, variables)
    uses = Counter(each for fact in touching for each in mentioned(fact))
    leading = {each for each in variables if uses[each] <= _MANY_USES}
    allowed = variables.union(switches)
    return [
        fact
        for fact in touching
        if (own := mentioned(fact)) <= allowed
        or (len(own) <= _MANY_VARIABLES and not leading.isdisjoint(own))
    ]


def _touching(formulas: Iterable[Term], variables: frozenset[Term]) -> list[Term]:
    return [formula for formula in formulas if not variables.isdisjoint(mentioned(formula))]


def _connected(formulas: Sequence[Term], variables: frozenset[Term]) -> list[Term]:
    found = _touching(formulas, variables)
    while not (more := variables_of(found)) <= variables:
        variables |= more
        found = _touching(formulas, variables)
    return found
