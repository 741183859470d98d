"""Gauss-Seidel, which no vectorized library call can do."""

from verides.native.linker import routine
from verides.native.runtime.machine import MACHINE_SLOTS, get, load_float, store_float
from verides.native.runtime.search.frame import load_half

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
