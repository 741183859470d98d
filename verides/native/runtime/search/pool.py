"""Values of any length, each kept once, so that a state holds only a number for it.

A value is written as text, a byte for each small integer. Its number is its place in the pool.
Number 0 reads as zeros, which is the empty sequence.
"""

from verides.native.linker import routine
from verides.native.runtime.machine import (
    MIXER,
    WORD,
    add_to,
    get,
    leave,
    load,
    move,
    put,
    spend,
    store,
)
from verides.native.runtime.rows import HEADER, ROW_SIZE, SHARED, USED, VIEW, new_buffer
from verides.native.runtime.search.frame import (
    CURSOR,
    NO_ROOM,
    POOL,
    POOL_COUNT,
    POOL_MASK,
    POOL_SIZE,
    POOL_TABLE,
    ROOM,
    SCRATCH_ROOM,
    TEXT,
    clear,
    load_byte,
    shifted_down,
    store_byte,
)

# A shape describes a row: its words, how many views it starts with, and then their shapes.
ROW_WORDS, VIEWS, INNER = range(3)
FIRST_NUMBER = 2
_LONGEST_NUMBER = 10  # bytes


def hashed(address: int, words: int) -> int:
    mixed = 0
    for at in range(words):
        mixed = (mixed ^ load(address, at)) * MIXER
        mixed ^= shifted_down(mixed, 32)
    mixed *= MIXER
    return mixed ^ shifted_down(mixed, 29)


def same(first: int, second: int, words: int) -> bool:
    at = 0
    while at < words and load(first, at) == load(second, at):
        at += 1
    return at == words


@routine
def write_words(address: int, count: int) -> None:
    cursor = get(CURSOR)
    if cursor + count * _LONGEST_NUMBER + WORD > get(TEXT) + get(SCRATCH_ROOM):
        leave(NO_ROOM)
    for at in range(count):
        rest = load(address, at) << 1 ^ load(address, at) >> 63
        while shifted_down(rest, 7):
            store_byte(cursor, 0, rest | 128)
            rest, cursor = shifted_down(rest, 7), cursor + 1
        store_byte(cursor, 0, rest)
        cursor += 1
    put(CURSOR, cursor)
    spend(count)


@routine
def read_words(address: int, count: int) -> None:
    cursor = get(CURSOR)
    for at in range(count):
        number, shift = 0, 0
        while load_byte(cursor, 0) & 128:
            number |= (load_byte(cursor, 0) & 127) << shift
            shift, cursor = shift + 7, cursor + 1
        number |= load_byte(cursor, 0) << shift
        cursor += 1
        store(address, at, shifted_down(number, 1) ^ -(number & 1))
    put(CURSOR, cursor)


def start_writing() -> None:
    put(CURSOR, get(TEXT) + WORD)  # The first word is for `write` and `read`.


def start_reading(number: int) -> None:
    put(CURSOR, get(POOL) + (number + 1) * WORD)


def write(word: int) -> None:
    store(get(TEXT), 0, word)
    write_words(get(TEXT), 1)


def read() -> int:
    read_words(get(TEXT), 1)
    return load(get(TEXT), 0)


def _place(text: int) -> int:
    """Where in the table a text is, or would go. It starts with its size in words."""
    size, table, mask = load(text, 0), get(POOL_TABLE), get(POOL_MASK)
    at = hashed(text, size) & mask
    while load(table, at) and not same(text, get(POOL) + load(table, at) * WORD, size):
        at = (at + 1) & mask
    return at


@routine
def intern() -> int:
    """The number of what has been written."""
    text = get(TEXT)
    clear(get(CURSOR), WORD)
    size = (get(CURSOR) - text + WORD - 1) // WORD
    store(text, 0, size)
    at = _place(text)
    number = load(get(POOL_TABLE), at)
    if number == 0:
        number = add_to(POOL_SIZE, size) - size
        if (number + size) * WORD > get(ROOM) or 2 * get(POOL_MASK) * WORD >= get(ROOM):
            leave(NO_ROOM)
        move(get(POOL) + number * WORD, text, size * WORD)
        store(get(POOL_TABLE), at, number)
        if 2 * add_to(POOL_COUNT, 1) > get(POOL_MASK):
            spread_pool()
    return number


@routine
def spread_pool() -> None:
    put(POOL_MASK, 2 * get(POOL_MASK) + 1)
    clear(get(POOL_TABLE), (get(POOL_MASK) + 1) * WORD)
    number = FIRST_NUMBER
    while number < get(POOL_SIZE):
        store(get(POOL_TABLE), _place(get(POOL) + number * WORD), number)
        number += load(get(POOL), number)


def rows_in(buffer: int) -> int:
    return (load(buffer, USED) - buffer - HEADER) // load(buffer, ROW_SIZE)


@routine
def write_rows(first: int, length: int, shape: int) -> None:
    words, views = get(shape + ROW_WORDS), get(shape + VIEWS)
    write(length)
    if views == 0:
        write_words(first, length * words)
        return
    for at in range(length):
        row = first + at * words * WORD
        for view in range(views):
            write_rows(load(row, 3 * view + 1), load(row, 3 * view + 2), get(shape + INNER + view))
        write_words(row + views * VIEW, words - 3 * views)


@routine
def read_rows(shape: int) -> int:
    """A shared buffer that they fill."""
    words, views, length = get(shape + ROW_WORDS), get(shape + VIEWS), read()
    buffer = new_buffer(length * words * WORD, words * WORD, views)
    store(buffer, SHARED, 1)
    store(buffer, USED, buffer + HEADER + length * words * WORD)
    if views == 0:
        read_words(buffer + HEADER, length * words)
        return buffer
    for at in range(length):
        row = buffer + HEADER + at * words * WORD
        for view in range(views):
            inner = read_rows(get(shape + INNER + view))
            store(row, 3 * view, inner)
            store(row, 3 * view + 1, inner + HEADER)
            store(row, 3 * view + 2, rows_in(inner))
        read_words(row + views * VIEW, words - 3 * views)
    return buffer


@routine
def fold(first: int, length: int, shape: int) -> int:
    start_writing()
    write_rows(first, length, shape)
    return intern()


@routine
def unfold(number: int, shape: int, slot: int) -> None:
    start_reading(number)
    buffer = read_rows(shape)
    put(slot, buffer)
    put(slot + 1, buffer + HEADER)
    put(slot + 2, rows_in(buffer))
