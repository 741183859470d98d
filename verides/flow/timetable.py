"""A value that changes at set times: an arrival rate, or the units on a shift."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise

from attrs import frozen

from verides.authoring.constants import plain
from verides.authoring.mistakes import NotationError, vet_number


@frozen(init=False)
class Timetable:
    """`Timetable({0: 2, 8: 4, 20: 3}, period=24)`, or `Timetable([2, 4, 3], every=8)`.

    A list repeats, and so does a dict with a `period`. Otherwise the last value stays.
    """

    times: tuple[float, ...]
    values: tuple[float, ...]
    period: float

    def __init__(
        self,
        values: Mapping[float, float] | Iterable[float],
        *,
        every: float | None = None,
        period: float | None = None,
    ) -> None:
        if isinstance(values, Mapping) == (every is not None):
            raise NotationError("a Timetable is a dict by starting time, or a list with `every=`")
        if every is not None:
            vet_number("every", every)
            listed = list(values)
            period = len(listed) * every if period is None else period
            values = {turn * every: value for turn, value in enumerate(listed)}
        assert isinstance(values, Mapping)
        for time, value in values.items():
            vet_number("a time in a Timetable", time)
            vet_number("a value in a Timetable", value)
        if period is not None and values and values[max(values)] == 0:
            values = {0: 0, **values}  # Closed until it opens, as it has been since it closed.
        times = tuple(sorted(values))
        if not times or times[0] != 0:
            raise NotationError("a Timetable needs a value from time 0, as in {0: 0, 8: 2}")
        period = math.inf if period is None else period
        vet_number("period", period, endless=True)
        if period <= times[-1]:
            raise NotationError(
                f"a Timetable's period must end after its last change, at {times[-1]}"
            )
        self.__attrs_init__(*plain((times, [values[time] for time in times], period)))

    @property
    def falls(self) -> bool:
        """Whether the value ever goes down."""
        values = self.values + self.values[:1] * (self.period < math.inf)
        return any(later < earlier for earlier, later in pairwise(values))
