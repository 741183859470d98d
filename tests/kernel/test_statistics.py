"""Accumulators and measures, on cases worked out on paper."""

import math

import pytest
from attrs import evolve

import verides as vd
from tests.kernel.rigs import measured
from verides.kernel.sketch import NO_VALUES
from verides.kernel.statistics import (
    Level,
    Measure,
    Tally,
    finite,
    level_measure,
    moved,
    observed,
    tally_measure,
)


def measure_of(*values):
    return tally_measure(observed(observed(Tally(), values[:2]), values[2:]))


def test_a_tally_gives_every_figure():
    assert measure_of(3, 1, 8) == Measure("observation", 4, 3, 13, 1, 8, 12)
    assert measure_of(-3, -5) == Measure("observation", -4, 2, 2, -5, -3, -8)
    assert measure_of(3) == Measure("observation", 3, 1, None, 3, 3, 3)
    assert measure_of(3, 3).variance == 0
    assert repr(measure_of(0.0, -0.0)[4:6]) == "(0.0, 0.0)"  # The first of equals is kept.


def test_pooling_weighs_each_part_by_its_count():
    assert vd.pooled([measure_of(3, 1), measure_of(8)]) == measure_of(3, 1, 8)
    nothing = vd.Measures()["never observed"]
    assert (nothing.count, nothing.total, vd.Measures().elapsed) == (0, 0, 0)
    assert vd.pooled([nothing, measure_of(3)]) == measure_of(3) and vd.pooled([]) is nothing
    bare = [Measure("observation", 2.0, 3, 0.0), Measure("observation", 6.0, 1)]
    assert vd.pooled(bare) == Measure("observation", 3, 4, 4, None, None, 12)
    sketched = [m._replace(distribution=NO_VALUES.adding(m.mean, m.count)) for m in bare]
    assert vd.pooled(sketched).distribution.share(2) == 0.75


def test_a_level_adds_its_area_as_it_moves():
    level = Level(-3.0, 10)
    assert moved(level, [(-3.0, 12)]) == level
    assert moved(level, [(5.0, 11)]) == Level(5, 11, -3, -3)
    assert moved(level, [(5.0, 10)]) == Level(5, 10, 0, -math.inf)
    assert moved(Level(1.0, 10, 7.0, 4.0), [(2.0, 13)]) == Level(2, 13, 10, 4)
    assert moved(level, [(9.0, 11), (2.0, 11), (0.0, 14)]) == Level(0, 14, 3, 2)


def test_a_level_is_closed_at_the_clock():
    level = Level(5.0, 14, 8.0, 2.0)
    assert level_measure(level, 10, 16, 2, False) == Measure("average", 3, max=5, total=9, last=5)
    assert [level_measure(level, 10, 14, 2, settled).max for settled in (False, True)] == [2, 5]
    empty = Measure("average", 5, max=5, total=0, last=5)
    assert level_measure(Level(5.0, 10), 10, 10, 2, False) == empty


@pytest.mark.parametrize("value", [math.inf, -math.inf, math.nan])
def test_only_a_finite_number_is_a_measurement(value):
    with pytest.raises(ValueError, match="only finite"):
        finite(value)


def test_derived_measures_see_their_own_part_the_window_and_those_before_them():
    derived = {
        "rate": lambda m: m["jobs"].total / m.elapsed,
        "twice": lambda m: 2 * m["rate"].mean,
        "same": lambda m: m["size"],
        "absent": lambda m: m["never observed"],
        "none": lambda m: m["lost"],
    }
    start = [vd.count("jobs", 5), vd.count("jobs"), vd.observe("size", 7)]
    inner = vd.Model(initial=0, start=start, derived=derived, counts=["lost"], start_time=1)
    whole = evolve(vd.compose(a=inner), derived={"all": lambda m: m["a.twice"].mean + 1})
    assert measured(whole, until=4) == {
        "a.size": measure_of(7),
        "a.jobs": Measure("count", 6, total=6),
        "a.lost": Measure("count", 0, total=0),
        "a.none": Measure("count", 0, total=0),
        "a.rate": Measure("derived", 2),
        "a.twice": Measure("derived", 4),
        "a.same": measure_of(7),
        "all": Measure("derived", 5),
    }


def test_a_derived_measure_that_fails_is_named():
    with pytest.raises(vd.ModelError, match="'odd' failed: AttributeError"):
        measured(vd.Model(initial=0, derived={"odd": lambda m: m.x}))


def test_an_empty_tally_holds_nothing():
    assert Tally() == (0, 0, 0, 0, math.inf, -math.inf)


def test_statistics_that_do_not_fit_the_model_are_refused():
    one, two = (vd.Model(initial=0, averages=dict.fromkeys(names, float)) for names in ("a", "ab"))
    with pytest.raises(ValueError):
        vd.measures(two, vd.start(one))
