"""A net's functions of the marking, read as linear conditions on its rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import frozen

from verides.checking.linear.conditions import (
    FALSE,
    TRUE,
    Condition,
    at_least,
    at_most,
    every,
    negated,
    rewritten,
    some,
)
from verides.checking.linear.reading import Reading, read
from verides.kernel.families import Each
from verides.kernel.truth import truth_of
from verides.kernel.values import Array
from verides.nets import formulas
from verides.nets.marking import Marking, marking_class
from verides.nets.moves import Move
from verides.nets.rules import enabling_tests

if TYPE_CHECKING:
    from verides.nets.net import PetriNet


class Reader:
    """Nothing is known of `extra`, nor of a row that an arc changes by a function."""

    def __init__(self, net: PetriNet) -> None:
        self.net = net
        self.hidden = {row for move in net.moves for row in move.varying}
        self._firsts = {move.node.name: move for move in reversed(net.moves)}
        self._enabled: dict[str, Reading] = {}

    def _exactly(self, condition: Condition) -> Reading:
        true, false = condition, negated(condition)
        if not self.hidden:
            return Reading(true, false, FALSE, is_exact=True)

        def blur(bound: Any) -> Condition:
            return bound if self.hidden.isdisjoint(dict(bound.terms)) else TRUE

        return Reading(rewritten(true, blur), rewritten(false, blur), FALSE)

    def arcs(self, move: Move) -> Reading:
        """What its numbers ask of the marking."""
        needs = (at_least({row: 1}, least) for row, least in move.needs)
        limits = (at_most({row: 1}, limit - 1) for row, limit in move.limits)
        return self._exactly(every([*needs, *limits]))

    def enabled(self, transition: str) -> Reading:
        if transition not in self._enabled:
            move = self._firsts[transition]
            found = self.arcs(move)
            if any(move.node.functions()):
                whole = self.function(lambda m: m.enabled(transition))
                found = whole._replace(true=every([found.true, whole.true]))
            self._enabled[transition] = found
        return self._enabled[transition]

    def function(self, function: Callable[[Any], object]) -> Reading:
        if isinstance(formula := getattr(function, "formula", None), formulas.Formula):
            return self._tree(formula.condition)
        seen = self._marking

        def truth(*tokens: int) -> bool:
            return truth_of(function(seen(Array(tokens))))

        if isinstance(function, Each):
            size, member = function.size, function.func
            return self.function(lambda m: all(truth_of(member(m, k)) for k in range(size)))
        return read(truth, len(self.net.rows), self.hidden)

    def _tree(self, tree: formulas.Condition) -> Reading:
        """The compiler would come to the same, more slowly."""
        match tree:
            case formulas.AtMost(left, right):
                weights: dict[int, int] = {}
                for side, sign in ((left, 1), (right, -1)):
                    for row in map(self.net.row_of.__getitem__, side.places):
                        weights[row] = weights.get(row, 0) + sign
                return self._exactly(at_most(weights, right.constant - left.constant))
            case formulas.Not(operand):
                inner = self._tree(operand)
                return inner._replace(true=inner.false, false=inner.true)
            case formulas.Fireable(transitions):
                return _joined(list(map(self.enabled, transitions)), some, every)
            case formulas.AnyOf(operands):
                return _joined(list(map(self._tree, operands)), some, every)
            case formulas.All(operands):
                return _joined(list(map(self._tree, operands)), every, some)
        return Reading()

    @cached_property
    def _marking(self) -> Any:
        """The class of what a function sees, with no `extra` from which to draw conclusions."""
        net = self.net
        names = (tuple(node.name for node in each) for each in (net.places, net.activities))
        own = vars(marking_class(*names))
        tests = enabling_tests(net, lambda m: m)
        body = {name: part for name, part in own.items() if isinstance(part, property)}
        body |= {name: own[name] for name in ("_places", "_activities", "__slots__")}
        return type("Marking", (_Tokens,), {**body, "enabled": lambda m, name: tests[name](m)})


@frozen
class _Tokens:
    tokens: Array[int]

    __getitem__, active = Marking.__getitem__, Marking.active

    @property
    def extra(self) -> Any:
        raise NotImplementedError


def _joined(parts: list[Reading], for_true: Any, for_false: Any) -> Reading:
    error = some(part.error for part in parts)
    true, false = for_true(p.true for p in parts), for_false(p.false for p in parts)
    is_exact = all(part.is_exact for part in parts)
    return Reading(some([true, error]), some([false, error]), error, is_exact)
