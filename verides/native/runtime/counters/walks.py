"""Random walks with restarts. Each step is the best of a few enabled moves, by some habit."""

from verides.native.linker import inline, local, routine
from verides.native.runtime.counters import tables as t
from verides.native.runtime.counters.tables import append, empty, is_satisfied
from verides.native.runtime.machine import add_to, get, put, store

RANKED, NEWEST, OLDEST, RAREST, NEAREST = range(5)
"""Which move is best: by a rank drawn for the walk, by when it was enabled, by how seldom it has
fired in the walk, or by how near it comes to the first goal."""
CERTAIN = 2**10
"""The stickiness at which a move is repeated for as long as it can be."""
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407


@inline
def number_below(limit: int) -> int:
    state = get(t.RANDOM) * _MULTIPLIER + _INCREMENT
    put(t.RANDOM, state)
    return ((state >> 33) & (2**31 - 1)) * limit >> 31


@local
def review_move(move: int) -> None:
    ready, position = get(t.READY), get(move + t.POSITION)
    is_enabled = get(move + t.FIRED) < get(move + t.ALLOWED) and is_satisfied(get(move + t.GUARD))
    if is_enabled and position == 0:
        put(move + t.POSITION, append(ready, move))
        put(move + t.STAMP, get(t.LENGTH))
    elif position != 0 and not is_enabled:
        last = get(add_to(ready, -1))
        put(position, last)
        put(last + t.POSITION, position)
        put(move + t.POSITION, 0)


@local
def review_moves(listed: int, if_enabled: bool) -> None:
    for at in range(listed + 1, get(listed)):
        if (get(get(at) + t.POSITION) != 0) == if_enabled:
            review_move(get(at))


def _restart() -> None:
    put(t.LENGTH, 0)
    add_to(t.WALKS, 1)
    level = get(t.LEVELS) + 1
    while level < get(get(t.LEVELS)):
        put(level, get(level + t.INITIAL))
        level += t.LEVEL
    empty(get(t.READY))
    move = get(t.MOVES) + 1
    while move < get(get(t.MOVES)):
        put(move + t.POSITION, 0)
        put(move + t.FIRED, 0)
        put(move + t.SCORE, number_below(2**20))
        review_move(move)
        move += t.MOVE


def _merit(move: int) -> int:
    habit = get(t.HABIT)
    if habit == RANKED:
        return get(move + t.SCORE)
    if habit == NEWEST:
        return get(move + t.STAMP)
    if habit == OLDEST:
        return -get(move + t.STAMP)
    if habit == RAREST:
        return -get(move + t.FIRED)
    return -t.shortfall_after(move)


def _picked() -> int:
    first = get(t.READY) + 1
    count, best, most = get(first - 1) - first, 0, -(2**62)
    for _ in range(min(get(t.SAMPLES), 4 * count - 3)):
        move = get(first + number_below(count))
        merit = _merit(move)
        if merit > most:
            best, most = move, merit
    return best


def _make(move: int) -> None:
    store(get(t.PATH), add_to(t.LENGTH, 1) - 1, move)
    add_to(move + t.FIRED, 1)
    put(move + t.STAMP, get(t.LENGTH))
    t.apply_move(move, 1)
    changes = get(move + t.CHANGES)
    at = changes + 1
    while at < get(changes):
        has_fallen = get(at + 1) < 0
        review_moves(get(get(at) + t.WANT_HIGH), has_fallen)
        review_moves(get(get(at) + t.WANT_LOW), not has_fallen)
        at += 2
    if get(move + t.FIRED) >= get(move + t.ALLOWED):
        review_move(move)


@routine
def walk_counters(steps: int, _: int) -> int:
    """Walk until about so many steps are made. 1 if the last walk has met a goal."""
    enough = get(t.STEPS) + steps
    while get(t.STEPS) < enough:
        _restart()
        move = 0
        while not t.sight_goals(get(t.LENGTH)):
            add_to(t.STEPS, 1)
            if get(t.LENGTH) == get(t.LONGEST) or get(get(t.READY)) == get(t.READY) + 1:
                move = -1
                break
            is_stuck_on = move != 0 and get(move + t.POSITION) != 0
            if not (is_stuck_on and number_below(CERTAIN) < get(t.STICKINESS)):
                move = _picked()
            _make(move)
        if move >= 0:
            return 1
        enough -= (get(get(t.MOVES)) - get(t.MOVES)) // (8 * t.MOVE)  # what a restart costs
    return 0
