"""A port of ordinary size: its fault is found by overloading it, and its repair is proved."""

import pytest

import verides as vd
from verides.checking import steering
from verides.checking.inquiry import Inquiry
from verides.flow import Failure, Flow, Pool, Source, Stock, Timetable


def port(order):
    berth, tug, yard = Pool("berth", 3), Pool("tug", 2), Stock("yard", capacity=1500)
    crane = Pool("crane", 5, fails=Failure(gap=vd.Exponential(mean=100), repair=3))
    channel = Pool("channel", Timetable({0: 1, 8: 0}, period=12.4), off_shift="finish")
    tow, boxes = channel.use(vd.Uniform(low=0.5, high=1.5)), vd.DiscreteUniform(low=100, high=400)
    ships = Source("ship", rate=0.1, attributes={"boxes": boxes}).then(
        [berth.seize(), tug.seize()][::order],
        [tow, tug.release(), crane.use(lambda ship, w: ship.boxes / 30, units=2)],
        yard.put(lambda ship, w: ship.boxes),
        [tug.seize(), berth.release(), tow],
    )
    trucks = Source("truck", population=12).then(yard.take(2), Pool("gate", 9).use(0.4))
    return Flow(ships, trucks)


def test_a_rush_hour_finds_a_deadlock_that_ordinary_traffic_takes_long_to_meet(monkeypatch):
    inquiry, found = Inquiry(port(order=-1), 60, 0, None), []
    monkeypatch.setattr(inquiry, "admit", lambda play: found.extend(play.hits))
    steering.steer(inquiry)
    assert "no deadlock over tug, berth" in found


@pytest.mark.slow
def test_the_repaired_port_is_proved_with_the_bound_on_what_its_ships_bring():
    assert vd.check(port(order=1), budget=300).to_json()["verdict"] == "proved"
