"""Sets of a family's members, and notes of the rows that each member read when last asked.

A set has a bit for each member, from its slot upward. Downward from there, it has a bit for each
of those words that is not zero. So members come out in order, and an empty stretch costs little.
"""
# mypy: disable-error-code="empty-body"

from collections.abc import Iterator

from verides.compiler import primitive
from verides.native.linker import inline, local, routine
from verides.native.runtime.machine import (
    WORD,
    add_to,
    address_at,
    get,
    highest_bit,
    load,
    lowest_bit,
    put,
    rarely,
    spend,
    store,
    take_block,
)
from verides.native.runtime.slots import NOTES

# A family's notebook. CURSOR is the address of the link to its next note, and ROOM how many more
# notes it may take. From FIRSTS is a link to each member's first note.
DOUBTS, CURSOR, ROOM, FIRSTS = range(4)

# A note is in two lists: its member's, in the order of reading, and that of a row's readers.
FOLLOWING, READERS, NEXT_READER, LINK_TO_IT, DOUBTS_OF, MEMBER, NOTE = range(7)


@primitive
def visit(member: int) -> None: ...


def words_for(size: int) -> int:
    return (size + 63) >> 6


def _set_bit(slot: int, position: int) -> None:
    put(slot, get(slot) | 1 << (position & 63))


def include(members: int, member: int) -> None:
    _set_bit(members + (member >> 6), member)
    _set_bit(members - 1 - (member >> 12), member >> 6)


def exclude(members: int, member: int) -> None:
    word, summary = members + (member >> 6), members - 1 - (member >> 12)
    put(word, get(word) & ~(1 << (member & 63)))
    put(summary, get(summary) & ~(int(get(word) == 0) << (member >> 6 & 63)))


def _bits(word: int) -> Iterator[int]:
    while word:
        yield lowest_bit(word)
        word &= word - 1


def in_order(members: int, size: int) -> Iterator[int]:
    for summary in range(words_for(words_for(size))):
        for word in _bits(get(members - 1 - summary)):
            for bit in _bits(get(members + summary * 64 + word)):
                yield (summary * 64 + word) * 64 + bit


def highest(members: int, size: int) -> int:
    """The last member of a set, or 0 if it is empty."""
    summary = words_for(words_for(size)) - 1
    while summary >= 0:
        if get(members - 1 - summary):
            word = summary * 64 + highest_bit(get(members - 1 - summary))
            return word * 64 + highest_bit(get(members + word))
        summary -= 1
    return 0


def _taken(slot: int) -> int:
    word = get(slot)
    put(slot, 0)
    return word


@inline
def visit_doubted(doubts: int, size: int) -> None:
    """A pattern, copied for each family. It empties the set."""
    summary = 0
    while summary * 4096 < size:
        for word in _bits(_taken(doubts - 1 - summary)):
            for bit in _bits(_taken(doubts + summary * 64 + word)):
                visit((summary * 64 + word) * 64 + bit)
        summary += 1


@inline
def doubt_owner(doubts: int, size: int, row: int) -> None:
    """The member that has this row as its own, if any."""
    if (row >= 0) & (row < size):
        include(doubts, row)


@local
def doubt_all(doubts: int, size: int) -> None:
    for word in range(words_for(size)):
        put(doubts + word, ~(-2 << min(size - 1 - 64 * word, 63)))
        _set_bit(doubts - 1 - (word >> 6), word)
    spend(size)


@inline
def doubt_readers(table: int, mask: int, row: int) -> None:
    """Rows that are alike under the mask share a list, which only costs a needless question."""
    note = load(address_at(table + (row & mask)), 0)
    while note:
        include(load(note, DOUBTS_OF), load(note, MEMBER))
        note = load(note, NEXT_READER)


@inline
def doubt_unnoted(notebook: int, size: int) -> None:
    """A family that has run out of room for notes is asked in full."""
    if rarely(get(notebook + ROOM) < 0):
        doubt_all(get(notebook + DOUBTS), size)


@inline
def begin_notes(notebook: int, member: int) -> None:
    put(notebook + CURSOR, address_at(notebook + FIRSTS + member))


@inline
def note_read(notebook: int, member: int, table: int, mask: int, row: int) -> None:
    """A member mostly reads what it read last time, and then its notes stand as they are."""
    if get(notebook + ROOM) >= 0:
        note, readers = load(get(notebook + CURSOR), FOLLOWING), address_at(table + (row & mask))
        if rarely(note == 0 or load(note, READERS) != readers):
            note = rewrite_note(notebook, member, readers)
        put(notebook + CURSOR, note)


@routine
def rewrite_note(notebook: int, member: int, readers: int) -> int:
    note = load(get(notebook + CURSOR), FOLLOWING)
    if note:
        _link(load(note, LINK_TO_IT), load(note, NEXT_READER))
    else:
        add_to(notebook + ROOM, -1)
        note = take_block(NOTES)
        store(get(notebook + CURSOR), FOLLOWING, note)
        store(note, FOLLOWING, 0)
        store(note, DOUBTS_OF, get(notebook + DOUBTS))
        store(note, MEMBER, member)
    store(note, READERS, readers)
    _link(note + NEXT_READER * WORD, load(readers, 0))
    _link(readers, note)
    return note


def _link(address: int, note: int) -> None:
    store(address, 0, note)
    if note:
        store(note, LINK_TO_IT, address)
