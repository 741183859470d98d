"""Conditional events: timers, and the choice among immediate events.

Immediate rules are numbered by *position*: those that go first and then the rest, each in order of
priority. A rule is weighed only when the reference kernel would ask its guard, and only if an
event has since changed what it reads.
"""
# mypy: disable-error-code="empty-body"

from verides.compiler import primitive
from verides.native.linker import inline, local
from verides.native.runtime.calendar import time_now
from verides.native.runtime.cells import take_variate
from verides.native.runtime.entries import cancel, pause, resume
from verides.native.runtime.groups import COUNT, GROUP, RUNNING, WAITING
from verides.native.runtime.machine import (
    address_at,
    get,
    get_float,
    load,
    lowest_bit,
    put,
    put_float,
    spend,
)
from verides.native.runtime.slots import CHOICE_STREAM, CHOICES, CHOSEN_MEMBER
from verides.native.runtime.weights import (
    LAST_OPTION,
    OPTIONS,
    PEERS_END,
    POSITION,
    RULE,
    TREE,
    WEIGHTS,
    walk_family,
)

ENABLING, AGE, RESAMPLE = range(3)

# Flags come in pairs of words, each pair for 64 positions.
STALE, ENABLED, FLAGS = range(3)


@primitive
def timers_wanted(member: int) -> int: ...


@primitive
def start_timer(now: float, member: int) -> None: ...


@primitive
def touch_timers(member: int) -> None:
    """Tell the claims that count this member's timers."""


@primitive
def weight_of(member: int) -> float: ...


@primitive
def weigh(position: int) -> int:
    """Bring a rule's weights up to date, and say how many are above zero."""


def _set_timers(groups: int, member: int, memory: int) -> None:
    group, wanted = address_at(groups + member * GROUP), timers_wanted(member)
    touch_timers(member)
    while load(group, RUNNING + COUNT) > (0 if memory == RESAMPLE else wanted):
        if memory == AGE:
            pause(group)
        else:
            cancel(group)
    while load(group, RUNNING + COUNT) < wanted:
        if memory == AGE and load(group, WAITING + COUNT):
            resume(group)
        else:
            start_timer(time_now(), member)


@inline
def set_timers_of(groups: int, member: int, memory: int) -> None:
    """A pattern, copied for each rule. `groups` is the slot of its first member's."""
    _set_timers(groups, member, memory)


@inline
def set_timers(groups: int, members: int, memory: int) -> None:
    """The same, for every member."""
    for member in range(members):
        _set_timers(groups, member, memory)
    spend(members)


@inline
def weigh_members(described: int, weights: int, members: int) -> int:
    """A pattern, copied for each rule."""
    options, last = 0, 0
    for member in range(members):
        weight = weight_of(member)
        put_float(weights + member, weight)
        options += int(weight != 0.0)
        last = member if weight != 0.0 else last
    put(described + OPTIONS, options)
    put(described + LAST_OPTION, last)
    spend(members)
    return options


def _flagged(flags: int, start: int, end: int) -> int:
    """The first position from `start` that is stale or enabled, or else `end`."""
    while start < end:
        pair = flags + (start >> 6) * FLAGS
        word = (get(pair + STALE) | get(pair + ENABLED)) >> (start & 63)
        if word:
            return min(start + lowest_bit(word), end)
        start = (start | 63) + 1
    return end


def _described(position: int) -> int:
    return get(CHOICES) + position * POSITION


@local
def first_enabled(flags: int, start: int, end: int) -> int:
    """The first enabled position in a range, with all its peers weighed; or else -1."""
    found, position = -1, _flagged(flags, start, end)
    while position < end:
        pair, bit = flags + (position >> 6) * FLAGS, 1 << (position & 63)
        if get(pair + STALE) & bit:
            enabled = bit if weigh(position) else 0
            put(pair + STALE, get(pair + STALE) ^ bit)
            put(pair + ENABLED, get(pair + ENABLED) & ~bit | enabled)
        if found < 0 and get(pair + ENABLED) & bit:
            found, end = position, get(_described(position) + PEERS_END)
        position = _flagged(flags, position + 1, end)
    return found


def _walk(flags: int, first: int, target: float) -> tuple[float, int]:
    """Add up the weights of the options until they pass `target`, and give the last one's rule."""
    last, reached, described = get(_described(first) + PEERS_END) - 1, 0.0, 0
    for word in range(first >> 6, (last >> 6) + 1):
        wanted = -1 << max(first - 64 * word, 0) & ~(-2 << min(last - 64 * word, 63))
        enabled = get(flags + word * FLAGS + ENABLED) & wanted
        while enabled:
            described = _described(64 * word + lowest_bit(enabled))
            enabled &= enabled - 1
            if get(described + TREE) and get(described + OPTIONS) > 1:
                reached = walk_family(described, reached, target)
                if reached > target:
                    return reached, get(described + RULE)
                continue
            final = get(described + LAST_OPTION)
            for member in range(final if get(described + OPTIONS) == 1 else 0, final + 1):
                reached += get_float(get(described + WEIGHTS) + member)
                if reached > target:
                    put(CHOSEN_MEMBER, member)
                    return reached, get(described + RULE)
    put(CHOSEN_MEMBER, get(described + LAST_OPTION))
    return reached, get(described + RULE)


@local
def choose(flags: int, first: int) -> int:
    """The rule that fires, from those at the priority of `first`. Its member is CHOSEN_MEMBER."""
    described = _described(first)
    end = get(described + PEERS_END)
    if get(described + OPTIONS) == 1 and _flagged(flags, first + 1, end) == end:
        put(CHOSEN_MEMBER, get(described + LAST_OPTION))
        return get(described + RULE)
    total, _ = _walk(flags, first, float("inf"))
    return _walk(flags, first, take_variate(address_at(get(CHOICE_STREAM))) * total)[1]
