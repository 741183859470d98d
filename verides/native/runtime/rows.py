"""Sequences as views of buffers: (buffer, address of the first row, length).

Dropping rows at either end only narrows the view. Appending is in place if no other view can see
that row, and any other edit is in place if the buffer is not shared. Each edit gives the buffer
and first row of its result. `size` is a row's, in bytes, and `nested` counts the views in a row.

Buffers come from an arena. Between events, those still in use are copied to a fresh one.
"""

from verides.native.linker import inline, routine
from verides.native.runtime.machine import (
    ARENA,
    ARENA_END,
    GROW_ARENA,
    WORD,
    ask,
    get,
    load,
    move,
    put,
    rarely,
    spend,
    store,
)

# A buffer's header. USED is where the furthest view ends, and LIMIT where the buffer does.
SHARED, USED, LIMIT, ROW_SIZE, NESTED = range(5)
HEADER = 5 * WORD
CONSTANT = -1
"""In place of NESTED, for a buffer that belongs to the program and never moves."""
VIEW = 3 * WORD
_QUEUE_ROOM = 1024  # bytes for a short queue to creep along before it must be moved back


@routine
def new_buffer(room: int, size: int, nested: int) -> int:
    spend(room >> 6)
    buffer = get(ARENA)
    if buffer + HEADER + room > get(ARENA_END):
        buffer = ask(GROW_ARENA, HEADER + room, 0)
    put(ARENA, buffer + HEADER + room)
    store(buffer, SHARED, 0)
    store(buffer, LIMIT, buffer + HEADER + room)
    store(buffer, ROW_SIZE, size)
    store(buffer, NESTED, nested)
    return buffer


@routine
def copied(first: int, filled: int, room: int, size: int, nested: int) -> int:
    buffer = new_buffer(room, size, nested)
    move(buffer + HEADER, first, filled)
    store(buffer, USED, buffer + HEADER + filled)
    return buffer


def _extends(buffer: int, end: int, more: int) -> bool:
    """Claim `more` bytes after a view that ends at `end`, if that can be done in place."""
    unseen = (end == load(buffer, USED)) | (load(buffer, SHARED) == 0)
    if unseen & (end + more <= load(buffer, LIMIT)):
        store(buffer, USED, end + more)
        return True
    return False


@inline
def owned(buffer: int, first: int, length: int, size: int, nested: int) -> tuple[int, int]:
    """The same rows, in a buffer that may be edited."""
    if rarely(load(buffer, SHARED) != 0):
        buffer = copied(first, length * size, length * size, size, nested)
        first = buffer + HEADER
    return buffer, first


@inline
def opened(
    buffer: int, first: int, length: int, size: int, nested: int, at: int
) -> tuple[int, int]:
    """With a gap for one row."""
    if rarely(not (at == length and _extends(buffer, first + length * size, size))):
        buffer = with_gap(buffer, first, length * size, size, nested, at * size)
        first = load(buffer, USED) - (length + 1) * size
    return buffer, first


@routine
def with_gap(buffer: int, first: int, filled: int, size: int, nested: int, before: int) -> int:
    """A buffer in which the rows, gap and all, end at USED."""
    after, start = filled - before, buffer + HEADER
    spend(min(before, after) >> 6)
    room = 2 * (filled + size)
    if load(buffer, SHARED) == 0:
        if before < after and first - size >= start:
            move(first - size, first, before)
            store(buffer, USED, first + filled)
            return buffer
        if before >= after and _extends(buffer, first + filled, size):
            move(first + before + size, first + before, after)
            return buffer
    if first > start:
        room = max(room, min(2 * (load(buffer, LIMIT) - start), _QUEUE_ROOM))
    if after == 0 and load(buffer, SHARED) == 0 and room <= load(buffer, LIMIT) - start:
        move(start, first, filled)
        store(buffer, USED, start + filled + size)
        return buffer
    buffer = new_buffer(room, size, nested)
    # Unless this is an append, later rows may come at either end.
    start = buffer + HEADER + (filled // (2 * WORD) * WORD if after else 0)
    move(start, first, before)
    move(start + before + size, first + before, after)
    store(buffer, USED, start + filled + size)
    return buffer


@inline
def closed(
    buffer: int, first: int, length: int, size: int, nested: int, at: int
) -> tuple[int, int]:
    """Without one row."""
    if at == 0:
        first += size
    elif at < length - 1:
        buffer = without_row(buffer, first, length * size, size, nested, at * size)
        first = load(buffer, USED) - (length - 1) * size
    return buffer, first


@routine
def without_row(buffer: int, first: int, filled: int, size: int, nested: int, before: int) -> int:
    """A buffer in which the other rows end at USED."""
    if load(buffer, SHARED):
        buffer = copied(first, filled, filled, size, nested)
        first = buffer + HEADER
    after = filled - before - size
    spend(min(before, after) >> 6)
    if before < after:
        move(first + size, first, before)
        store(buffer, USED, first + filled)
    else:
        move(first + before, first + before + size, after)
        store(buffer, USED, first + filled - size)
    return buffer


@routine
def joined(
    buffer: int, first: int, length: int, size: int, nested: int, other: int, count: int
) -> tuple[int, int]:
    filled, more = length * size, count * size
    if more and not _extends(buffer, first + filled, more):
        buffer = copied(first, filled, 2 * filled + more, size, nested)
        first = buffer + HEADER
        store(buffer, USED, first + filled + more)
    spend(more >> 6)
    move(first + filled, other, more)
    return buffer, first


@routine
def relocate(views: int, count: int) -> int:
    """Copy into the current arena all that these adjacent views can reach."""
    for number in range(count):
        view = views + number * VIEW
        old, first, length = load(view, 0), load(view, 1), load(view, 2)
        size, nested, shared = load(old, ROW_SIZE), load(old, NESTED), load(old, SHARED)
        if nested == CONSTANT:
            continue
        # A buffer that has been copied notes which view that was for, and where it went.
        new = -shared
        if not (shared < 0 and load(old, USED) == first and load(old, LIMIT) == length):
            new = copied(first, length * size, (length + length // 2 + 1) * size, size, nested)
            store(new, SHARED, int(shared != 0))
            store(old, SHARED, -new)
            store(old, USED, first)
            store(old, LIMIT, length)
            for row in range(length if nested else 0):
                relocate(new + HEADER + row * size, nested)
        store(view, 0, new)
        store(view, 1, new + HEADER)
    return 0
