"""Small models with one known fault each."""

import enum

from attrs import evolve, frozen

import verides as vd


@frozen
class Shop:
    waiting: vd.Count = 0
    busy: vd.Count = 0


def queue(gap=None, service=None, **claims):
    """One server, at half load unless told otherwise."""
    gap, service = gap or vd.Exponential(mean=2.0), service or vd.Exponential(mean=1.0)

    def arrive(s, now):
        again = vd.schedule(arrive, after=gap)
        if s.busy:
            return evolve(s, waiting=s.waiting + 1), [again]
        return evolve(s, busy=1), [again, vd.schedule(finish, after=service)]

    def finish(s, now):
        if s.waiting:
            return evolve(s, waiting=s.waiting - 1), [vd.schedule(finish, after=service)]
        return evolve(s, busy=0), []

    return vd.Model(initial=Shop(), events=[finish, arrive], start=[vd.schedule(arrive)], **claims)


def drawing(distribution, initial=None, **claims):
    """The state is the latest value drawn, once in each unit of time."""

    def tick(s, now, *, x=vd.draw(distribution)):
        return x, [vd.schedule(tick, after=1)]

    return vd.Model(initial=initial, events=[tick], start=[vd.schedule(tick)], **claims)


def counting(step, initial=0, **claims):
    """The state goes through `step`, once in each unit of time."""

    def tick(s, now):
        return step(s), [vd.schedule(tick, after=1)]

    return vd.Model(initial=initial, events=[tick], start=[vd.schedule(tick, after=1)], **claims)


class Grade(enum.Enum):
    GOOD = 1
    SCRAP = 2
    UNHEARD_OF = 3
