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
