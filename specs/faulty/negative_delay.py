"""A bus waits for its departure time, which has passed if the trip was slow."""

from attrs import frozen

import verides as vd

HEADWAY = 30.0
TRIP = vd.Normal(mean=20, sd=2.5)


@frozen
class Route:
    trips: vd.Count = 0


def model(repaired: bool = False) -> vd.Model[Route]:
    def depart(s: Route, now: float, *, trip: float = vd.draw(TRIP)) -> vd.Outcome[Route]:
        trip = max(trip, 10.0)
        return Route(s.trips + 1), [vd.schedule(come_in, trip, after=trip)]

    def come_in(s: Route, now: float, trip: float) -> vd.Outcome[Route]:
        layover = max(0.0, HEADWAY - trip) if repaired else HEADWAY - trip
        return s, [vd.schedule(depart, after=layover)]

    return vd.Model(initial=Route(), events=[come_in, depart], start=[vd.schedule(depart)])
