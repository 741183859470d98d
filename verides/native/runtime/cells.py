"""Cells: the few words that stand for one stream or one measure, and the time averages."""

from verides.kernel.clock import too_many_blurred
from verides.kernel.statistics import Level, Tally, moved, observed
from verides.native.linker import inline, routine
from verides.native.runtime.groups import RUNNING, find_group
from verides.native.runtime.machine import (
    BROKEN,
    WORD,
    add_to,
    ask,
    get,
    get_float,
    leave,
    load,
    load_float,
    put,
    put_float,
    rarely,
    store,
    store_float,
)
from verides.native.runtime.slots import BLURRED, NOW, REFILL, RESOLVE, SCHEDULED

CELL = 6
"""Words in a cell."""
CURSOR, END = range(2)  # of a stream: what is left of its block
LEVEL = 4
"""Words in a time average."""


@inline
def take_variate(cell: int) -> float:
    if rarely(load(cell, CURSOR) == load(cell, END)):
        ask(REFILL, cell, 0)
    cursor = load(cell, CURSOR)
    store(cell, CURSOR, cursor + WORD)
    return load_float(cursor, 0)


@inline
def take_turn(cell: int) -> int:
    store(cell, 0, load(cell, 0) + 1)
    return load(cell, 0) - 1


@inline
def observe(cell: int, value: float) -> None:
    sums = load_float(cell, 1), load_float(cell, 2), load_float(cell, 3)
    tally = observed(Tally(load(cell, 0), *sums, load_float(cell, 4), load_float(cell, 5)), value)
    store(cell, 0, tally.size)
    store_float(cell, 1, tally.shift)
    store_float(cell, 2, tally.total)
    store_float(cell, 3, tally.squares)
    store_float(cell, 4, tally.least)
    store_float(cell, 5, tally.most)


@inline
def count(cell: int, amount: float) -> None:
    store(cell, 0, 1)
    store_float(cell, 1, load_float(cell, 1) + amount)


@inline
def move_level(slot: int, value: float) -> None:
    if value != get_float(slot):
        old = Level(get_float(slot), get(slot + 1), get_float(slot + 2), get_float(slot + 3))
        new = moved(old, value, get(NOW))
        put_float(slot, new.value)
        put(slot + 1, new.since)
        put_float(slot + 2, new.area)
        put_float(slot + 3, new.peak)


@routine
def blur() -> None:
    if too_many_blurred(add_to(BLURRED, 1), get(SCHEDULED)):
        leave(BROKEN)


@routine
def keyed_cell(index: int, keys: int) -> int:
    """Python spells each name once, and its cell is kept in a group from then on."""
    group = find_group(index, keys, True)
    if load(group, RUNNING) == 0:
        store(group, RUNNING, ask(RESOLVE, index, keys))
    return load(group, RUNNING)


@inline
def cell_by_key(index: int, keys: int, known: int, size: int, key: int) -> int:
    """For a name with one key. Cells of keys below `size` are noted from the address `known`."""
    is_small = (key >= 0) & (key < size)
    cell = load(known, key) if is_small else 0
    if rarely(cell == 0):
        store(keys, 0, key)
        cell = keyed_cell(index, keys)
        if is_small:
            store(known, key, cell)
    return cell
