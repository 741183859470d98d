"""Twins of the kinds of model that people build, written as they would write them."""

from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


@frozen
class Store:
    level: int = 60
    on_order: vd.Count = 0


@twin("precondition of review")
def reorder_point(broken=False, low=20, high=60):
    sizes = vd.Discrete(chances={1: 1 / 6, 2: 1 / 3, 3: 1 / 3, 4: 1 / 6})

    def demand(s, now, *, size=vd.draw(sizes)):
        return evolve(s, level=s.level - size), [
            vd.schedule(demand, after=vd.Exponential(mean=0.1))
        ]

    @icontract.require(lambda s: s.on_order == 0)
    def review(s, now):
        effects = [vd.schedule(review, after=1)]
        if s.level < low:
            amount = high - s.level
            lead = vd.Uniform(low=0.5, high=1.5 if broken else 1.0)
            effects += [vd.schedule(deliver, amount, after=lead), vd.count("cost", 32 + 3 * amount)]
            s = evolve(s, on_order=amount)
        return s, effects

    @icontract.require(lambda s, amount: amount == s.on_order > 0)
    def deliver(s, now, amount):
        return Store(s.level + amount, 0), []

    return vd.Model(
        initial=Store(),
        events=[deliver, demand, review],
        start=[vd.schedule(review), vd.schedule(demand, after=0.1)],
        invariants={"never overstocked": lambda s: s.level + s.on_order <= high},
        averages={"held": lambda s: max(s.level, 0), "short": lambda s: 5.0 * max(-s.level, 0)},
    )


@frozen
class Patient:
    number: int
    rank: int
    left: float


@frozen
class Surgery:
    waiting: vd.PriorityQueue[Patient] = vd.PriorityQueue()
    serving: Patient | None = None
    since: float = 0.0
    arrived: vd.Count = 0
    done: vd.Count = 0


@twin("no run-time error in finish")
def preemptive_priorities(broken=False):
    def begin(s, now, patient):
        effect = vd.schedule(finish, patient.number, after=patient.left)
        return evolve(s, serving=patient, since=now), [effect]

    def arrive(s, now, *, rank=vd.draw(vd.DiscreteUniform(low=0, high=2)), size=vd.draw(work)):
        patient, effects = Patient(s.arrived, rank, size), [vd.schedule(arrive, after=gap)]
        s = evolve(s, arrived=s.arrived + 1)
        if s.serving and s.serving.rank <= rank:
            return evolve(s, waiting=s.waiting.push(patient, rank)), effects
        if s.serving:
            ousted = evolve(s.serving, left=max(0.0, s.serving.left - (now - s.since)))
            s = evolve(s, waiting=s.waiting.push(ousted, ousted.rank))
            effects += [] if broken else [vd.cancel(finish, ousted.number)]
        s, more = begin(s, now, patient)
        return s, effects + more

    def finish(s, now, number):
        assert s.serving.number == number
        s = evolve(s, serving=None, done=s.done + 1)
        if not s.waiting:
            return s, []
        patient, rest = s.waiting.pop()
        return begin(evolve(s, waiting=rest), now, patient)

    return vd.Model(
        initial=Surgery(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "nobody is lost": lambda s: (
                s.arrived == s.done + len(s.waiting) + (s.serving is not None)
            ),
            "never idle while work waits": lambda s: s.serving is not None or not s.waiting,
        },
    )


@frozen
class Oven:
    waiting: vd.Queue[float] = vd.Queue()
    inside: tuple[float, ...] = ()
    arrived: vd.Count = 0
    done: vd.Count = 0


@twin("a batch has three to five")
def batches(broken=False):
    def load(s):
        if s.inside or len(s.waiting) < 3:
            return s, []
        batch, rest = [], s.waiting
        while rest and len(batch) < 5 + broken:
            since, rest = rest.pop()
            batch.append(since)
        return evolve(s, waiting=rest, inside=tuple(batch)), [vd.schedule(unload, after=9)]

    def arrive(s, now):
        s, effects = load(evolve(s, waiting=s.waiting.push(now), arrived=s.arrived + 1))
        return s, [*effects, vd.schedule(arrive, after=gap)]

    def unload(s, now):
        stays = [vd.observe("stay", now - since) for since in s.inside]
        mean = vd.observe("mean", sum(now - since for since in s.inside) / len(s.inside))
        s, effects = load(evolve(s, inside=(), done=s.done + len(s.inside)))
        return s, [*stays, mean, *effects]

    return vd.Model(
        initial=Oven(),
        events=[unload, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "a batch has three to five": lambda s: not s.inside or 3 <= len(s.inside) <= 5,
            "nothing is lost": lambda s: s.arrived == s.done + len(s.waiting) + len(s.inside),
            "no full batch waits": lambda s: bool(s.inside) or len(s.waiting) < 3,
        },
    )


@frozen
class Link:
    sending: vd.Count = 0
    expected: vd.Count = 0
    delivered: vd.Count = 0
    tries: Annotated[vd.Count, vd.Capacity(5)] = 0


@twin("delivered once each")
def retrying(broken=False):
    """Stop and wait, over a channel that loses and reorders."""
    loss = vd.Bernoulli(p=0.2)

    def send(s, now, *, lost=vd.draw(loss)):
        effects = [vd.schedule(send, after=2.0 * 2**s.tries)]
        effects += [] if lost else [vd.schedule(receive, s.sending, after=work)]
        return evolve(s, tries=min(s.tries + 1, 5)), effects

    def receive(s, now, number, *, lost=vd.draw(loss)):
        if number == s.expected or broken:
            s = evolve(s, expected=number + 1, delivered=s.delivered + 1)
        return s, [] if lost else [vd.schedule(acknowledge, number, after=work)]

    def acknowledge(s, now, number):
        if number != s.sending:
            return s, []
        return evolve(s, sending=s.sending + 1, tries=0), [vd.cancel(send), vd.schedule(send)]

    return vd.Model(
        initial=Link(),
        events=[acknowledge, receive, send],
        start=[vd.schedule(send)],
        invariants={
            "delivered once each": lambda s: s.sending <= s.delivered <= s.sending + 1,
            "one timeout": lambda s, pending: pending(send) == 1,
        },
    )


@frozen
class Ward:
    inside: frozenset[int] = frozenset()
    admitted: vd.Count = 0


@twin("precondition of leave")
def sets_of_ids(broken=False):
    def arrive(s, now):
        number, again = s.admitted, vd.schedule(arrive, after=gap)
        if len(s.inside) == 3:
            return s, [again]
        s = Ward(s.inside | {number}, number + (not broken))
        return s, [again, vd.schedule(leave, number, after=work)]

    @icontract.require(lambda s, number: number in s.inside)
    def leave(s, now, number):
        return evolve(s, inside=s.inside - {number}), []

    return vd.Model(
        initial=Ward(),
        events=[leave, arrive],
        start=[vd.schedule(arrive)],
        invariants={"three beds": lambda s: len(s.inside) <= 3},
    )


@frozen
class Claim:
    units: int
    since: float


@frozen
class Yard:
    free: vd.Count = 10
    waiting: vd.Queue[Claim] = vd.Queue()


@twin("no more than ten")
def shared_units(broken=False):
    def grant(s, now, effects):
        while s.waiting and s.waiting.peek().units <= s.free:
            claim, rest = s.waiting.pop()
            s = Yard(s.free - claim.units, rest)
            effects.append(vd.observe("wait", now - claim.since))
            effects.append(vd.schedule(release, claim.units, after=work))
        return s, effects

    def request(s, now, *, units=vd.draw(vd.DiscreteUniform(low=1, high=6))):
        s = evolve(s, waiting=s.waiting.push(Claim(units, now)))
        return grant(s, now, [vd.schedule(request, after=gap)])

    def release(s, now, units):
        return grant(evolve(s, free=s.free + units + broken), now, [])

    return vd.Model(
        initial=Yard(),
        events=[release, request],
        start=[vd.schedule(request)],
        invariants={
            "no more than ten": lambda s: s.free <= 10,
            "never idle while work waits": lambda s: not s.waiting or s.free < 6,
        },
    )


@frozen
class Bank:
    busy: vd.Count = 0
    line: vd.Queue[int] = vd.Queue()
    tickets: vd.Count = 0


@twin("precondition of renege")
def impatience(broken=False):
    rates = (3.0, 0.5, 1.25)

    def arrive(s, now, *, wait=vd.draw(lambda s: vd.Exponential(rate=rates[s.tickets % 3]))):
        ticket, effects = s.tickets, [vd.schedule(arrive, after=wait)]
        s = evolve(s, tickets=ticket + 1)
        if s.busy < 2:
            return evolve(s, busy=s.busy + 1), [*effects, vd.schedule(finish, after=work)]
        patience = vd.schedule(renege, ticket, after=gap)
        return evolve(s, line=s.line.push(ticket)), [*effects, patience]

    @icontract.require(lambda s, ticket: ticket in s.line)
    @icontract.ensure(lambda s, result: len(result[0].line) == len(s.line) - 1)
    def renege(s, now, ticket):
        return evolve(s, line=s.line.remove(ticket)), [vd.count("lost")]

    def finish(s, now):
        if not s.line:
            return evolve(s, busy=s.busy - 1), []
        ticket, rest = s.line.pop()
        effects = [] if broken else [vd.cancel(renege, ticket)]
        return evolve(s, line=rest), [*effects, vd.schedule(finish, after=work)]

    return vd.Model(initial=Bank(), events=[finish, renege, arrive], start=[vd.schedule(arrive)])
