"""The measures of a run, read from its statistics, with those that the model derives."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from verides.kernel.errors import ModelError
from verides.kernel.limits import Runaway
from verides.kernel.model import Model
from verides.kernel.plan import Plan
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import (
    Measure,
    Measures,
    Statistics,
    count_measure,
    derived_measure,
    level_measure,
    sketched,
    tally_measure,
)
from verides.kernel.step import is_settled
from verides.kernel.watchdog import watched


def measures(model: Model[Any], snapshot: Snapshot[Any]) -> dict[str, Measure]:
    """Every measure since the start or the warm-up, with time averages closed at the clock."""
    return measured(model.plan, snapshot.statistics, snapshot.ticks, is_settled(model, snapshot))


@watched(lambda *_: "a derived measure")
def _derived(function: Callable[[Measures], Any], view: Measures) -> Any:
    return function(view)


def measured(plan: Plan, statistics: Statistics, now: int, settled: bool) -> dict[str, Measure]:
    since, tallies, totals, levels, sketches = statistics
    per_unit, counted = plan.per_unit, dict.fromkeys(plan.counts, 0.0) | dict(totals.items())
    named = [(name, tally_measure(tally)) for name, tally in sorted(tallies.items())]
    named += [(name, count_measure(total)) for name, total in sorted(counted.items())]
    named += [
        (average.name, level_measure(level, since, now, per_unit, settled))
        for average, level in zip(plan.averages, levels, strict=True)
    ]
    if sketches is not None:
        named = _with_distributions(plan, named, statistics, now)
    views: dict[str, Measures] = {}
    for scope, name, function in plan.derived:
        prefix = scope.prefix
        if (view := views.get(prefix)) is None:
            within = ((n.removeprefix(prefix), m) for n, m in named if n.startswith(prefix))
            view = views[prefix] = Measures(within if prefix else named)
            view.elapsed = (now - since) / per_unit
        try:
            given = _derived(function, view)
            measure = given if isinstance(given, Measure) else derived_measure(given)
        except ZeroDivisionError:
            measure = derived_measure(math.nan)
        except Runaway:
            raise
        except Exception as error:
            raise ModelError(f"the derived measure {name!r} failed: {error!r}") from error
        if measure.kind != "observation" or measure.count != 0:
            named.append((prefix + name, measure))
            view[name] = measure
    if len(found := dict(named)) < len(named):
        ((name, _),) = Counter(name for name, _ in named).most_common(1)
        raise ModelError(f"two measures are named {name!r}: give each its own name")
    return found


def _with_distributions(
    plan: Plan, named: list[tuple[str, Measure]], statistics: Statistics, now: int
) -> list[tuple[str, Measure]]:
    sketches, places = statistics.sketches, {}
    assert sketches is not None
    for place, (average, level) in enumerate(zip(plan.averages, statistics.levels, strict=True)):
        sketches = sketched(sketches, place, level.value, now - level.since)
        places[average.name] = place
    return [
        (name, measure._replace(distribution=sketches.get(places.get(name, name))))
        for name, measure in named
    ]
