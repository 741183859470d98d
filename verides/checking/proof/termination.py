"""That a `while` loop ends: each turn uses up some of a quantity that was positive."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from verides.checking.proof.terms import (
    BOOL,
    INT,
    Term,
    mentioned,
    substitute,
    total,
    variables,
    walk,
)

_LEAST_STEP = Fraction(1, 2**20)
_MOST_RANKS = 24


def signs_of_progress(
    changes: Mapping[Term, Term],
    sizes: Sequence[Term],
    tests: Iterable[Term],
    fixed: Iterable[Term],
) -> Iterator[Term]:
    """Formulas, any one of which ends the loop if it is true of every turn.

    `changes` has each variable of the loop's head with its next value, and `sizes` are those
    that are lengths. `tests` are what the turn has passed. No turn changes the `fixed` terms.
    """
    known = {*changes, *variables(*fixed)}
    gaps = [term.args[0] - term.data for term in walk(tests) if term.op in ("le", "eq")]
    numbers = [term for term in changes if term.sort is not BOOL]
    ranks = [*sizes, *(side for gap in gaps for side in (gap, -gap)), total(sizes), *numbers]
    ranks = [rank for rank in ranks if mentioned(rank) <= known and mentioned(rank) & {*changes}]
    for rank in list(dict.fromkeys(ranks))[:_MOST_RANKS]:
        step = 1 if rank.sort is INT else _LEAST_STEP
        yield (rank >= 0) & (substitute(rank, changes) <= rank - step)
