"""A store orders up to its shelf space at each review, and ignores what is already on order.

That is safe only if a delivery always lands before the next review.
"""

from typing import Annotated

from attrs import frozen

import verides as vd

SHELF, REORDER_AT = 20, 8
lead_time = vd.Uniform(low=3, high=7.1)


@frozen
class Store:
    stock: Annotated[vd.Count, vd.Capacity(SHELF)] = SHELF


def sell(s: Store, now: float) -> vd.Outcome[Store]:
    return Store(max(0, s.stock - 1)), [vd.schedule(sell, after=vd.Exponential(mean=0.8))]


def deliver(s: Store, now: float, amount: int) -> vd.Outcome[Store]:
    return Store(s.stock + amount), []


def model(repaired: bool = False) -> vd.Model[Store]:
    def review(s: Store, now: float) -> vd.Outcome[Store]:
        effects = [vd.schedule(review, after=8 if repaired else 7)]
        if s.stock <= REORDER_AT:
            effects.append(vd.schedule(deliver, SHELF - s.stock, after=lead_time))
        return s, effects

    return vd.Model(
        initial=Store(),
        events=[deliver, sell, review],
        start=[vd.schedule(sell), vd.schedule(review)],
    )
