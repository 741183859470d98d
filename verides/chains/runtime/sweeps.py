"""Gauss-Seidel and a random walk, which no library call can do."""

from verides.native.linker import routine
from verides.native.runtime.machine import MACHINE_SLOTS, get, get_float, load_float, store_float
from verides.native.runtime.search.frame import load_half, shifted_down, store_half

# The addresses of a matrix by rows and of the diagonal that it lacks.
STARTS, COLUMNS, VALUES, DIAGONAL, SIZE = range(MACHINE_SLOTS, MACHINE_SLOTS + 5)
# The addresses of its entries as `split` lists them, and the way to go through those.
TARGETS, SOURCES, SHARES, FIRST, STEP = range(SIZE + 1, SIZE + 6)
KEPT, ADDED, SWEEP_SLOTS = range(STEP + 1, STEP + 4)


@routine
def split(count: int) -> int:
    """List the entries over their rows' diagonals, and give the number below the diagonal.

    Those come first, by rising row, and then the rest by falling row.
    """
    low, high, columns, values = 0, count, get(COLUMNS), get(VALUES)
    for row in range(get(SIZE)):
        diagonal = load_float(get(DIAGONAL), row)
        for at in range(load_half(get(STARTS), row), load_half(get(STARTS), row + 1)):
            column = load_half(columns, at)
            is_below = int(column < row)
            place = low if is_below else high - 1
            low, high = low + is_below, high + is_below - 1
            store_half(get(TARGETS), place, row)
            store_half(get(SOURCES), place, column)
            store_float(get(SHARES), place, load_float(values, at) / diagonal)
    return low


@routine
def substitute(x: int, count: int) -> int:
    """Pass each entry's share of its source on to its target, from `FIRST` by `STEP`.

    A flat list has no short inner loops to mispredict, and read backwards it is the transpose.
    """
    targets, sources, shares = get(TARGETS), get(SOURCES), get(SHARES)
    at, step = get(FIRST), get(STEP)
    for _ in range(count):
        target = load_half(targets, at)
        passed = load_float(shares, at) * load_float(x, load_half(sources, at))
        store_float(x, target, load_float(x, target) + passed)
        at += step
    return 0


@routine
def mix(x: int, y: int) -> int:
    """Make x `KEPT` times itself plus `ADDED` times y, in one pass."""
    kept, added = get_float(KEPT), get_float(ADDED)
    for at in range(get(SIZE)):
        store_float(x, at, kept * load_float(x, at) + added * load_float(y, at))
    return 0


@routine
def wander(times: int, jumps: int) -> int:
    """Add the mean time of each stay in the later half of a walk from the first state."""
    state, seed = 0, 1
    for jump in range(jumps):
        stay = 1.0 / load_float(get(DIAGONAL), state)
        if 2 * jump > jumps:
            store_float(times, state, load_float(times, state) + stay)
        seed = seed * 6364136223846793005 + 1442695040888963407
        left = shifted_down(seed, 11) / 2.0**53
        for at in range(load_half(get(STARTS), state), load_half(get(STARTS), state + 1)):
            if left >= 0.0:
                state = load_half(get(COLUMNS), at)
            left -= load_float(get(VALUES), at) * stay
    return 0
