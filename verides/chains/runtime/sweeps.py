"""Gauss-Seidel and a random walk, which no vectorized library call can do."""

from verides.native.linker import routine
from verides.native.runtime.machine import MACHINE_SLOTS, get, load_float, store_float
from verides.native.runtime.search.frame import load_half, shifted_down

# The addresses of a matrix by rows, and of the inverse of the diagonal that it lacks.
STARTS, COLUMNS, VALUES, INVERSE, SIZE, SWEEP_SLOTS = range(MACHINE_SLOTS, MACHINE_SLOTS + 6)


def _relax(row: int, x: int, b: int) -> None:
    total, columns, values = load_float(b, row), get(COLUMNS), get(VALUES)
    for at in range(load_half(get(STARTS), row), load_half(get(STARTS), row + 1)):
        total += load_float(values, at) * load_float(x, load_half(columns, at))
    store_float(x, row, total * load_float(get(INVERSE), row))


@routine
def sweep(x: int, b: int) -> int:
    """Bring x nearer to the solution of (diagonal - matrix) x = b, forwards and then back."""
    for row in range(get(SIZE)):
        _relax(row, x, b)
    for back in range(get(SIZE)):
        _relax(get(SIZE) - 1 - back, x, b)
    return 0


@routine
def wander(times: int, jumps: int) -> int:
    """Add the mean time of each stay in the later half of a walk from the first state."""
    state, seed = 0, 1
    for jump in range(jumps):
        stay = load_float(get(INVERSE), state)
        if 2 * jump > jumps:
            store_float(times, state, load_float(times, state) + stay)
        seed = seed * 6364136223846793005 + 1442695040888963407
        left = shifted_down(seed, 11) / 2.0**53
        for at in range(load_half(get(STARTS), state), load_half(get(STARTS), state + 1)):
            if left >= 0.0:
                state = load_half(get(COLUMNS), at)
            left -= load_float(get(VALUES), at) * stay
    return 0
