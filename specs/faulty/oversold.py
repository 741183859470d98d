"""A warehouse checks that it has some stock, and not that it has enough."""

from attrs import frozen

import verides as vd

SIZE = vd.Discrete(values=[1, 2, 5], chances=[0.7, 0.25, 0.05])


@frozen
class Warehouse:
    stock: vd.Count = 30


def restock(s: Warehouse, now: float) -> vd.Outcome[Warehouse]:
    return Warehouse(stock=30), [vd.schedule(restock, after=7)]


def model(repaired: bool = False) -> vd.Model[Warehouse]:
    def order(s: Warehouse, now: float, *, size: int = vd.draw(SIZE)) -> vd.Outcome[Warehouse]:
        if s.stock > 0:
            s = Warehouse(s.stock - (min(size, s.stock) if repaired else size))
        return s, [vd.schedule(order, after=vd.Exponential(mean=1))]

    return vd.Model(
        initial=Warehouse(),
        events=[restock, order],
        start=[vd.schedule(order), vd.schedule(restock, after=7)],
    )
