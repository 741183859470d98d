"""Time as a whole number of ticks, so that 0.1 + 0.2 meets 0.3 and ties are real.

The compiler inlines the arithmetic here, which keeps both engines on the same tick.
"""

import math

from verides.kernel.errors import LimitError, ModelError

DEFAULT_RESOLUTION = 1e-9
NEVER = 2**63 - 1
"""When an event with an infinite delay is due: it stays pending and never fires."""
BEYOND = NEVER - 1
"""When an event is due whose finite delay passes the end of the clock."""
_RANGE = 9.2e18
_DEFAULT_PER_UNIT = 1e9


def ticks_per_unit(resolution: float) -> float:
    if not 0 < resolution < math.inf:
        raise ModelError(f"resolution must be a positive number, not {resolution!r}")
    inverse = 1 / resolution
    # 1 / 1e-9 is not quite 1e9.
    return float(round(inverse)) if math.isclose(inverse, round(inverse)) else inverse


def delay_ticks(delay: float, per_unit: float, exact: bool) -> int:
    """A number rounds to the nearest tick; a continuous draw rounds up, to at least one."""
    scaled = delay * per_unit
    if scaled >= _RANGE:
        return NEVER if delay == math.inf else BEYOND
    return round(scaled) if exact else max(1, math.ceil(scaled))


def due_after(now: int, ticks: int) -> int:
    if ticks >= BEYOND - now:
        return NEVER if ticks == NEVER else BEYOND
    return now + ticks


def remaining_at(now: int, due: int) -> int:
    return due if due >= BEYOND else due - now


def is_blurred(typical: float, exact: bool, now: float, per_unit: float) -> bool:
    """Whether ticks misstate delays of this size by more than the model can have meant.

    That is about a thousandth. A clock coarser than the default is meant to round, so there only
    a distribution below one tick counts, or a number below a thousandth of a tick.
    """
    scaled = typical * per_unit
    if not 0 < scaled < 1000:
        return False
    if per_unit < _DEFAULT_PER_UNIT and scaled >= (1e-3 if exact else 1.0):
        return False
    # The dust that `due - now` leaves in floats is no time scale.
    return typical > now * 1e-14 and (not exact or abs(scaled - round(scaled)) > scaled * 1e-3)


def too_many_blurred(blurred: int, scheduled: int) -> bool:
    return blurred >= 10 and blurred * 100 >= scheduled


def instant_ticks(time: float, per_unit: float, what: str) -> int:
    """The tick nearest to an absolute time."""
    if not 0 <= time < math.inf:
        raise ModelError(f"{what} must be a finite time, zero or more, not {time!r}")
    if time * per_unit >= _RANGE:
        raise LimitError(
            f"{what} is {time:g}, but at resolution {1 / per_unit:g} the clock ends at "
            f"{_RANGE / per_unit:g}. Set Model(resolution={power_of_ten(time / 1e16):g})."
        )
    return round(time * per_unit)


def out_of_range(event: str, per_unit: float) -> LimitError:
    return LimitError(
        f"{event} is due after {_RANGE / per_unit:g}, where the clock ends at resolution "
        f"{1 / per_unit:g}. Set Model(resolution={power_of_ten(1e3 / per_unit):g}) or coarser."
    )


def too_fine(event: str, typical: float, per_unit: float) -> LimitError:
    return LimitError(
        f"{event} takes about {typical:g}, which a clock of resolution {1 / per_unit:g} cannot "
        f"carry. Set Model(resolution={power_of_ten(typical * 1e-6):g})."
    )


def power_of_ten(scale: float) -> float:
    return float(f"1e{round(math.log10(scale))}")
