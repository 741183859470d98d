"""One system gives the same results in every notation."""

import heapq
from itertools import cycle
from math import factorial
from pathlib import Path

import pytest

import verides as vd
from tests.campaigns import one_in

FOLDER = Path(__file__).parent.parent / "specs" / "one_system"
SPECS = sorted([*FOLDER.glob("*.toml"), *FOLDER.glob("*.py")])
MEASURES = ("loading_now", "waiting_for_scale", "weighing_now")
every_spec = pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)


def by_recurrence(trucks, loaders, loads, weighs, trips, until):
    """Minute by minute, for times in whole minutes."""
    loads, weighs, trips = cycle(loads), cycle(weighs), cycle(trips)
    empty, full, loading, weighing, away, areas = trucks, 0, [], [], [], [0, 0, 0]

    def due(ends, now):
        ended = ends.count(now)
        for _ in range(ended):
            heapq.heappop(ends)
        return ended

    for now in range(until):
        empty, full = empty + due(away, now), full + due(loading, now)
        if due(weighing, now):
            heapq.heappush(away, now + next(trips))
        while empty and len(loading) < loaders:
            empty -= 1
            heapq.heappush(loading, now + next(loads))
        if full and not weighing:
            full, weighing = full - 1, [now + next(weighs)]
        areas = [a + n for a, n in zip(areas, (len(loading), full, len(weighing)), strict=True)]
    return [area / until for area in areas]


def test_every_notation_is_here():
    origins = {type(vd.load(path).model.origin) for path in SPECS}
    assert len(origins) == len(SPECS) == 7


@every_spec
@pytest.mark.parametrize(
    "case",
    [
        (6, 2, [10], [5], [20]),
        (6, 2, [10, 5, 5, 10, 15, 10, 10], [12, 12, 12, 16, 12, 16], [60, 100, 40, 40, 80]),
        (9, 3, [3, 1, 2], [1, 1, 2, 1], [4, 7, 2, 2, 5]),
    ],
    ids=["constant", "given", "many ties"],
)
def test_fixed_times_give_the_same_results_exactly(path, case):
    trucks, loaders, *times = case
    laws = (vd.Sequence(values=values, repeat=True) for values in times)
    given = dict(zip(("load_time", "weigh_time", "trip_time"), laws, strict=True))
    spec = vd.load(path, trucks=trucks, loaders=loaders, **given)
    found = vd.run(spec, until=400, warmup=0, reps=1, engine="reference").measures
    assert [found[name].mean for name in MEASURES] == by_recurrence(*case, until=400)


@pytest.mark.parametrize("path", one_in(3, SPECS), ids=lambda path: path.stem)
def test_exponential_times_give_the_product_form(path):
    weights = {
        (a, b): 10**a / 2 ** max(a - 1, 0) * 12**b * 60 ** (6 - a - b) / factorial(6 - a - b)
        for a in range(7)
        for b in range(7 - a)
    }
    levels = (lambda a, b: min(a, 2), lambda a, b: max(b - 1, 0), lambda a, b: min(b, 1))
    theory = {
        name: sum(w * level(*state) for state, w in weights.items()) / sum(weights.values())
        for name, level in zip(MEASURES, levels, strict=True)
    }
    spec = vd.load(path)
    found = vd.run(spec, engine="native").measures
    assert {name: found[name].mean for name in MEASURES} == pytest.approx(theory, abs=0.015)
    for name, (expected,) in spec.experiment().expect.items():
        assert expected.value == pytest.approx(theory[name], abs=1e-5)
