"""Fitting the clock to a model that states no resolution, as docs/semantics.md tells it."""

import math
import pickle

import pytest

import verides as vd
from tests.kernel.rigs import note, run, scripted
from verides.kernel import clock
from verides.kernel.clock import ClockError, Fitted
from verides.kernel.tuning import at_resolution, is_free, on_a_fitting_clock


@pytest.mark.parametrize(
    ("start_time", "delays", "fitted"),
    [
        (0, [], None),
        (0, [1e-12], None),
        (0, [1e-12, 1e-8], 1e-14),
        (0, [1e-12, 9.999e-7], 1e-12),
        (0, [1e-12, 1.0001e-6], None),
        (0, [1e-12, 0], None),
        (0, [1e-290, 1e-290], None),
        (1e-13, [1e-12, 1e-12], None),
        (0, [9.1e9, 1e15], None),
        (0, [9.2e9, 1e15], 1e-5),
        (9.2e9 - 0.5, [], None),
        (6e11, [4e11], 1e-3),
        (math.inf, [], None),
        ("noon", [1, 2], None),
    ],
)
def test_the_first_clock_is_the_default_unless_no_first_delay_suits_it(start_time, delays, fitted):
    resolution = clock.first_resolution(start_time, delays)
    assert (resolution, type(resolution)) == ((fitted, Fitted) if fitted else (1e-9, float))


@pytest.mark.parametrize(
    ("delays", "per_unit"),
    [
        ([1e-12, 1e-12], 1e18),
        ([vd.Exponential(mean=1e-12), 1e-13], 1e18),
        ([1e-12, 0], 1e9),
        ([1e12], 1e3),
        ([1e12, 0], 1e9),
        ([1e300], 1e9),
    ],
)
def test_the_first_delays_are_read_from_the_start_and_from_the_timers(delays, per_unit):
    *others, last = delays
    timer = vd.when(bool, lambda s, now: (s, []), after=last)
    plan = scripted(*(vd.schedule(note, 0, after=d) for d in others), events=[timer]).plan
    assert (plan.per_unit, plan.is_fitted) == (pytest.approx(per_unit), per_unit != 1e9)


def test_a_coarse_clock_may_round_only_if_its_author_chose_it():
    model = scripted(*[vd.schedule(note, 0, after=1.5)] * 10, resolution=1)
    assert run(model).snapshot.time == 2
    with pytest.raises(ClockError):
        run(at_resolution(model, 1))


def test_no_clock_is_finer_than_floats_allow():
    assert clock.ticks_per_unit(1e-305) == pytest.approx(1e305)
    with pytest.raises(vd.ModelError, match="finer than 1e-305"):
        clock.ticks_per_unit(9e-306)
    assert clock.power_of_ten(0) == 1e-305
    assert type(clock.too_fine("e", 1e-290, 1e9)) is ClockError
    hopeless = clock.too_fine("e", 9e-291, 1e9)
    assert type(hopeless) is vd.LimitError and "no clock can carry" in str(hopeless)


def bounds(error):
    return error.finest, error.coarsest


def test_a_failure_bounds_the_powers_of_ten_that_can_do():
    assert bounds(clock.too_fine("e", 2e-10, 1e9)) == (0, 1e-13)  # 2,000 ticks.
    assert bounds(clock.out_of_range("e", 1e9)) == (1e-8, math.inf)
    with pytest.raises(ClockError) as caught:
        clock.instant_ticks(1e12, 1e9, "until")
    assert bounds(caught.value) == (1e-6, math.inf)  # At 1e-7 the clock ends at 9.2e11.


def test_the_bounds_come_back_from_a_worker_and_stay_out_of_the_message():
    error = pickle.loads(pickle.dumps(ClockError("unfit", 1, 2)))
    assert (str(error), bounds(error)) == ("unfit", (1, 2))


def test_a_horizon_within_the_present_tick_is_not_in_the_past():
    assert run(scripted(resolution=1, start_time=2), until=1.9).snapshot.time == 2


def test_a_resolution_stated_in_any_part_is_the_authors():
    free, stated = scripted(), scripted(resolution=1e-9)
    models = [
        free,
        at_resolution(free, 1),
        vd.compose(a=free),
        stated,
        vd.compose(a=free, b=stated),
    ]
    assert [*map(is_free, models)] == [True, True, True, False, False]


def tried(*failures, until=None, **options):
    """The resolutions at which a job is started, if it fails with these bounds in turn."""
    seen = []

    def job(model):
        seen.append(model.resolution)
        if len(seen) <= len(failures):
            raise ClockError("unfit", **failures[len(seen) - 1])
        return seen

    return on_a_fitting_clock(scripted(**options), job, until)


def test_a_job_starts_again_with_room_to_spare_within_every_bound_so_far():
    assert tried() == [None]
    assert tried({"coarsest": 1e-12}, {"coarsest": 1e-16}) == [None, 1e-15, 1e-19]
    assert tried({"finest": 1e-6}, {"coarsest": 1e-4}) == [None, 1e-4, 1e-5]
    assert tried({"coarsest": 1e-12}, {"finest": 1e-12}) == [None, 1e-15, 1e-12]


def test_a_job_gives_up_where_no_clock_fits_or_the_clock_is_not_free():
    with pytest.raises(ClockError, match=r"need a resolution of 1e-12 or finer.* 1e-11 or coarser"):
        tried({"coarsest": 1e-12}, {"finest": 1e-11})
    with pytest.raises(ClockError, match="unfit"):
        tried({"finest": 1e-6}, resolution=1e-9)
    assert len(tried(*[{"finest": 1e-6}] * 7)) == 8
    with pytest.raises(ClockError, match="unfit"):
        tried(*[{"finest": 1e-6}] * 8)


def test_a_run_of_under_ten_thousand_ticks_starts_on_a_finer_clock():
    assert [tried(until=t) for t in (0, 1e-10, 9.9995e-6, 1e-5)] == [
        [None],
        [1e-22],
        [1e-17],
        [None],
    ]
    assert tried(until=2.000001, start_time=2) == [1e-18]
    assert tried(until=1e-6, resolution=1e-9) == [1e-9]
