"""Small models whose state spaces are known from theory or from published tables."""

from attrs import evolve, frozen

import verides as vd

EXPONENTIAL = vd.Exponential(mean=1.0)


@frozen
class Shop:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0
    arrived: vd.Count = 0
    done: vd.Count = 0
    late: vd.Count = 0


def queue(room, servers=1, gap=EXPONENTIAL, service=EXPONENTIAL, first=None, **claims):
    """At most `room` in the system, with counters and timestamps."""

    def arrive(s, now):
        s, again = evolve(s, arrived=s.arrived + 1), vd.schedule(arrive, after=gap)
        if s.busy < servers:
            return evolve(s, busy=s.busy + 1), [again, vd.schedule(finish, now, after=service)]
        if room is not None and s.busy + len(s.waiting) >= room:
            return s, [again]
        return evolve(s, waiting=s.waiting.push(now)), [again]

    def finish(s, now, since):
        s = evolve(s, done=s.done + 1)
        if now - since > 5:
            s = evolve(s, late=s.late + 1)
        if s.waiting:
            job, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [vd.schedule(finish, job, after=service)]
        return evolve(s, busy=s.busy - 1), []

    start = [vd.schedule(arrive, after=gap if first is None else first)]
    return vd.Model(initial=Shop(), events=[finish, arrive], start=start, **claims)


def net(marking, transitions, after=None, **claims):
    """Each transition is the places that it takes a token from, and those that it puts one in."""

    def transition(number, inputs, outputs):
        def fire(s, now):
            for place in inputs:
                s = s.set(place, s[place] - 1)
            for place in outputs:
                s = s.set(place, s[place] + 1)
            return s, []

        fire.__name__ = f"t{number}"
        return vd.when(lambda s: all(s[p] > 0 for p in inputs), fire, priority=0, after=after)

    events = [transition(k, tuple(i), tuple(o)) for k, (i, o) in enumerate(transitions)]
    return vd.Model(initial=vd.Array(marking), events=events, **claims)


def kanban(cards, after=None):
    """Ciardo and Tilgner's four cells, each with places for work, rework, cards and output."""
    work, rework, free, out = (range(kind, 16, 4) for kind in range(4))
    moves = [([free[0]], [work[0]]), ([out[3]], [free[3]])]
    for cell in range(4):
        moves += [([work[cell]], [rework[cell]]), ([rework[cell]], [work[cell]])]
        moves += [([work[cell]], [out[cell]])]
    moves += [([out[0], free[1], free[2]], [free[0], work[1], work[2]])]
    moves += [([out[1], out[2], free[3]], [free[1], free[2], work[3]])]
    return net([cards * (place in free) for place in range(16)], moves, after)


def blocking(work, one_at_a_time=False):
    """Two stations with no buffer. Each part needs both, and orders come for ever."""
    empty, first, blocked, second = range(4)

    def finish(s, now, at):
        return s.set(at, blocked if s[at] == first else empty), []

    def move(s, now, at):
        return s.set(at, empty).set(1 - at, second), [vd.schedule(finish, 1 - at, after=work)]

    def order(s, now, *, at=vd.draw(vd.DiscreteUniform(low=0, high=1))):
        again = vd.schedule(order, after=EXPONENTIAL)
        if s[at] != empty or (one_at_a_time and s[1 - at] != empty):
            return s, [again]
        return s.set(at, first), [again, vd.schedule(finish, at, after=work)]

    moving = vd.when(lambda s, at: s[at] == blocked and s[1 - at] == empty, move, over=2)
    return vd.Model(
        initial=vd.Array([empty, empty]),
        events=[finish, order, moving],
        start=[vd.schedule(order)],
        recoverable={"empties": lambda s: s[0] == empty and s[1] == empty},
    )


def race(first, second, **claims):
    """The state is the order in which two events fired."""

    def a(s, now):
        return 10 * s + 1, []

    def b(s, now):
        return 10 * s + 2, []

    start = [vd.schedule(a, after=first), vd.schedule(b, after=second)]
    return vd.Model(initial=0, events=[a, b], start=start, **claims)
