"""Three fitters each take the tool on their left and then the one on their right.

If all three start together, the calendar runs empty with the work undone.
"""

from attrs import evolve, frozen

import verides as vd

FITTERS = 3


@frozen
class Bench:
    free: vd.Array[bool] = vd.Array([True] * FITTERS)  # by tool
    held: vd.Array[int] = vd.Array([0] * FITTERS)  # by fitter
    done: vd.Array[bool] = vd.Array([False] * FITTERS)


def model(repaired: bool = False) -> vd.Model[Bench]:
    pairs = [(who, (who + 1) % FITTERS) for who in range(FITTERS)]
    tools = tuple(tuple(sorted(pair)) if repaired else pair for pair in pairs)

    def can_take(s: Bench, who: int) -> bool:
        return not s.done[who] and s.held[who] < 2 and s.free[tools[who][s.held[who]]]

    def take(s: Bench, now: float, who: int) -> vd.Outcome[Bench]:
        held = s.held[who]
        s = evolve(s, free=s.free.set(tools[who][held], False), held=s.held.set(who, held + 1))
        return s, [vd.schedule(finish, who, after=vd.Uniform(low=5, high=9))] if held else []

    def finish(s: Bench, now: float, who: int) -> vd.Outcome[Bench]:
        first, second = tools[who]
        free = s.free.set(first, True).set(second, True)
        return Bench(free, s.held.set(who, 0), s.done.set(who, True)), []

    return vd.Model(
        initial=Bench(),
        events=[finish, vd.when(can_take, take, over=FITTERS)],
        at_end={"all the work is done": lambda s: all(s.done)},
    )
