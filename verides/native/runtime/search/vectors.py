"""Every step from a vector of counts, such as a marking, without unpacking it.

A count has a spare bit above it, its *fence*. One subtraction then compares all the counts of a
word, one addition changes them, and a count that outgrows its field shows in its fence. A count of
one bit, a *flag*, needs none. A count's *signal* is its fence, or the flag itself.

Most edges close a diamond, and are counted without looking their target up. Let `t` have found this
state from its parent, and let `u` be able to go before `t` wherever it can follow it. Then `u` from
here leads where `t` does from `u`'s successor of the parent. Unless that is this state or a younger
sibling, it has been expanded, so the target is known. Moves are told apart only by their *kind*,
which those with the same changes share.
"""
# mypy: disable-error-code="empty-body"

from verides.native.linker import inline, intrinsic, routine
from verides.native.runtime.machine import (
    WORD,
    add_to,
    get,
    leave,
    load,
    lowest_bit,
    put,
    rarely,
    spend,
    store,
)
from verides.native.runtime.search import frame as f
from verides.native.runtime.search.pool import hashed
from verides.native.runtime.search.states import (
    EDGE_LABEL,
    FULL_BATCH,
    HASH,
    RECORD,
    SOURCE,
    foresee,
    marks_of,
    record_of,
    search_with,
    waiting,
)

# Addresses of tables, and what has been seen.
WORDS, LEVELS, LEVELS_END, MOVE_COUNT, FIRED = range(f.SEARCH_SLOTS, f.SEARCH_SLOTS + 5)
MOST_IN_ALL, FIRST_DEAD, VANISHING = range(FIRED + 1, FIRED + 4)
KINDS = 256
# ORDERED has a row of bytes for each kind: the kinds that may follow it where they cannot go first.
# A last row has them all. YOUNGEST is the last state that each kind found, of those before NOTED.
ORDERED, NOTED, YOUNGEST = range(VANISHING + 1, VANISHING + 4)
VECTOR_SLOTS = YOUNGEST + KINDS
# For each word of a state: its fences, the lowest bits below them, its flags, its fields' greatest
# values, the signals of those that overflowed, the bits of each significance, and fields by fence.
FENCES, ONES, FLAGS, MOST, CROSSED, PLANE_COUNT, PLANES = range(7)
FIELD_AT = PLANES + 64
DESCRIPTION = FIELD_AT + 64
# A level is the moves of one priority. Each is asked only if one count that it needs is not 0.
# For each word there follow the signals of such counts, and the address of a first move by signal.
IS_VANISHING, UNWATCHED, WATCHES = range(3)
# A move. Its tests, of which there is at least one, and then its additions follow.
NEXT, NUMBER, KIND, TESTS_END, END, TESTS = range(6)
# In an addition, SIGNALS are the flags that it raises.
AT, FENCE, AMOUNT, SIGNALS, WANTED, ITEM = range(6)


@intrinsic("{out} = call i64 @llvm.ctpop.i64(i64 {0})")
def bits_set(word: int) -> int: ...


def _measure(record: int) -> None:
    total = 0
    for at in range(get(f.STRIDE)):
        word, about = load(record, at), get(WORDS) + at * DESCRIPTION * WORD
        for plane in range(load(about, PLANE_COUNT)):
            total += bits_set(word & load(about, PLANES + plane)) << plane
        fences, flags = load(about, FENCES), load(about, FLAGS)
        store(about, MOST, load(about, MOST) | word & flags)
        higher = ~((load(about, MOST) | fences) - word) & fences
        while rarely(higher != 0):
            field = load(about, FIELD_AT + lowest_bit(higher))
            store(about, MOST, load(about, MOST) & ~field | word & field)
            higher &= higher - 1
    put(MOST_IN_ALL, max(total, get(MOST_IN_ALL)))


def _note_siblings(state: int) -> None:
    """They were filed together, so they have successive numbers."""
    parent, sibling = f.load_half(get(f.PARENTS), state), get(NOTED)
    while sibling < get(f.FOUND) and f.load_half(get(f.PARENTS), sibling) <= parent:
        put(YOUNGEST + f.load_byte(marks_of(sibling), 0), sibling)
        sibling += 1
    put(NOTED, sibling)


def _lacking(test: int, record: int) -> int:
    left = (load(record, load(test, AT)) | load(test, FENCE)) - load(test, AMOUNT)
    return left & load(test, SIGNALS) ^ load(test, WANTED)


@inline
def make_move(move: int, state: int) -> None:
    """Put the successor in the batch."""
    item, record, stride = waiting(add_to(f.BATCH_SIZE, 1) - 1), record_of(state), get(f.STRIDE)
    successor = item + RECORD * WORD
    for at in range(stride):
        store(successor, at, load(record, at))
    for part in range(load(move, TESTS_END), load(move, END), ITEM * WORD):
        at = load(part, AT)
        word = load(record, at) + load(part, AMOUNT)
        store(successor, at, word)
        # A flag's carry may reach a fence, so fences count only if no flag overflowed.
        flags, fences = load(record, at) & load(part, SIGNALS), word & load(part, FENCE)
        if rarely(flags | fences != 0):
            store(get(WORDS), at * DESCRIPTION + CROSSED, flags or fences)
            put(f.MISFIT, 1)
    mixed = hashed(successor, stride)
    foresee(mixed)
    store(item, SOURCE, state)
    store(item, EDGE_LABEL, load(move, NUMBER) << f.RULE_SHIFT | load(move, KIND) << f.KIND_SHIFT)
    store(item, HASH, mixed)
    store(get(FIRED), load(move, NUMBER), 1)


def _try_moves(move: int, state: int, record: int, ordered: int) -> int:
    """Make those of a list that may lead somewhere new, and say how many are possible."""
    possible = 0
    while move:
        lacking, test = _lacking(move + TESTS * WORD, record), move + (TESTS + ITEM) * WORD
        while test < load(move, TESTS_END):
            lacking |= _lacking(test, record)
            test += ITEM * WORD
        kind = load(move, KIND)
        possible += int(lacking == 0)
        if int(lacking == 0) & (f.load_byte(ordered, kind) | int(get(YOUNGEST + kind) >= state)):
            make_move(move, state)
        move = load(move, NEXT)
    return possible


def _expand(state: int) -> None:
    record, stride, before = record_of(state), get(f.STRIDE), get(f.BATCH_SIZE)
    _measure(record)
    _note_siblings(state)
    kind = KINDS if get(f.KEEPS_EDGES) or state == 1 else f.load_byte(marks_of(state), 0)
    ordered = get(ORDERED) + kind * KINDS
    for level in range(get(LEVELS), get(LEVELS_END), (WATCHES + 2 * stride) * WORD):
        possible = _try_moves(load(level, UNWATCHED), state, record, ordered)
        for at in range(stride):
            about = get(WORDS) + at * DESCRIPTION * WORD
            marked = (load(record, at) | load(about, FENCES)) - load(about, ONES)
            marked &= load(level, WATCHES + 2 * at)
            while marked:
                move = load(load(level, WATCHES + 2 * at + 1), lowest_bit(marked))
                possible += _try_moves(move, state, record, ordered)
                marked &= marked - 1
        if possible:
            if not get(f.MISFIT):
                add_to(VANISHING, load(level, IS_VANISHING))
                add_to(f.EDGE_COUNT, possible - (get(f.BATCH_SIZE) - before))
                spend(possible)
            return
    if get(FIRST_DEAD) == 0:
        put(FIRST_DEAD, state)


@routine
def search_vectors() -> int:
    if waiting(FULL_BATCH + get(MOVE_COUNT)) > get(f.BATCH) + get(f.SCRATCH_ROOM):
        leave(f.BRANCHY)
    return search_with(_expand)
