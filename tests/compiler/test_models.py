"""Models in many hands: each compiles for a proof, and runs natively as the kernel runs it."""

import bisect
import dataclasses
import enum
import functools
import heapq
import math
import operator
from typing import Annotated, NamedTuple

import icontract
import numpy as np
import pytest
from attrs import evolve, field, frozen

import verides as vd
from tests.compiler.interpreter import assert_well_formed
from tests.native.twins import agree
from verides.compiler import Purpose, compile_model


def clinic():
    class Triage(enum.IntEnum):
        URGENT = 0
        ROUTINE = 1

    @dataclasses.dataclass(frozen=True)
    class Patient:
        id: int
        triage: Triage
        arrived: float
        started: bool = False

    @dataclasses.dataclass(frozen=True)
    class Clinic:
        waiting: vd.PriorityQueue = vd.PriorityQueue()
        seen: Patient | None = None
        issued: vd.Count = 0

    def admit(s, patient):
        if patient.started:
            effect = vd.resume(leave, patient.id)
        else:
            effect = vd.schedule(leave, patient.id, after=vd.Lognormal(mean=0.7, sd=0.3))
        return dataclasses.replace(s, seen=dataclasses.replace(patient, started=True)), [effect]

    triage = vd.Discrete(chances={Triage.URGENT: 0.3, Triage.ROUTINE: 0.7})

    def arrive(s, now, *, triage=vd.draw(triage)):
        patient = Patient(s.issued, triage, now)
        s = dataclasses.replace(s, issued=s.issued + 1)
        effects = [vd.schedule(arrive, after=vd.Exponential(mean=1))]
        if s.seen and s.seen.triage <= triage:
            return dataclasses.replace(s, waiting=s.waiting.push(patient, (triage, now))), effects
        if s.seen:
            effects.append(vd.pause(leave, s.seen.id))
            rank = s.seen.triage, s.seen.arrived
            s = dataclasses.replace(s, waiting=s.waiting.push(s.seen, rank))
        s, more = admit(s, patient)
        return s, effects + more

    @icontract.require(lambda s, who: s.seen.id == who)
    def leave(s, now, who):
        effects = [vd.observe(f"stay of {s.seen.triage.name.lower()}", now - s.seen.arrived)]
        if not s.waiting:
            return dataclasses.replace(s, seen=None), effects
        patient, rest = s.waiting.pop()
        s, more = admit(dataclasses.replace(s, waiting=rest), patient)
        return s, [*effects, *more]

    return vd.Model(initial=Clinic(), events=[leave, arrive], start=[vd.schedule(arrive)])


def inventory():
    class Stock(NamedTuple):
        on_hand: int = 40
        on_order: int = 0
        recent: tuple = ()

    policy = {"reorder at": 20, "up to": 60, "costs": {"setup": 32.0, "unit": 3}}

    @functools.lru_cache(maxsize=None)  # noqa: UP033
    def order_cost(amount):
        return policy["costs"]["setup"] + policy["costs"]["unit"] * amount

    def demand(s, now, *, size=vd.draw(vd.Poisson(mean=3))):
        s = s._replace(on_hand=s.on_hand - size, recent=(*s.recent, size)[-5:])
        return s, [vd.schedule(demand, after=vd.Exponential(rate=4))]

    def review(s, now):
        effects = [vd.schedule(review, after=1)]
        trend = math.ceil(sum(s.recent) / len(s.recent)) if s.recent else 0
        if (position := s.on_hand + s.on_order) < policy["reorder at"] + trend:
            amount = policy["up to"] - position
            effects += [
                vd.schedule(deliver, amount, after=vd.Uniform(low=0.5, high=1)),
                vd.count("cost", order_cost(amount)),
            ]
            s = Stock(**{**s._asdict(), "on_order": s.on_order + amount})
        return s, effects

    def deliver(s, now, amount):
        on_hand, on_order, recent = s
        return Stock(on_hand + amount, on_order - amount, recent), []

    return vd.Model(
        initial=Stock(),
        events=[deliver, demand, review],
        start=[vd.schedule(demand), vd.schedule(review)],
        averages={"short": lambda s: max(-s.on_hand, 0)},
    )


def lift():
    @frozen
    class Lift:
        floor: int = 0
        heading: str = "idle"
        calls: Annotated[frozenset[vd.Count], vd.Capacity(12)] = frozenset()

    def call(s, now, *, floor=vd.draw(vd.DiscreteUniform(low=0, high=11))):
        effects = [vd.schedule(call, after=vd.Exponential(mean=3))]
        if s.heading == "idle":
            effects.append(vd.schedule(move))
            s = evolve(s, heading="up")
        return evolve(s, calls=s.calls | {floor}), effects

    def move(s, now):
        calls = s.calls - {s.floor}
        above = {floor for floor in calls if floor > s.floor}
        match s.heading, bool(above), bool(calls - above):
            case _, False, False:
                return Lift(s.floor), []
            case ("up", True, _) | (_, True, False):
                heading = "up"
            case _:
                heading = "down"
        floor = s.floor + {"up": 1, "down": -1}[heading]
        return Lift(floor, heading, frozenset(calls)), [vd.schedule(move, after=1.5)]

    return vd.Model(
        initial=Lift(),
        events=[move, call],
        start=[vd.schedule(call)],
        invariants={"in the shaft": lambda s: s.floor in range(12)},
    )


def crew():
    @frozen
    class Crew:
        idle: frozenset = frozenset({"ann", "bo", "cy"})
        out: frozenset = frozenset()

    def dispatch(s, now):
        who = next(iter(s.idle))
        back = vd.schedule(returns, who, after=vd.Exponential(mean=2), stream=("trip", who))
        return Crew(s.idle - {who}, s.out.union([who])), [back, vd.count("trips", key=who)]

    def returns(s, now, who):
        return Crew(frozenset({*s.idle, who}), frozenset(w for w in s.out if w != who)), []

    return vd.Model(
        initial=Crew(),
        events=[returns, vd.when(lambda s: s.idle, dispatch, after=vd.Exponential(mean=1))],
        invariants={"in one place": lambda s: not s.idle & s.out},
    )


def retrying_protocol():
    class Sender:
        def __init__(self, loss, tries):
            self.loss, self.tries = loss, tries

        def send(self, s, now, *, luck=vd.draw(vd.Uniform(low=0, high=1))):
            number, attempt = s
            effects = [vd.schedule(self.expire, number, after=min(2**attempt, 8))]
            if luck >= self.loss:
                effects.append(vd.schedule(self.acknowledge, number, after=vd.Exponential(mean=1)))
            return s, effects

        def expire(self, s, now, number):
            if s[1] == self.tries:
                return (number + 1, 0), [vd.count("dropped"), vd.schedule(self.send)]
            return (number, s[1] + 1), [vd.schedule(self.send)]

        def acknowledge(self, s, now, number):
            if number != s[0]:
                return s, []
            return (number + 1, 0), [vd.cancel(self.expire, number), vd.schedule(self.send)]

    sender = Sender(loss=0.4, tries=3)
    events = [sender.acknowledge, sender.expire, sender.send]
    return vd.Model(initial=(0, 0), events=events, start=[vd.schedule(sender.send)])


def job_shop():
    routes = {"gear": ["lathe", "mill"], "shaft": ["saw", "lathe", "mill"], "pin": ["saw"]}
    times = {"saw": vd.Triangular(low=0, mode=1, high=2), "lathe": vd.Exponential(mean=1)}
    times["mill"] = vd.Constant(value=0.8)

    @frozen
    class Job:
        kind: str
        due: float
        step: int = 0

    @frozen
    class Shop:
        saw: tuple = ()
        lathe: tuple = ()
        mill: tuple = ()

    def join(s, job):
        name = routes[job.kind][job.step]
        line = list(getattr(s, name))
        bisect.insort(line, job, lo=min(1, len(line)), key=operator.attrgetter("due"))
        started = [vd.schedule(finish, name, after=times[name])] * (len(line) == 1)
        return evolve(s, **{name: tuple(line)}), started

    def release(s, now, *, kind=vd.draw(vd.Empirical(values=list(routes)))):
        s, effects = join(s, Job(kind, now + 3 * len(routes[kind])))
        return s, [*effects, vd.schedule(release, after=vd.Exponential(mean=1))]

    def finish(s, now, name):
        job, *rest = getattr(s, name)
        s = evolve(s, **{name: tuple(rest)})
        effects = [vd.schedule(finish, name, after=times[name])] if rest else []
        if job.step + 1 == len(routes[job.kind]):
            return s, [*effects, vd.observe("lateness", now - job.due, key=job.kind)]
        s, more = join(s, evolve(job, step=job.step + 1))
        return s, effects + more

    return vd.Model(initial=Shop(), events=[finish, release], start=[vd.schedule(release)])


@frozen
class Machine:
    wear: float = 0.0
    made: vd.Count = 0

    def worn(self):
        return evolve(self, wear=self.wear + 0.1, made=self.made + 1)

    def work(self, now):
        return self.worn(), [vd.schedule(type(self).work, after=vd.Exponential(mean=1 + self.wear))]


@frozen
class SelfCleaning(Machine):
    cleanings: vd.Count = 0

    def worn(self):
        after = super().worn()
        return after if after.wear < 1 else evolve(after, wear=0, cleanings=self.cleanings + 1)


def methods_of_the_state():
    return vd.Model(
        initial=SelfCleaning(), events=[Machine.work], start=[vd.schedule(Machine.work)]
    )


def network_in_numpy():
    routing = np.array([[0.0, 0.6, 0.4], [0.5, 0.0, 0.5], [1.0, 0.0, 0.0]])
    means, successor = np.array([1.0, 2.0, 0.5]), np.array([1, 2, 0])

    @frozen
    class Network:
        at: tuple[vd.Count, ...] = (4, 0, 0)
        work: float = 0.0

    def onward(s, node):
        return vd.Discrete(values=range(3), chances=routing[node])

    def serve(s, now, node, *, to=vd.draw(onward)):
        at = list(s.at)
        at[node] -= 1
        at[to if at[to] < 3 else successor[to]] += 1
        return Network(tuple(at), s.work + means[node]), [vd.observe("mean", means[node] / 2)]

    def service(s, node):
        return vd.Exponential(mean=means[node])

    timer = vd.when(lambda s, node: s.at[node] > 0, serve, over=3, after=service)
    return vd.Model(initial=Network(), events=[timer])


def batch_oven():
    @frozen(order=True)
    class Tray:
        due: float
        size: int = field(order=False)

    def load(heap, now, *, slack=vd.draw(vd.Uniform(low=1, high=9))):
        trays = list(heap)
        heapq.heappush(trays, Tray(now + slack, 1 + int(slack) % 3))
        return tuple(trays), [vd.schedule(load, after=vd.Exponential(mean=1))]

    def bake(heap, now):
        trays, batch = list(heap), []
        while trays and sum(tray.size for tray in batch) + trays[0].size <= 8:
            batch.append(heapq.heappop(trays))
        late = [vd.observe("late", now > tray.due) for tray in batch]
        return tuple(trays), [*late, vd.schedule(bake, after=3)]

    return vd.Model(initial=(), events=[load, bake], start=[vd.schedule(load), vd.schedule(bake)])


def ward_of_beds():
    @frozen
    class Bed:
        nights: vd.Count = 0
        occupant: int | None = None

    @frozen
    class Ward:
        beds: tuple[Bed, ...] = (Bed(),) * 30
        visits: vd.Array[vd.Count] = vd.Array([0] * 30)
        issued: int = 0

    def admit(s, now):
        again = vd.schedule(admit, after=vd.Exponential(mean=0.2))
        free = [k for k, bed in enumerate(s.beds) if bed.occupant is None]
        if len(free) == 0:
            return s, [again, vd.count("turned away")]
        k = min(free, key=s.visits.__getitem__)
        beds = (*s.beds[:k], evolve(s.beds[k], occupant=s.issued), *s.beds[k + 1 :])
        stay = vd.schedule(discharge, k, after=vd.Gamma(shape=2, scale=3))
        return Ward(beds, s.visits.set(k, s.visits[k] + 1), s.issued + 1), [again, stay]

    def discharge(s, now, k):
        beds = list(s.beds)
        beds[k] = Bed(beds[k].nights + 1)
        return evolve(s, beds=tuple(beds)), []

    return vd.Model(initial=Ward(), events=[discharge, admit], start=[vd.schedule(admit)])


MODELS = [
    *(clinic, inventory, lift, crew, retrying_protocol, job_shop, methods_of_the_state),
    *(network_in_numpy, batch_oven, ward_of_beds),
]


@pytest.mark.parametrize("build", MODELS)
def test_runs_natively_as_in_the_kernel(build):
    assert "stop" in agree(build(), events=400)


@pytest.mark.parametrize("build", MODELS)
def test_compiles_for_a_proof(build):
    program = compile_model(build(), Purpose.ANALYSE)
    for function in program.functions:
        assert_well_formed(function, program.leaves)
