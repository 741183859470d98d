"""One expected value against the replications so far."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from attrs import evolve, frozen

from verides.experiments import Estimate, Expect, Result, estimate
from verides.experiments.design import share_of
from verides.experiments.estimates import unseen
from verides.experiments.measure_names import in_files
from verides.experiments.student import critical_value
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.notations.observed import Data
from verides.validation.targets import Kind, Target
from verides.validation.verdicts import Verdict, judge, rounding

ENOUGH_ALIKE = 100
"""Below this many replications, mostly equal values may only mean that a rare event was missed."""
NEVER = math.inf
_DWARFS = 3
"""Beside an error this many times its own, a simulation could narrow the interval by only 5%."""
_REPS_PER_SQUARED_SKEW = 100
"""Cochran's rule asks for 25, but a sample shows less skew than there is."""
_STATISTICS = {
    "observation": ("mean", "count", "min", "max", "total", "variance"),
    "average": ("mean", "max", "total"),
    "count": ("mean", "total"),
    "derived": ("mean",),
}


@frozen
class Comparison:
    target: Target
    estimate: Estimate | None
    """None if nothing could be compared. The interval is the one that was judged."""
    verdict: Verdict
    detail: str
    needs: float = NEVER
    """About how many times the replications could decide it, at best."""
    is_unseen: bool = False
    """Whether theory gives it a size that no run met."""

    @property
    def measure(self) -> str:
        return self.target.measure

    @property
    def expect(self) -> Expect:
        return self.target.expect

    @property
    def kind(self) -> Kind:
        return self.target.kind

    @property
    def wants_more(self) -> bool:
        return self.needs < NEVER

    @property
    def label(self) -> str:
        return self.target.label

    def to_json(self) -> dict[str, Any]:
        expect, data = self.expect, None
        if isinstance(expect, Data):
            data = {key: getattr(expect, key) for key in ("sha256", "rows", "method")}
            data["file"] = expect.file.name
        return {
            "measure": self.measure,
            "statistic": expect.statistic,
            "label": self.label,
            "kind": self.kind.value,
            "evidence": self.kind.evidence,
            "stated": self.target.is_stated,
            "verdict": self.verdict.value,
            "expected": expect.value,
            "error": expect.error,
            "tolerance": expect.margin,
            "source": expect.source,
            "data": data,
            **{key: getattr(self.estimate, key, None) for key in ("mean", "low", "high")},
            "detail": self.detail,
        }


def is_exact(result: Result) -> bool:
    """Whether the seed played no part, so that one replication tells all."""
    return bool(result.replications) and not any(each.random for each in result.replications)


def compare(
    model: Model[Any],
    result: Result,
    target: Target,
    confidence: float,
    of_reference: float | None = None,
) -> Comparison:
    """`of_reference` is the confidence for the expected value's own error, if that differs."""
    if result.violation:
        detail = "Not compared, because a contract was violated."
        return Comparison(target, None, Verdict.INCONCLUSIVE, detail)
    found = _estimated(model, result, target.measure, target.expect, confidence)
    if obstacle := _obstacle(result, target):
        return Comparison(target, None, Verdict.INCONCLUSIVE, obstacle)
    exact_to = result.time if is_exact(result) else None
    compared = judged(target, found, confidence, exact_to, of_reference)
    if target.kind is Kind.CHAIN and compared.verdict is Verdict.FAIL:
        detail = (
            "The chain is built from this same model, so the model is not at fault: the runs have "
            "missed something rare or slow. Trust the value of `verides solve`."
        )
        return evolve(compared, verdict=Verdict.INCONCLUSIVE, detail=detail)
    return compared


def _obstacle(result: Result, target: Target) -> str | None:
    expect = target.expect
    if isinstance(expect, Data) and expect.runs is None:
        return f"The error of the data is unknown: {expect.method}. Observe for longer, or use by=."
    if result.choice and result.choice.verdict == "drifting":
        return "Not compared, because the model has no steady state. Give the run a length."
    if result.choice and result.choice.verdict == "unsettled":
        return "Not compared, because the run did not settle. Give it a length, or more budget."
    return None


def judged(
    target: Target,
    found: Estimate,
    confidence: float,
    exact_to: float | None = None,
    of_reference: float | None = None,
) -> Comparison:
    """`exact_to` is the time at which a deterministic run ended."""
    expect, mean = target.expect, found.mean

    def undecided(detail: str, needs: float = 1.0) -> Comparison:
        return Comparison(target, found, Verdict.INCONCLUSIVE, detail, needs)

    if mean is None:
        return undecided("No replication gave it a value.", 1.0 if exact_to is None else NEVER)
    reach = expect.margin + rounding(expect.value, exact_to or 0.0)
    band = expect.value - reach, expect.value + reach
    theirs = _own_error(expect, of_reference or confidence)
    if exact_to is not None and not theirs:
        verdict = judge(mean, mean, *band)
        detail = "" if verdict is Verdict.PASS else f"It is off by {mean - expect.value:+.3g}."
        return Comparison(target, evolve(found, low=None, high=None), verdict, detail)
    if (
        exact_to is None
        and not any(found.values)
        and not target.is_stated
        and band[0] <= 0 <= band[1]
    ):
        return _unseen(target, found)
    remarks, rare = [], None
    if exact_to is not None:
        below = above = 0.0
    elif found.low is None or found.high is None:
        if found.heavy_tailed:
            return undecided("Its tail is too heavy for any interval to be trusted.", NEVER)
        return undecided("So few values from a random model give no interval.")
    else:
        below, above = mean - found.low, found.high - mean
        rare = None if share_of(expect.statistic) else _Rare.among(found.samples)
    if rare:
        # Where theory, too, says that nothing else is to be seen, no unseen run is supposed.
        is_foreseen = not target.is_stated and band[0] <= mean <= band[1]
        if not (rare.jump or is_foreseen):  # `interval` has allowed for any jump that was seen.
            below = above = rare.supposed_jump * unseen(rare.size, confidence)
        remarks.append(f"{rare}, so it allows for rare runs." if above else f"{rare}.")
    low, high = mean - math.hypot(below, theirs), mean + math.hypot(above, theirs)
    found = evolve(found, low=low, high=high)
    if rare and rare.size < ENOUGH_ALIKE and not is_foreseen:
        return undecided(f"{rare}, which is too few to show how it varies.")
    if theirs and target.is_stated:
        remarks.append(f"The interval includes the reference's own error of {theirs:.3g}.")
    verdict = judge(low, high, *band)
    if verdict is Verdict.INCONCLUSIVE:
        room = max(reach, abs(mean - expect.value) - reach)
        if theirs >= room or theirs > _DWARFS * max(below, above) or exact_to is not None:
            problem = f"The reference's own error of {theirs:.3g} is too large for the tolerance."
            return undecided(f"{problem} More replications cannot help.", NEVER)
        if expect.margin == 0:
            advice = "Give a tolerance, or claim it as an invariant and have it proved."
            return undecided(f"Random runs cannot show that it is exactly so. {advice}", NEVER)
        ratio = min(below, above) / room / math.sqrt(1 - (theirs / room) ** 2)
        remarks.append("The interval lies partly outside the tolerance.")
        return undecided(" ".join(remarks), 1.0 if rare else min(ratio, 1e9) ** 2)
    if verdict is Verdict.FAIL and exact_to is None and _may_lie_in_the_tail(found, band):
        return undecided("It misses, but a few large replications weigh too much to be sure.")
    if verdict is Verdict.FAIL:
        side = "above" if low > expect.value else "below"
        remarks.append(f"The interval lies wholly {side} the tolerance.")
    if found.missing and not found.weighed:
        remarks.append(f"It leaves out {found.missing:,} replications that gave no value.")
    return Comparison(target, found, verdict, " ".join(remarks))


def _may_lie_in_the_tail(found: Estimate, band: tuple[float, float]) -> bool:
    """Whether the values are too skewed towards a nearby band for a t interval to rule it out.

    More replications settle it if their skew stays the same. Under a heavy tail it keeps growing.
    """
    values, mean = [x for x in found.samples if x is not None], found.mean or 0.0
    edge = min(band, key=lambda end: abs(end - mean)) - mean
    gaps = [(value - mean) / edge for value in values]
    if len(gaps) < 2 or 2 * max(gaps) < 1:
        return False
    largest = max(map(abs, gaps))
    gaps = [gap / largest for gap in gaps]
    skew = fmean(gap**3 for gap in gaps) / fmean(gap**2 for gap in gaps) ** 1.5
    return bool(skew > math.sqrt(len(gaps) / _REPS_PER_SQUARED_SKEW))


def _unseen(target: Target, found: Estimate) -> Comparison:
    """Chance left it at 0, as theory foresaw. That gives no interval, so it confirms no size."""
    found = evolve(found, low=None, high=None)
    if target.expect.value == 0:
        detail = "It was 0 in every replication, which gives no interval."
        return Comparison(target, found, Verdict.PASS, detail)
    detail = f"It was 0 in every replication, so {target.expect.value:.3g} is too rare to test."
    return Comparison(target, found, Verdict.INCONCLUSIVE, detail, is_unseen=True)


def _own_error(expect: Expect, confidence: float) -> float:
    """The reference's half-width, carried from 95% to this confidence."""
    if not expect.error:
        return 0.0
    freedom = expect.runs - 1 if expect.runs else math.inf
    return expect.error * (critical_value(freedom, confidence) / critical_value(freedom, 0.95))


@frozen
class _Rare:
    """Replications of which most gave one value. A t interval overlooks what the rest may add."""

    usual: float
    alike: int
    size: int
    jump: float
    """The largest departure that was seen."""

    @staticmethod
    def among(given: Sequence[float | None]) -> _Rare | None:
        values = [value for value in given if value is not None]
        ((usual, alike),) = Counter(values).most_common(1)
        if len(values) < 2 or 2 * alike <= len(values):
            return None
        return _Rare(usual, alike, len(values), max(abs(value - usual) for value in values))

    @property
    def supposed_jump(self) -> float:
        """Where none was seen: 1 for a whole number, and for any other its own size."""
        return 1.0 if self.usual.is_integer() else abs(self.usual)

    def __str__(self) -> str:
        return f"{self.alike:,} of {self.size:,} replications gave the same value"


def kind_of(model: Model[Any], result: Result, measure: str, wanted_by: str) -> str:
    """Also of a measure that the model's files spell out, but no run recorded."""
    if measure in result.measures:
        return result.measures[measure].kind
    written = in_files(model)
    if measure not in written:
        known = list(dict.fromkeys([*result.measures, *written]))
        raise ModelError(
            f"{wanted_by} {measure!r}, but no run recorded such a measure.{hint(measure, known)} "
            f"The measures are: {', '.join(known) or 'none'}."
        )
    return written[measure]


def _estimated(
    model: Model[Any], result: Result, measure: str, expect: Expect, confidence: float
) -> Estimate:
    kind = kind_of(model, result, measure, "a value is expected of")
    is_quantile = share_of(expect.statistic) and kind in ("observation", "average")
    if expect.statistic not in _STATISTICS[kind] and not is_quantile:
        raise ModelError(
            f"the {expect.statistic} of {measure!r} is expected, but a measure of the kind "
            f"{kind!r} has only these statistics: {', '.join(_STATISTICS[kind])}."
        )
    if measure in result.measures:
        is_heavy = result.measures[measure].heavy_tailed and expect.statistic in ("mean", "total")
        return estimate(result.replications, measure, confidence, expect.statistic, is_heavy)
    nothing = 0.0 if kind == "count" or expect.statistic in ("count", "total") else None
    return Estimate(kind, nothing, nothing, nothing, (nothing,) * len(result.replications))
