"""Numbers of which only the order matters are made 1, 2, 3..., so that states repeat."""

from verides.chains.runtime import slots as s
from verides.native.linker import routine
from verides.native.runtime.machine import WORD, get, load, put, store
from verides.native.runtime.rows import HEADER, copied
from verides.native.runtime.search import frame as f
from verides.native.runtime.search.agenda import count_of, loose
from verides.native.runtime.search.pool import ROW_WORDS, VIEWS
from verides.native.runtime.search.zones import RULE_OF, WORDS

_LARGEST = 2**20


def _visit(number: int, counter: int, renames: bool) -> int:
    """Mark a number as in use, or give its rank. Numbers up to 0 may be constants, and stay."""
    if number > counter:
        put(f.FAILED, s.DISORDERED)
    elif number > 0 and renames:
        return load(get(f.ZONE), number)
    elif number > 0:
        store(get(f.ZONE), number, 1)
    return number


@routine
def visit_serials(first: int, end: int, counter: int, renames: bool) -> None:
    for place in range(first, end, s.SERIAL):
        where, offset = get(place + s.WHERE), get(place + s.OFFSET)
        if get(place + s.KIND) == s.IN_ROWS:
            shape, length = get(place + s.SHAPE_OF), get(where + 2)
            size = get(shape + ROW_WORDS) * WORD
            if renames:  # The rows may be those of the state that the step began in.
                room = length * size
                buffer = copied(get(where + 1), room, room, size, get(shape + VIEWS))
                put(where + 1, buffer + HEADER)
            for row in range(get(where + 1), get(where + 1) + length * size, size):
                store(row, offset, _visit(load(row, offset), counter, renames))
        elif get(place + s.KIND) == s.IN_CALENDAR:
            for position in range(get(f.LOOSE_COUNT)):
                entry, word = loose(position), WORDS + offset
                if load(entry, RULE_OF) == where and count_of(entry):
                    store(entry, word, _visit(load(entry, word), counter, renames))
        else:
            put(where, _visit(get(where), counter, renames))


@routine
def renumber() -> None:
    """The list has each counter, with how many places it takes up, and then those places."""
    first = get(s.SERIALS)
    while first < get(s.SERIALS + 1):
        counter, end = get(get(first + s.WHERE)), first + get(first + s.OFFSET) * s.SERIAL
        if counter > _LARGEST:
            put(f.FAILED, s.DISORDERED)
            return
        f.clear(get(f.ZONE), (max(counter, 0) + 1) * WORD)
        visit_serials(first, end, counter, False)
        for number in range(1, counter + 1):
            store(get(f.ZONE), number, load(get(f.ZONE), number) + load(get(f.ZONE), number - 1))
        visit_serials(first, end, counter, True)
        first = end
