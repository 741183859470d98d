"""Groups: the entries of one rule that share leading arguments, found in constant time.

An index is a run of slots that says how one rule's entries are grouped. A group has two sides,
running and paused. Each is a count and a pairing heap, threaded through links in the records.
"""

from verides.native.linker import inline, routine
from verides.native.runtime.machine import (
    ALLOCATE,
    MIXER,
    RELEASE,
    WORD,
    add_to,
    address_at,
    ask,
    get,
    give_block,
    load,
    put,
    store,
    take_block,
)
from verides.native.runtime.records import ORDER, RANK
from verides.native.runtime.slots import GROUPS, NO_GROUP, TABLE, TABLE_MASK

# An index starts as the pool of its groups. If it has MEMBERS, its groups lie ready from the slot
# READY, one for each. FLOATS is where a flag for each key starts.
KEY_COUNT, READY, MEMBERS, IS_ORDERED, FLOATS, INDEX = range(2, 8)

CHAIN, HASH, OWNER, RUNNING, WAITING, KEYS = 0, 1, 2, 3, 5, 7
GROUP = KEYS
COUNT, ROOT = range(2)  # of a side, which starts at RUNNING or WAITING

# A link. PREVIOUS is the parent of a first child.
MEMBERSHIP, CHILD, SIBLING, PREVIOUS, LINK = range(5)

_MINUS_ZERO = -(2**63)


def _key(index: int, keys: int, place: int) -> int:
    word = load(keys, place)
    return 0 if word == _MINUS_ZERO and get(get(index + FLOATS) + place) else word


def _matches(group: int, index: int, keys: int) -> bool:
    for place in range(get(index + KEY_COUNT)):
        if load(group, KEYS + place) != _key(index, keys, place):
            return False
    return load(group, OWNER) == index


def _chain(hashed: int) -> int:
    return get(TABLE) + (hashed >> 32 & get(TABLE_MASK)) * WORD


def _enchain(group: int) -> None:
    chain = _chain(load(group, HASH))
    store(group, CHAIN, load(chain, 0))
    store(chain, 0, group)


@routine
def find_group(index: int, keys: int, create: bool) -> int:
    """The group with the keys at this address. Unless it is made, a missing one reads as empty."""
    if get(index + MEMBERS):
        member = load(keys, 0) if get(index + KEY_COUNT) else 0
        known = 0 <= member < get(index + MEMBERS)
        return address_at(get(index + READY) + member * GROUP if known else NO_GROUP)
    hashed = index * MIXER
    for place in range(get(index + KEY_COUNT)):
        hashed += _key(index, keys, place)
        hashed = (hashed ^ hashed >> 32) * MIXER
    group = load(_chain(hashed), 0) if get(TABLE) else 0
    while group:
        if load(group, HASH) == hashed and _matches(group, index, keys):
            return group
        group = load(group, CHAIN)
    if not create:
        return address_at(NO_GROUP)
    if 2 * add_to(GROUPS, 1) > get(TABLE_MASK):
        grow_table()
    group = take_block(index)
    store(group, HASH, hashed)
    store(group, OWNER, index)
    for place in range(get(index + KEY_COUNT)):
        store(group, KEYS + place, _key(index, keys, place))
    _enchain(group)
    return group


@routine
def grow_table() -> None:
    old, size = get(TABLE), get(TABLE_MASK) + 1
    put(TABLE_MASK, max(4 * size, 256) - 1)
    put(TABLE, ask(ALLOCATE, (get(TABLE_MASK) + 1) * WORD, 0))
    for place in range(size if old else 0):
        group = load(old, place)
        while group:
            following = load(group, CHAIN)
            _enchain(group)
            group = following
    ask(RELEASE, old, 0)


def drop_if_empty(group: int) -> None:
    if load(group, OWNER) and load(group, RUNNING + COUNT) + load(group, WAITING + COUNT) == 0:
        before = _chain(load(group, HASH))
        while load(before, CHAIN) != group:
            before = load(before, CHAIN)
        store(before, CHAIN, load(group, CHAIN))
        add_to(GROUPS, -1)
        give_block(load(group, OWNER), group)


@inline
def melded(a: int, b: int, link: int) -> int:
    """The root of two heaps made one."""
    if load(b, RANK) - int(load(b, ORDER) < load(a, ORDER)) < load(a, RANK):
        a, b = b, a
    child = load(a, link + CHILD)
    if child:
        store(child, link + PREVIOUS, b)
    store(b, link + SIBLING, child)
    store(b, link + PREVIOUS, a)
    store(a, link + CHILD, b)
    return a


def _paired(first: int, link: int) -> int:
    """One heap from a list of siblings: in pairs going forward, then all together coming back."""
    pairs = 0
    while first:
        second = load(first, link + SIBLING)
        following = load(second, link + SIBLING) if second else 0
        pair = melded(first, second, link) if second else first
        store(pair, link + SIBLING, pairs)
        pairs, first = pair, following
    root = 0
    while pairs:
        following = load(pairs, link + SIBLING)
        root = melded(pairs, root, link) if root else pairs
        pairs = following
    return root


def join_side(record: int, index: int, link: int, side: int) -> None:
    group = load(record, link + MEMBERSHIP)
    store(group, side + COUNT, load(group, side + COUNT) + 1)
    if get(index + IS_ORDERED):
        root = load(group, side + ROOT)
        store(record, link + CHILD, 0)
        store(group, side + ROOT, melded(root, record, link) if root else record)


def leave_side(record: int, index: int, link: int, side: int) -> None:
    group = load(record, link + MEMBERSHIP)
    store(group, side + COUNT, load(group, side + COUNT) - 1)
    if get(index + IS_ORDERED):
        root, rest = load(group, side + ROOT), _paired(load(record, link + CHILD), link)
        if root != record:
            before, after = load(record, link + PREVIOUS), load(record, link + SIBLING)
            store(
                before, link + (CHILD if load(before, link + CHILD) == record else SIBLING), after
            )
            if after:
                store(after, link + PREVIOUS, before)
            rest = melded(root, rest, link) if rest else root
        store(group, side + ROOT, rest)
