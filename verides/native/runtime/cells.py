"""Cells: the few words that stand for one stream or one measure, and the time averages."""

from verides.kernel.clock import too_many_blurred
from verides.kernel.statistics import Level, Tally, moved, observed
from verides.native.linker import inline, local, routine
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
    move,
    prefetch,
    put,
    put_float,
    rarely,
    store,
    store_float,
)
from verides.native.runtime.slots import (
    BLURRED,
    DRAIN,
    LOG,
    LOG_END,
    NOW,
    REFILL,
    RESOLVE,
    SCHEDULED,
    STOCKING,
)

TALLY_CELL, SHORT_CELL = 6, 2  # words
# A stream's cell says where its next variates are. If they are in STOCK, REST is where its block
# goes on.
CURSOR, END, REST, REST_END, STOCK = range(5)
_STOCKED = 8
STOCKED_CELL = STOCK + _STOCKED
LEVEL = 4
"""Words in a time average."""
LOGGED = 3
"""Words in an entry of the log: whose value it is, the value, and its weight."""


@inline
def take_variate(cell: int) -> float:
    if rarely(load(cell, CURSOR) == load(cell, END)):
        restock(cell)
    cursor = load(cell, CURSOR)
    store(cell, CURSOR, cursor + WORD)
    return load_float(cursor, 0)


@local
def restock(cell: int) -> None:
    """Thousands of blocks outrun the processor's caches, so each is visited once for a few."""
    if not get(STOCKING):
        ask(REFILL, cell, 0)
        return
    if load(cell, REST) == load(cell, REST_END):
        ask(REFILL, cell + REST * WORD, 0)
    rest, stock = load(cell, REST), cell + STOCK * WORD
    size = min(load(cell, REST_END) - rest, _STOCKED * WORD)
    move(stock, rest, size)
    store(cell, REST, rest + size)
    prefetch(rest + size, _STOCKED - 1)
    store(cell, CURSOR, stock)
    store(cell, END, stock + size)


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
    if rarely(get(LOG) != 0):
        log_value(cell, value, 1)


@routine
def log_value(owner: int, value: float, weight: int) -> None:
    """`owner` is the address of an observation's cell, or minus the slot of a time average."""
    if weight:
        entry = get(LOG)
        store(entry, 0, owner)
        store_float(entry, 1, value)
        store(entry, 2, weight)
        if add_to(LOG, LOGGED * WORD) == get(LOG_END):
            ask(DRAIN, 0, 0)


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
        if rarely(get(LOG) != 0):
            log_value(-slot, old.value, new.since - old.since)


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
