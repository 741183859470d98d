"""Radix buckets on ticks, for the entries of a large calendar that are due after REACH.

An entry's level is the highest of its 6-bit digits that differs from BASE, and that digit picks
its bucket there. So buckets are in order by level and then by digit. Within one there is no order.
"""

from collections.abc import Callable

from verides.kernel.clock import NEVER
from verides.native.linker import routine
from verides.native.runtime.items import DUE, ITEM, Item, heap_push, precedes, read, write
from verides.native.runtime.machine import (
    ALLOCATE,
    BLOCK_SIZE,
    WORD,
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
from verides.native.runtime.slots import BASE, BUCKETS, CHUNKS, LEVELS, OCCUPIED, REACH

_BITS, _DIGITS, _DEPTH = 6, 64, 11

# A bucket fills a chunk from CURSOR to END. Before its items, a chunk points to the one before.
CURSOR, END, LEAST = range(3)
_BUCKET = 4 * WORD
_CHUNK = 66 * ITEM  # An odd number of cache lines, so that the cursors do not evict each other.


def open_buckets() -> None:
    """From now on, file every entry here. The buckets must be empty."""
    if get(BUCKETS) == 0:
        put(BUCKETS, ask(ALLOCATE, _DEPTH * _DIGITS * _BUCKET, 0))
        put(CHUNKS + BLOCK_SIZE, _CHUNK)
    put(BASE, 0)
    put(REACH, -1)


def file_in_bucket(item: Item) -> None:
    level = highest_bit((item.due ^ get(BASE)) | 1) * 43 >> 8  # divided by 6
    digit = item.due >> level * _BITS & _DIGITS - 1
    bucket = get(BUCKETS) + (level * _DIGITS + digit) * _BUCKET
    cursor = load(bucket, CURSOR)
    if rarely(cursor == load(bucket, END)):
        cursor = add_chunk(bucket)
    write(cursor, item)
    store(bucket, CURSOR, cursor + ITEM)
    store(bucket, LEAST, min(item.due, load(bucket, LEAST)))
    put(OCCUPIED + level, get(OCCUPIED + level) | 1 << digit)
    put(LEVELS, get(LEVELS) | 1 << level)


@routine
def add_chunk(bucket: int) -> int:
    chunk, end = take_block(CHUNKS), load(bucket, END)
    store(chunk, 0, end - _CHUNK if end else 0)
    store(bucket, END, chunk + _CHUNK)
    if end == 0:
        store(bucket, LEAST, NEVER)
    return chunk + ITEM


def _first_bucket() -> tuple[int, int]:
    level = lowest_bit(get(LEVELS))
    return level, get(BUCKETS) + (level * _DIGITS + lowest_bit(get(OCCUPIED + level))) * _BUCKET


def _vacate(level: int, bucket: int, chunk: int) -> None:
    """Mark the first bucket as empty. It keeps this one chunk."""
    store(bucket, CURSOR, chunk + ITEM)
    store(bucket, END, chunk + _CHUNK)
    store(bucket, LEAST, NEVER)
    others = get(OCCUPIED + level) & get(OCCUPIED + level) - 1
    put(OCCUPIED + level, others)
    put(LEVELS, get(LEVELS) ^ int(others == 0) << level)


def empty_first_bucket(receive: Callable[[Item], None]) -> None:
    level, bucket = _first_bucket()
    chunk, end = load(bucket, END) - _CHUNK, load(bucket, CURSOR)
    while True:
        earlier, at = load(chunk, 0), chunk + ITEM
        while at < end:
            prefetch(earlier + (at - chunk) if earlier else at, 0)
            receive(read(at))
            at += ITEM
        if earlier == 0:
            break
        give_block(CHUNKS, chunk)
        chunk, end = earlier, earlier + _CHUNK
    _vacate(level, bucket, chunk)


def _to_heap(item: Item) -> None:
    heap_push(item.due, item.order, item.rule, item.payload)


@routine
def gather(top: int, room: int) -> int:
    """Lay the earliest items downward from `top`, in order, and give the address below the last.

    If more than `room` bytes of them are due at one tick, they go to the heap instead.
    """
    store(top + ITEM, DUE, -1)
    free = top
    while get(LEVELS):
        level, bucket = _first_bucket()
        chunk, end = load(bucket, END) - _CHUNK, load(bucket, CURSOR)
        least, at = load(bucket, LEAST), chunk + ITEM
        if (load(chunk, 0) == 0) & (end - at <= room - (top - free)):
            while at < end:
                item, place = read(at), free
                while precedes(item, read(place + ITEM)):
                    write(place, read(place + ITEM))
                    place += ITEM
                write(place, item)
                at, free = at + ITEM, free - ITEM
            _vacate(level, bucket, chunk)
            put(REACH, least | (1 << level * _BITS) - 1)
        elif free < top:
            return free
        elif level == 0:
            empty_first_bucket(_to_heap)
            put(REACH, least)
            return free
        else:
            put(BASE, least)
            empty_first_bucket(file_in_bucket)
    put(REACH, NEVER)
    return free
