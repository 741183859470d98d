"""Twins of a line of stations, by index and as parts."""

from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


@frozen
class Node:
    waiting: vd.Queue[float] = vd.Queue()
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0


@frozen
class Network:
    nodes: tuple[Node, ...]
    entered: vd.Count = 0
    left: vd.Count = 0


@twin("no job is lost")
def indexed_line(broken=False, size=3):
    def put(s, i, node):
        return evolve(s, nodes=(*s.nodes[:i], node, *s.nodes[i + 1 :]))

    def admit(s, i, since):
        node = s.nodes[i]
        if node.busy:
            return put(s, i, evolve(node, waiting=node.waiting.push(since))), []
        return put(s, i, evolve(node, busy=1)), [vd.schedule(finish, i, since, after=work)]

    def arrive(s, now):
        s, effects = admit(evolve(s, entered=s.entered + 1), 0, now)
        return s, [*effects, vd.schedule(arrive, after=gap)]

    @icontract.require(lambda s, i: s.nodes[i].busy == 1)
    def finish(s, now, i, since):
        node, effects = s.nodes[i], []
        if node.waiting:
            job, rest = node.waiting.pop()
            s = put(s, i, evolve(node, waiting=rest))
            effects.append(vd.schedule(finish, i, job, after=work))
        else:
            s = put(s, i, evolve(node, busy=0))
        if i == size - 1:
            return evolve(s, left=s.left + 1), [*effects, vd.observe("stay", now - since)]
        if broken and len(s.nodes[i + 1].waiting) == 3:
            return s, effects
        s, more = admit(s, i + 1, since)
        return s, effects + more

    return vd.Model(
        initial=Network((Node(),) * size),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "no job is lost": lambda s: (
                s.entered == s.left + sum(n.busy + len(n.waiting) for n in s.nodes)
            ),
            "never idle while work waits": lambda s: all(n.busy or not n.waiting for n in s.nodes),
        },
    )


@frozen
class Station:
    waiting: vd.Queue[float] = vd.Queue()
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0
    outbox: vd.Queue[float] = vd.Queue()
    entered: vd.Count = 0
    left: vd.Count = 0


@twin("s1.no job is lost")
def composed_line(broken=False, size=2):
    def enter(s, now, since):
        s = evolve(s, entered=s.entered + 1)
        if s.busy:
            return evolve(s, waiting=s.waiting.push(since)), []
        return evolve(s, busy=1), [vd.schedule(finish, since, after=work)]

    def finish(s, now, since):
        s = evolve(s, outbox=s.outbox.push(since), left=s.left + 1)
        if not s.waiting:
            return evolve(s, busy=0), []
        job, rest = s.waiting.pop()
        return evolve(s, waiting=rest), [vd.schedule(finish, job, after=work)]

    def arrive(s, now):
        return s, [vd.schedule(vd.part("s0", enter), now), vd.schedule(arrive, after=gap)]

    def link(i):
        name, following = f"s{i}", f"s{i + 1}"

        def forward(s, now):
            station = getattr(s, name)
            since, rest = station.outbox.pop()
            station = evolve(station, outbox=rest, left=station.left + (broken and i == 1))
            if i == size - 1:
                return evolve(s, **{name: station}), [vd.observe("stay", now - since)]
            return evolve(s, **{name: station}), [vd.schedule(vd.part(following, enter), since)]

        forward.__name__ = f"forward_{i}"
        return vd.when(lambda s: len(getattr(s, name).outbox) > 0, forward)

    station = vd.Model(
        initial=Station(),
        events=[finish, enter],
        invariants={
            "no job is lost": lambda s: s.entered == s.left + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: s.busy == 1 or not s.waiting,
        },
    )
    whole = vd.compose(**{f"s{i}": station for i in range(size)})
    return evolve(whole, events=[*map(link, range(size)), arrive], start=[vd.schedule(arrive)])
