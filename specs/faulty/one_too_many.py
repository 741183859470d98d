"""The barrier of a car park compares with `<=`, and lets a car in when every space is taken."""

from typing import Annotated

from attrs import frozen

import verides as vd

SPACES = 25


@frozen
class CarPark:
    parked: Annotated[vd.Count, vd.Capacity(SPACES)] = 0


def drive_out(s: CarPark, now: float) -> vd.Outcome[CarPark]:
    return CarPark(s.parked - 1), []


def model(repaired: bool = False) -> vd.Model[CarPark]:
    def drive_in(s: CarPark, now: float) -> vd.Outcome[CarPark]:
        again = vd.schedule(drive_in, after=vd.Exponential(mean=10))
        has_room = s.parked < SPACES if repaired else s.parked <= SPACES
        if not has_room:
            return s, [again]
        stay = vd.schedule(drive_out, after=vd.Gamma(shape=2, scale=45))
        return CarPark(s.parked + 1), [again, stay]

    return vd.Model(initial=CarPark(), events=[drive_out, drive_in], start=[vd.schedule(drive_in)])
