"""Cells: the few words that stand for one stream or one measure, and the time averages."""

from verides.kernel.clock import too_many_blurred
from verides.kernel.sketch import bin_of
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
    LOG_HINTS,
    LOG_START,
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
_STOCKED, _AHEAD = 8, 16  # variates
STOCKED_CELL = STOCK + _STOCKED
LEVEL = 4
"""Words in a time average."""
OWNER, LEAST, MOST, WEIGHT, LOGGED = range(5)
"""An entry of the log is one bin of one measure. LOGGED is its size in words."""
HINTS = 2**20
"""For each bin, how far into the log it was last written. A hint may be out of date.

A measure's bins lie side by side, so a small model touches little of this memory.
"""
_SCATTER = 0x61C8864680B583EB  # 2**64 over the square of the golden ratio


@inline
def take_variate(cell: int) -> float:
    if rarely(load(cell, CURSOR) == load(cell, END)):
        restock(cell)
    cursor = load(cell, CURSOR)
    store(cell, CURSOR, cursor + WORD)
    prefetch(cursor, _AHEAD)
    return load_float(cursor, 0)


@inline
def coming_variate(cell: int) -> float:
    """The next to be taken or, at the end of a block, the last that was."""
    return load_float(min(load(cell, CURSOR), load(cell, END) - WORD), 0)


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
    """With a first value out of the way, LLVM drops that case from the usual path."""
    if rarely(load(cell, 0) == 0) or rarely(get(LOG) != 0):
        observe_aside(cell, value)
    else:
        _tally(cell, value)


@local
def observe_aside(cell: int, value: float) -> None:
    _tally(cell, value)
    if get(LOG):
        log_value(cell, value, 1)


def _tally(cell: int, value: float) -> None:
    sums = load_float(cell, 1), load_float(cell, 2), load_float(cell, 3)
    before = Tally(load(cell, 0), *sums, load_float(cell, 4), load_float(cell, 5))
    tally = observed(before, (value,))
    store(cell, 0, tally.size)
    store_float(cell, 1, tally.shift)
    store_float(cell, 2, tally.total)
    store_float(cell, 3, tally.squares)
    store_float(cell, 4, tally.least)
    store_float(cell, 5, tally.most)


@routine
def log_value(owner: int, value: float, weight: int) -> None:
    """`owner` is the address of an observation's cell, or minus the slot of a time average."""
    if weight == 0:
        return
    new = get(LOG)
    store_float(new, LEAST, value)
    key = bin_of(load(new, LEAST))
    hint = (owner * _SCATTER >> 44) + (key >> 1) + (key & 1) * (HINTS // 2) & HINTS - 1
    old = get(LOG_START) + load(get(LOG_HINTS), hint)
    if old < new and load(old, OWNER) == owner and bin_of(load(old, LEAST)) == key:
        store_float(old, LEAST, min(value, load_float(old, LEAST)))
        store_float(old, MOST, max(value, load_float(old, MOST)))
        store(old, WEIGHT, load(old, WEIGHT) + weight)
        return
    store(get(LOG_HINTS), hint, new - get(LOG_START))
    store(new, OWNER, owner)
    store_float(new, MOST, value)
    store(new, WEIGHT, weight)
    if add_to(LOG, LOGGED * WORD) == get(LOG_END):
        ask(DRAIN, 0, 0)


@inline
def count(cell: int, amount: float) -> None:
    store(cell, 0, 1)
    store_float(cell, 1, load_float(cell, 1) + amount)


@inline
def move_level(slot: int, value: float) -> None:
    """Likewise with a new peak."""
    old = _level(slot)
    if value != old.value:
        if rarely(old.value > old.peak) or rarely(get(LOG) != 0):
            move_level_aside(slot, value)
        else:
            _put_level(slot, moved(old, ((value, get(NOW)),)))


@local
def move_level_aside(slot: int, value: float) -> None:
    old = _level(slot)
    _put_level(slot, moved(old, ((value, get(NOW)),)))
    if get(LOG):
        log_value(-slot, old.value, get(NOW) - old.since)


def _level(slot: int) -> Level:
    return Level(get_float(slot), get(slot + 1), get_float(slot + 2), get_float(slot + 3))


def _put_level(slot: int, level: Level) -> None:
    put_float(slot, level.value)
    put(slot + 1, level.since)
    put_float(slot + 2, level.area)
    put_float(slot + 3, level.peak)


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
