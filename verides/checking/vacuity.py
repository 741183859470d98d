"""Claims that hold without saying anything, as `s.mode == "idle" or "busy"` does."""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING, Any

from verides.checking.properties import CLAIMS
from verides.display.words import in_brief
from verides.kernel.model import Model

if TYPE_CHECKING:
    from verides.compiler import Program, ir

_MOST_NAMED, _MOST_CASES = 10, 64


def vacuous(model: Model[Any], constant: Collection[str], proved: Iterable[str]) -> Iterator[str]:
    """A remark on the modeller's own claims that are proved and `constant`."""
    own = _stated(model)
    if names := [f'"{name}"' for name in proved if name in constant and name in own]:
        yield (
            f"these claims are true whatever values the state has: {in_brief(names, _MOST_NAMED)}. "
            "Look for a slip, such as `x == 1 or 2`, `~` for `not`, a comparison between different "
            "types, or a first value, such as a place's `tokens`, read in place of the state's."
        )


def _stated(model: Model[Any]) -> set[str]:
    """A notation adds claims that may well be constant, and so may a contest's formulas be."""
    if (owner := model.origin) is None:
        return {claim.name for claims in model.plan.claims.values() for claim in claims}
    by_kind = getattr(owner, "claims", None) or getattr(owner, "readings", None)
    groups = by_kind.values() if by_kind else (getattr(owner, k, {}) for k in (*CLAIMS, "always"))
    stated = (each for claims in groups for each in claims.items())
    return {name for name, claim in stated if not hasattr(claim, "formula")}


def constant_claims(program: "Program") -> Iterator[str]:
    for kind in program.claims:
        yield from (claim.name for claim, code in program.claims_of(kind) if _is_constant(code))


def _is_constant(function: "ir.Function") -> bool:
    """Whether its answer is the same however each of its comparisons comes out."""
    from verides.compiler import actions, ir, operations

    if len(function.blocks) > 1 or not isinstance(ending := function.blocks[0].ending, ir.Return):
        return False
    exact = {name: operations.ARITHMETIC[name] for name in ("add", "sub", "and", "or")}
    exact |= {name: operations.CONVERSIONS[name] for name in ("not", "int")}
    exact |= {**operations.COMPARISONS, "select": lambda test, yes, no: yes if test else no}
    known: dict[ir.Var, set[Any]] = {}

    def possible(operand: ir.Operand) -> set[Any]:
        """Empty if there are too many to list."""
        if isinstance(operand, ir.Var):
            return known.get(operand) or ({False, True} if operand.type is ir.BOOL else set())
        return set() if isinstance(operand, ir.Table) else {operand}

    for step in function.instructions:
        if isinstance(step.action, actions.Compute) and step.action.name in exact:
            values = {exact[step.action.name](*args) for args in product(*map(possible, step.args))}
            known[step.results[0]] = values if len(values) <= _MOST_CASES else set()
    return all(len(possible(result)) == 1 for result in ending.args)
