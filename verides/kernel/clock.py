"""Time as a whole number of ticks, so that 0.1 + 0.2 meets 0.3 and ties are real.

The compiler inlines the arithmetic here, which keeps both engines on the same tick.
"""

import math
from collections.abc import Sequence
from numbers import Real

from verides.kernel.errors import LimitError, ModelError

DEFAULT_RESOLUTION = 1e-9
NEVER = 2**63 - 1
"""When an event with an infinite delay is due: it stays pending and never fires."""
BEYOND = NEVER - 1
"""When an event is due whose finite delay passes the end of the clock."""
_RANGE = 9.2e18
_DEFAULT_PER_UNIT = 1e9
_FINEST, _SHORTEST = 1e-305, 1e-290
"""Of a tick, and of a delay."""
_SHARP = 1000
"""A delay of so many ticks is misstated by under a thousandth."""


class Fitted(float):
    """A resolution that verides chose. Unlike an author's, it is not meant to round."""


class ClockError(LimitError):
    """The clock is too coarse or too short. Only a resolution within the bounds can do."""

    def __init__(self, message: str, finest: float = 0.0, coarsest: float = math.inf) -> None:
        super().__init__(message)
        self.finest, self.coarsest = finest, coarsest


def first_resolution(start_time: float, delays: Sequence[float]) -> float:
    """The default, unless its ticks blur all the first delays or it ends before any has passed."""
    first = start_time + min(delays, default=0.0) if isinstance(start_time, Real) else 0.0
    if _RANGE / _DEFAULT_PER_UNIT <= first < math.inf:
        return Fitted(power_of_ten(first * 1e-15))
    # One tiny delay may be a stray, and is no time scale.
    is_scale = len(delays) > 1 and not start_time and first > _SHORTEST
    if is_scale and max(delays) < _SHARP * DEFAULT_RESOLUTION:
        return Fitted(power_of_ten(max(delays) * 1e-6))
    return DEFAULT_RESOLUTION


def ticks_per_unit(resolution: float) -> float:
    if not 0 < resolution < math.inf:
        raise ModelError(f"resolution must be a positive number, not {resolution!r}")
    if resolution < _FINEST:
        raise ModelError(f"no clock has a resolution finer than {_FINEST:g}: use a smaller unit")
    inverse = 1 / resolution
    # 1 / 1e-9 is not quite 1e9.
    return float(round(inverse)) if math.isclose(inverse, round(inverse)) else inverse


def delay_ticks(delay: float, per_unit: float, exact: bool) -> int:
    """A number rounds to the nearest tick; a continuous draw rounds up, to at least one."""
    scaled = delay * per_unit
    if scaled >= _RANGE:
        return NEVER if delay == math.inf else BEYOND
    if exact:
        return round(scaled)
    ticks = math.ceil(scaled)
    return 1 if ticks < 1 else ticks


def due_after(now: int, ticks: int) -> int:
    if ticks >= BEYOND - now:
        return NEVER if ticks == NEVER else BEYOND
    return now + ticks


def remaining_at(now: int, due: int) -> int:
    return due if due >= BEYOND else due - now


def is_near_a_tick(typical: float, per_unit: float) -> bool:
    """Only such delays can be blurred."""
    return 0 < typical * per_unit < _SHARP


def is_blurred(
    typical: float, exact: bool, now: float, per_unit: float, is_fitted: bool = False
) -> bool:
    """Whether ticks misstate delays of this size by more than the model can have meant.

    That is about a thousandth. An author's clock that is coarser than the default is meant to
    round, so there only a distribution below one tick counts, or a number below a thousandth of it.
    """
    if not is_near_a_tick(typical, per_unit):
        return False
    scaled = typical * per_unit
    if per_unit < _DEFAULT_PER_UNIT and not is_fitted and scaled >= (1e-3 if exact else 1.0):
        return False
    # The dust that `due - now` leaves in floats is no time scale.
    return not exact or (typical > now * 1e-14 and abs(scaled - round(scaled)) > scaled * 1e-3)


def too_many_blurred(blurred: int, scheduled: int) -> bool:
    return blurred >= 10 and blurred * 100 >= scheduled


def instant_ticks(time: float, per_unit: float, what: str) -> int:
    """The tick nearest to an absolute time."""
    if not 0 <= time < math.inf:
        raise ModelError(f"{what} must be a finite time, zero or more, not {time!r}")
    if time * per_unit >= _RANGE:
        raise ClockError(
            f"{what} is {time:g}, but at resolution {1 / per_unit:g} the clock ends at "
            f"{_RANGE / per_unit:g}. Set Model(resolution={power_of_ten(time / 1e16):g}).",
            finest=_power_above(time / _RANGE),
        )
    return round(time * per_unit)


def out_of_range(event: str, per_unit: float) -> ClockError:
    return ClockError(
        f"{event} is due after {_RANGE / per_unit:g}, where the clock ends at resolution "
        f"{1 / per_unit:g}. Set Model(resolution={power_of_ten(1e3 / per_unit):g}) or coarser.",
        finest=power_of_ten(10 / per_unit),
    )


def too_fine(event: str, typical: float, per_unit: float) -> LimitError:
    if typical < _SHORTEST:
        return LimitError(
            f"{event} takes about {typical:g}, which no clock can carry. Check its rate or its "
            "mean, and write 0 for no delay."
        )
    return ClockError(
        f"{event} takes about {typical:g}, which a clock of resolution {1 / per_unit:g} cannot "
        f"carry. Set Model(resolution={power_of_ten(typical * 1e-6):g}).",
        coarsest=power_of_ten(_power_above(typical / _SHARP) / 10),
    )


def _power_above(scale: float) -> float:
    return float(f"1e{math.floor(math.log10(scale)) + 1}")


def power_of_ten(scale: float) -> float:
    return float(f"1e{round(math.log10(max(scale, _FINEST)))}")
