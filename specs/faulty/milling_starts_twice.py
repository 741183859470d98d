"""A milling cell with a separate start event.

If a job arrives just as another ends, both events see a free machine, and both start it.
"""

import icontract
from attrs import evolve, frozen

import verides as vd


@frozen
class Cell:
    waiting: vd.Count = 0
    busy: bool = False


def arrive(s: Cell, now: float) -> vd.Outcome[Cell]:
    effects = [vd.schedule(arrive, after=vd.Exponential(mean=2.0))]
    if not s.busy:
        effects.append(vd.schedule(begin))
    return evolve(s, waiting=s.waiting + 1), effects


@icontract.require(lambda s: not s.busy)
def begin(s: Cell, now: float) -> vd.Outcome[Cell]:
    milling = vd.schedule(finish, after=vd.Exponential(mean=1.5))
    return Cell(waiting=s.waiting - 1, busy=True), [milling]


def finish(s: Cell, now: float) -> vd.Outcome[Cell]:
    return evolve(s, busy=False), [vd.schedule(begin)] if s.waiting else []


def model(repaired: bool = False) -> vd.Model[Cell]:
    events = [begin, finish, arrive] if repaired else [finish, arrive, begin]
    return vd.Model(initial=Cell(), events=events, start=[vd.schedule(arrive)])
