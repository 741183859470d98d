"""One expected value against the replications so far."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from attrs import evolve, frozen

from verides.experiments import Estimate, Expect, Result, estimate
from verides.experiments.written import in_files
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.validation.verdicts import Verdict, judge, rounding

ENOUGH_ALIKE = 100
"""Below this many replications, mostly equal values may only mean that a rare event was missed."""
_STATISTICS = {
    "observation": ("mean", "count", "min", "max", "total", "variance"),
    "average": ("mean", "max", "total"),
    "count": ("mean", "total"),
    "derived": ("mean",),
}


@frozen
class Comparison:
    measure: str
    expect: Expect
    estimate: Estimate | None
    """None after a violation. The interval is the one that was judged."""
    verdict: Verdict
    detail: str
    wants_more: bool = False
    """Whether more replications could make it pass."""

    @property
    def label(self) -> str:
        statistic = self.expect.statistic
        return self.measure if statistic == "mean" else f"{statistic} of {self.measure}"

    def to_json(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "statistic": self.expect.statistic,
            "label": self.label,
            "verdict": self.verdict.value,
            "expected": self.expect.value,
            "tolerance": self.expect.margin,
            "source": self.expect.source,
            **{key: getattr(self.estimate, key, None) for key in ("mean", "low", "high")},
            "detail": self.detail,
        }


def is_exact(result: Result) -> bool:
    """Whether the seed played no part, so that one replication tells all."""
    return bool(result.replications) and not any(each.random for each in result.replications)


def compare(
    model: Model[Any], result: Result, measure: str, expect: Expect, confidence: float
) -> Comparison:
    if result.violation:
        detail = "Not compared, because a contract was violated."
        return Comparison(measure, expect, None, Verdict.INCONCLUSIVE, detail)
    found = _estimated(model, result, measure, expect, confidence)
    exact = is_exact(result)

    def undecided(detail: str, wants_more: bool = True) -> Comparison:
        return Comparison(measure, expect, found, Verdict.INCONCLUSIVE, detail, wants_more)

    if found.mean is None:
        return undecided("No replication gave it a value.", not exact)
    reach = expect.margin + rounding(expect.value, result.time if exact else 0.0)
    band = expect.value - reach, expect.value + reach
    if exact:
        verdict = judge(found.mean, found.mean, *band)
        detail = (
            "" if verdict is Verdict.PASS else f"It is off by {found.mean - expect.value:+.3g}."
        )
        return Comparison(measure, expect, evolve(found, low=None, high=None), verdict, detail)
    if found.low is None or found.high is None:
        return undecided("One value from a random model gives no interval.")
    values = [value for value in found.values if value is not None]
    ((usual, alike),) = Counter(values).most_common(1)
    low, high, remarks = found.low, found.high, []
    if 2 * alike > len(values):
        sameness = f"{alike:,} of {len(values):,} replications gave the same value"
        remarks.append(f"{sameness}, so the interval allows for rare runs.")
        unseen = _unseen(values, usual, confidence)
        low, high = low - unseen, high + unseen
        found = evolve(found, low=low, high=high)
        if len(values) < ENOUGH_ALIKE:
            return undecided(f"{sameness}, which is too few to show how it varies.")
    verdict = judge(low, high, *band)
    if verdict is Verdict.INCONCLUSIVE:
        if expect.margin == 0:
            advice = "Give a tolerance, or claim it as an invariant and have it proved."
            return undecided(f"Random runs cannot show that it is exactly so. {advice}", False)
        return undecided(" ".join([*remarks, "The interval lies partly outside the tolerance."]))
    if verdict is Verdict.FAIL:
        side = "above" if low > expect.value else "below"
        remarks.append(f"The interval lies wholly {side} the tolerance.")
    if found.missing:
        remarks.append(f"It leaves out {found.missing:,} replications that gave no value.")
    return Comparison(measure, expect, found, verdict, " ".join(remarks))


def _unseen(values: Sequence[float], usual: float, confidence: float) -> float:
    """What rare runs may add to the mean, which a t interval overlooks: the "rule of three".

    Such a run is taken to differ as much as any that was seen or, from a whole number, by 1.
    """
    jump = max(abs(value - usual) for value in values) or float(usual.is_integer())
    return jump * -math.log((1 - confidence) / 2) / len(values)


def _estimated(
    model: Model[Any], result: Result, measure: str, expect: Expect, confidence: float
) -> Estimate:
    recorded = result.measures.get(measure)
    written = {} if recorded else in_files(model)
    kind = recorded.kind if recorded else written.get(measure)
    if kind is None:
        known = list(dict.fromkeys([*result.measures, *written]))
        guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(measure, known, 1))
        raise ModelError(
            f"a value is expected of {measure!r}, but no run recorded such a measure.{guess} "
            f"The measures are: {', '.join(known) or 'none'}."
        )
    if expect.statistic not in _STATISTICS[kind]:
        raise ModelError(
            f"the {expect.statistic} of {measure!r} is expected, but a measure of the kind "
            f"{kind!r} has only these statistics: {', '.join(_STATISTICS[kind])}."
        )
    if recorded:
        return estimate(result.replications, measure, confidence, expect.statistic)
    nothing = 0.0 if kind == "count" or expect.statistic in ("count", "total") else None
    return Estimate(kind, nothing, nothing, nothing, (nothing,) * len(result.replications))
