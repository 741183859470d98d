"""Cancels, branch by branch, what a run of `if`s adds to the two sides of a comparison.

A dozen branches that each move a job from a queue to a machine leave the total as it was. A solver
would try all 4,096 ways through them to see that.
"""

from verides.checking.proof.terms import (
    FALSE,
    INT,
    TRUE,
    ZERO,
    Term,
    conjuncts,
    equal,
    ite,
    number,
    substitute,
    summands,
    total,
)

_MANY_SUMMANDS = 5
_MOST_BRANCHES = 600


def balanced(formula: Term) -> Term:
    """An equivalent formula."""
    if formula.op == "not":
        return ~balanced(formula.args[0])
    if formula.op not in ("le", "eq") or formula.args[0].sort is not INT:
        return formula
    rest, changes = formula.args[0], []
    if len(rest.args) < _MANY_SUMMANDS or rest.op != "sum":
        return formula
    for _ in range(_MOST_BRANCHES):
        if (condition := _last_branch(rest)) is None:
            break
        taken, rest = (substitute(rest, {condition: value}) for value in (TRUE, FALSE))
        if (change := _given(condition, taken - rest)) is not ZERO:
            changes.append(ite(condition, change, ZERO))
    side = total((rest, *changes))
    return side <= formula.data if formula.op == "le" else equal(side, formula.data)


def _last_branch(side: Term) -> Term | None:
    conditions = (_branch_in(part) for _, part in summands(side)[0] if part.op == "ite")
    found = (condition for condition in conditions if condition is not None)
    return max(found, key=lambda condition: condition.serial, default=None)


def _branch_in(choice: Term) -> Term | None:
    """The condition of a merge, or of the merge that an indicator tests."""
    condition, then, otherwise = choice.args
    if not then.op == otherwise.op == "const":
        return condition
    if condition.op in ("le", "eq") and condition.args[0].op == "ite":
        return condition.args[0].args[0]
    if condition.op in ("ite", "or", "and"):  # How booleans merge.
        first = condition.args[0]
        return first.args[0] if first.op == "not" else first
    return None


def _given(condition: Term, term: Term) -> Term:
    """What the term comes to where the condition holds."""
    known: dict[Term, Term] = {}
    for part in conjuncts(condition):
        known |= {part.args[0]: FALSE} if part.op == "not" else {part: TRUE}
        if part.op == "eq" and part.args[0].sort is INT:
            known[part.args[0]] = number(part.data)
    return substitute(term, known)
