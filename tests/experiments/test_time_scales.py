"""A model that states no resolution runs in any unit of time."""

import math

import pytest

import verides as vd
from verides.flow import Flow, Pool, Source


def machine(up, down=None, **settings):
    """It is up for a share up / (up + down) of the time, which by default is 3/4."""
    working, mending = vd.Exponential(mean=up), vd.Exponential(mean=down or up / 3)

    def fail(is_up, now):
        return 0, [vd.schedule(mend, now, after=mending)]

    def mend(is_up, now, since):
        return 1, [vd.observe("repair", now - since), vd.schedule(fail, after=working)]

    first = [vd.schedule(fail, after=working)]
    return vd.Model(
        initial=1, events=[fail, mend], start=first, averages={"up": lambda n: n}, **settings
    )


def near(found, truth):
    return abs(found.mean - truth) <= 2 * found.half_width <= 0.2 * truth


@pytest.mark.parametrize("unit", [1e-15, 1e-7, 1e6, 1e9, 1e20])
def test_the_unit_of_time_changes_no_figure(unit):
    found = vd.run(machine(3 * unit), until=4000 * unit, engine="reference").measures
    assert near(found["up"], 0.75) and near(found["repair"], unit)


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_both_engines_choose_the_same_run_on_a_fitted_clock(unit):
    native, reference = (
        vd.run(machine(3 * unit), budget=8000, engine=engine) for engine in ("native", "reference")
    )
    assert native.measures == reference.measures and near(native.measures["up"], 0.75)


def test_a_clock_that_is_made_coarser_still_carries_the_shortest_delay():
    found = vd.run(machine(1e9, 0.01), events=2000, engine="reference").measures
    assert near(found["repair"], 0.01)


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_scales_that_no_clock_spans_are_refused(engine):
    with pytest.raises(vd.LimitError, match="No 64-bit clock spans both"):
        vd.run(machine(1e12, 0.01), until=1e15, engine=engine)


@pytest.mark.parametrize(("servers", "rate"), [(3, 1), (7, 0.3)])
def test_constant_times_at_full_load_keep_their_ties(servers, rate):
    queue = vd.load(f"D/D/{servers}", arrival_rate=servers * rate, service_rate=rate)
    found = vd.run(queue, events=200, engine="reference").measures
    assert (found["p_wait"].mean, found["Wq"].mean) == (0, 0)


@pytest.mark.parametrize("unit", [1e-10, 1e10])
def test_a_race_is_checked_the_same_in_any_unit(unit):
    def timeout(winner, now):
        return winner or 2, []

    def reply(winner, now):
        return winner or 1, []

    def verdict(to_reply):
        start = [vd.schedule(reply, after=to_reply * unit), vd.schedule(timeout, after=2 * unit)]
        claim = {"in time": lambda winner: winner != 2}
        model = vd.Model(initial=0, events=[timeout, reply], start=start, invariants=claim)
        return vd.check(model, budget=5)["in time"].verdict

    assert (verdict(1), verdict(3)) == ("proved", "violated")


def test_listed_arrivals_a_tenth_of_a_nanosecond_apart_do_not_meet():
    packets = Source("packet", times=[n * 1e-10 for n in range(50)])
    found = vd.run(Flow(packets.then(Pool("link").use(5e-11))), engine="reference").measures
    assert found["link.wait"].mean == 0
    assert found["time_in_system"].mean == pytest.approx(5e-11, rel=1e-6, abs=0)


def test_a_stated_resolution_is_kept():
    with pytest.raises(vd.LimitError, match="the clock ends at"):
        vd.run(machine(1e9, resolution=1e-9), until=1e12, engine="reference")


def test_a_start_in_epoch_milliseconds():
    model = machine(3000, start_time=1.7e12)
    assert near(vd.run(model, until=1.7e12 + 4e6, engine="reference").measures["up"], 0.75)


def test_a_run_on_a_fitted_clock_is_resumed_on_it(tmp_path):
    model, file = machine(3e9), tmp_path / "run.json"
    vd.run(model, until=2e11, save=file, engine="reference")
    resumed = vd.run(model, until=4e11, resume=file, engine="reference")
    assert resumed.measures == vd.run(model, until=4e11, engine="reference").measures


def test_the_other_jobs_fit_the_clock_too():
    slow = machine(3e10)
    assert vd.trace(slow, events=9).rows[-1].time > 1e10
    chance = vd.probability(slow, lambda n: n == 0, until=3e10, reps=300, engine="reference")
    assert chance.low < 1 - math.exp(-1) < chance.high
    swept = vd.sweep(lambda up=1.0: machine(up), {"up": [1e-10]}, events=2000, engine="reference")
    assert near(swept[0].measures["up"], 0.75)
    assert vd.solve(machine(3e-12))["up"].mean == pytest.approx(0.75)
    design = vd.Experiment(until=1e13, warmup=1e11, reps=5, expect={"up": vd.Expect(0.75, 0.1)})
    report = vd.report(slow, experiment=design)
    assert report.verdict == "pass"
