"""What an instruction can do. Each docstring gives the arguments, then the results.

Every action but `Compute` and `Pending` takes effect in order, and is never dropped.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

from attrs import frozen

from verides.compiler.ir import Function, Instruction
from verides.kernel.families import Names
from verides.kernel.places import Place
from verides.kernel.streams import Variates

if TYPE_CHECKING:
    from verides.compiler.layout import Layout


class Pattern(str):
    """The first piece of a name whose one key picks a member of some `Names`."""

    names: Names
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__


@lru_cache(maxsize=1024)
def pattern(text: str, names: Names) -> Pattern:
    made = Pattern(text)
    made.names = names
    return made


@frozen
class Name:
    """The name of a stream or a measure, with an integer key between each two pieces.

    Names that spell the same text are the same, however they were put together.
    """

    pieces: tuple[str, ...]

    @property
    def keys(self) -> int:
        return len(self.pieces) - 1

    def spelt(self, keys: Sequence[object]) -> str:
        if isinstance(first := self.pieces[0], Pattern):
            return first.names.spelt(first, cast(int, keys[0]))
        return first + "".join(
            f"{key}{piece}" for key, piece in zip(keys, self.pieces[1:], strict=True)
        )


class Exit(enum.Enum):
    """Ways to leave compiled code that break no contract."""

    LIMIT = "limit"
    """The reference kernel raises `LimitError` here, and the run ends."""
    UNMODELLED = "unmodelled"
    """The reference kernel may do anything here. No proof stands unless this is unreachable."""


@frozen
class Compute:
    """A pure operation, as `operations` defines it."""

    name: str


@frozen
class Require:
    """(condition). Where it is false, the named contract is broken and the event ends."""

    contract: str | Exit
    reason: str
    place: Place | None


@frozen
class Schedule:
    """(ticks from now, priority, *the leaves of the rule's arguments)."""

    rule: int


@frozen
class Alter:
    """(*the leaves of the first `width` arguments). Does what the effect of that name does.

    Leaves match by `==`. They hold no `Rows`, and nothing is known of a match on NaN.
    """

    how: Literal["cancel", "pause", "resume"]
    rule: int
    width: int


@frozen
class Pending:
    """(*the leaves of the first `width` arguments) -> how many entries match."""

    rule: int
    width: int
    paused: bool


@frozen
class Record:
    """(*keys, a finite float). Adds to a tally or to a total."""

    how: Literal["observe", "count"]
    measure: Name


@frozen
class Stop:
    """(). The run ends once this event is done."""

    reason: str


@frozen
class Turn:
    """(*keys) -> how many turns the stream has had."""

    stream: Name


# Only in programs compiled to be run.


@frozen
class Variate:
    """(*keys) -> the stream's next variate of this kind."""

    stream: Name
    variates: Variates


@frozen
class Blur:
    """(). Counts a delay that is too short for the resolution, as `Draft` does."""


@frozen
class Invoke:
    """(*its parameters) -> what a subroutine returns. It edits no `Rows` and returns none."""

    function: Function


@frozen
class Call:
    """Whatever a `primitive` takes and gives. The engine that declared it supplies it."""

    name: str


# Only in programs compiled to be analysed.


@frozen
class Choose:
    """(*chances) -> the position of any chance above zero."""


@frozen(eq=False)
class Sample:
    """(low, high) -> any number of the result's type between these floats, both included.

    The bounds may be infinite. A drawn float is never NaN, and is finite. For a float there is
    a third argument, the law's `typical` size.
    """

    law: object = None
    """The distribution or, if its parameters vary, its class. None for a place in a list."""


@frozen(eq=False)
class Law:
    """(*keys, *leaves). Notes the distribution of the random input that the next `Drew` ends."""

    stream: Name
    layout: Layout


@frozen(eq=False)
class Drew:
    """(*keys, *leaves). Notes a random input's value, for a counterexample to use."""

    stream: Name
    layout: Layout
    law: object = None
    """The distribution, if it is the same in every state."""


@frozen(eq=False)
class Delay:
    """(low, high, *keys, *leaves) -> any number of ticks that this delay can come to.

    The leaves spell a distribution or a number. The bounds are floats in units of time, and
    0 <= low <= high. A plain number is both bounds.
    """

    stream: Name
    layout: Layout


def operation(instruction: Instruction) -> str:
    """The name of what it computes, or "" if it is any other action."""
    return instruction.action.name if isinstance(instruction.action, Compute) else ""


Action: TypeAlias = (
    (Compute | Require | Schedule | Alter | Pending | Record | Stop | Turn)
    | (Variate | Blur | Invoke | Call)
    | (Choose | Sample | Law | Drew | Delay)
)
