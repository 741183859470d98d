"""What is known of the time left to each timed entry: a bound on every difference of two.

Entries count from 1, and 0 is the present. A bound is 2c + 1 for "at most c ticks" and 2c for
"under c ticks", so the lesser is the tighter. The bounds are always as tight as they imply.
With constant delays alone, every difference is known exactly.
"""

from verides.native.linker import routine
from verides.native.runtime.machine import WORD, get, leave, load, move, put, spend, store
from verides.native.runtime.search.choices import doubt
from verides.native.runtime.search.frame import CROWDED, ENTRY_WORDS, ZONE, ZONED, ZONED_COUNT

BELOW_ZERO, UP_TO_ZERO, UNBOUNDED = 0, 1, 2**62
MOST_ZONED = 255
_ROW = MOST_ZONED + 2

# The words of an entry. LOW bounds minus the time left. The last word is how many there are.
FLAGS, RULE_OF, PRIORITY, LOW, HIGH, WORDS = range(6)


def zoned(entry: int) -> int:
    return get(ZONED) + entry * get(ENTRY_WORDS) * WORD


def row_of(entry: int) -> int:
    return get(ZONE) + entry * _ROW * WORD


def bound(first: int, second: int) -> int:
    """On the first's time less the second's."""
    return load(row_of(first), second)


def plus(a: int, b: int) -> int:
    return UNBOUNDED if max(a, b) >= UNBOUNDED else a + b - ((a | b) & 1)


def lead(first: int, second: int) -> int:
    """The bound under which the first goes before the second."""
    return int(load(zoned(first), PRIORITY) - int(first < second) < load(zoned(second), PRIORITY))


def allows(first: int, second: int, limit: int) -> bool:
    return plus(bound(second, first), limit) >= UP_TO_ZERO


@routine
def restrict(first: int, second: int, limit: int) -> bool:
    """Add a bound, if it can hold."""
    if limit >= bound(first, second):
        return True
    if not allows(first, second, limit):
        return False
    doubt()
    size = get(ZONED_COUNT) + 1
    for a in range(size):
        reach = plus(bound(a, first), limit)
        for b in range(size):
            store(row_of(a), b, min(bound(a, b), plus(reach, bound(second, b))))
    spend(size * size)
    return True


@routine
def exchange(entry: int) -> None:
    """With the one before it."""
    size, spare, width = get(ZONED_COUNT) + 1, MOST_ZONED + 1, get(ENTRY_WORDS) * WORD
    for target, source in ((spare, entry), (entry, entry - 1), (entry - 1, spare)):
        move(zoned(target), zoned(source), width)
        move(row_of(target), row_of(source), size * WORD)
    for other in range(size):
        kept = bound(other, entry)
        store(row_of(other), entry, bound(other, entry - 1))
        store(row_of(other), entry - 1, kept)


@routine
def add_zoned(source: int) -> int:
    """Put a copy of an entry last, and give its number."""
    entry, low, high = get(ZONED_COUNT) + 1, load(source, LOW), load(source, HIGH)
    if entry > MOST_ZONED:
        leave(CROWDED)
    put(ZONED_COUNT, entry)
    move(zoned(entry), source, get(ENTRY_WORDS) * WORD)
    store(zoned(entry), LOW, 0)
    store(zoned(entry), HIGH, 0)
    store(row_of(0), 0, UP_TO_ZERO)
    for other in range(entry):
        store(row_of(entry), other, plus(high, bound(0, other)))
        store(row_of(other), entry, plus(bound(other, 0), low))
    store(row_of(entry), entry, UP_TO_ZERO)
    return entry


@routine
def drop_zoned(entry: int) -> None:
    for later in range(entry + 1, get(ZONED_COUNT) + 1):
        exchange(later)
    put(ZONED_COUNT, get(ZONED_COUNT) - 1)


@routine
def may_lead(entry: int) -> bool:
    for other in range(1, get(ZONED_COUNT) + 1):
        if other != entry and not allows(entry, other, lead(entry, other)):
            return False
    return True


@routine
def advance_to(entry: int, wins_ties: bool) -> bool:
    """Make it the present and drop it, if it can go first. It may win ties with its equals."""
    for other in range(1, get(ZONED_COUNT) + 1):
        is_equal = load(zoned(other), PRIORITY) == load(zoned(entry), PRIORITY)
        limit = lead(entry, other) | int(wins_ties & is_equal)
        if other != entry and not restrict(entry, other, limit):
            return False
    for other in range(1, get(ZONED_COUNT) + 1):
        store(row_of(0), other, bound(entry, other))
        store(row_of(other), 0, bound(other, entry))
    drop_zoned(entry)
    return True


@routine
def put_off(priority: int) -> bool:
    """Suppose that no entry of a priority below this one is due now, if that can be."""
    for entry in range(1, get(ZONED_COUNT) + 1):
        if load(zoned(entry), PRIORITY) < priority and not restrict(0, entry, BELOW_ZERO):
            return False
    return True


@routine
def soonest(side: int) -> int:
    """The tightest upper bound on any entry's time or, for LOW, the slackest lower bound."""
    found = UNBOUNDED
    for entry in range(1, get(ZONED_COUNT) + 1):
        found = min(found, -bound(0, entry) if side == LOW else bound(entry, 0))
    return -found if side == LOW else found
