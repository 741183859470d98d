"""At night one nurse of three stays. `busy != on_duty` then lets work start with nobody free."""

import icontract
from attrs import evolve, frozen

import verides as vd


@frozen
class Unit:
    on_duty: int = 3
    busy: vd.Count = 0  # Those who go off duty finish their patient first.
    waiting: vd.Count = 0


def arrive(s: Unit, now: float) -> vd.Outcome[Unit]:
    return evolve(s, waiting=s.waiting + 1), [vd.schedule(arrive, after=vd.Exponential(mean=1))]


@icontract.require(lambda s: s.busy < s.on_duty)
def treat(s: Unit, now: float) -> vd.Outcome[Unit]:
    s = evolve(s, busy=s.busy + 1, waiting=s.waiting - 1)
    return s, [vd.schedule(discharge, after=vd.Exponential(mean=0.7))]


def discharge(s: Unit, now: float) -> vd.Outcome[Unit]:
    return evolve(s, busy=s.busy - 1), []


def change_shift(s: Unit, now: float) -> vd.Outcome[Unit]:
    return evolve(s, on_duty=1 if s.on_duty == 3 else 3), [vd.schedule(change_shift, after=12)]


def model(repaired: bool = False) -> vd.Model[Unit]:
    def can_treat(s: Unit) -> bool:
        return s.waiting > 0 and (s.busy < s.on_duty if repaired else s.busy != s.on_duty)

    return vd.Model(
        initial=Unit(),
        events=[discharge, change_shift, arrive, vd.when(can_treat, treat)],
        start=[vd.schedule(arrive), vd.schedule(change_shift, after=12)],
    )
