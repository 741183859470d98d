"""Every outcome of a step, by making it again and again as an odometer turns."""

from verides.native.linker import inline, routine
from verides.native.runtime.machine import WORD, add_to, get, leave, load, put, store
from verides.native.runtime.search.frame import (
    BRANCHY,
    DEPTH,
    DOUBTFUL,
    KNOWN_DEPTH,
    LABEL,
    PICKS,
)

CHOSEN, OPTIONS, PURPOSE, LEAST, PICK = range(5)
INTERNAL, OUTCOME, ANY_OUTCOME, WHOLE_NUMBER, ANY_NUMBER = range(5)
"""What a pick is for. The rest are `Choose` and `Sample`, and those that the slice left out."""
DEEPEST, WIDEST = 1024, 2**16


@inline
def doubt() -> None:
    """The step in progress may be one that no run can take."""
    put(LABEL, get(LABEL) | DOUBTFUL)


@routine
def pick(least: int, options: int, purpose: int) -> int:
    """One of so many numbers from `least` up."""
    depth = add_to(DEPTH, 1) - 1
    wheel = get(PICKS) + depth * PICK * WORD
    if depth == get(KNOWN_DEPTH):
        if depth == DEEPEST or options > WIDEST:
            leave(BRANCHY)
        put(KNOWN_DEPTH, depth + 1)
        store(wheel, CHOSEN, 0)
        store(wheel, OPTIONS, options)
        store(wheel, PURPOSE, purpose)
        store(wheel, LEAST, least)
    return least + load(wheel, CHOSEN)


@inline
def guess(options: int) -> int:
    if options > 1:
        doubt()
    return pick(0, options, INTERNAL)


def turn_odometer() -> bool:
    """Set up the next outcome, if there is one."""
    depth = get(DEPTH)
    put(DEPTH, 0)
    while depth > 0:
        wheel = get(PICKS) + (depth - 1) * PICK * WORD
        if load(wheel, CHOSEN) + 1 < load(wheel, OPTIONS):
            store(wheel, CHOSEN, load(wheel, CHOSEN) + 1)
            break
        depth -= 1
    put(KNOWN_DEPTH, depth)
    return depth > 0
