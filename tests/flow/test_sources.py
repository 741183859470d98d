"""Who comes, and when."""

import math
import statistics

import pytest
from attrs import frozen

import verides as vd
from tests.flow.rig import jobs, own, run
from verides.flow import Flow, Pool, Source, Timetable, Variable, delay, leave, record


def arrivals(*steps, until=10, **settings):
    noted = record("came", key=lambda e, w: round(w.now))
    seen = run(Source("job", **settings).then(noted, *steps), until=until)
    counts = {int(name[5:-1]): m.total for name, m in seen.items() if name.startswith("came[")}
    return [time for time in sorted(counts) for _ in range(int(counts[time]))]


@pytest.mark.parametrize(
    ("settings", "times"),
    [
        ({"gap": 3}, [3, 6, 9]),
        ({"gap": 3, "first": 0}, [0, 3, 6, 9]),
        ({"gap": 3, "limit": 2}, [3, 6]),
        ({"gap": 3, "limit": 0}, []),
        ({"gap": 3, "batch": 2, "limit": 2}, [3, 3, 6, 6]),
        ({"gap": 3, "batch": vd.Sequence(values=[2, 0, 1])}, [3, 3, 9]),
        ({"gap": 3, "batch": lambda e, w: int(w.now) // 3}, [3, 6, 6, 9, 9, 9]),
        ({"gap": lambda e, w: w.now + 1}, [1, 3, 7]),
        ({"gap": vd.Sequence(values=[1, 2], then=math.inf)}, [1, 3]),
        ({"times": [0, 0, 4, 10, 11]}, [0, 0, 4, 10]),
        ({"times": [1, 2, 3], "limit": 2}, [1, 2]),
        ({"times": [1, 2], "batch": 2}, [1, 1, 2, 2]),
        ({"times": []}, []),
        ({"rate": 0}, []),
        ({"rate": Timetable({0: 0})}, []),
        ({"rate": Timetable([0, 0], every=1)}, []),
    ],
)
def test_arrival_times(settings, times):
    assert arrivals(**settings) == times


@pytest.mark.parametrize(
    ("settings", "times"),
    [
        ({"population": 2}, [0, 0, 4, 8]),
        ({"population": 2, "gap": 1}, [1, 1, 6, 10]),
        ({"population": 2, "limit": 3}, [0, 0, 4]),
        ({"population": 3, "limit": 2}, [0, 0]),
        ({"population": 0}, []),
    ],
    ids=str,
)
def test_a_member_of_a_population_comes_again_after_leaving(settings, times):
    assert arrivals(Pool("server").use(4), **settings) == times


def test_a_member_who_is_turned_away_comes_again_too():
    times = arrivals(Pool("server", room=0).use(5), population=2, gap=2)
    assert times == [2, 2, 4, 6, 8, 9]


def test_a_timetable_of_rates_gives_a_poisson_count_in_each_period():
    rates = Timetable([4, 0, 1], every=2)
    noted = record("came", key=lambda e, w: int(w.now // 2) % 3)
    model = Flow(Source("call", rate=rates).then(noted))
    found = vd.run(model, until=12, reps=200, engine="reference").measures
    assert "came[1]" not in found
    for name, mean in (("came[0]", 16), ("came[2]", 4)):
        assert found[name].mean == pytest.approx(mean, abs=4 * math.sqrt(mean / 200))
        assert statistics.variance(found[name].values) == pytest.approx(mean, rel=0.4)


@frozen
class Order:
    size: int = vd.draw(vd.Sequence(values=[1, 2, 6]))
    due: float = 0.0
    price: int = 5


def test_attributes_come_from_draws_defaults_and_the_source():
    orders = Source(Order, times=[1, 2, 3], attributes={"due": lambda e, w: w.now + 10})
    seen = run(orders.then([record(name, own(name)) for name in ("size", "due", "price")]))
    assert seen.means("size", "due", "price", "order") == (3, 12, 5, 3)


def test_each_member_of_a_batch_draws_its_own_attributes():
    size = run(Source(Order, times=[1], batch=3).then(record("size", own("size"))))["size"]
    assert (size.min, size.max) == (1, 6)


def test_sources_of_different_types_share_a_pool():
    desk = Pool("desk")
    orders = Source(Order, times=[0, 0]).then(desk.use(own("size")))
    seen = run(orders, jobs(1, name="call", talk=[4]).then(desk.use(own("talk"))))
    assert seen.means("arrivals", "order.arrivals", "call.arrivals") == (3, 2, 1)
    assert seen.means("order.time", "call.time") == (2, 6)


def test_a_gap_may_read_the_world():
    pace = Variable("pace", 1)
    assert arrivals(pace.add(1), gap=lambda e, w: w[pace], limit=1) == [1]


def test_adding_a_step_moves_no_stream():
    def waits(*more):
        source = Source("job", rate=1).then(*more, Pool("server").use(vd.Exponential(mean=0.8)))
        return run(source, until=50)["server.wait"]

    assert waits() == waits(record("noise", vd.Uniform(low=0, high=1)))


def test_parameters_are_set_by_address(tmp_path):
    (tmp_path / "spec.py").write_text(
        "from verides.flow import *\n"
        "model = Flow(Source('job', gap=1, limit=2).then(Pool('server').use(5)), until=50)\n"
    )

    def wait(**changes):
        result = vd.run(vd.load(tmp_path / "spec.py", **changes), engine="reference")
        assert result.time == 50
        return result.measures["server.wait"].mean

    assert (wait(), wait(**{"server.units": 2}), wait(**{"job.gap": 3})) == (2, 0, 1)


def test_a_source_with_no_steps_only_counts():
    assert run(Source("job", gap=1), until=3).means("job", "throughput") == (3, 3)


def test_the_name_of_a_source_is_its_way_out():
    source = Source(Order, times=[1], name="rush")
    assert run(source.then(delay(2), leave())).means("rush", "rush.time") == (1, 2)
