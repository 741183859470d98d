"""The life of an indexed entry: scheduled, then fired, cancelled, or paused and resumed."""

from verides.kernel.calendar import PRIORITY_LIMIT, SEQUENCE_SPAN
from verides.kernel.clock import due_after, remaining_at
from verides.native.linker import inline, routine
from verides.native.runtime import items
from verides.native.runtime.calendar import enter_item, next_order, withdraw
from verides.native.runtime.groups import (
    COUNT,
    INDEX,
    LINK,
    MEMBERSHIP,
    ROOT,
    RUNNING,
    WAITING,
    drop_if_empty,
    find_group,
    join_side,
    leave_side,
)
from verides.native.runtime.machine import (
    BLOCK_SIZE,
    THIRD,
    WORD,
    get,
    give_block,
    load,
    move,
    store,
    take_block,
)
from verides.native.runtime.records import (
    ARGUMENTS,
    DUE,
    INDEX_COUNT,
    INDEXES,
    IS_TIMER,
    KEY_START,
    LINKS,
    ORDER,
    PAUSED,
    RANK,
    RULE,
    TICKET,
    UNUSED,
    kind_of,
)
from verides.native.runtime.rows import VIEW, relocate
from verides.native.runtime.slots import NOW


@inline
def release(kind: int, record: int) -> None:
    store(record, TICKET, UNUSED)
    give_block(kind, record)


@routine
def join(record: int, due: int, order: int, side: int, is_new: bool) -> None:
    kind = kind_of(load(record, RULE))
    store(record, DUE, due)
    store(record, ORDER, order)
    store(record, TICKET, order if side == RUNNING else PAUSED)
    # Of a rule's timers, the newest is the first to stop and the oldest the first to resume.
    age = (order if side == WAITING else -order) if get(kind + IS_TIMER) else due
    store(record, RANK, age)
    for number in range(get(kind + INDEX_COUNT)):
        index, link = get(kind + INDEXES) + number * INDEX, get(kind + LINKS) + number * LINK
        if is_new:
            keys = record + get(kind + KEY_START) * WORD
            store(record, link + MEMBERSHIP, find_group(index, keys, True))
        join_side(record, index, link, side)
    if side == RUNNING:
        enter_item(due, order, load(record, RULE), record)


@routine
def part(record: int, side: int, for_good: bool) -> None:
    """Take a record out of its groups."""
    kind = kind_of(load(record, RULE))
    for number in range(get(kind + INDEX_COUNT)):
        index, link = get(kind + INDEXES) + number * INDEX, get(kind + LINKS) + number * LINK
        leave_side(record, index, link, side)
        if for_good:
            drop_if_empty(load(record, link + MEMBERSHIP))
    if for_good:
        release(kind, record)


@inline
def schedule_indexed(ticks: int, priority: int, rule: int, record: int) -> None:
    store(record, RULE, rule)
    join(record, due_after(get(NOW), ticks), next_order(priority), RUNNING, True)


@routine
def cancel(group: int) -> None:
    if load(group, RUNNING + COUNT):
        record = load(group, RUNNING + ROOT)
        due, order = load(record, DUE), load(record, ORDER)
        part(record, RUNNING, True)
        withdraw(due, order)
    elif load(group, WAITING + COUNT):
        part(load(group, WAITING + ROOT), WAITING, True)


@routine
def pause(group: int) -> None:
    if load(group, RUNNING + COUNT):
        record = load(group, RUNNING + ROOT)
        due, order = load(record, DUE), load(record, ORDER)
        part(record, RUNNING, False)
        join(record, remaining_at(get(NOW), due), order, WAITING, False)
        withdraw(due, order)


@routine
def resume(group: int) -> None:
    if load(group, WAITING + COUNT):
        record = load(group, WAITING + ROOT)
        part(record, WAITING, False)
        order = next_order(load(record, ORDER) // SEQUENCE_SPAN - PRIORITY_LIMIT)
        join(record, due_after(get(NOW), load(record, DUE)), order, RUNNING, False)


@routine
def restore(rows: int, end: int) -> int:
    """Enter a snapshot's entries. Each is an item, its side, and its arguments' size and words."""
    while rows < end:
        due, order, rule, payload = items.read(rows)
        side, size, kind = load(rows, 4), load(rows, 5), kind_of(rule)
        rows += 6 * WORD
        if get(kind + BLOCK_SIZE):
            payload = take_block(kind)
            store(payload, RULE, rule)
            store(payload, TICKET, order)
            move(payload + ARGUMENTS * WORD, rows, size)
        elif size:
            payload = load(rows, 0)
        if get(kind + INDEX_COUNT):
            join(payload, due, order, side, True)
        else:
            enter_item(due, order, rule, payload)
        rows += size
    return 0


@routine
def relocate_arguments(kind: int, slab: int) -> int:
    """For the collector. The slab holds as many records as the slot THIRD says."""
    views = (get(kind + KEY_START) - ARGUMENTS) * WORD // VIEW
    for number in range(get(THIRD)):
        record = slab + number * get(kind + BLOCK_SIZE)
        if load(record, TICKET) != UNUSED:
            relocate(record + ARGUMENTS * WORD, views)
    return 0
