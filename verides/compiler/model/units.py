"""One function of a model while the shapes are still being found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from verides.compiler.flow.tidying import finished, tidy
from verides.compiler.ir import Block, Function, Return, Var
from verides.compiler.model.value_checks import Check
from verides.compiler.shapes import Product, Shape


class Unit:
    """Its blocks, and the shapes that they were built for.

    Most are built again for a wider shape, so only one that is asked for is tidied.
    """

    def __init__(
        self, name: str, parameters: Sequence[Var], state: Shape, places: Mapping[Var, int]
    ) -> None:
        self.name, self.parameters, self.state, self.places = name, parameters, state, places
        self.entry: Block | None = None
        """None until it is built."""
        self.is_guess = False
        """Whether it calls a subroutine that was made for narrower shapes."""
        self.arguments: dict[int, Product] = {}
        self.opened: dict[int, Shape] = {}
        self.checked: list[Check] = []

    @cached_property
    def function(self) -> Function:
        assert self.entry
        return finished(self.name, self.parameters, self.entry, self.places)

    @cached_property
    def firing(self) -> tuple[Function, tuple[int, ...]]:
        """If it returns the whole state: a function that returns only what changes, and where."""
        assert self.entry
        writes: tuple[int, ...] = ()
        for block in tidy(self.entry):
            if isinstance(block.ending, Return):
                pairs = list(zip(block.ending.args, self.places, strict=False))
                writes = tuple(place for place, (new, old) in enumerate(pairs) if new is not old)
                block.ending.args = tuple(pairs[place][0] for place in writes)
        return self.function, writes
