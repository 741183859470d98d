"""An entry as the calendar holds it, and the binary heap of them."""

from typing import NamedTuple

from verides.native.linker import routine
from verides.native.runtime.machine import (
    ALLOCATE,
    RELEASE,
    WORD,
    add_to,
    ask,
    get,
    load,
    move,
    put,
    store,
)
from verides.native.runtime.slots import HEAP, HEAP_ROOM, HEAP_SIZE

DUE, ORDER, RULE, PAYLOAD = range(4)
ITEM = 4 * WORD


class Item(NamedTuple):
    due: int
    order: int
    """The priority and the sequence number. It is above zero, and no two entries share it."""
    rule: int
    payload: int
    """The event's one word of arguments, or the address of its record."""


def read(address: int) -> Item:
    return Item(
        load(address, DUE), load(address, ORDER), load(address, RULE), load(address, PAYLOAD)
    )


def write(address: int, item: Item) -> None:
    store(address, DUE, item.due)
    store(address, ORDER, item.order)
    store(address, RULE, item.rule)
    store(address, PAYLOAD, item.payload)


def precedes(a: Item, b: Item) -> bool:
    return a.due - int(a.order < b.order) < b.due  # One branch, where `or` would take two.


@routine
def heap_push(due: int, order: int, rule: int, payload: int) -> None:
    item, heap, at = Item(due, order, rule, payload), get(HEAP), add_to(HEAP_SIZE, 1) - 1
    if at == get(HEAP_ROOM):
        put(HEAP_ROOM, 2 * at + 256)
        put(HEAP, ask(ALLOCATE, get(HEAP_ROOM) * ITEM, 0))
        move(get(HEAP), heap, at * ITEM)
        ask(RELEASE, heap, 0)
        heap = get(HEAP)
    _rise(heap, at, item)


def _rise(heap: int, at: int, item: Item) -> None:
    while at > 0 and precedes(item, read(heap + (at - 1) // 2 * ITEM)):
        write(heap + at * ITEM, read(heap + (at - 1) // 2 * ITEM))
        at = (at - 1) // 2
    write(heap + at * ITEM, item)


def heap_pop() -> Item:
    heap, size = get(HEAP), add_to(HEAP_SIZE, -1)
    first, last = read(heap), read(heap + size * ITEM)
    at, child = 0, 1
    while child < size:
        earlier = precedes(read(heap + (child + 1) * ITEM), read(heap + child * ITEM))
        child += int(earlier & (child + 1 < size))
        write(heap + at * ITEM, read(heap + child * ITEM))
        at, child = child, 2 * child + 1
    _rise(heap, at, last)
    return first
