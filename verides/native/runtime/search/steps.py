"""Every step from a state, in the order of the kernel's `upcoming`, and the loop over states."""

from verides.native.linker import inline, routine
from verides.native.runtime.conditional import RESAMPLE
from verides.native.runtime.machine import (
    ARENA,
    WORD,
    add_to,
    ask,
    get,
    leave,
    load,
    move,
    put,
    rarely,
    spend,
    store,
)
from verides.native.runtime.search import frame as f
from verides.native.runtime.search import zones
from verides.native.runtime.search.agenda import (
    is_running,
    load_calendar,
    loose,
    reset_timers,
    save_calendar,
    take_entry,
)
from verides.native.runtime.search.choices import doubt, turn_odometer
from verides.native.runtime.search.frame import (
    clear,
    invoke,
    load_byte,
    store_byte,
)
from verides.native.runtime.search.pool import fold, hashed, unfold
from verides.native.runtime.search.states import (
    EDGE_LABEL,
    HASH,
    RECORD,
    SOURCE,
    foresee,
    marks_of,
    record_of,
    search_with,
    value_in,
    waiting,
)
from verides.native.runtime.search.zones import (
    BELOW_ZERO,
    LOW,
    PRIORITY,
    RULE_OF,
    UNBOUNDED,
    UP_TO_ZERO,
    WORDS,
    zoned,
)

AT_ONCE, ONCE_DONE, DUE_NOW, DUE_LATER = range(4)
"""How a step comes about: as the start or an early event, as a late one, or from the calendar."""
NONE, PERHAPS, SURELY = 0, f.DOUBTFUL, 2
"""Whether an immediate event is enabled. If perhaps, then whatever it would hold up is doubtful."""
_TWO_TICKS = -3


def _mark(bits: int) -> None:
    marks = marks_of(get(f.CURRENT))
    store_byte(marks, 0, load_byte(marks, 0) | bits)


@routine
def note_hit(number: int) -> None:
    hit, state = get(f.HITS) + number * f.HIT, get(f.CURRENT)
    is_sure = load_byte(marks_of(state), 0) & f.SURE and not get(f.LABEL) & (f.DOUBTFUL | f.TIED)
    if is_sure and get(hit + f.SURE_HIT) < 0:
        put(hit + f.SURE_HIT, state)
    free = hit + f.FIRST_HITS + get(hit + f.HIT_COUNT)
    if free < hit + f.HIT and (free == hit + f.FIRST_HITS or get(free - 1) < state):
        put(free, state)
        add_to(hit + f.HIT_COUNT, 1)


@routine
def note_failure() -> None:
    if get(f.FAILED) != f.PRUNED:
        _mark(f.CUT)
        note_hit(get(f.FAILED))
    put(f.FAILED, 0)


@inline
def passes(checks: int) -> bool:
    for listed in range(get(checks), get(checks + 1)):
        invoke(get(listed))
        if rarely(get(f.FAILED) != 0):
            note_failure()
            return False
    return True


# Taking an entry from the calendar.


def _untie(priority: int, later: int) -> None:
    """Loose entries below this priority are not due now. With `later`, the others may be."""
    for position in range(get(f.LOOSE_COUNT)):
        entry = loose(position)
        if is_running(entry):
            may_tie = load(entry, LOW) | later if load(entry, PRIORITY) >= priority else 0
            store(entry, LOW, may_tie & 1)


@routine
def take_turn_of(how: int, number: int) -> bool:
    """Suppose that this goes next, if it can. `number` is an entry's, as in `take_entry`."""
    if how == ONCE_DONE:
        _untie(UNBOUNDED, 0)
        return get(f.ZONED_COUNT) == 0 or zones.put_off(UNBOUNDED)
    taken, size = get(f.TAKEN), get(f.ENTRY_WORDS) * WORD
    move(taken, zoned(-number) if number < 0 else loose(number), size)
    _untie(load(taken, PRIORITY), int(how == DUE_LATER))
    if number < 0:
        first, second = (-number, 0) if how == DUE_NOW else (0, -number)
        limit = UP_TO_ZERO if how == DUE_NOW else BELOW_ZERO
        return zones.restrict(first, second, limit) and zones.advance_to(-number, False)
    take_entry(number)
    if not get(f.TIMING):
        doubt()
    if get(f.ZONED_COUNT) == 0:
        return True
    if how == DUE_NOW:
        return zones.put_off(load(taken, PRIORITY))
    # It surely can come first if there is a tick to spare before every other.
    label = get(f.LABEL) | int(zones.soonest(LOW) > _TWO_TICKS)
    store(taken, LOW, BELOW_ZERO)
    can = zones.advance_to(zones.add_zoned(taken), True)
    put(f.LABEL, label)
    return can


@routine
def forget_idle_ties() -> None:
    """A tie shows only if something else can happen at this instant, or a timed entry is kept."""
    if get(f.ZONED_COUNT) or get(f.GUARDS_GUESS):
        return
    for rules in (f.EARLY, f.LATE):
        for listed in range(get(rules), get(rules + 1)):
            for member in range(get(get(listed) + f.MEMBERS)):
                put(f.MEMBER, member)
                invoke(get(get(listed) + f.GUARD))
                if get(f.FAILED) or get(f.RESULT):
                    put(f.FAILED, 0)
                    return
    _untie(UNBOUNDED, 0)


# One step.


def give_arguments(rule: int) -> None:
    word = WORDS
    for described in range(get(rule + f.ARGUMENTS), get(rule + f.ARGUMENTS + 1), 2):
        if rarely(get(described + f.SHAPE) != 0):
            unfold(load(get(f.TAKEN), word), get(described + f.SHAPE), get(described + f.SLOT))
        else:
            put(get(described + f.SLOT), load(get(f.TAKEN), word))
        word += 1


def pack(rule: int, record: int) -> None:
    """Make the current state's record into its successor's, and put the leaves back."""
    for listed in range(get(rule + f.WRITES), get(rule + f.WRITES + 1)):
        field = get(listed)
        slot = get(field + f.SLOT)
        value = get(slot)
        if rarely(get(field + f.SHAPE) != 0):
            value = fold(get(slot + 1), get(slot + 2), get(field + f.SHAPE))
            put(slot + 1, get(field + f.OLD + 1))
            put(slot + 2, get(field + f.OLD + 2))
        put(slot, get(field + f.OLD))
        bits, place = value - get(field + f.BASE), get(field + f.PLACE)
        if rarely(bits & ~get(field + f.MASK) != 0):
            put(field + f.UNFIT, value)
            put(f.MISFIT, 1)
        change = (bits ^ get(field + f.PACKED)) << get(field + f.SHIFT)
        store(record, place, load(record, place) ^ change)


def _step(rule: int, how: int, number: int, label: int) -> None:
    put(f.LABEL, label | get(rule + f.NUMBER) << f.RULE_SHIFT)
    put(ARENA, get(f.HEAP_MARK))
    has_calendar = get(f.HAS_CALENDAR) != 0
    if not has_calendar or how == AT_ONCE or take_turn_of(how, number):
        put(rule + f.FIRED, 1)
        give_arguments(rule)
        invoke(get(rule + f.FIRE))
    else:
        put(f.FAILED, f.PRUNED)
    if has_calendar and not get(f.FAILED):
        if get(f.TIMERS) < get(f.TIMERS + 1):
            reset_timers()
        if not get(f.FAILED):
            forget_idle_ties()
            save_calendar()
    item = waiting(get(f.BATCH_SIZE))
    record, stride = item + RECORD * WORD, get(f.STRIDE)
    if rarely(waiting(get(f.BATCH_SIZE) + 1) > get(f.BATCH) + get(f.SCRATCH_ROOM)):
        leave(f.BRANCHY)
    for word in range(stride):
        store(record, word, load(record_of(get(f.CURRENT)), word))
    pack(rule, record)
    if rarely(get(f.TRACING) != 0):
        ask(f.REPORT, get(f.FAILED), record)
        put(f.FAILED, 0)
    elif rarely(get(f.FAILED) != 0):
        note_failure()
    else:
        store(item, SOURCE, get(f.CURRENT))
        store(item, EDGE_LABEL, get(f.LABEL))
        store(item, HASH, hashed(record, stride))
        foresee(load(item, HASH))
        add_to(f.BATCH_SIZE, 1)
    if has_calendar:
        put(f.SPAN_COUNT, 0)
        load_calendar()
    spend(8 + stride)


@routine
def try_step(rule: int, how: int, number: int, label: int) -> None:
    """With each of its outcomes."""
    again = True
    while again:
        _step(rule, how, number, label)
        again = turn_odometer()
    put(f.LABEL, 0)


@routine
def try_immediate(rules: int, how: int, label: int) -> int:
    """Fire those that may go next, and say whether any is enabled."""
    found = NONE
    for listed in range(get(rules), get(rules + 1)):
        rule = get(listed)
        for member in range(get(rule + f.MEMBERS)):
            can, must, again = 0, 1, True
            while again:
                put(f.MEMBER, member)
                put(f.LABEL, label)
                invoke(get(rule + f.GUARD))
                if rarely(get(f.FAILED) != 0):
                    note_failure()
                    put(f.RESULT, 0)
                    found, label = max(found, PERHAPS), label | f.DOUBTFUL
                can, must = can | get(f.RESULT), must & get(f.RESULT)
                again = turn_odometer()
            if can:
                found = max(found, PERHAPS + must)
                store(get(f.TAKEN), WORDS, member)
                try_step(rule, how, 0, label | 1 - must)
        if get(rule + f.ENDS_GROUP):
            if found == SURELY:
                break
            label |= found
    return found


@routine
def try_entries(how: int, label: int) -> int:
    """Fire those that may go next, now or later, and say how many are running."""
    running = get(f.ZONED_COUNT)
    label |= f.TAKES_TIME if how == DUE_LATER else 0
    for entry in range(1, running + 1):
        if (how == DUE_LATER or zones.bound(0, entry) == UP_TO_ZERO) and zones.may_lead(entry):
            try_step(get(f.RULES) + load(zoned(entry), RULE_OF) * f.RULE, how, -entry, label)
    label |= f.TIED if how == DUE_NOW else 0
    label |= f.AVOIDABLE if get(f.TIMING) and (running or how == DUE_NOW) else 0
    for position in range(get(f.LOOSE_COUNT)):
        entry = loose(position)
        running += int(is_running(entry))
        if is_running(entry) and (how == DUE_LATER or load(entry, LOW) == UP_TO_ZERO):
            rule = get(f.RULES) + load(entry, RULE_OF) * f.RULE
            try_step(rule, how, position, label)
    return running


@routine
def try_racers() -> bool:
    """Fire each timer that is running, and say whether any is."""
    found = False
    for listed in range(get(f.RACERS), get(f.RACERS + 1)):
        rule = get(listed)
        for member in range(get(rule + f.MEMBERS)):
            put(f.MEMBER, member)
            invoke(get(rule + f.GUARD))
            if get(f.RESULT) and get(rule + f.START_TIMER) and not get(f.FAILED):
                # Its delay can be at fault, though a timer that is running draws none.
                put(f.LABEL, int(get(rule + f.MEMORY) != RESAMPLE))
                invoke(get(rule + f.START_TIMER))
                put(f.LOOSE_COUNT, 0)
                put(f.SPAN_COUNT, 0)
                if get(f.FAILED):
                    note_failure()
                put(f.LABEL, 0)
            if rarely(get(f.FAILED) != 0):
                note_failure()
                found = True
            elif get(f.RESULT):
                store(get(f.TAKEN), WORDS, member)
                try_step(rule, AT_ONCE, 0, f.TAKES_TIME)
                found = True
    return found


@routine
def watch() -> None:
    """Note where each claim that is looked for is true. Only some have a mark in every state."""
    for listed in range(get(f.WATCHED), get(f.WATCHED + 1), 3):
        invoke(get(listed))
        if get(f.FAILED):
            note_hit(get(f.FAILED))
            put(f.FAILED, 0)
        elif get(f.RESULT):
            note_hit(get(listed + 1))
            if get(listed + 2):
                store_byte(marks_of(get(f.CURRENT)), get(listed + 2), 1)


def unpack(state: int) -> None:
    put(f.CURRENT, state)
    put(f.LABEL, 0)
    put(ARENA, get(f.HEAP))
    for field in range(get(f.FIELDS), get(f.FIELDS + 1), f.FIELD):
        value, slot = value_in(record_of(state), field), get(field + f.SLOT)
        put(field + f.PACKED, value - get(field + f.BASE))
        put(slot, value)
        if rarely(get(field + f.SHAPE) != 0):
            unfold(value, get(field + f.SHAPE), slot)
            put(field + f.OLD + 1, get(slot + 1))
            put(field + f.OLD + 2, get(slot + 2))
        put(field + f.OLD, get(slot))
    put(f.HEAP_MARK, get(ARENA))


@routine
def expand(state: int) -> int:
    unpack(state)
    has_calendar = get(f.HAS_CALENDAR) != 0
    if has_calendar:
        load_calendar()
    spend(get(f.FIELDS + 1) - get(f.FIELDS) >> 2)
    if state == 0:
        clear(get(f.TAKEN), get(f.ENTRY_WORDS) * WORD)
        try_step(get(f.ORIGIN), AT_ONCE, 0, 0)
        put(f.START_EDGES, max(get(f.START_EDGES), get(f.BATCH_SIZE)))
        return 0
    if not passes(f.ALWAYS):
        return 0
    if get(f.WATCHED) < get(f.WATCHED + 1):
        watch()
    if get(f.STOPPED):
        _mark(f.CUT)
        return 0
    early = try_immediate(f.EARLY, AT_ONCE, 0) if get(f.EARLY) < get(f.EARLY + 1) else NONE
    if early == SURELY:
        return 0
    if has_calendar:
        try_entries(DUE_NOW, early)
        if get(f.ZONED_COUNT) and zones.soonest(zones.HIGH) <= UP_TO_ZERO:
            return 0
    # From here on, it is supposed that nothing is due now.
    label = early | int(get(f.ZONED_COUNT) != 0 and zones.soonest(LOW) == UP_TO_ZERO)
    late = try_immediate(f.LATE, ONCE_DONE, label) if get(f.LATE) < get(f.LATE + 1) else NONE
    if late == SURELY:
        return 0
    _mark(f.SETTLES)
    put(f.LABEL, label | late)
    if not passes(f.SETTLED) or (get(f.RACERS) < get(f.RACERS + 1) and try_racers()):
        return 0
    if not (has_calendar and try_entries(DUE_LATER, label | late)):
        _mark(f.DEAD)
        note_hit(0)
        passes(f.AT_END)
    return 0


@routine
def search() -> int:
    return search_with(expand)
