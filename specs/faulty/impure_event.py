"""An event tosses its own coin, so no seed repeats a run and no counterexample can be replayed."""

import random

from attrs import frozen

import verides as vd

URGENT = vd.Bernoulli(p=0.3)


@frozen
class Triage:
    urgent: vd.Count = 0
    routine: vd.Count = 0


def model(repaired: bool = False) -> vd.Model[Triage]:
    def arrive(s: Triage, now: float, *, urgent: bool = vd.draw(URGENT)) -> vd.Outcome[Triage]:
        if not repaired:
            urgent = random.random() < 0.3
        s = Triage(s.urgent + 1, s.routine) if urgent else Triage(s.urgent, s.routine + 1)
        return s, [vd.schedule(arrive, after=vd.Exponential(mean=5))]

    return vd.Model(initial=Triage(), events=[arrive], start=[vd.schedule(arrive)])
