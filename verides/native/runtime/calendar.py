"""The calendar, in three tiers. All of one tier comes before all of the next.

- *Near* is a short sorted array, from GROUND (a sentinel that is never due) up to NEXT. It alone
  gives out events, and a small model needs nothing else. What is due before HORIZON belongs here.
- The heap takes what overflows, and large bursts at one tick.
- The buckets take what is due after REACH. They open once the heap has been busy for a while.

An entry that is cancelled beyond the near tier stays where it is, and is dropped when it surfaces.
"""

from verides.kernel.calendar import PRIORITY_LIMIT, SEQUENCE_SPAN
from verides.kernel.clock import BEYOND, NEVER, due_after
from verides.native.linker import inline, routine
from verides.native.runtime.buckets import file_in_bucket, first_bucket, gather, open_buckets, visit
from verides.native.runtime.items import (
    DUE,
    ITEM,
    ORDER,
    Item,
    heap_pop,
    heap_push,
    precedes,
    read,
    write,
)
from verides.native.runtime.machine import (
    ALLOCATE,
    BLOCK_SIZE,
    RELEASE,
    add_to,
    address_at,
    ask,
    get,
    get_float,
    load,
    prefetch,
    put,
    rarely,
)
from verides.native.runtime.records import ARGUMENTS, INDEX_COUNT, TICKET, kind_of
from verides.native.runtime.slots import (
    CANCELLED,
    CEILING,
    DEPTH,
    DRAINED,
    FEW,
    GROUND,
    HAS_RECORDS,
    HEAP,
    HEAP_SIZE,
    HORIZON,
    MOST_GATHERED,
    NEAR,
    NEXT,
    NOW,
    PENDING,
    PER_UNIT,
    REACH,
    SCHEDULED,
    STRAIN,
)

_CACHED = 4096  # entries whose records can be expected to be in the processor's cache


@inline
def time_now() -> float:
    return float(get(NOW)) / get_float(PER_UNIT)


def next_order(priority: int) -> int:
    return (priority + PRIORITY_LIMIT) * SEQUENCE_SPAN + add_to(SCHEDULED, 1) - 1


@inline
def schedule(ticks: int, priority: int, rule: int, payload: int) -> int:
    """Enter an event, and give its order."""
    order = next_order(priority)
    add_to(PENDING, 1)
    if rarely(ticks >= get(HORIZON) - get(NOW)) or rarely(get(NEXT) >= get(CEILING)):
        enter_far(ticks, order, rule, payload)
    else:
        _insert_near(Item(get(NOW) + ticks, order, rule, payload))
    return order


@inline
def enter_item(due: int, order: int, rule: int, payload: int) -> None:
    add_to(PENDING, 1)
    if (due < get(HORIZON)) & (get(NEXT) < get(CEILING)):
        _insert_near(Item(due, order, rule, payload))
    else:
        _enter_beyond(Item(due, order, rule, payload))


def _insert_near(item: Item) -> None:
    at = add_to(NEXT, ITEM)
    while load(at - ITEM, DUE) < item.due or (
        rarely(load(at - ITEM, DUE) == item.due) and load(at - ITEM, ORDER) < item.order
    ):
        write(at, read(at - ITEM))
        at -= ITEM
    write(at, item)


def _enter_beyond(item: Item) -> None:
    if item.due > get(REACH):
        file_in_bucket(item)
    else:
        enter_between(*item)


@routine
def enter_far(ticks: int, order: int, rule: int, payload: int) -> None:
    _enter_beyond(Item(due_after(get(NOW), ticks), order, rule, payload))


@routine
def enter_between(due: int, order: int, rule: int, payload: int) -> None:
    item = Item(due, order, rule, payload)
    if get(HEAP_SIZE) == 0 or precedes(item, read(get(HEAP))):
        if get(NEXT) < get(CEILING):
            _insert_near(item)
            return
        while get(NEXT) > get(GROUND):
            spilled = take_next()
            heap_push(spilled.due, spilled.order, spilled.rule, spilled.payload)
    heap_push(due, order, rule, payload)
    put(HORIZON, min(load(get(HEAP), DUE), BEYOND))
    if 2 * add_to(STRAIN, 1) > get(PENDING) + 128:
        refile()


def take_next() -> Item:
    return read(add_to(NEXT, -ITEM) + ITEM)


@inline
def next_due() -> int:
    if rarely(get(NEXT) == get(GROUND)):
        refill_near()
    return load(get(NEXT), DUE)


def _lay_ground(ground: int, top: int) -> None:
    write(ground, Item(NEVER, NEVER, 0, 0))
    put(GROUND, ground)
    put(NEXT, top)
    put(CEILING, max(top, ground + FEW * ITEM) + FEW * ITEM)
    last = load(get(HEAP), DUE) - 1 if get(HEAP_SIZE) else get(REACH)
    put(HORIZON, min(last, BEYOND - 1) + 1)


@routine
def refill_near() -> None:
    top = address_at(NEAR) + MOST_GATHERED * ITEM
    while get(NEXT) == get(GROUND) and get(PENDING) > 0:
        ground = top if get(HEAP_SIZE) else gather(top)
        while get(HEAP_SIZE) and top - ground < FEW * ITEM:
            write(ground, heap_pop())
            ground -= ITEM
        _lay_ground(ground, _without_cancelled(ground, top) if get(CANCELLED) else top)
    if get(PENDING) > _CACHED and get(HAS_RECORDS):
        for step in range((get(NEXT) - get(GROUND)) // ITEM):
            item = read(get(NEXT) - step * ITEM)
            prefetch(item.payload if get(kind_of(item.rule) + BLOCK_SIZE) else top, ARGUMENTS)


def _stands(item: Item) -> bool:
    return get(kind_of(item.rule) + INDEX_COUNT) == 0 or load(item.payload, TICKET) == item.order


def _without_cancelled(ground: int, top: int) -> int:
    """Close up the items above `ground`, and give the address of the last that stays."""
    kept, at = ground, ground + ITEM
    while at <= top:
        if _stands(read(at)):
            kept += ITEM
            write(kept, read(at))
        at += ITEM
    add_to(CANCELLED, (kept - top) // ITEM)
    return kept


@routine
def withdraw(due: int, order: int) -> None:
    """Take out an entry whose record no longer has its ticket."""
    add_to(PENDING, -1)
    at = get(NEXT) if min(due, BEYOND) <= get(HORIZON) else get(GROUND)
    while at > get(GROUND) and load(at, ORDER) != order:
        at -= ITEM
    if at > get(GROUND):
        while at < get(NEXT):
            write(at, read(at + ITEM))
            at += ITEM
        add_to(NEXT, -ITEM)
    elif add_to(CANCELLED, 1) > get(PENDING) + 1024:
        refile()


@routine
def clear_calendar() -> int:
    put(REACH, NEVER)
    _lay_ground(address_at(NEAR), address_at(NEAR))
    return 0


def _keep(item: Item) -> None:
    write(add_to(DRAINED, ITEM), item)


@routine
def drain() -> int:
    """Move every entry, in no order, to an array of PENDING items that the caller releases."""
    items = ask(ALLOCATE, (get(PENDING) + get(CANCELLED) + 1) * ITEM, 0)
    put(DRAINED, items - ITEM)
    while get(NEXT) > get(GROUND):
        _keep(take_next())
    while get(HEAP_SIZE):
        _keep(read(get(HEAP) + add_to(HEAP_SIZE, -1) * ITEM))
    while (bucket := first_bucket(0)).level < DEPTH:
        visit(bucket, _keep, True)
    if get(CANCELLED):
        _without_cancelled(items - ITEM, get(DRAINED))
    return items


@routine
def refile() -> None:
    """Put every entry in the buckets afresh. Enough work has been done since to pay for it."""
    items = drain()
    open_buckets()
    _lay_ground(address_at(NEAR), address_at(NEAR))
    put(STRAIN, 0)
    for number in range(get(PENDING)):
        file_in_bucket(read(items + number * ITEM))
    ask(RELEASE, items, 0)
