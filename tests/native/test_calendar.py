"""The native calendar gives out events in the reference kernel's order, at every size."""

import math

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.campaigns import slow
from tests.native.twins import agree, natively

SPREAD = vd.Hyperexponential(chances=[0.6, 0.3, 0.1], means=[1e-3, 1.0, 1e4])


@frozen
class Crowd:
    size: int
    ties: bool
    digest: int = 0
    """Depends on the order in which all the events so far have fired."""


def folded(s, number):
    return evolve(s, digest=(s.digest * 31 + number) % 1_000_003)


def wait(s):
    return vd.DiscreteUniform(low=0, high=3) if s.ties else SPREAD


def arm(s, now):
    timers = [vd.schedule(ring, k, after=wait(s)) for k in range(s.size)]
    return s, [*timers, vd.schedule(ring, -1, after=math.inf)]


def ring(s, now, k):
    return folded(s, k), [vd.schedule(ring, k, after=wait(s), priority=s.digest % 3)]


RINGING = vd.Model(initial=Crowd(1, False), events=[arm, ring], start=[vd.schedule(arm)])


def crowd(model, size, ties):
    return evolve(vd.start(model), state=Crowd(size, ties))


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("size", [1, 39, 41, 150, slow(3000)])
def test_timers_that_rearm(size, ties):
    assert agree(RINGING, crowd(RINGING, size, ties), events=8000)["stop"] == "events"


def hire(s, now):
    jobs = [vd.schedule(work, k % 50, k * 0.5, after=wait(s)) for k in range(s.size)]
    return s, [*jobs, vd.schedule(meddle)]


def work(s, now, team, badge):
    return folded(s, team), [vd.schedule(work, team, badge, after=wait(s))]


def meddle(s, now, *, pick=vd.draw(vd.DiscreteUniform(low=0, high=9999))):
    team, again = pick % 51, vd.schedule(meddle, after=0.25 if s.ties else 1e-4)
    badge = pick % s.size * 0.5
    match pick % 7:
        case 0:
            return s, [vd.cancel(work), vd.schedule(work, team, -0.0, after=wait(s)), again]
        case 1:
            return s, [vd.pause(work, team), again]
        case 2:
            return s, [vd.resume(work, team), vd.resume(work), again]
        case 3:
            return s, [vd.pause(work, team, 0.0), vd.pause(work, team, badge), again]
    return s, [vd.cancel(work, team), vd.schedule(work, team, badge, after=wait(s)), again]


MEDDLING = vd.Model(
    initial=Crowd(1, False),
    events=[hire, work, meddle],
    start=[vd.schedule(hire)],
    invariants={"teams": lambda s, pending: pending(work, 3) <= pending(work)},
)


@pytest.mark.parametrize(("size", "ties"), [(5, False), (200, True), slow(600, False)])
def test_cancelling_and_pausing_by_key(size, ties):
    halfway = natively(MEDDLING, crowd(MEDDLING, size, ties), events=3000).snapshot
    agree(MEDDLING, crowd(MEDDLING, size, ties), events=3000)
    agree(MEDDLING, halfway, events=4000)


def test_a_burst_at_one_instant_runs_but_a_zero_delay_loop_does_not():
    def burst(n, now):
        return n, [vd.schedule(spark, k, after=1, priority=k % 5) for k in range(10_000)]

    def spark(n, now, k):
        return (n * 31 + k) % 1_000_003, [vd.schedule(spark, k)] * (k == 9999)

    model = vd.Model(initial=0, events=[burst, spark], start=[vd.schedule(burst)], burst_limit=50)
    found = agree(model, until=2)
    assert "zero-delay loop" in found["violation"]
    assert found["counters"][0] > 10_000


def test_the_clock_refuses_what_it_cannot_carry():
    def tick(delay, now):
        return delay, [vd.schedule(tick, after=delay)]

    model = vd.Model(initial=1e-10, events=[tick], start=[vd.schedule(tick)])
    assert "cannot carry" in agree(model, until=1)["limit"]
    far = evolve(vd.start(model), state=4e9)
    assert "clock ends" in agree(model, far)["limit"]
    assert agree(model, far, until=9e9)["stop"] == "time"
    assert agree(model, evolve(far, state=math.inf))["stop"] == "empty"
