"""A calendar without a clock.

An entry whose delay can be any positive time is *loose*: it may fire at any later moment, so
only the number of its like is kept. Its LOW says whether it may also be due now, by a tie. Paused
entries and those that never fire lie among the loose. Every other entry is *zoned* (see `zones`).
"""

from verides.kernel import clock
from verides.native.linker import inline, routine
from verides.native.runtime.conditional import AGE, RESAMPLE
from verides.native.runtime.machine import WORD, add_to, get, leave, load, move, put, store
from verides.native.runtime.search.choices import INTERNAL, doubt, guess, pick
from verides.native.runtime.search.frame import (
    BOUNDED,
    CALENDAR,
    ENTRY_WORDS,
    FAILED,
    GUARD,
    LOOSE,
    LOOSE_COUNT,
    MEMBER,
    MEMBERS,
    MEMORY,
    NO_ROOM,
    NUMBER,
    RESULT,
    SCRATCH_ROOM,
    SPAN_COUNT,
    SPANS,
    STAGED,
    START_TIMER,
    STOPPED,
    TIMERS,
    TIMING,
    ZONED_COUNT,
    clear,
    invoke,
)
from verides.native.runtime.search.pool import (
    intern,
    read,
    read_words,
    same,
    start_reading,
    start_writing,
    write,
    write_words,
)
from verides.native.runtime.search.zones import (
    BELOW_ZERO,
    FLAGS,
    HIGH,
    LOW,
    PRIORITY,
    RULE_OF,
    UNBOUNDED,
    UP_TO_ZERO,
    WORDS,
    add_zoned,
    allows,
    bound,
    drop_zoned,
    exchange,
    lead,
    plus,
    row_of,
    zoned,
)

PAUSED, TIMED, NEVER, TIMER = 1, 2, 4, 8
"""An entry's FLAGS. A loose entry that can fire has none, or only TIMER."""
CANCEL, PAUSE, RESUME = range(3)
ANY_TIME, CONTINUOUS, ANY_KIND = range(3)
"""What a delay is within its bounds: any time at all, never exactly a bound, or not known."""
_FAR = 2**59  # ticks; sums of bounds must not overflow


def loose(position: int) -> int:
    return get(LOOSE) + position * get(ENTRY_WORDS) * WORD


def count_of(entry: int) -> int:
    return load(entry, get(ENTRY_WORDS) - 1)


def recount(entry: int, change: int) -> None:
    store(entry, get(ENTRY_WORDS) - 1, count_of(entry) + change)


def is_running(entry: int) -> bool:
    return load(entry, FLAGS) & (PAUSED | NEVER) == 0


def _copy(target: int, source: int) -> None:
    move(target, source, get(ENTRY_WORDS) * WORD)


@routine
def load_calendar() -> None:
    start_reading(get(CALENDAR))
    put(STOPPED, read())
    put(LOOSE_COUNT, read())
    put(ZONED_COUNT, read())
    read_words(loose(0), get(LOOSE_COUNT) * get(ENTRY_WORDS))
    read_words(zoned(1), get(ZONED_COUNT) * get(ENTRY_WORDS))
    for entry in range(get(ZONED_COUNT) + 1 if get(ZONED_COUNT) else 0):
        read_words(row_of(entry), get(ZONED_COUNT) + 1)


def _sorts_before(first: int, second: int) -> bool:
    at = 0
    while at < get(ENTRY_WORDS) - 2 and load(first, at) == load(second, at):
        at += 1
    return load(first, at) < load(second, at)


@routine
def save_calendar() -> None:
    """The loose entries are sorted and merged first, so that equal calendars are one."""
    kept, entry, width = 0, get(STAGED), get(ENTRY_WORDS)
    for position in range(get(LOOSE_COUNT)):
        _copy(entry, loose(position))
        at = kept
        while at > 0 and _sorts_before(entry, loose(at - 1)):
            at -= 1
        if at > 0 and same(entry, loose(at - 1), width - 1):
            recount(loose(at - 1), count_of(entry))
        elif count_of(entry):
            move(loose(at + 1), loose(at), (kept - at) * width * WORD)
            _copy(loose(at), entry)
            kept += 1
    start_writing()
    write(get(STOPPED))
    write(kept)
    write(get(ZONED_COUNT))
    write_words(loose(0), kept * width)
    write_words(zoned(1), get(ZONED_COUNT) * width)
    for row in range(get(ZONED_COUNT) + 1 if get(ZONED_COUNT) else 0):
        write_words(row_of(row), get(ZONED_COUNT) + 1)
    put(CALENDAR, intern())


# Scheduling. A delay stands for its place in a list of flags and two bounds.


@routine
def span(flags: int, low: int, high: int) -> int:
    noted = get(SPANS) + (add_to(SPAN_COUNT, 1) - 1) * 3 * WORD
    if noted + 3 * WORD > get(SPANS) + get(SCRATCH_ROOM):
        leave(NO_ROOM)
    if flags == TIMED and high > UP_TO_ZERO:
        put(BOUNDED, 1)
        if not get(TIMING):
            is_zero = low == UP_TO_ZERO and guess(2) == 0
            flags, low, high = (TIMED, low, low) if is_zero else (0, BELOW_ZERO, UNBOUNDED)
    store(noted, 0, flags)
    store(noted, 1, low)
    store(noted, 2, high)
    return noted


@routine
def span_of_ticks(least: int, most: int) -> int:
    if least == clock.NEVER:
        return span(NEVER, -UNBOUNDED, UNBOUNDED)
    if most == clock.NEVER and guess(2):
        return span(NEVER, -UNBOUNDED, UNBOUNDED)
    return span(TIMED, 1 - 2 * min(least, _FAR), UNBOUNDED if most > _FAR else 2 * most + 1)


@routine
def span_of_times(low: float, high: float, per_unit: float, kind: int) -> int:
    least = clock.delay_ticks(low, per_unit, True)
    if low == high:
        return span_of_ticks(least, least)
    most = clock.delay_ticks(high, per_unit, False)
    if kind == ANY_KIND:
        return span_of_ticks(least, most)
    if least > 0:
        return span_of_ticks(least, min(most, clock.BEYOND))
    if kind == ANY_TIME and most == clock.NEVER:
        return span(0, BELOW_ZERO, UNBOUNDED)
    return span(TIMED, BELOW_ZERO, UNBOUNDED if most > _FAR else 2 * most + 1)


@inline
def stage() -> int:
    """A blank entry, for the caller to put arguments in."""
    clear(get(STAGED), get(ENTRY_WORDS) * WORD)
    recount(get(STAGED), 1)
    return get(STAGED)


@routine
def schedule_staged(rule: int, priority: int, delay: int, flags: int) -> None:
    entry = get(STAGED)
    store(entry, FLAGS, load(delay, 0) | flags)
    store(entry, RULE_OF, rule)
    store(entry, PRIORITY, priority)
    store(entry, LOW, load(delay, 1))
    store(entry, HIGH, load(delay, 2))
    enter_staged()


@routine
def enter_staged() -> None:
    entry = get(STAGED)
    if load(entry, FLAGS) & (TIMED | PAUSED) != TIMED:
        if loose(add_to(LOOSE_COUNT, 1) + 1) > get(LOOSE) + get(SCRATCH_ROOM):
            leave(NO_ROOM)
        _copy(loose(get(LOOSE_COUNT) - 1), entry)
        return
    # It passes only those that it surely precedes, so the order still settles ties.
    at = add_zoned(entry)
    while at > 1 and bound(at, at - 1) <= lead(at, at - 1):
        if load(entry, FLAGS) & TIMER and same(zoned(at), zoned(at - 1), RULE_OF + 1):
            break  # A rule's timers stay in order of age.
        exchange(at)
        at -= 1


# Finding entries. A key is the staged entry's words that `mask` picks; `floats` match by value.
# Entries have one numbering here: the loose from 0 up, and the zoned from -1 down.


def _entry(number: int) -> int:
    return zoned(-number) if number < 0 else loose(number)


@inline
def matching(number: int, rule: int, mask: int, floats: int, paused: int) -> int:
    """How many of an entry there are, if it matches."""
    entry = _entry(number)
    if load(entry, RULE_OF) != rule or load(entry, FLAGS) & PAUSED != paused:
        return 0
    for at in range(min(get(ENTRY_WORDS) - WORDS - 1, 63)):
        own, wanted = load(entry, WORDS + at), load(get(STAGED), WORDS + at)
        if mask >> at & 1 and own != wanted and not (floats >> at & 1 and (own | wanted) << 1 == 0):
            return 0
    return count_of(entry)


@routine
def count_matches(rule: int, mask: int, floats: int, paused: int) -> int:
    total = 0
    for number in range(-get(ZONED_COUNT), get(LOOSE_COUNT)):
        total += matching(number, rule, mask, floats, paused)
    return total


@routine
def may_precede(first: int, second: int) -> bool:
    if first < 0 and second < 0:
        return allows(-first, -second, lead(-first, -second))
    low = bound(0, -first) if first < 0 else load(loose(first), LOW)
    high = bound(-second, 0) if second < 0 else load(loose(second), HIGH)
    if load(_entry(first), FLAGS) & NEVER:
        return load(_entry(second), FLAGS) & NEVER != 0
    return plus(high, low) >= UP_TO_ZERO


@routine
def take_entry(number: int) -> None:
    """From the calendar into the staged entry."""
    entry = get(STAGED)
    _copy(entry, _entry(number))
    recount(entry, 1 - count_of(entry))
    if number >= 0:
        recount(loose(number), -1)
        return
    store(entry, LOW, bound(0, -number))
    store(entry, HIGH, bound(-number, 0))
    drop_zoned(-number)


@routine
def take_match(rule: int, mask: int, floats: int, paused: int, by_time: bool) -> int:
    """Take any match or, `by_time`, any that may be due first. Gives how many could be taken."""
    first, end, options, chosen = -get(ZONED_COUNT), get(LOOSE_COUNT), 0, -1
    for _ in range(2):  # Once to count, and once to take.
        seen = 0
        for number in range(first, end):
            is_option = matching(number, rule, mask, floats, paused) > 0
            for other in range(first, end if is_option & by_time else first):
                if other != number and matching(other, rule, mask, floats, paused):
                    is_option &= may_precede(number, other)
            if is_option and seen == chosen:
                take_entry(number)
                return options
            seen += int(is_option)
        options, chosen = seen, pick(0, seen, INTERNAL) if seen > 1 else 0
    return 0


def _set_paused(paused: int) -> None:
    store(get(STAGED), FLAGS, load(get(STAGED), FLAGS) & ~PAUSED | paused)
    enter_staged()


@routine
def alter(how: int, rule: int, mask: int, floats: int, is_vague: bool) -> None:
    """Where part of the key is not known, any entry may be the one, or none."""
    running, waiting = (
        count_matches(rule, mask, floats, 0),
        count_matches(rule, mask, floats, PAUSED),
    )
    paused = PAUSED if how == RESUME or (how == CANCEL and running == 0) else 0
    if is_vague and how == CANCEL and running and waiting:
        paused = guess(2)
    matches = waiting if paused else running
    if matches == 0 or (is_vague and guess(2)):
        return
    is_all_loose = get(ZONED_COUNT) == 0 and get(TIMING) != 0 and paused == 0
    options = take_match(rule, mask, floats, paused, not is_vague)
    # To pause the first of several loose entries says more of their times than is kept.
    is_loose = load(get(STAGED), FLAGS) & TIMED == 0
    is_free = how == CANCEL and is_all_loose and load(get(STAGED), FLAGS) & NEVER == 0
    if (options > 1 or (is_loose and matches > 1)) and not is_free:
        doubt()
    if how != CANCEL:
        _set_paused(PAUSED - paused)


@routine
def take_timer(rule: int, paused: int) -> None:
    """The newest of the staged member's running timers, or the oldest of those paused."""
    newest, in_order = 0, 0
    for entry in range(1, get(ZONED_COUNT) + 1):
        if matching(-entry, rule, 1, 0, paused):
            newest, in_order = entry, in_order + 1
    if in_order == count_matches(rule, 1, 0, paused):
        take_entry(-newest)
    elif take_match(rule, 1, 0, paused, False) > 1:
        doubt()


def _timers(rule: int, member: int, paused: int) -> int:
    store(stage(), WORDS, member)
    return count_matches(get(rule + NUMBER), 1, 0, paused)


@routine
def reset_timers() -> None:
    for listed in range(get(TIMERS), get(TIMERS + 1)):
        rule = get(listed)
        memory = get(rule + MEMORY)
        for member in range(get(rule + MEMBERS)):
            put(MEMBER, member)
            invoke(get(rule + GUARD))
            if get(FAILED):
                return
            wanted, running = get(RESULT), _timers(rule, member, 0)
            kept = 0 if memory == RESAMPLE else min(wanted, running)
            for _ in range(running - kept):
                take_timer(get(rule + NUMBER), 0)
                if memory == AGE:
                    _set_paused(PAUSED)
            for _ in range(wanted - kept):
                if memory == AGE and _timers(rule, member, PAUSED):
                    take_timer(get(rule + NUMBER), PAUSED)
                    _set_paused(0)
                else:
                    invoke(get(rule + START_TIMER))
                if get(FAILED):
                    return
