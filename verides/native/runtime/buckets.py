"""Radix buckets on ticks, for the entries of a large calendar that are due after REACH.

An entry's level is the highest of its 6-bit digits that differs from BASE, and that digit picks
its bucket there. So buckets are in order by level and then by digit. Within one there is no order.
"""

from collections.abc import Callable
from typing import NamedTuple

from verides.kernel.clock import NEVER
from verides.native.linker import routine
from verides.native.runtime.items import DUE, ITEM, Item, heap_push, precedes, read, write
from verides.native.runtime.machine import (
    ALLOCATE,
    BLOCK_SIZE,
    WORD,
    add_to,
    ask,
    get,
    give_block,
    highest_bit,
    load,
    lowest_bit,
    prefetch,
    put,
    rarely,
    store,
    take_block,
)
from verides.native.runtime.slots import (
    BASE,
    BINS,
    BUCKETS,
    CHUNKS,
    DEPTH,
    FEW,
    MOST_GATHERED,
    OCCUPIED,
    PENDING,
    REACH,
)

_BITS, _DIGITS = 6, 64

# A bucket fills a chunk from CURSOR to END. Before its items, a chunk points to the one before,
# and says how many bytes of items all the earlier ones hold.
CURSOR, END = range(2)
EARLIER, HELD = range(2)
_BUCKET = 2 * WORD
_CHUNK = 66 * ITEM  # An odd number of cache lines, so that the cursors do not evict each other.


class Bucket(NamedTuple):
    level: int
    """DEPTH if there is no such bucket."""
    digit: int

    @property
    def address(self) -> int:
        return get(BUCKETS) + (self.level * _DIGITS + self.digit) * _BUCKET

    @property
    def size(self) -> int:
        """In bytes."""
        chunk = load(self.address, END) - _CHUNK
        return load(chunk, HELD) + load(self.address, CURSOR) - chunk - ITEM

    @property
    def first_tick(self) -> int:
        shift = self.level * _BITS
        return (get(BASE) >> shift & -_DIGITS | self.digit) << shift


def open_buckets() -> None:
    """From now on, file every entry here. The buckets must be empty."""
    if get(BUCKETS) == 0:
        put(BUCKETS, ask(ALLOCATE, DEPTH * _DIGITS * _BUCKET, 0))
        put(CHUNKS + BLOCK_SIZE, _CHUNK)
    put(BASE, 0)
    put(REACH, -1)


def file_in_bucket(item: Item) -> None:
    level = highest_bit((item.due ^ get(BASE)) | 1) * 43 >> 8  # divided by 6
    digit = item.due >> level * _BITS & _DIGITS - 1
    bucket = Bucket(level, digit).address
    put(OCCUPIED + level, get(OCCUPIED + level) | 1 << digit)
    cursor = load(bucket, CURSOR)
    if rarely(cursor == load(bucket, END)):
        start_chunk(bucket, *item)
    else:
        write(cursor, item)
        store(bucket, CURSOR, cursor + ITEM)
        prefetch(cursor + 2 * ITEM, 0)


@routine
def start_chunk(bucket: int, due: int, order: int, rule: int, payload: int) -> None:
    chunk, end = take_block(CHUNKS), load(bucket, END)
    store(chunk, EARLIER, end - _CHUNK if end else 0)
    store(chunk, HELD, load(end - _CHUNK, HELD) + _CHUNK - ITEM if end else 0)
    write(chunk + ITEM, Item(due, order, rule, payload))
    store(bucket, CURSOR, chunk + 2 * ITEM)
    store(bucket, END, chunk + _CHUNK)


def first_bucket(level: int) -> Bucket:
    """The earliest that holds anything, given that none below this level does."""
    while level < DEPTH and get(OCCUPIED + level) == 0:
        level += 1
    return Bucket(level, lowest_bit(get(OCCUPIED + level)) if level < DEPTH else 0)


def visit(bucket: Bucket, receive: Callable[[Item], object], empties: bool) -> None:
    """Pass on each item. A bucket that is emptied keeps its first chunk."""
    address = bucket.address
    chunk, end = load(address, END) - _CHUNK, load(address, CURSOR)
    while True:
        earlier, at = load(chunk, EARLIER), chunk + ITEM
        ahead = earlier - chunk if earlier else 0
        while at < end:
            prefetch(at + ahead, 0)
            receive(read(at))
            at += ITEM
        if earlier == 0:
            break
        if empties:
            give_block(CHUNKS, chunk)
        chunk, end = earlier, earlier + _CHUNK
    if empties:
        store(address, CURSOR, chunk + ITEM)
        store(address, END, chunk + _CHUNK)
        put(OCCUPIED + bucket.level, get(OCCUPIED + bucket.level) ^ 1 << bucket.digit)


def _deal(bucket: Bucket, top: int) -> None:
    """Lay a bucket's items downward from `top`, nearly in order, by a counting sort."""
    bits = min(highest_bit(bucket.size // ITEM) + 1, bucket.level * _BITS)
    shift, mask = bucket.level * _BITS - bits, (1 << bits) - 1
    visit(bucket, lambda item: add_to(BINS + (item.due >> shift & mask), ITEM), False)
    for slot in range(BINS, BINS + mask + 1):
        size = get(slot)
        put(slot, top + ITEM)
        top -= size
    visit(bucket, lambda item: write(add_to(BINS + (item.due >> shift & mask), -ITEM), item), True)
    for slot in range(BINS, BINS + mask + 1):
        put(slot, 0)


def _sort(top: int, ground: int) -> None:
    store(top + ITEM, DUE, -1)
    at = top - ITEM
    while at > ground:
        item, place = read(at), at
        if precedes(item, read(place + ITEM)):
            while True:
                write(place, read(place + ITEM))
                place += ITEM
                if not precedes(item, read(place + ITEM)):
                    break
            write(place, item)
        at -= ITEM


@routine
def gather(top: int) -> int:
    """Lay the earliest items downward from `top`, in order, and give the address below the last.

    If too many are due at one tick, they go to the heap instead.
    """
    # The more there are, the less often a new entry lands among those that have been gathered.
    room = min(max(FEW, get(PENDING) >> 4), MOST_GATHERED) * ITEM
    ground, bucket = top, first_bucket(0)
    while bucket.level < DEPTH and (ground == top or top - ground + bucket.size <= FEW * ITEM):
        level, size, first_tick = bucket.level, bucket.size, bucket.first_tick
        put(REACH, first_tick + (1 << level * _BITS) - 1)
        if size <= FEW * ITEM:
            put(BINS, ground + ITEM)
            visit(bucket, lambda item: write(add_to(BINS, -ITEM), item), True)
            put(BINS, 0)
            ground -= size
        elif size <= room:
            _deal(bucket, top)
            ground -= size
        elif level == 0:
            visit(bucket, lambda item: heap_push(*item), True)
            return ground
        else:
            put(BASE, first_tick)
            visit(bucket, file_in_bucket, True)
            level = 0
        bucket = first_bucket(level)
    if bucket.level == DEPTH:
        put(REACH, NEVER)
    _sort(top, ground)
    return ground
