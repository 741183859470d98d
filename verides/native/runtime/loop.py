"""The event loop. It follows `kernel.firing`, and each model supplies the primitives here.

Those that only say something of the model are constants, so a model pays for no feature it lacks.
"""
# mypy: disable-error-code="empty-body"

from verides.compiler import primitive
from verides.kernel.clock import BEYOND, NEVER
from verides.native.linker import inline
from verides.native.runtime.calendar import next_due, take_next, time_now
from verides.native.runtime.conditional import choose, first_enabled
from verides.native.runtime.machine import BROKEN, add_to, get, leave, lowest_bit, put, rarely
from verides.native.runtime.slots import (
    BURST_END,
    BURST_LIMIT,
    CHOSEN_MEMBER,
    COMING,
    EVENTS,
    FRESH,
    HEEDS_CONDITION,
    LAST_EVENT,
    MET,
    NOW,
    PENDING,
    STOPPED,
)

FINISHED, AT_LAST_EVENT = range(2)
UNSTARTED = 2
"""In the slot FRESH: the `start` effects are still to be applied."""


@primitive
def early_end() -> int:
    """The position at which the immediate rules that go first end."""


@primitive
def late_end() -> int: ...


@primitive
def choice_flags() -> int: ...


@primitive
def settled_flags() -> int:
    """The slot of the flags that say which settled claims are in doubt."""


@primitive
def settled_count() -> int: ...


@primitive
def is_timed() -> bool: ...


@primitive
def can_stop() -> bool: ...


@primitive
def meets_condition() -> bool: ...


@primitive
def require_settled(number: int) -> None: ...


@primitive
def require_at_end() -> None: ...


@primitive
def begin(now: float) -> None:
    """The `start` effects, then all timers, invariants and averages."""


@primitive
def fire(rule: int, payload: int, now: float) -> None:
    """One event, then its timers, invariants and averages."""


def _has_doubts() -> bool:
    return settled_count() > 64 or (settled_count() > 0 and get(settled_flags()) != 0)


def _require_settled() -> None:
    for word in range((settled_count() + 63) >> 6):
        doubts = get(settled_flags() + word)
        put(settled_flags() + word, 0)
        while doubts:
            require_settled(word * 64 + lowest_bit(doubts))
            doubts &= doubts - 1


def _stay_at_this_instant() -> None:
    if is_timed() and rarely(get(EVENTS) >= get(BURST_END)):
        leave(BROKEN)


@inline
def run(until: int) -> int:
    """Fire events that are due by `until`, and stop when EVENTS reaches LAST_EVENT."""
    concluding, last_tick = False, min(until, BEYOND - 1)
    if rarely(get(FRESH) == UNSTARTED):
        begin(time_now())
        put(BURST_END, get(BURST_LIMIT) + get(PENDING))
        concluding = True
    while not (can_stop() and get(STOPPED)):
        option = first_enabled(choice_flags(), 0, early_end()) if early_end() else -1
        due, now = next_due(), get(NOW)
        if late_end() > early_end() and option < 0 and due != now:
            option = first_enabled(choice_flags(), early_end(), late_end())
        if rarely(_has_doubts()) and concluding and option < 0 and due > now:
            _require_settled()
        if rarely(due == NEVER) and concluding and option < 0:
            require_at_end()
        if get(HEEDS_CONDITION) and meets_condition():
            put(COMING, due if option < 0 else now)
            put(MET, 1)
            break
        if rarely(get(EVENTS) >= get(LAST_EVENT)):
            put(COMING, due if option < 0 else now)
            return AT_LAST_EVENT
        if option >= 0:
            rule = choose(choice_flags(), option)
            payload = get(CHOSEN_MEMBER)
            _stay_at_this_instant()
        else:
            if rarely(due > last_tick):
                if due <= until:
                    leave(BROKEN)  # It is due beyond the end of the clock.
                put(COMING, due)
                break
            if rarely(due <= now):
                if due < now:
                    leave(BROKEN)
                _stay_at_this_instant()
            else:
                put(BURST_END, get(EVENTS) + get(BURST_LIMIT) + get(PENDING))
            add_to(PENDING, -1)
            _, _, rule, payload = take_next()
            put(NOW, due)
        add_to(EVENTS, 1)
        fire(rule, payload, time_now())
        concluding = True
    return FINISHED
