"""The three verdicts, and the rule that gives one to an interval."""

import enum
import math
from collections.abc import Iterable


class Verdict(enum.StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"

    @property
    def outcome(self) -> str:
        """What is said of an expectation."""
        return {"pass": "met", "fail": "missed"}.get(self, self.value)


WORST_FIRST = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default=Verdict.INCONCLUSIVE)


def judge(low: float, high: float, least: float, most: float) -> Verdict:
    """Pass if [low, high] lies inside [least, most], and fail if it lies wholly outside.

    A test for "no significant difference" would reward noise: a wide interval passes anything.
    """
    if least <= low and high <= most:
        return Verdict.PASS
    if high < least or most < low:
        return Verdict.FAIL
    return Verdict.INCONCLUSIVE


def rounding(value: float, time: float) -> float:
    """How far floats alone can move an exact figure that is worked out from times up to `time`."""
    return 1e-12 * abs(value) + 4 * math.ulp(time)
