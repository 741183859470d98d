"""The intermediate representation: typed values in blocks, each assigned once.

Integers are Python's, without bounds: an engine with 64 bits gives up where one outgrows them.
Floats are IEEE doubles. Every other value is laid flat (see `shapes`), except that a sequence of
unknown length is one immutable value of type `Rows`.
"""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from attrs import define, field, frozen

if TYPE_CHECKING:
    from verides.compiler.actions import Action
    from verides.kernel.places import Place


class Scalar(enum.Enum):
    BOOL = bool
    INT = int
    FLOAT = float

    __hash__ = object.__hash__  # Enum's own is written in Python.


BOOL, INT, FLOAT = Scalar.BOOL, Scalar.INT, Scalar.FLOAT


@frozen(cache_hash=True)
class Rows:
    """A sequence of rows. There may be no columns, and a column may itself hold `Rows`."""

    columns: tuple[Type, ...]


Type: TypeAlias = Scalar | Rows


@define(eq=False)
class Var:
    type: Type
    block: Block | None = field(default=None, repr=False)
    """Where it is assigned. None for the state's leaves and a function's parameters."""


@frozen(eq=False)
class Table:
    """A constant of type `Rows`."""

    type: Rows
    rows: tuple[tuple[Constant, ...], ...]


Constant: TypeAlias = bool | int | float | Table
Operand: TypeAlias = Var | Constant
SCALARS: dict[type, Scalar] = {bool: BOOL, int: INT, float: FLOAT}


def type_of(operand: Operand) -> Type:
    return operand.type if isinstance(operand, (Var, Table)) else SCALARS[type(operand)]


def zero(kind: Type) -> Constant:
    """What a leaf holds while it is not in use."""
    return Table(kind, ()) if isinstance(kind, Rows) else kind.value()


def identity(operand: Operand) -> object:
    """A key that two operands share only if they are the same value. 1 is not 1.0 or True."""
    if isinstance(operand, Table):
        return operand if operand.rows else operand.type
    return operand if isinstance(operand, Var) else repr(operand)


@define(eq=False)
class Instruction:
    action: Action
    args: tuple[Operand, ...]
    results: tuple[Var, ...]


@define(eq=False)
class Jump:
    target: Block
    args: tuple[Operand, ...]
    """One for each of the target's parameters, all assigned at once."""


@define(eq=False)
class Branch:
    """Neither target has parameters or another way in."""

    condition: Operand
    then: Block
    otherwise: Block


@define(eq=False)
class Return:
    args: tuple[Operand, ...]


@frozen
class Unreachable:
    """Follows a `Require` of False."""


Ending: TypeAlias = Jump | Branch | Return | Unreachable


@define(eq=False, repr=False)
class Block:
    dominator: Block | None = None
    depth: int = 0
    """How many blocks dominate it. Only the builder keeps these two up."""
    parameters: list[Var] = field(factory=list)
    instructions: list[Instruction] = field(factory=list)
    ending: Ending = Unreachable()
    place: Place | None = None
    """The model's line, if it is the head of a loop."""
    is_open: bool = False
    """Whether it is the head of a loop that need not end, such as the model's own `while`."""

    @property
    def successors(self) -> tuple[Block, ...]:
        if isinstance(self.ending, Branch):
            return self.ending.then, self.ending.otherwise
        return (self.ending.target,) if isinstance(self.ending, Jump) else ()

    @property
    def operands(self) -> Iterator[Operand]:
        for instruction in self.instructions:
            yield from instruction.args
        if isinstance(self.ending, Branch):
            yield self.ending.condition
        elif not isinstance(self.ending, Unreachable):
            yield from self.ending.args


@frozen(eq=False)
class Function:
    """Every assignment dominates its uses. At most one block returns.

    The blocks are in reverse postorder, so a jump that does not go forward closes a loop, and
    a loop is entered only at its head.
    """

    name: str
    parameters: tuple[Var, ...]
    blocks: tuple[Block, ...]
    reads: frozenset[int] = frozenset()
    """The leaves of the state that it uses, as they were on entry, by their place."""

    @property
    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    @property
    def has_loop(self) -> bool:
        return bool(loop_heads(self.blocks))


def loop_heads(blocks: Sequence[Block]) -> set[Block]:
    """Of blocks in reverse postorder, those to which something jumps back."""
    places = {block: place for place, block in enumerate(blocks)}
    return {to for block in blocks for to in block.successors if places[to] <= places[block]}
