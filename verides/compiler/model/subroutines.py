"""Functions that are compiled once and called, where a copy in each event would be slow to make."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from attrs import evolve

from verides.compiler.actions import Invoke, operation
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import flatten, fresh, shape_of, unflatten
from verides.compiler.flow.symbolic import Value
from verides.compiler.flow.tidying import finished
from verides.compiler.ir import Function, Operand, Return, Rows, Var
from verides.compiler.operations import EDITS
from verides.compiler.shapes import NEVER, Shape, types_of
from verides.compiler.syntax.evaluator import Evaluator

Body = Callable[[Evaluator, Value], Value]


class _Subroutine(NamedTuple):
    function: Function
    used: Sequence[int]
    """The positions of those leaves of the argument that it takes."""
    result: Shape


def _invoked(ev: Evaluator, made: _Subroutine, args: Sequence[Operand]) -> Value:
    return unflatten(made.result, ev.emit(Invoke(made.function), args, types_of(made.result)))


class Subroutines:
    def __init__(self, evaluator: Callable[[], Evaluator], may_guess: Callable[[], bool]) -> None:
        self._evaluator, self._may_guess = evaluator, may_guess
        self.guesses = 0
        """How many calls were to a copy for narrower shapes. Such a caller must be made again."""
        self._made: dict[Hashable, tuple[Shape, _Subroutine | None, Body]] = {}
        """The body keeps alive whatever the key knows by its `id`."""

    def call(self, ev: Evaluator, name: str, key: Hashable, body: Body, argument: Value) -> Value:
        """`body(ev, argument)`. Bodies with one key do the same, and use no other unknown."""
        if ev.is_trying:
            return body(ev, argument)
        known, made, _ = self._made.get(key, (NEVER, None, body))
        shape = ev.tags.join(known, shape_of(ev, argument))
        if shape is not known:
            if made and self._may_guess():
                self.guesses += 1
                return _invoked(ev, made, ())
            made = self._compiled(ev, name, body, shape)
            self._made[key] = shape, made, body
        if made is None:
            return body(ev, argument)
        leaves = flatten(ev, argument, shape)
        return _invoked(ev, made, [leaves[at] for at in made.used])

    def _compiled(
        self, caller: Evaluator, name: str, body: Body, shape: Shape
    ) -> _Subroutine | None:
        """None if it must be inlined."""
        ev, leaves, result = self._evaluator(), fresh(shape), None
        ev.place = caller.place
        try:
            with ev.explaining():
                value = body(ev, unflatten(shape, leaves))
                returned = tuple(flatten(ev, value, found := shape_of(ev, value)))
                ev.block.ending, result = Return(returned), found
        except Unsupported:
            return None
        if result is None or any(isinstance(kind, Rows) for kind in types_of(result)):
            return None
        function = finished(name, (), ev.entry, {leaf: at for at, leaf in enumerate(leaves)})
        if any(operation(each) in EDITS for each in function.instructions):
            return None  # The caller could not tell which buffers it still owns.
        if not any(isinstance(block.ending, Return) for block in function.blocks):
            return None
        used = sorted(function.reads)
        parameters: tuple[Var, ...] = tuple(leaves[at] for at in used)
        return _Subroutine(evolve(function, parameters=parameters, reads=frozenset()), used, result)
