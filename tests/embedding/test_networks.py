import pytest

import verides as vd
from verides.flow import Network, Station


def ring():
    model = Network([Station("a", 10), Station("b", 1)], [[0, 1], [1, 0]], population=4)
    sim = vd.Simulation(model, engine="reference")
    sim.advance(5)
    return sim


def test_new_servers_take_those_who_wait():
    fork = ring().fork({"a.servers": 3})
    assert [event.time for event in fork.pending()] == [10, 15, 15]
    assert len(fork.state.stations[0].waiting) == 1


def test_a_population_may_rise():
    fork = ring().fork({"population": 6})
    fork.advance(6)
    assert len(fork.state.stations[0].waiting) == 5


def test_a_population_cannot_fall_below_those_inside():
    with pytest.raises(vd.ModelError, match="population is 3, and 4 are inside"):
        ring().fork({"population": 3})
    shop = vd.load("M/D/1/inf/N", N=5, arrival_rate=100, service_rate=0.01)
    sim = vd.Simulation(shop, engine="reference")
    sim.advance(50)
    with pytest.raises(vd.ModelError, match="population is 3, and 5 are inside"):
        sim.fork({"population": 3})
