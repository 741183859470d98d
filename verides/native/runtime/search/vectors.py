"""Every step from a vector of counts, such as a marking, without unpacking it.

Each count has a spare bit above it, its *fence*. One subtraction then compares all the counts of a
word, one addition changes them, and a count that outgrows its field shows in its fence.
"""
# mypy: disable-error-code="empty-body"

from verides.native.linker import intrinsic, routine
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
    HASH,
    RECORD,
    SOURCE,
    file_batch,
    foresee,
    record_of,
    waiting,
)

# Addresses of tables, and what has been seen.
WORDS, LEVELS, LEVELS_END, MOVE_COUNT, FIRED = range(f.SEARCH_SLOTS, f.SEARCH_SLOTS + 5)
MOST_IN_ALL, FIRST_DEAD, VANISHING, VECTOR_SLOTS = range(FIRED + 1, FIRED + 5)
# For each word of a state: its fences, each field's lowest bit, its fields' greatest values, the
# fences that were crossed, the bits of each significance, and the field below each fence.
FENCES, ONES, MOST, CROSSED, PLANE_COUNT, PLANES = range(6)
FIELD_AT = PLANES + 64
DESCRIPTION = FIELD_AT + 64
# A level is the moves of one priority. Each is asked only if one count that it needs is not 0.
# For each word there follow the fences of such counts, and the address of a first move by fence.
IS_VANISHING, UNWATCHED, WATCHES = range(3)
# A move. Its tests and then its additions follow.
NEXT, NUMBER, TESTS_END, END, TESTS = range(5)
AT, FENCE, AMOUNT, WANTED, ITEM = range(5)
_BATCH = 96


@intrinsic("{out} = call i64 @llvm.ctpop.i64(i64 {0})")
def bits_set(word: int) -> int: ...


def _measure(record: int) -> None:
    total = 0
    for at in range(get(f.STRIDE)):
        word, about = load(record, at), get(WORDS) + at * DESCRIPTION * WORD
        for plane in range(load(about, PLANE_COUNT)):
            total += bits_set(word & load(about, PLANES + plane)) << plane
        fences = load(about, FENCES)
        higher = ~((load(about, MOST) | fences) - word) & fences
        while rarely(higher != 0):
            field = load(about, FIELD_AT + lowest_bit(higher))
            store(about, MOST, load(about, MOST) & ~field | word & field)
            higher &= higher - 1
    put(MOST_IN_ALL, max(total, get(MOST_IN_ALL)))


def _try_moves(move: int, state: int, record: int, item: int) -> int:
    """Put each successor by a list of moves in the batch at `item`, and give the next place."""
    stride = get(f.STRIDE)
    while move:
        part, lacking = move + TESTS * WORD, 0
        while part < load(move, TESTS_END):
            fence = load(part, FENCE)
            left = (load(record, load(part, AT)) | fence) - load(part, AMOUNT)
            lacking |= left & fence ^ load(part, WANTED)
            part += ITEM * WORD
        if lacking == 0:
            successor = item + RECORD * WORD
            for at in range(stride):
                store(successor, at, load(record, at))
            while part < load(move, END):
                at = load(part, AT)
                word = load(successor, at) + load(part, AMOUNT)
                store(successor, at, word)
                if rarely(word & load(part, FENCE) != 0):
                    store(get(WORDS), at * DESCRIPTION + CROSSED, word & load(part, FENCE))
                    put(f.MISFIT, 1)
                part += ITEM * WORD
            mixed = hashed(successor, stride)
            foresee(mixed)
            store(item, SOURCE, state)
            store(item, EDGE_LABEL, load(move, NUMBER) << f.RULE_SHIFT)
            store(item, HASH, mixed)
            store(get(FIRED), load(move, NUMBER), 1)
            item = successor + stride * WORD
            add_to(f.BATCH_SIZE, 1)
        move = load(move, NEXT)
    return item


def _expand(state: int) -> None:
    record, stride = record_of(state), get(f.STRIDE)
    _measure(record)
    first = waiting(get(f.BATCH_SIZE))
    for level in range(get(LEVELS), get(LEVELS_END), (WATCHES + 2 * stride) * WORD):
        item = _try_moves(load(level, UNWATCHED), state, record, first)
        for at in range(stride):
            about = get(WORDS) + at * DESCRIPTION * WORD
            marked = (load(record, at) | load(about, FENCES)) - load(about, ONES)
            marked &= load(level, WATCHES + 2 * at)
            while marked:
                move = load(load(level, WATCHES + 2 * at + 1), lowest_bit(marked))
                item = _try_moves(move, state, record, item)
                marked &= marked - 1
        if item != first:
            add_to(VANISHING, load(level, IS_VANISHING) & ~get(f.MISFIT))
            return
    if get(FIRST_DEAD) == 0:
        put(FIRST_DEAD, state)


@routine
def search_vectors() -> int:
    """Until every state is expanded, PAUSE_AT are found, or a count outgrows its field."""
    if waiting(_BATCH + get(MOVE_COUNT)) > get(f.BATCH) + get(f.SCRATCH_ROOM):
        leave(f.BRANCHY)
    while get(f.EXPANDED) < get(f.FOUND) and get(f.FOUND) <= get(f.PAUSE_AT):
        before = get(f.BATCH_SIZE)
        _expand(get(f.EXPANDED))
        if get(f.MISFIT):
            put(f.BATCH_SIZE, before)
            break
        if add_to(f.EXPANDED, 1) == get(f.FOUND) or get(f.BATCH_SIZE) >= _BATCH:
            spend(get(f.BATCH_SIZE))
            file_batch()
    file_batch()
    return 0
