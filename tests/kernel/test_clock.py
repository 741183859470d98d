"""The clock's arithmetic, at the edges that docs/semantics.md states."""

import math

import pytest

import verides as vd
from verides.kernel import clock
from verides.kernel.clock import BEYOND, NEVER


def test_a_resolution_gives_a_whole_number_of_ticks_where_it_nearly_does():
    assert [clock.ticks_per_unit(r) for r in (1e-9, 0.5, 4, 0.4)] == [1e9, 2, 0.25, 2.5]
    for resolution in (0, -1, math.inf, math.nan):
        with pytest.raises(vd.ModelError, match="positive"):
            clock.ticks_per_unit(resolution)


def test_a_delay_becomes_ticks():
    assert [clock.delay_ticks(x, 10, True) for x in (0, 0.14, 0.16)] == [0, 1, 2]
    assert [clock.delay_ticks(x, 10, False) for x in (0, 0.01, 0.11, 0.2)] == [1, 1, 2, 2]
    late = [clock.delay_ticks(x, 1, True) for x in (9e18, 9.2e18, math.inf)]
    assert late == [9 * 10**18, 2**63 - 2, 2**63 - 1]


def test_time_past_the_end_of_the_clock_stays_there():
    ticks = (3, BEYOND - 6, BEYOND - 5, BEYOND - 4, BEYOND, NEVER)
    assert [clock.due_after(5, t) for t in ticks] == [8, BEYOND - 1, *[BEYOND] * 3, NEVER]
    assert [clock.remaining_at(5, due) for due in (8, BEYOND, NEVER)] == [3, BEYOND, NEVER]


@pytest.mark.parametrize(
    ("typical", "exact", "now", "per_unit", "blurred"),
    [
        (0, False, 0, 1e9, False),
        (999.5e-9, False, 0, 1e9, True),
        (1000 / 2**30, False, 0, 2**30, False),
        (0.5e-9, False, 0, 1e9, True),
        (5e-9, True, 0, 1e9, False),
        (100.05e-9, True, 0, 1e9, False),
        (100.2e-9, True, 0, 1e9, True),
        (1, False, 0, 1, False),
        (0.99, False, 0, 1, True),
        (0.001, True, 0, 1, False),
        (0.0009, True, 0, 1, True),
        (1e-14, True, 1, 1e9, False),
        (1e-14, False, 1, 1e9, True),
        (1e-12, True, 10, 1e9, True),
        (1e-12, True, 1000, 1e9, False),
    ],
)
def test_which_delays_the_ticks_misstate(typical, exact, now, per_unit, blurred):
    assert clock.is_blurred(typical, exact, now, per_unit) is blurred


def test_ten_misstated_delays_and_one_in_a_hundred_are_too_many():
    cases = [(9, 9), (10, 1000), (10, 1001)]
    assert [clock.too_many_blurred(*case) for case in cases] == [False, True, False]


def test_an_instant_is_the_nearest_tick_within_the_clock():
    assert [clock.instant_ticks(t, 10, "until") for t in (0, 0.14, 0.16)] == [0, 1, 2]
    for time in (-0.1, math.inf, math.nan):
        with pytest.raises(vd.ModelError, match="until must be a finite time"):
            clock.instant_ticks(time, 10, "until")
    with pytest.raises(vd.LimitError):
        clock.instant_ticks(9.2e18, 1, "until")


def test_a_limit_says_where_the_clock_ends_and_what_to_set():
    with pytest.raises(vd.LimitError, match=r"resolution 1e-09 .* at 9\.2e\+09.*=0\.0001\)"):
        clock.instant_ticks(1e12, 1e9, "until")
    late = str(clock.out_of_range("e", 1e9))
    assert "after 9.2e+09" in late and "resolution 1e-09" in late and "=1e-06)" in late
    fine = str(clock.too_fine("e", 2e-10, 1e9))
    assert "resolution 1e-09" in fine and "=1e-16)" in fine


def test_the_resolution_that_is_advised_is_the_nearest_power_of_ten():
    with pytest.raises(vd.LimitError, match=r"=0\.001\)"):
        clock.instant_ticks(4e12, 1e9, "until")
