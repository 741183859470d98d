"""Some parts go from the lathe to the mill and others the opposite way, with no buffer between.

Two of them can each wait for the other's station for ever. Orders keep coming, so a run looks
alive and ends normally.
"""

from enum import Enum

from attrs import evolve, frozen

import verides as vd

WORK = vd.Uniform(low=1, high=3)
FIRST_STATION = vd.DiscreteUniform(low=0, high=1)


class Station(Enum):
    EMPTY = "empty"
    FIRST_STEP = "first step"
    BLOCKED = "waits for the other station"
    SECOND_STEP = "second step"


@frozen
class Cell:
    stations: vd.Array[Station] = vd.Array([Station.EMPTY, Station.EMPTY])


def put(s: Cell, at: int, status: Station) -> Cell:
    return evolve(s, stations=s.stations.set(at, status))


def can_move(s: Cell, at: int) -> bool:
    return s.stations[at] is Station.BLOCKED and s.stations[1 - at] is Station.EMPTY


def move(s: Cell, now: float, at: int) -> vd.Outcome[Cell]:
    s = put(put(s, at, Station.EMPTY), 1 - at, Station.SECOND_STEP)
    return s, [vd.schedule(finish, 1 - at, after=WORK)]


def finish(s: Cell, now: float, at: int) -> vd.Outcome[Cell]:
    if s.stations[at] is Station.FIRST_STEP:
        return put(s, at, Station.BLOCKED), []
    return put(s, at, Station.EMPTY), [vd.count("parts")]


def is_empty(s: Cell) -> bool:
    return all(station is Station.EMPTY for station in s.stations)


def model(repaired: bool = False) -> vd.Model[Cell]:
    def order(s: Cell, now: float, *, at: int = vd.draw(FIRST_STATION)) -> vd.Outcome[Cell]:
        again = vd.schedule(order, after=vd.Exponential(mean=20))
        has_room = is_empty(s) if repaired else s.stations[at] is Station.EMPTY
        if not has_room:
            return s, [again, vd.count("sent elsewhere")]
        return put(s, at, Station.FIRST_STEP), [again, vd.schedule(finish, at, after=WORK)]

    return vd.Model(
        initial=Cell(),
        events=[finish, order, vd.when(can_move, move, over=2)],
        start=[vd.schedule(order)],
        recoverable={"the cell empties": is_empty},
    )
