"""What can be nudged in a spec, and to which values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from inspect import signature
from typing import Any, NamedTuple

import attrs

from verides.kernel.distributions import Distribution, Sequence
from verides.notations import Spec

STEP = 0.1
_SIZES = {"mean", "sd", "scale", "low", "mode", "high", "value", "values", "means", "base", "then"}
_STRUCTURAL = {"priority", "weight", "batch", "gen", "n", "quantity"}
"""The ends of addresses whose numbers order or group things, and are no inputs."""
_PROBES = (0.1, 0.5, 0.9)


class Nudge(NamedTuple):
    side: str
    change: str
    value: Any
    shown: float


class Factor(NamedTuple):
    name: str
    shown: float
    """Its value or, if it is a distribution, its mean."""
    nudges: tuple[Nudge, ...]
    is_whole: bool = False


def factors_of(spec: Spec, measures: list[str]) -> tuple[list[Factor], list[str]]:
    """Its own parameters or else its notation's, and the names of those that cannot be nudged.

    Whole numbers come last, since their values may be compiled apart. Otherwise the parts of
    a model come in the order of their `measures`.
    """
    found = {name: _factor(name, value) for name, value in spec.parameters.items()}
    skipped = [name for name, factor in found.items() if not factor]
    if not any(found[name] for name in found.keys() - _addresses(spec).keys()):
        for name, value in _addresses(spec).items():
            if value and name.rpartition(".")[2] not in _STRUCTURAL:
                found.setdefault(name, _factor(name, value))
    parts = [name.rpartition(".")[0] for name in measures]
    places = {part: place for place, part in reversed(list(enumerate(parts)))}

    def order(factor: Factor) -> tuple[bool, int]:
        return factor.is_whole, places.get(factor.name.rpartition(".")[0], 0)

    return sorted(filter(None, found.values()), key=order), skipped


def _addresses(spec: Spec) -> Mapping[str, Any]:
    return getattr(spec.model.origin, "parameters", {}) if spec.model.is_as_made else {}


def by_share(value: float) -> Iterator[tuple[str, str, float]]:
    """The side, the change in words, and the factor. Down is towards smaller numbers."""
    for side, share in (("down", -STEP), ("up", STEP)):
        yield side, f"{share:+.0%}", 1 + (share if value >= 0 else -share)


def _rounded(value: float) -> float:
    return float(f"{value:.12g}")


def _factor(name: str, value: Any) -> Factor | None:
    if isinstance(value, Distribution):
        laws = [(side, change, scaled(value, by)) for side, change, by in by_share(1.0)]
        nudges = [Nudge(side, change, law, _rounded(law.mean)) for side, change, law in laws if law]
        return Factor(name, value.mean, tuple(nudges)) if nudges else None
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        return None
    if isinstance(value, int) and not _is_measured(name):
        step = max(1, round(abs(value) * STEP))
        sides = [("down", -step)] * (value != step and value != 0) + [("up", step)]
        whole = (Nudge(side, f"{by:+,}", value + by, value + by) for side, by in sides)
        return Factor(name, value, tuple(whole), is_whole=True)
    near = [(side, change, _rounded(value * by)) for side, change, by in by_share(value)]
    return Factor(name, value, tuple(Nudge(*each, each[2]) for each in near)) if value else None


def _is_measured(name: str) -> bool:
    """People write `rate=1` for a number that need not be whole."""
    endings = {"rate", "mean", "time", "duration", "delay", "gap", "after", "service", "scv"}
    return not endings.isdisjoint(name.rpartition(".")[2].split("_"))


def scaled(law: Distribution[Any], factor: float) -> Distribution[Any] | None:
    """The law of `factor` times a draw, if its own family has that. The quantiles vouch for it."""

    def times(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(times, value))
        if isinstance(value, Distribution):
            return scaled(value, factor)
        return value and _rounded(value * factor)

    with suppress(Exception):  # Each family refuses in its own way.
        family: Any = type(law)
        # Of a mean and a rate, which say the same, a family takes only one.
        names = attrs.fields_dict(family).keys() & signature(family.__init__).parameters
        given = {name: getattr(law, name) for name in names - {"rate"}}
        other: Distribution[Any] = family(**given | {n: times(given[n]) for n in names & _SIZES})
        probes = () if isinstance(law, Sequence) else _PROBES
        pairs = [(other.mean, law.mean), *((other.ppf(q), law.ppf(q)) for q in probes)]
        is_alike = all(math.isclose(new, old * factor, rel_tol=1e-6) for new, old in pairs)
        if is_alike and 0 < abs(law.mean) < math.inf:
            return other
    return None
