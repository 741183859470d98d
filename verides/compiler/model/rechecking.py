"""Contracts on the items of a long tuple, checked at a cost in proportion to what changed.

They held before the event. So if the new rows came from the old by a few edits, it is enough that
they hold of the items put in. One that fails may since have been replaced, so only a full scan
then decides.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from verides.compiler.flow.symbolic import Compound, Edits, Stored, Value
from verides.compiler.ir import Operand, Var
from verides.compiler.model.value_checks import Check
from verides.kernel.contracts import Collection
from verides.kernel.sets import SortedSet

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def scans(checks: Iterable[Check]) -> dict[Check, Stored]:
    """Those checks of the state that may walk over rows, and the rows."""
    found = {check: _items(check.subject) for check in checks if check.is_itemwise}
    return {check: rows for check, rows in found.items() if isinstance(rows, Stored)}


def _items(value: Value) -> Value:
    holds_items = isinstance(value, Compound) and issubclass(value.kind, Collection | SortedSet)
    return value.parts[0] if holds_items else value


def follow(ev: Evaluator, scanned: Iterable[Stored]) -> None:
    """Before an event: have the edits to these rows noted."""
    ev.edits = {each.rows: Edits(each.rows, ()) for each in scanned}


def recheck(
    ev: Evaluator, scanned: Mapping[Check, Stored], old: Sequence[Var], new: Sequence[Operand]
) -> list[Check]:
    """After it, given the state's leaves: make the checks that can be cheap, and say which."""
    done = []
    changed: dict[Operand, Operand] = {a: b for a, b in zip(old, new, strict=True) if a is not b}
    for check, before in scanned.items():
        rows = changed.get(before.rows)
        edits = None if rows is None else ev.edits.get(rows)
        if rows is not None and edits and edits.origin is before.rows:
            step = partial(_recheck, ev, check, edits.added, Stored(rows, before.item))
            done += [check] * ev.attempt(step, lambda _: False)
    return done


def passes(ev: Evaluator, check: Check, item: Value) -> Value:
    """Whether one item keeps the contract. An engine can ask this of rows set in a loop."""
    with ev.variable(True) as verdict:
        ev.unless_passed(
            lambda: check.test(ev, ev.call(iter, ev.tuple_of(item))),
            lambda: ev.store.update({verdict: False}),
        )
        return ev.store[verdict]


def _recheck(ev: Evaluator, check: Check, added: Value, whole: Stored) -> bool:
    # A test of the length or of one position cannot pass on a generator.
    ev.unless_passed(lambda: check.test(ev, ev.call(iter, added)), lambda: check.test(ev, whole))
    return True
