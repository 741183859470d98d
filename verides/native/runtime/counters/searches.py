"""Search that keeps every state: breadth first or best first, and whole or by stubborn sets.

A state's record is a word for its parent and its move, and then its counters, packed.
"""

from verides.native.linker import local, routine
from verides.native.runtime.counters import tables as t
from verides.native.runtime.counters.tables import append, empty, is_satisfied, passes
from verides.native.runtime.machine import WORD, add_to, get, load, put, store
from verides.native.runtime.search.pool import hashed, same

BREADTH_FIRST, NEAREST_OLDEST, NEAREST_NEWEST = range(3)
HALF, LOWER_HALF = 32, 2**32 - 1


def _record(state: int) -> int:
    return get(t.STATES) + state * get(t.STRIDE) * WORD


def _unpack(record: int) -> None:
    level, end = get(t.LEVELS) + 1, get(t.COUNTERS_END)
    while level < end:
        word = load(record, get(level + t.PLACE))
        put(level, (word >> get(level + t.SHIFT)) & get(level + t.MASK))
        level += t.LEVEL
    end = get(get(t.LEVELS))
    while level < end:
        terms, value = get(level + t.TERMS), 0
        at = terms + 1
        while at < get(terms):
            value, at = value + get(get(at)) * get(at + 1), at + 2
        put(level, value)
        level += t.LEVEL


# Stubborn sets. Any path to the goal has a move of the set. The first such move is enabled here,
# since the set has whatever could enable its disabled moves. It can go first, since the set also
# has whatever its enabled moves could disable. So only these need be tried.


@local
def enlist_moves(listed: int) -> None:
    for at in range(listed + 1, get(listed)):
        if get(get(at) + t.STAMP) != get(t.EPOCH):
            put(get(at) + t.STAMP, get(t.EPOCH))
            append(get(t.WAITING), get(at))


def _helpers(test: int) -> int:
    level = get(test)
    return get(level + (t.RAISERS if get(level) < get(test + t.LOW) else t.LOWERERS))


@local
def enlist_helpers(condition: int) -> None:
    """Moves of which one must fire before this false condition can be true."""
    is_any, end = get(condition + t.IS_ANY) != 0, get(condition + t.TESTS_END)
    at, best, fewest = condition + t.TESTS, 0, t.FAR
    while at < end and fewest:
        if is_any:
            enlist_moves(_helpers(at))
        elif not passes(at):
            helpers, new = _helpers(at), 0
            for helper in range(helpers + 1, get(helpers)):
                new += get(get(helper) + t.STAMP) != get(t.EPOCH)
            if new < fewest:
                best, fewest = helpers, new
        at += t.TEST
    if best:
        enlist_moves(best)
        return
    for part in range(end, get(condition + t.PARTS_END)):
        if is_any or not is_satisfied(get(part)):
            enlist_helpers(get(part))
            if not is_any:
                return


def _gather_stubborn() -> None:
    waiting = get(t.WAITING)
    empty(waiting)
    add_to(t.EPOCH, 1)
    enlist_helpers(t.first_goal())
    at = waiting + 1
    while at < get(waiting):
        move = get(at)
        if is_satisfied(get(move + t.GUARD)):
            append(get(t.READY), move)
            change, end = get(move + t.CHANGES) + 1, get(get(move + t.CHANGES))
            while change < end:
                hurt = t.WANT_HIGH if get(change + 1) < 0 else t.WANT_LOW
                enlist_moves(get(get(change) + hurt))
                change += 2
        else:
            enlist_helpers(get(move + t.GUARD))
        at += 1


def _gather_all() -> None:
    move, end = get(t.MOVES) + 1, get(get(t.MOVES))
    while move < end:
        guard = get(move + t.GUARD)
        has_tests = get(guard + t.TESTS_END) > guard + t.TESTS and not get(guard + t.IS_ANY)
        if (not has_tests or passes(guard + t.TESTS)) and is_satisfied(guard):
            append(get(t.READY), move)
        move += t.MOVE


# The states that wait are a binary heap, of a distance above a state's number.


def _push(key: int) -> None:
    heap, at = get(t.HEAP), get(t.FOUND) - get(t.EXPANDED)
    while at > 1 and load(heap, at >> 1) > key:
        store(heap, at, load(heap, at >> 1))
        at >>= 1
    store(heap, at, key)


def _pop() -> int:
    heap, size = get(t.HEAP), get(t.FOUND) - get(t.EXPANDED)
    top, key, at, child = load(heap, 1), load(heap, size), 1, 2
    while child < size:
        child += child + 1 < size and load(heap, child + 1) < load(heap, child)
        if load(heap, child) >= key:
            break
        store(heap, at, load(heap, child))
        at, child = child, 2 * child
    store(heap, at, key)
    return _in_turn(top & LOWER_HALF)


def _in_turn(state: int) -> int:
    return LOWER_HALF - state if get(t.ORDER) == NEAREST_NEWEST else state


@local
def keep_if_new(record: int) -> bool:
    """The table's entries are half a hash above one more than a state's number."""
    table, mask, words = get(t.TABLE), get(t.TABLE_MASK), get(t.STRIDE) - 1
    mark = hashed(record + WORD, words) >> HALF
    at = mark & mask
    while load(table, at):
        entry = load(table, at)
        if entry >> HALF == mark and same(
            _record((entry & LOWER_HALF) - 1) + WORD, record + WORD, words
        ):
            return False
        at = (at + 1) & mask
    store(table, at, mark << HALF | add_to(t.FOUND, 1))
    return True


def _try(state: int, move: int) -> None:
    source, record = _record(state), _record(get(t.FOUND))
    for word in range(1, get(t.STRIDE)):
        store(record, word, load(source, word))
    at, end = get(move + t.CHANGES) + 1, get(get(move + t.CHANGES))
    while at < end and get(at) < get(t.COUNTERS_END):
        level, amount = get(at), get(at + 1)
        if (get(level) + amount) & ~get(level + t.MASK):
            put(t.MISFIT, level)
        place = get(level + t.PLACE)
        store(record, place, load(record, place) + (amount << get(level + t.SHIFT)))
        at += 2
    store(record, 0, state << HALF | move)
    if keep_if_new(record) and get(t.ORDER) != BREADTH_FIRST:
        _push(t.shortfall_after(move) << HALF | _in_turn(get(t.FOUND) - 1))


@routine
def search_counters(states: int, old_table: int) -> int:
    """Expand up to so many states, or until one meets a goal. ROOM leaves room for one's heirs.

    Given an old table, move that many of its entries to the present one instead.
    """
    if old_table:
        _rehash(old_table, states)
        return 0
    if get(t.FOUND) == 0:
        keep_if_new(_record(0))
        _push(_in_turn(0))
    for _ in range(states):
        if get(t.EXPANDED) == get(t.FOUND) or get(t.FOUND) > get(t.ROOM) or get(t.MISFIT):
            break
        state = get(t.EXPANDED) if get(t.ORDER) == BREADTH_FIRST else _pop()
        add_to(t.EXPANDED, 1)
        _unpack(_record(state))
        is_seen, ready = t.sight_goals(state), get(t.READY)
        empty(ready)
        if not get(t.IS_REDUCED):
            _gather_all()
        elif not is_seen:
            _gather_stubborn()
        for at in range(ready + 1, get(ready)):
            _try(state, get(at))
        if is_seen:
            return 1
    return 0


def _rehash(old_table: int, entries: int) -> None:
    table, mask = get(t.TABLE), get(t.TABLE_MASK)
    for old in range(entries):
        entry = load(old_table, old)
        if entry:
            at = (entry >> HALF) & mask
            while load(table, at):
                at = (at + 1) & mask
            store(table, at, entry)
