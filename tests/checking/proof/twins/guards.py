"""Guards, events and claims that ask the same thing of a queue, and steps that take turns."""

from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


@frozen
class Yard:
    sizes: vd.Queue[int] = vd.Queue()
    free: vd.Count = 4


def yard(guard, choose, idle):
    def arrive(s, now, *, size=vd.draw(vd.DiscreteUniform(low=1, high=4))):
        return evolve(s, sizes=s.sizes.push(size)), [vd.schedule(arrive, after=gap)]

    def begin(s, now):
        size, rest = s.sizes.pop_at(choose(s))
        return Yard(rest, s.free - size), [vd.schedule(finish, size, after=work)]

    def finish(s, now, size):
        return evolve(s, free=s.free + size), []

    return vd.Model(
        initial=Yard(),
        events=[finish, arrive, vd.when(guard, begin)],
        start=[vd.schedule(arrive)],
        settled={"none could go": lambda s: not idle(s)},
    )


@twin("none could go")
def head_of_the_line(broken=False):
    def fits(s, at=0):
        return bool(s.sizes) and s.sizes[at] <= s.free

    return yard(fits, lambda s: 0, lambda s: fits(s, -1 if broken else 0))


def first_fit(s, slack=0):
    return s.sizes.find(lambda size: size <= s.free + slack)


@twin("none could go")
def search_in_a_claim(broken=False):
    def idle(s):
        return first_fit(s, slack=int(broken)) is not None

    return yard(lambda s: first_fit(s) is not None, first_fit, idle)


@twin("no run-time error in begin")
def search_in_an_event(broken=False):
    def any_fits(s):
        return first_fit(s) is not None

    return yard(any_fits, lambda s: first_fit(s, slack=-int(broken)), any_fits)


@frozen
class Bench:
    urgent: bool = False
    working: vd.Queue[int] = vd.Queue([0, 0])
    aside: vd.Queue[int] = vd.Queue()


@twin("time advances")
def steps_that_undo_each_other(broken=False):
    def toggle(s, now):
        return evolve(s, urgent=not s.urgent), [vd.schedule(toggle, after=gap)]

    def clear(s, now):
        return Bench(s.urgent, s.working.pop()[1], s.aside.push(0)), []

    def restore(s, now):
        return Bench(s.urgent, s.working.push(0), s.aside.pop()[1]), []

    return vd.Model(
        initial=Bench(),
        events=[
            toggle,
            vd.when(lambda s: s.urgent and s.working, clear),
            vd.when(lambda s: s.aside and (broken or not s.urgent), restore),
        ],
        start=[vd.schedule(toggle)],
        burst_limit=100,
    )
