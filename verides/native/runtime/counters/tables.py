"""How a system of counters lies in the frame, and how its conditions are judged.

A list is a slot that holds its end, followed by its items.
"""

from verides.native.linker import inline, local
from verides.native.runtime.machine import MACHINE_SLOTS, add_to, get, put

# Lists: of all levels with the counters first, of moves, of goals, and two to work in.
LEVELS, MOVES, GOALS, READY, WAITING = range(MACHINE_SLOTS, MACHINE_SLOTS + 5)
# A walk's settings, and where it has got to.
HABIT, SAMPLES, STICKINESS, LONGEST, PATH, LENGTH, STEPS, WALKS, RANDOM = range(
    WAITING + 1, WAITING + 10
)
# A search's settings, and where it has got to.
ORDER, IS_REDUCED, COUNTERS_END, STRIDE, STATES, ROOM, TABLE, TABLE_MASK, HEAP = range(
    RANDOM + 1, RANDOM + 10
)
FOUND, EXPANDED, MISFIT, EPOCH, SLOTS = range(HEAP + 1, HEAP + 6)

# A level is a counter or a sum. Its lists are of the moves that raise and lower it, and of those
# whose guards want it high and low. A sum has a list of (counter, weight), and a counter has bits.
VALUE, INITIAL, RAISERS, LOWERERS, WANT_HIGH, WANT_LOW, TERMS, PLACE, SHIFT, MASK, LEVEL = range(11)
# A move's list is of (level, amount). POSITION is its slot in READY, or 0.
GUARD, CHANGES, POSITION, SCORE, ALLOWED, FIRED, STAMP, MOVE = range(8)
# HIT is -1 while a goal is open, and then the walk's length or the state's number.
CONDITION, HIT, GOAL = range(3)
# A condition has its own comparisons, each (level, low, high), and then other conditions.
IS_ANY, TESTS_END, PARTS_END, TESTS = range(4)
LOW, HIGH, TEST = 1, 2, 3
FAR = 2**30


def passes(test: int) -> bool:
    return get(test + LOW) <= get(get(test)) <= get(test + HIGH)


@local
def is_satisfied(condition: int) -> bool:
    is_any, end = get(condition + IS_ANY) != 0, get(condition + TESTS_END)
    at = condition + TESTS
    while at < end:
        if passes(at) == is_any:
            return is_any
        at += TEST
    end = get(condition + PARTS_END)
    while at < end:
        if is_satisfied(get(at)) == is_any:
            return is_any
        at += 1
    return not is_any


@local
def shortfall(condition: int) -> int:
    """How far the levels are from meeting it: the sum for "and", and the least for "or"."""
    is_any, end = get(condition + IS_ANY) != 0, get(condition + TESTS_END)
    least, summed, at = FAR, 0, condition + TESTS
    while at < end:
        value = get(get(at))
        gap = min(max(get(at + LOW) - value, value - get(at + HIGH), 0), FAR)
        least, summed, at = min(least, gap), summed + gap, at + TEST
    end = get(condition + PARTS_END)
    while at < end:
        gap = shortfall(get(at))
        least, summed, at = min(least, gap), summed + gap, at + 1
    return least if is_any else min(summed, FAR)


@inline
def apply_move(move: int, times: int) -> None:
    changes = get(move + CHANGES)
    at, end = changes + 1, get(changes)
    while at < end:
        add_to(get(at), times * get(at + 1))
        at += 2


def first_goal() -> int:
    return get(get(GOALS) + 1 + CONDITION)


@local
def shortfall_after(move: int) -> int:
    apply_move(move, 1)
    gap = shortfall(first_goal())
    apply_move(move, -1)
    return gap


@local
def sight_goals(mark: int) -> bool:
    """Note each open goal that is met here, and say whether there was one."""
    goal, end, is_seen = get(GOALS) + 1, get(get(GOALS)), False
    while goal < end:
        if get(goal + HIT) < 0 and is_satisfied(get(goal + CONDITION)):
            put(goal + HIT, mark)
            is_seen = True
        goal += GOAL
    return is_seen


def empty(listed: int) -> None:
    put(listed, listed + 1)


def append(listed: int, item: int) -> int:
    at = add_to(listed, 1) - 1
    put(at, item)
    return at
