"""A packer crates bottles by the dozen and clears the belt, odd bottles and all."""

import icontract
from attrs import evolve, frozen

import verides as vd

CRATE = 12


@frozen
class Line:
    on_belt: vd.Count = 0
    crates: vd.Count = 0


def bottles(s: Line) -> int:
    return s.on_belt + CRATE * s.crates


def fill(s: Line, now: float) -> vd.Outcome[Line]:
    return evolve(s, on_belt=s.on_belt + 6), [vd.schedule(fill, after=vd.Erlang(k=3, mean=1))]


def model(repaired: bool = False) -> vd.Model[Line]:
    @icontract.ensure(lambda s, result: bottles(result[0]) == bottles(s))
    def crate(s: Line, now: float) -> vd.Outcome[Line]:
        full, odd = divmod(s.on_belt, CRATE)
        return Line(odd if repaired else 0, s.crates + full), [vd.schedule(crate, after=10)]

    return vd.Model(
        initial=Line(),
        events=[fill, crate],
        start=[vd.schedule(fill), vd.schedule(crate, after=10)],
    )
