"""A ferry that sails when any car waits always loads two."""

from attrs import frozen

import verides as vd

DECK = 2


@frozen
class Quay:
    cars: vd.Queue[float] = vd.Queue()  # arrival times


def drive_up(s: Quay, now: float) -> vd.Outcome[Quay]:
    return Quay(s.cars.push(now)), [vd.schedule(drive_up, after=vd.Exponential(mean=6))]


def model(repaired: bool = False) -> vd.Model[Quay]:
    def sail(s: Quay, now: float) -> vd.Outcome[Quay]:
        cars, effects = s.cars, [vd.schedule(sail, after=10)]
        if cars:
            for _ in range(DECK):
                if repaired and not cars:
                    break
                since, cars = cars.pop()
                effects.append(vd.observe("wait", now - since))
        return Quay(cars), effects

    return vd.Model(
        initial=Quay(),
        events=[drive_up, sail],
        start=[vd.schedule(drive_up), vd.schedule(sail, after=10)],
    )
