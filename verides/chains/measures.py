"""From the time in each state to measures, under the names that a run gives them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from verides.chains.deriving import FOR_EVER, UNKNOWN, Figure, Known, derive, finder
from verides.chains.graph import Chain, Matrix, Vector
from verides.chains.linear import Weights
from verides.kernel.plan import Plan

_NEXT_TO_NEVER = 1e-40
"""The error of a rate of 0, so that a total of what happens only at first is not taken for 0."""
_BY_CHANCE = "runs differ in it, and the mean of a ratio is not the ratio of the means"
_UNDERIVED = "it is not a function of what the chain knows"


class Little(NamedTuple):
    """Little's law: these observations add up to the area under these averages."""

    observations: Sequence[str]
    averages: Mapping[str, float]
    """Each with a factor."""
    is_fair: bool = False
    """Whether all who come are known to leave. If not, the averages must sometimes all be 0."""
    alias: str | None = None
    """An observation that repeats some of these."""


class Identities(NamedTuple):
    """What a notation vouches for, of measures that hang on timestamps or counters."""

    laws: Sequence[Little] = ()
    sums: Mapping[str, Sequence[str]] = {}
    """Averages that are sums of others."""


def weighted(weights: Vector, columns: Matrix) -> Vector:
    is_dense = isinstance(columns, np.ndarray)
    return np.asarray(np.einsum("i,ij", weights, columns) if is_dense else weights @ columns)


def figures(weights: Weights, columns: Matrix) -> list[Figure]:
    """The weighted sum of each column."""
    values, slack, spread = weights
    rounding = (32 + math.sqrt(len(values))) * np.finfo(float).eps
    if isinstance(columns, np.ndarray):
        sizes = np.abs(columns)
        most = sizes.max(axis=0)
    else:
        sizes, most = abs(columns), np.zeros(columns.shape[1])
        if spread:
            np.maximum.at(most, sizes.indices, sizes.data)
    errors = weighted(slack + rounding * values, sizes) + spread * most
    return list(map(Figure, weighted(values, columns).tolist(), errors.tolist()))


def _sum(parts: Iterable[Figure]) -> Figure:
    listed = list(parts)
    return Figure(sum(part.value for part in listed), sum(part.error for part in listed))


def _at_the_end(find: Callable[[str], Known | None], name: str) -> Known:
    """A measure as if its window were the last instant."""
    known = find(name) or Known("observation")
    return Known(known.kind, known.last)


class Ledger:
    """What is known of each measure, and why the rest is not."""

    def __init__(self, plan: Plan, chain: Chain, identities: Identities) -> None:
        self.plan, self.chain, self.identities = plan, chain, identities
        self.known: dict[str, Known] = {}
        self.lacking = dict(chain.labels.lacking)
        self._unknown = [
            re.compile(".*".join(map(re.escape, name.split("*"))))
            for name in self.lacking
            if name not in identities.sums
        ]

    def _is_lacking(self, name: str) -> bool:
        return any(pattern.fullmatch(name) for pattern in self._unknown)

    def add_averages(self, means: Sequence[Figure] | None, lasts: Sequence[Figure] | None) -> None:
        for at, name in enumerate(self.chain.labels.averages):
            mean = means[at] if means else UNKNOWN
            self.known[name] = Known("average", mean, mean, last=lasts[at] if lasts else UNKNOWN)
        for name, parts in self.identities.sums.items():
            listed = [self.known.get(part, Known("average")) for part in parts]
            mean, last = _sum(each.mean for each in listed), _sum(each.last for each in listed)
            self.known[name] = Known("average", mean, mean, last=last)

    def add_records(self, rates: Sequence[Figure], is_ergodic: bool) -> None:
        for name in self.plan.counts:
            self.known[name] = Known("count", total=Figure(0.0, 0.0))
        rates = [Figure(value, error + _NEXT_TO_NEVER) for value, error in rates]
        for at, (name, how, lacking) in enumerate(self.chain.labels.recorded):
            count, total = rates[2 * at], UNKNOWN if lacking else rates[2 * at + 1]
            if how == "count":
                self.known[name] = Known("count", total=total)
            else:
                mean = total.over(count) if is_ergodic else UNKNOWN
                self.known[name] = Known("observation", mean, total, count)
            if lacking or (how != "count" and not is_ergodic):
                self.lacking[name] = lacking or _BY_CHANCE
        for name in filter(self._is_lacking, list(self.known)):
            self.lacking.setdefault(name, "the chain cannot tell when it is recorded")
            self.known[name] = Known(self.known[name].kind)

    def add_derived(self, elapsed: float, recurrent: Vector | None) -> None:
        """The `recurrent` states are given if all long runs are alike. Little's law needs that."""
        self._apply_laws(recurrent)
        for scope, name, function in self.plan.derived:
            find = finder(self.known, self._is_lacking, scope.prefix)
            found = derive(function, find, elapsed, recurrent is not None)
            if found and found.kind == "derived" and elapsed != FOR_EVER:
                last = derive(function, partial(_at_the_end, find), math.nan, False)
                found = found._replace(last=last.mean if last else UNKNOWN)
            self.known[scope.prefix + name] = found or Known("derived")
            self.lacking[scope.prefix + name] = _UNDERIVED
            if found and found.kind == "observation":
                self._apply_laws(recurrent)

    def _apply_laws(self, recurrent: Vector | None) -> None:
        known, averages = self.known, list(self.chain.labels.averages)
        if recurrent is None:
            return
        for law in self.identities.laws:
            names = [n for n in law.observations if n in known and known[n].count.value != 0]
            sought = [name for name in names if not known[name].total.is_known]
            if len(sought) != 1 or not law.averages.keys() <= set(averages):
                continue
            if any(map(self._is_lacking, law.observations)):
                continue
            levels = self.chain.levels[:, [averages.index(name) for name in law.averages]]
            if not (law.is_fair or (recurrent & ~levels.any(axis=1)).any()):
                continue
            areas = [known[name].mean.times(factor) for name, factor in law.averages.items()]
            total = _sum([*areas, *(known[n].total.times(-1) for n in names if n not in sought)])
            count, twin = known[sought[0]].count, known.get(law.alias or "")
            if twin and not twin.total.is_known and math.isclose(twin.count.value, count.value):
                sought.append(law.alias or "")
            for name in sought:
                known[name] = Known("observation", total.over(count), total, count)

    def listed(self, elapsed: float) -> tuple[dict[str, Figure], dict[str, str]]:
        """The measures, and those that are left out. In the long run a count has only a rate."""
        found: dict[str, Figure] = {}
        for name, (kind, mean, total, _, last) in self.known.items():
            if kind != "count":
                found[name] = mean
            elif elapsed != FOR_EVER:
                found[name] = total.times(elapsed)
            elif f"{name}.rate" not in self.known:
                found[f"{name}.rate"] = total
            if f"{name}.last" not in self.known and last.is_known:
                found[f"{name}.last"] = last
        found = {name: figure for name, figure in found.items() if figure.is_known}
        given = {
            *found,
            *(n for n, k in self.known.items() if k.kind == "count" and k.total.is_known),
        }
        return found, {name: why for name, why in self.lacking.items() if name not in given}
