"""Models as parts of a larger one."""

import pickle

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.kernel.rigs import final_state, measured, queue, run, violation_of


def admit(beds, now):
    return beds + 1, [vd.count("admitted"), vd.schedule(leave, after=4)]


def leave(beds, now):
    return beds - 1, []


ward = vd.Model(
    initial=0,
    events=[leave, admit],
    start=[vd.schedule(admit, after=1)],
    invariants={"fits": lambda beds: beds <= 2, "due": lambda beds, due: due(leave) == beds},
    averages={"beds": float},
    derived={"stay": lambda m: m["beds"].total / m["admitted"].total},
)


def with_ambulances(number):
    def ambulance(s, now):
        return s, [vd.schedule(vd.part("west", admit))]

    start = [vd.schedule(ambulance, after=2)] * number
    gap = {"gap": lambda m: m["west.stay"].mean - m["east.stay"].mean}
    return evolve(vd.compose(east=ward, west=ward), events=[ambulance], start=start, derived=gap)


def test_each_copy_has_its_own_state_events_and_measures():
    found = measured(with_ambulances(1), until=10)
    assert {name: measure.mean for name, measure in found.items()} == {
        **{"east.admitted": 1, "east.beds": 0.4, "east.stay": 4},
        **{"west.admitted": 2, "west.beds": 0.8, "west.stay": 4, "gap": 0},
    }


def test_a_violation_names_the_copy():
    broken = violation_of(with_ambulances(2))
    assert (broken.contract, broken.event) == ("west.fits", "west.admit")
    assert broken.changes == [("west", 2, 3)]


def test_copies_draw_apart_and_do_not_disturb_each_other():
    cell = queue(vd.Exponential(mean=2), vd.Exponential(mean=1))
    both = measured(vd.compose(a=cell, b=cell), until=50)
    assert both["a.wait"] != both["b.wait"]
    assert both["b.wait"] == measured(vd.compose(b=cell), until=50)["b.wait"]


def test_parts_nest_and_their_snapshots_pickle():
    model = vd.compose(town=vd.compose(east=ward, west=ward))
    snapshot = run(model, until=2).snapshot
    assert vd.measures(model, snapshot)["town.west.beds"].mean == 0.5
    assert pickle.loads(pickle.dumps(snapshot)) == snapshot


@frozen
class Hospital:
    ward: int = 0
    home: int = 0


def test_a_part_can_schedule_an_event_of_the_whole():
    def go_home(s, now):
        return evolve(s, home=s.home + 1), []

    def discharge(n, now):
        return n + 1, [vd.schedule(go_home, after=1)]

    inner = vd.Model(initial=0, events=[discharge], start=[vd.schedule(discharge)])
    whole = vd.Model(initial=Hospital(), events=[go_home], parts={"ward": inner})
    assert final_state(whole) == Hospital(1, 1)


def test_a_part_keeps_its_settings():
    late = evolve(ward, start_time=8, burst_limit=500_000, resolution=1e-3)
    plan = vd.compose(a=late, b=late).plan
    assert (plan.start_ticks, plan.burst_limit) == (8000, 500_000)
    with pytest.raises(vd.ModelError, match="the same start_time"):
        vd.compose(a=late, b=evolve(ward, start_time=9))
