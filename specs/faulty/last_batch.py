"""An oven waits for a full load, so the last trays of the day are never baked."""

from attrs import evolve, frozen

import verides as vd

TRAYS, LOAD = 10, 4


@frozen
class Bakery:
    to_shape: vd.Count = TRAYS
    ready: vd.Count = 0
    in_oven: vd.Count = 0
    baked: vd.Count = 0


def shape(s: Bakery, now: float) -> vd.Outcome[Bakery]:
    return evolve(s, to_shape=s.to_shape - 1, ready=s.ready + 1), []


def load(s: Bakery, now: float) -> vd.Outcome[Bakery]:
    trays = min(s.ready, LOAD)
    return evolve(s, ready=s.ready - trays, in_oven=trays), [vd.schedule(unload, after=25)]


def unload(s: Bakery, now: float) -> vd.Outcome[Bakery]:
    return evolve(s, in_oven=0, baked=s.baked + s.in_oven), []


def model(repaired: bool = False) -> vd.Model[Bakery]:
    def can_load(s: Bakery) -> bool:
        last_trays = repaired and s.ready > 0 and s.to_shape == 0
        return s.in_oven == 0 and (s.ready >= LOAD or last_trays)

    return vd.Model(
        initial=Bakery(),
        events=[
            unload,
            vd.when(lambda s: s.to_shape > 0, shape, after=vd.Triangular(low=4, mode=5, high=9)),
            vd.when(can_load, load),
        ],
        at_end={"everything is baked": lambda s: s.baked == TRAYS},
    )
