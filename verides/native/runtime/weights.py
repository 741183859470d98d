"""The weights of a large family of immediate events, kept up one member at a time.

The kernel adds weights in order, as floats. Whole numbers add exactly in any order, so while all
are whole, a Fenwick tree finds the same member in logarithmic time.
"""

from verides.native.linker import inline, routine
from verides.native.runtime.machine import add_to, get, get_float, highest_bit, put, put_float
from verides.native.runtime.members import exclude, highest, in_order, include
from verides.native.runtime.slots import CHOSEN_MEMBER

# What the slots from CHOICES say of each position. PEERS_END is where its priority ends.
RULE, PEERS_END, WEIGHTS, OPTIONS, LAST_OPTION = range(5)
# Only a large family has a TREE. UNEVEN counts the weights that are not in it, nor in TOTAL.
TREE, ENABLED_MEMBERS, SIZE, TOTAL, UNEVEN, POSITION = range(5, 11)

_EXACT = 2.0**52


def _whole(weight: float, size: int) -> int:
    """The weight if it is whole, and so small that `size` of them add exactly. Otherwise 0."""
    return int(weight) if weight * size < _EXACT and float(int(weight)) == weight else 0


@inline
def set_weight(described: int, member: int, weight: float) -> None:
    if weight != get_float(get(described + WEIGHTS) + member):
        change_weight(described, member, weight)


@routine
def change_weight(described: int, member: int, new: float) -> None:
    slot, size = get(described + WEIGHTS) + member, get(described + SIZE)
    old = get_float(slot)
    put_float(slot, new)
    if new != 0.0:
        include(get(described + ENABLED_MEMBERS), member)
    else:
        exclude(get(described + ENABLED_MEMBERS), member)
    enabled = int(new != 0.0) - int(old != 0.0)
    before, after = _whole(old, size), _whole(new, size)
    add_to(described + OPTIONS, enabled)
    add_to(described + UNEVEN, enabled - int(after != 0) + int(before != 0))
    add_to(described + TOTAL, after - before)
    node, tree = member + 1, get(described + TREE)
    while node <= size:
        add_to(tree + node, after - before)
        node += node & -node


@inline
def count_options(described: int) -> int:
    """Once the weights are up to date."""
    put(described + LAST_OPTION, highest(get(described + ENABLED_MEMBERS), get(described + SIZE)))
    return get(described + OPTIONS)


@routine
def walk_family(described: int, reached: float, target: float) -> float:
    """Add weights to `reached`. If that passes `target`, CHOSEN_MEMBER is the one that did."""
    size = get(described + SIZE)
    if get(described + UNEVEN) or float(_whole(reached, 1)) != reached:
        for member in in_order(get(described + ENABLED_MEMBERS), size):
            reached += get_float(get(described + WEIGHTS) + member)
            if reached > target:
                put(CHOSEN_MEMBER, member)
                break
        return reached
    total = reached + get(described + TOTAL)
    if total > target:
        left, passed, step = int(target) - int(reached), 0, 1 << highest_bit(size)
        tree = get(described + TREE)
        while step:
            part = get(tree + min(passed + step, size))
            skip = -int((passed + step <= size) & (part <= left))
            left, passed, step = left - (part & skip), passed + (step & skip), step >> 1
        put(CHOSEN_MEMBER, passed)
    return total
