"""The same arrival and service times give the same waits and exits as in SimPy and in Ciw.

Times are large whole numbers, so that all arithmetic is exact and no two events tie.
"""

import math
import random
from itertools import accumulate, pairwise
from types import SimpleNamespace

import ciw
import pytest
import simpy

from tests.flow.rig import at, jobs, own, run
from verides.flow import Pool, Timetable

JOBS, UNIT = 200, 1_000_000
END = 2000 * UNIT


def given(servers):
    """Each job's own figures, at a load of about 1."""
    chance = random.Random(servers)

    def times(mean):
        return [1 + round(chance.expovariate(1 / mean) * UNIT) for _ in range(JOBS)]

    return SimpleNamespace(
        arrival=list(accumulate(times(1))),
        work=times(servers),
        more=times(1),
        patience=times(2),
        rank=[chance.randrange(3) for _ in range(JOBS)],
    )


def ours(data, *steps):
    source = jobs(*data.arrival, ids=range(JOBS), **vars(data))
    seen = run(source.then(steps, at("end")), until=END)
    assert seen["unfinished"].mean == 0
    return {int(job): time for job, time in seen("end").items()}, seen


def in_simpy(data, journey, **resources):
    env, ends = simpy.Environment(), {}
    made = {name: kind(env, size) for name, (kind, size) in resources.items()}

    def job(number):
        own = SimpleNamespace(**{name: values[number] for name, values in vars(data).items()})
        yield env.timeout(own.arrival)
        if (yield from journey(env, own, **made)):
            ends[number] = env.now

    for number in range(JOBS):
        env.process(job(number))
    env.run()
    return ends


class Own(ciw.dists.Distribution):
    """Ciw numbers its customers from 1 as they come."""

    def __init__(self, values):
        self.values = values

    def sample(self, t=None, ind=None):
        return self.values[ind.id_number - 1]


def in_ciw(data, servers, *, ranked=False, preemption=False, **settings):
    """`servers` has an entry for each station of a line. Settings by class are given once."""
    ranks = data.rank if ranked else [0] * JOBS
    classes, size = {str(rank): rank for rank in sorted(set(ranks))}, len(servers)

    def arrivals(rank):
        times = [0, *(t for t, own in zip(data.arrival, ranks, strict=True) if own == rank)]
        gaps = ciw.dists.Sequential([*(b - a for a, b in pairwise(times)), math.inf])
        return [gaps] + [None] * (size - 1)

    onward = [[float(j == i + 1) for j in range(size)] for i in range(size)]
    network = ciw.create_network(
        arrival_distributions={name: arrivals(rank) for name, rank in classes.items()},
        service_distributions={name: [Own(data.work), Own(data.more)][:size] for name in classes},
        routing=dict.fromkeys(classes, onward),
        number_of_servers=servers,
        priority_classes=(classes, [preemption] * size),
        **settings,
    )
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(END)
    records = simulation.get_all_records(only=["service"])
    return {each.id_number - 1: each.exit_date for each in records if each.node == size}


def serving(env, job, desk):
    with desk.request() as turn:
        yield turn
        yield env.timeout(job.work)
    return True


SERVERS = pytest.mark.parametrize("servers", [1, 3])


@SERVERS
def test_first_come_first_served(servers):
    data = given(servers)
    found, seen = ours(data, Pool("desk", servers).use(own("work")))
    theirs = in_simpy(data, serving, desk=(simpy.Resource, servers))
    assert found == theirs == in_ciw(data, [servers])
    waits = [theirs[job] - data.work[job] - data.arrival[job] for job in range(JOBS)]
    assert (seen["desk.wait"].total, seen["desk.wait"].max) == (sum(waits), max(waits))


@SERVERS
def test_last_come_first_served(servers):
    data = given(servers)
    found, _ = ours(data, Pool("desk", servers, order="lifo").use(own("work")))
    assert found == in_ciw(data, [servers], service_disciplines=[ciw.disciplines.LIFO])


@SERVERS
def test_priority(servers):
    def journey(env, job, desk):
        with desk.request(priority=job.rank) as turn:
            yield turn
            yield env.timeout(job.work)
        return True

    data = given(servers)
    found, _ = ours(data, Pool("desk", servers).use(own("work"), priority=own("rank")))
    assert found == in_simpy(data, journey, desk=(simpy.PriorityResource, servers))
    assert found == in_ciw(data, [servers], ranked=True)


@SERVERS
@pytest.mark.parametrize("rework", ["resume", "restart"])
def test_preemption(servers, rework):
    def journey(env, job, desk):
        """SimPy would put a victim at the back, so its priority includes its time of arrival."""
        left = job.work
        while True:
            with desk.request(priority=(job.rank, job.arrival), preempt=left == job.work) as turn:
                yield turn
                began = env.now
                try:
                    yield env.timeout(left)
                    return True
                except simpy.Interrupt:
                    left -= env.now - began if rework == "resume" else 0

    data = given(servers)
    step = Pool("desk", servers).use(own("work"), priority=own("rank"), preempted=rework)
    found, seen = ours(data, step)
    assert seen["desk.interruptions"].total > 20
    assert found == in_simpy(data, journey, desk=(simpy.PreemptiveResource, servers))
    if servers == 1:  # Among equals, Ciw's victim is the last to have started, not to have asked.
        assert found == in_ciw(data, [servers], ranked=True, preemption=rework)


@SERVERS
def test_reneging(servers):
    def journey(env, job, desk):
        with desk.request() as turn:
            if turn in (yield turn | env.timeout(job.patience)):
                yield env.timeout(job.work)
                return True

    data = given(servers)
    found, _ = ours(data, Pool("desk", servers).use(own("work"), patience=own("patience")))
    assert len(found) < JOBS - 20
    assert found == in_simpy(data, journey, desk=(simpy.Resource, servers))
    assert found == in_ciw(data, [servers], reneging_time_distributions={"0": [Own(data.patience)]})


@SERVERS
def test_loss(servers):
    data = given(servers)
    found, _ = ours(data, Pool("desk", servers, room=2).use(own("work")))
    assert len(found) < JOBS - 10
    assert found == in_ciw(data, [servers], queue_capacities=[2])


@pytest.mark.parametrize(
    ("servers", "levels", "off_shift"),
    [(1, [2, 0], "finish"), (1, [2, 0], "evict"), (3, [2, 5, 3], "evict")],
)
def test_shifts(servers, levels, off_shift):
    """Ciw changes the whole crew, which for "finish" matches ours only across a long break."""
    data, length = given(servers), 15 * UNIT
    pool = Pool("desk", Timetable(levels, every=length), off_shift=off_shift)
    changes = [length * (turn + 1) for turn in range(len(levels))]
    schedule = ciw.Schedule(levels, changes, preemption=off_shift == "evict" and "resume")
    assert ours(data, pool.use(own("work")))[0] == in_ciw(data, [schedule])


@SERVERS
@pytest.mark.parametrize("room", [0, 2])
def test_blocking(servers, room):
    def journey(env, job, first, places, second):
        with first.request() as turn:
            yield turn
            yield env.timeout(job.work)
            place = places.request()
            yield place
        yield from serving(env, SimpleNamespace(work=job.more), second)
        places.release(place)
        return True

    data = given(servers)
    second = Pool("second", room=room, full="block")
    found, seen = ours(data, Pool("first", servers).use(own("work")), second.use(own("more")))
    assert seen["second.blocked"].total > 0
    sizes = {"first": servers, "places": room + 1, "second": 1}
    assert found == in_simpy(data, journey, **{k: (simpy.Resource, n) for k, n in sizes.items()})
    assert found == in_ciw(data, [servers, 1], queue_capacities=[math.inf, room])
