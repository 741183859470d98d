"""Models that hold, each with a twin: `broken=True` makes one small mistake that a run can show."""

from tests.checking.proof.twins import (
    calendars,
    guards,
    idioms,
    lines,
    machines,
    numbers,
    practice,
    protocols,
    queues,
    rates,
)
from tests.checking.proof.twins.register import TWINS

__all__ = [
    "TWINS",
    "calendars",
    "guards",
    "idioms",
    "lines",
    "machines",
    "numbers",
    "practice",
    "protocols",
    "queues",
    "rates",
]


def __getattr__(name):
    """`twins.milling` is the function that builds that pair."""
    if name not in TWINS:
        raise AttributeError(name)
    return TWINS[name][0]
