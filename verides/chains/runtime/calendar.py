"""A calendar of exponential phases, kept as the explorer keeps its loose entries.

An entry with no delay is DUE, and its place among those of its priority settles the tie.
"""

from verides.chains.runtime import slots as s
from verides.native.linker import routine
from verides.native.runtime.conditional import AGE, RESAMPLE
from verides.native.runtime.machine import WORD, add_to, get, leave, load, move, put, store
from verides.native.runtime.search import frame as f
from verides.native.runtime.search.agenda import (
    CANCEL,
    NEVER,
    PAUSED,
    RESUME,
    count_matches,
    count_of,
    loose,
    matching,
    recount,
    stage,
)
from verides.native.runtime.search.zones import FLAGS, HIGH, LOW, PRIORITY, RULE_OF, WORDS

DUE, TORN = 2, 16
"""More FLAGS. Above them is a timer's rank by age, or the kind of effect that tore an entry."""
_ABOVE, _BELOW = 8, 255
RATE_OF, PLACE, PHASES = LOW, LOW, HIGH
NO_DELAY, ENDLESS = 0, -1
"""In place of a number of phases."""


def is_due(entry: int) -> bool:
    return load(entry, FLAGS) & (DUE | PAUSED) == DUE and count_of(entry) > 0


def goes_before(entry: int, other: int) -> bool:
    """Of two that are due."""
    if load(entry, PRIORITY) != load(other, PRIORITY):
        return load(entry, PRIORITY) < load(other, PRIORITY)
    return load(entry, PLACE) < load(other, PLACE)


def _is_rival(entry: int, other: int) -> bool:
    return is_due(other) and load(other, PRIORITY) == load(entry, PRIORITY)


@routine
def add_staged() -> None:
    entry = get(f.STAGED)
    if is_due(entry):
        for position in range(get(f.LOOSE_COUNT)):
            store(entry, PLACE, load(entry, PLACE) + int(_is_rival(entry, loose(position))))
    if loose(add_to(f.LOOSE_COUNT, 1) + 1) > get(f.LOOSE) + get(f.SCRATCH_ROOM):
        leave(f.NO_ROOM)
    move(loose(get(f.LOOSE_COUNT) - 1), entry, get(f.ENTRY_WORDS) * WORD)


@routine
def remove_one(position: int) -> None:
    """From the calendar into the staged entry."""
    entry = get(f.STAGED)
    move(entry, loose(position), get(f.ENTRY_WORDS) * WORD)
    recount(entry, 1 - count_of(entry))
    recount(loose(position), -1)
    if is_due(entry):
        for other in range(get(f.LOOSE_COUNT)):
            if _is_rival(entry, loose(other)) and goes_before(entry, loose(other)):
                store(loose(other), PLACE, load(loose(other), PLACE) - 1)
        store(entry, PLACE, 0)


@routine
def schedule_phases(rule: int, priority: int, phases: int) -> None:
    entry = get(f.STAGED)
    store(entry, RULE_OF, rule)
    if phases == NO_DELAY:
        store(entry, FLAGS, DUE)
        store(entry, PRIORITY, priority)
    elif phases == ENDLESS:
        store(entry, FLAGS, NEVER)
    else:
        store(entry, RATE_OF, get(s.RATE))
        store(entry, PHASES, phases)
    add_staged()


def _is_sooner(entry: int, other: int) -> bool:
    """Whether it surely is, or else may be."""
    if load(other, FLAGS) & DUE:
        return load(entry, FLAGS) & DUE != 0 and goes_before(entry, other)
    return load(entry, FLAGS) & NEVER == 0


@routine
def alter_phases(how: int, rule: int, mask: int, floats: int) -> None:
    """The effect takes the match that is due first, which tells something of the others' times.

    Those are TORN, and the step is refused unless the same effect takes them all in turn.
    """
    is_idle = count_matches(rule, mask, floats, 0) == 0
    paused = PAUSED if how == RESUME or (how == CANCEL and is_idle) else 0
    tear, first, torn, whole = TORN | (how + 4 * mask) << _ABOVE, -1, 0, 0
    for position in range(get(f.LOOSE_COUNT)):
        entry = loose(position)
        matches = matching(position, rule, mask, floats, paused) > 0
        if load(entry, FLAGS) & TORN and load(entry, RULE_OF) == rule and count_of(entry):
            torn = 1
            if not matches or load(entry, FLAGS) & ~(TORN - 1) != tear:
                put(f.FAILED, s.BY_DUE_TIME)
        elif matches and load(entry, FLAGS) & NEVER == 0:
            whole = 1
        if matches and (first < 0 or _is_sooner(entry, loose(first))):
            first = position
    if torn & whole:
        put(f.FAILED, s.BY_DUE_TIME)
    if first < 0:
        return
    if not is_due(loose(first)):
        for position in range(get(f.LOOSE_COUNT)):
            entry = loose(position)
            if matching(position, rule, mask, floats, paused) and not load(entry, FLAGS) & NEVER:
                store(entry, FLAGS, load(entry, FLAGS) | tear)
    remove_one(first)
    if how != CANCEL:
        store(get(f.STAGED), FLAGS, load(get(f.STAGED), FLAGS) & (DUE | NEVER) | PAUSED - paused)
        add_staged()


def _age(position: int) -> int:
    return load(loose(position), FLAGS) >> _ABOVE


def _is_timer(position: int, rule: int, member: int) -> bool:
    entry = loose(position)
    return load(entry, RULE_OF) == rule and load(entry, WORDS) == member and count_of(entry) > 0


@routine
def close_ranks(rule: int, member: int, age: int) -> None:
    """The timer of this age has gone."""
    for position in range(get(f.LOOSE_COUNT)):
        if _is_timer(position, rule, member) and _age(position) > age:
            store(loose(position), FLAGS, load(loose(position), FLAGS) - (1 << _ABOVE))


def leave_ranks() -> None:
    """For the staged entry, which has been removed for good or to come back as the newest."""
    entry = get(f.STAGED)
    if get(s.KEEPS_AGES):
        close_ranks(load(entry, RULE_OF), load(entry, WORDS), load(entry, FLAGS) >> _ABOVE)


@routine
def remove_timer(rule: int, member: int, paused: int, is_last: bool) -> None:
    """The newest that is running, or the oldest that is paused. `is_last` if others will stay."""
    chosen, sign = -1, 1 - 2 * paused
    for position in range(get(f.LOOSE_COUNT)):
        if _is_timer(position, rule, member) and load(loose(position), FLAGS) & PAUSED == paused:
            if chosen >= 0 and is_last and not get(s.KEEPS_AGES):
                put(f.FAILED, s.NEEDS_AGES)
            if chosen < 0 or sign * _age(position) > sign * _age(chosen):
                chosen = position
    remove_one(chosen)


def _timers(rule: int, member: int, paused: int) -> int:
    store(stage(), WORDS, member)
    return count_matches(rule, 1, 0, paused)


@routine
def follow_guard(slot: int, member: int) -> None:
    """Run as many timers as the kernel's `set_timers` would."""
    rule, memory = get(slot + f.NUMBER), get(slot + f.MEMORY)
    put(f.MEMBER, member)
    f.invoke(get(slot + f.GUARD))
    if get(f.FAILED):
        return
    wanted, running = get(f.RESULT), _timers(rule, member, 0)
    aged = _timers(rule, member, PAUSED) if memory == AGE else 0
    kept = 0 if memory == RESAMPLE else min(wanted, running)
    for _ in range(running - kept):
        remove_timer(rule, member, 0, kept > 0)
        if memory == AGE:
            store(get(f.STAGED), FLAGS, load(get(f.STAGED), FLAGS) | PAUSED)
            add_staged()
        else:
            leave_ranks()
    for started in range(wanted - kept):
        if started < aged:
            remove_timer(rule, member, PAUSED, wanted - kept < aged)
            leave_ranks()
            store(get(f.STAGED), FLAGS, load(get(f.STAGED), FLAGS) & _BELOW & ~PAUSED)
            add_staged()
        else:
            f.invoke(get(slot + f.START_TIMER))
        if get(f.FAILED):
            return
        newest, age = loose(get(f.LOOSE_COUNT) - 1), kept + max(started, aged - 1)
        store(newest, FLAGS, load(newest, FLAGS) | age * get(s.KEEPS_AGES) << _ABOVE)
