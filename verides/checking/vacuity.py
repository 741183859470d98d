"""Claims that hold without saying anything, as `s.mode == "idle" or "busy"` does."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from verides.display.words import in_brief

if TYPE_CHECKING:
    from verides.compiler import Program

_MOST_NAMED = 10


def vacuous(program: "Program", proved: Collection[str]) -> Iterator[str]:
    """A remark on those proved claims of which compiling leaves only a constant."""
    names = [
        f'"{claim.name}"'
        for kind in program.claims
        for claim, function in program.claims_of(kind)
        if claim.name in proved and not function.reads and not any(function.instructions)
    ]
    if names:
        yield (
            f"these claims are true whatever values the state has: {in_brief(names, _MOST_NAMED)}. "
            "Look for a slip, such as `x == 1 or 2`, or a comparison between different types."
        )
