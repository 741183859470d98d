"""The set of states: packed records in the order found, and a hash table that points into them.

Successors wait in a batch while their places in the table are fetched, and are then compared whole.
A table entry is a state's number, with spare high bits taken from its hash.
"""

from collections.abc import Callable

from verides.native.linker import routine
from verides.native.runtime.machine import WORD, add_to, get, leave, load, prefetch, put, store
from verides.native.runtime.search.frame import (
    BASE,
    BATCH,
    BATCH_SIZE,
    DOUBTFUL,
    DOUBTFUL_EDGES,
    EDGE_COUNT,
    EDGES,
    EXPANDED,
    FIELD,
    FIELDS,
    FOUND,
    FULL,
    HAS_CALENDAR,
    KEEPS_EDGES,
    KIND_SHIFT,
    MARK_STRIDE,
    MARKS,
    MARKS_KINDS,
    MASK,
    MISFIT,
    MOST_STATES,
    NO_ROOM,
    PARENTS,
    PAUSE_AT,
    PLACE,
    ROOM,
    SHIFT,
    STATES,
    STRIDE,
    SURE,
    TABLE,
    TABLE_MASK,
    TEXT,
    TIED,
    clear,
    load_byte,
    load_half,
    shifted_down,
    store_byte,
    store_half,
)
from verides.native.runtime.search.pool import hashed, same

HALF = 4
SOURCE, EDGE_LABEL, HASH, RECORD = range(4)
"""The words of a successor in the batch."""
EDGE = 3
"""An edge that is kept is three halves: its source, its target and its label."""
FULL_BATCH, _AHEAD = 96, 32


def record_of(state: int) -> int:
    return get(STATES) + state * get(STRIDE) * WORD


def marks_of(state: int) -> int:
    return get(MARKS) + state * get(MARK_STRIDE)


def waiting(position: int) -> int:
    return get(BATCH) + position * (RECORD + get(STRIDE)) * WORD


def value_in(record: int, field: int) -> int:
    bits = shifted_down(load(record, get(field + PLACE)), get(field + SHIFT))
    return (bits & get(field + MASK)) + get(field + BASE)


def _tag(mixed: int, mask: int) -> int:
    return shifted_down(mixed, 32) & ~mask


def foresee(mixed: int) -> None:
    prefetch(get(TABLE) + (mixed & get(TABLE_MASK)) * HALF, 0)


def _vouch(source: int, state: int) -> None:
    """A state that a run surely reaches keeps a parent by which it does."""
    marks = load_byte(marks_of(state), 0)
    if load_byte(marks_of(source), 0) & ~marks & SURE:
        store_byte(marks_of(state), 0, marks | SURE)
        store_half(get(PARENTS), state, source)


@routine
def file_batch() -> None:
    size = get(BATCH_SIZE)
    while 4 * (get(FOUND) + size) > 3 * get(TABLE_MASK):
        if 2 * get(TABLE_MASK) * HALF >= get(ROOM):
            leave(NO_ROOM)
        put(TABLE_MASK, 2 * get(TABLE_MASK) + 1)
        rehash()
    table, mask, stride = get(TABLE), get(TABLE_MASK), get(STRIDE)
    most = (get(FOUND) + size) * max(stride * WORD, get(MARK_STRIDE))
    if max(most, get(KEEPS_EDGES) * (get(EDGE_COUNT) + size) * EDGE * HALF) > get(ROOM):
        leave(NO_ROOM)
    for position in range(size):
        prefetch(record_of(load_half(table, load(waiting(position), HASH) & mask) & mask), 0)
    for position in range(size):
        item = waiting(position)
        record, at, tag = (
            item + RECORD * WORD,
            load(item, HASH) & mask,
            _tag(load(item, HASH), mask),
        )
        entry = load_half(table, at)
        while entry and not (
            entry & ~mask == tag and same(record, record_of(entry & mask), stride)
        ):
            at = (at + 1) & mask
            entry = load_half(table, at)
        state, source, label = entry & mask, load(item, SOURCE), load(item, EDGE_LABEL)
        if entry == 0:
            state = get(FOUND)
            if state > get(MOST_STATES):
                leave(FULL)
            put(FOUND, state + 1)
            for word in range(stride):
                store(record_of(state), word, load(record, word))
            store_half(table, at, tag | state)
            store_half(get(PARENTS), state, source)
            if get(MARKS_KINDS):
                store_byte(marks_of(state), 0, label >> KIND_SHIFT)
        if label & (DOUBTFUL | TIED):
            add_to(DOUBTFUL_EDGES, int(label & TIED == 0))
        elif not get(MARKS_KINDS) and (entry == 0 or get(DOUBTFUL_EDGES) | get(HAS_CALENDAR)):
            _vouch(source, state)
        edge = (add_to(EDGE_COUNT, 1) - 1) * EDGE
        if get(KEEPS_EDGES):
            store_half(get(EDGES), edge, source)
            store_half(get(EDGES), edge + 1, state)
            store_half(get(EDGES), edge + 2, label)
    put(BATCH_SIZE, 0)


def search_with(expand: Callable[[int], object]) -> int:
    """Until every state is expanded, PAUSE_AT are found, or a value outgrows its field."""
    while get(EXPANDED) < get(FOUND) and get(FOUND) <= get(PAUSE_AT):
        before = get(BATCH_SIZE)
        expand(get(EXPANDED))
        if get(MISFIT):
            put(BATCH_SIZE, before)
            break
        if add_to(EXPANDED, 1) == get(FOUND) or get(BATCH_SIZE) >= FULL_BATCH:
            file_batch()
    file_batch()
    return 0


@routine
def rehash() -> None:
    table, mask, stride = get(TABLE), get(TABLE_MASK), get(STRIDE)
    clear(table, (mask + 1) * HALF)
    for state in range(1, get(FOUND)):
        foresee(hashed(record_of(min(state + _AHEAD, get(FOUND) - 1)), stride))
        mixed = hashed(record_of(state), stride)
        at = mixed & mask
        while load_half(table, at):
            at = (at + 1) & mask
        store_half(table, at, _tag(mixed, mask) | state)


@routine
def repack(old_fields: int, old_stride: int) -> None:
    """Lay every state out anew, from the last, since a record never shrinks."""
    old = get(TEXT)
    for back in range(get(FOUND)):
        state = get(FOUND) - 1 - back
        record = record_of(state)
        for word in range(old_stride):
            store(old, word, load(get(STATES), state * old_stride + word))
        for word in range(get(STRIDE)):
            store(record, word, 0)
        for field in range(get(FIELDS), get(FIELDS + 1), FIELD):
            bits = value_in(old, old_fields + field - get(FIELDS)) - get(field + BASE)
            place = get(field + PLACE)
            store(record, place, load(record, place) | bits << get(field + SHIFT))
    rehash()
