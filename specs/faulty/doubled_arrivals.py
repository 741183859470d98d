"""Each morning starts a stream of arrivals, which should die out overnight. One day it does not."""

from attrs import frozen

import verides as vd

gap = vd.Exponential(mean=1.5)


@frozen
class Bank:
    is_open: bool = False


def arrive(s: Bank, now: float) -> vd.Outcome[Bank]:
    return s, [vd.count("customers"), vd.schedule(arrive, after=gap)] if s.is_open else []


def model(repaired: bool = False) -> vd.Model[Bank]:
    def open_up(s: Bank, now: float) -> vd.Outcome[Bank]:
        return Bank(is_open=True), [vd.schedule(arrive, after=gap), vd.schedule(close, after=8)]

    def close(s: Bank, now: float) -> vd.Outcome[Bank]:
        morning = vd.schedule(open_up, after=16)
        return Bank(is_open=False), [morning, vd.cancel(arrive)] if repaired else [morning]

    return vd.Model(
        initial=Bank(),
        events=[close, open_up, arrive],
        start=[vd.schedule(open_up)],
        invariants={"one stream of arrivals": lambda s, pending: pending(arrive) <= 1},
    )
