"""Every step from a state of the chain, each with its rate or its weight.

No two continuous delays end at once. So a state either has something to do at this instant, and
is vanishing, or is a race of exponential phases.
"""

from verides.chains.runtime import calendar
from verides.chains.runtime import slots as s
from verides.chains.runtime.calendar import PHASES, RATE_OF, TORN, is_due, remove_one
from verides.chains.runtime.serials import renumber
from verides.native.linker import inline, routine
from verides.native.runtime.machine import (
    ARENA,
    WORD,
    add_to,
    get,
    get_float,
    leave,
    load,
    load_float,
    move,
    put,
    put_float,
    rarely,
    spend,
    store,
    store_float,
)
from verides.native.runtime.search import frame as f
from verides.native.runtime.search import states
from verides.native.runtime.search.agenda import (
    count_of,
    is_running,
    load_calendar,
    loose,
    save_calendar,
)
from verides.native.runtime.search.choices import turn_odometer
from verides.native.runtime.search.pool import hashed
from verides.native.runtime.search.steps import give_arguments, pack, unpack
from verides.native.runtime.search.zones import FLAGS, RULE_OF, WORDS

_BATCH, _NO_ENTRY = 64, -1


def _refuse_on_failure() -> None:
    if rarely(get(f.LABEL) & f.DOUBTFUL != 0):
        put(f.FAILED, s.GUESSED)
    if rarely(get(f.FAILED) != 0):
        leave(s.REFUSED)


def _ask(function: int) -> None:
    f.invoke(function)
    _refuse_on_failure()


def _next_edge() -> int:
    return get(f.EDGE_COUNT) + get(f.BATCH_SIZE)


@inline
def weigh(chance: float) -> None:
    put_float(s.WEIGHT, get_float(s.WEIGHT) * chance)


@inline
def note_value(site: int, key: int, value: float) -> None:
    end = add_to(s.NOTE_COUNT, 1) * s.NOTE * WORD
    if rarely(end > get(s.OWN_ROOM)):
        leave(f.NO_ROOM)
    note = get(s.NOTES) + end - s.NOTE * WORD
    store(note, s.EDGE_OF, _next_edge())
    store(note, s.CODE, site | key << s.KEY_SHIFT)
    store_float(note, s.VALUE, value)


@routine
def take_or_advance(rule: int, position: int) -> bool:
    """End an entry's phase, and say whether that was its last."""
    remove_one(position)
    entry = get(f.STAGED)
    if load(entry, PHASES) > 1:
        store(entry, PHASES, load(entry, PHASES) - 1)
        calendar.add_staged()
        return False
    move(get(f.TAKEN), entry, get(f.ENTRY_WORDS) * WORD)
    if get(rule + f.MEMBERS):
        calendar.leave_ranks()
    return True


@routine
def close_calendar(has_fired: bool) -> None:
    for listed in range(get(f.TIMERS), get(f.TIMERS + int(has_fired))):
        for member in range(get(get(listed) + f.MEMBERS)):
            if not get(f.FAILED):
                calendar.follow_guard(get(listed), member)
    for position in range(get(f.LOOSE_COUNT)):
        if load(loose(position), FLAGS) & TORN and count_of(loose(position)):
            put(f.FAILED, s.BY_DUE_TIME)
    if get(s.SERIALS) < get(s.SERIALS + 1) and not get(f.FAILED):
        renumber()
    save_calendar()


def _outcome(rule: int, position: int, weight: float) -> None:
    put(ARENA, get(f.HEAP_MARK))
    put_float(s.WEIGHT, weight)
    notes, has_calendar = get(s.NOTE_COUNT), get(f.HAS_CALENDAR) != 0
    fires = position == _NO_ENTRY or take_or_advance(rule, position)
    if fires:
        give_arguments(rule)
        f.invoke(get(rule + f.FIRE))
    if has_calendar and not get(f.FAILED):
        close_calendar(fires)
    item = states.waiting(get(f.BATCH_SIZE))
    record, stride = item + states.RECORD * WORD, get(f.STRIDE)
    if rarely(states.waiting(get(f.BATCH_SIZE) + 1) > get(f.BATCH) + get(f.SCRATCH_ROOM)):
        leave(f.BRANCHY)
    if rarely((_next_edge() + 1) * WORD > get(s.OWN_ROOM)):
        leave(f.NO_ROOM)
    for word in range(stride):
        store(record, word, load(states.record_of(get(f.CURRENT)), word))
    pack(rule, record)
    if get_float(s.WEIGHT) > 0.0:
        _refuse_on_failure()
        store_float(get(s.WEIGHTS), _next_edge(), get_float(s.WEIGHT))
        store(item, states.SOURCE, get(f.CURRENT))
        store(item, states.EDGE_LABEL, 0)
        store(item, states.HASH, hashed(record, stride))
        states.foresee(load(item, states.HASH))
        add_to(f.BATCH_SIZE, 1)
    else:
        put(f.FAILED, 0)
        put(s.NOTE_COUNT, notes)
    if has_calendar:
        load_calendar()
    spend(8 + stride)


@routine
def weigh_outcomes(rule: int, position: int, weight: float) -> None:
    again = True
    while again:
        _outcome(rule, position, weight)
        again = turn_odometer()


@routine
def choose_immediate(rules: int) -> bool:
    """Fire the most urgent of those enabled, and say whether there is any."""
    found = False
    for listed in range(get(rules), get(rules + 1)):
        rule = get(listed)
        for member in range(get(rule + f.MEMBERS)):
            put(f.MEMBER, member)
            _ask(get(rule + f.GUARD))
            if get_float(f.RESULT) > 0.0:
                store(get(f.TAKEN), WORDS, member)
                weigh_outcomes(rule, _NO_ENTRY, get_float(f.RESULT))
                found = True
        if found and get(rule + f.ENDS_GROUP):
            break
    return found


def _rule_of(position: int) -> int:
    return get(f.RULES) + load(loose(position), RULE_OF) * f.RULE


def _fire_first_due() -> bool:
    first = _NO_ENTRY
    for position in range(get(f.LOOSE_COUNT)):
        entry = loose(position)
        if is_due(entry) and (first == _NO_ENTRY or calendar.goes_before(entry, loose(first))):
            first = position
    if first != _NO_ENTRY:
        weigh_outcomes(_rule_of(first), first, 1.0)
    return first != _NO_ENTRY


def _race() -> None:
    for listed in range(get(f.RACERS), get(f.RACERS + 1)):
        rule = get(listed)
        for member in range(get(rule + f.MEMBERS)):
            put(f.MEMBER, member)
            _ask(get(rule + f.GUARD))
            degree = get(f.RESULT)
            if degree:
                _ask(get(rule + f.START_TIMER))
                store(get(f.TAKEN), WORDS, member)
                weigh_outcomes(rule, _NO_ENTRY, degree * get_float(s.RATE))
    for position in range(get(f.LOOSE_COUNT)):
        entry = loose(position)
        if is_running(entry):
            rate = count_of(entry) * load_float(entry, RATE_OF)
            weigh_outcomes(_rule_of(position), position, rate)


@routine
def ask_all(checks: int) -> None:
    for listed in range(get(checks), get(checks + 1)):
        _ask(get(listed))


def _note_averages(state: int) -> None:
    count = get(s.AVERAGES + 1) - get(s.AVERAGES)
    if rarely((state + 1) * count * WORD > get(s.OWN_ROOM)):
        leave(f.NO_ROOM)
    for number in range(count):
        _ask(get(get(s.AVERAGES) + number))
        store(get(s.LEVELS), state * count + number, get(f.RESULT))


def _is_vanishing() -> bool:
    if get(f.EARLY) < get(f.EARLY + 1) and choose_immediate(f.EARLY):
        return True
    return _fire_first_due() or (get(f.LATE) < get(f.LATE + 1) and choose_immediate(f.LATE))


def _expand(state: int) -> None:
    unpack(state)
    if get(f.HAS_CALENDAR):
        load_calendar()
    if state == 0:
        f.clear(get(f.TAKEN), get(f.ENTRY_WORDS) * WORD)
        weigh_outcomes(get(f.ORIGIN), _NO_ENTRY, 1.0)
        return
    ask_all(f.ALWAYS)
    mark, edges = f.CUT, _next_edge()
    if not get(f.STOPPED):
        if _is_vanishing():
            return
        ask_all(f.SETTLED)
        _race()
        mark = 0
        if _next_edge() == edges:
            ask_all(f.AT_END)
    _note_averages(state)
    f.store_byte(states.marks_of(state), 0, f.SURE | f.SETTLES | mark)


@routine
def search_chain() -> int:
    """Until every state is expanded, PAUSE_AT are found, or a value outgrows its field."""
    while get(f.EXPANDED) < get(f.FOUND) and get(f.FOUND) <= get(f.PAUSE_AT):
        before, notes = get(f.BATCH_SIZE), get(s.NOTE_COUNT)
        _expand(get(f.EXPANDED))
        if get(f.MISFIT):
            put(f.BATCH_SIZE, before)
            put(s.NOTE_COUNT, notes)
            break
        if add_to(f.EXPANDED, 1) == get(f.FOUND) or get(f.BATCH_SIZE) >= _BATCH:
            states.file_batch()
    states.file_batch()
    return 0
