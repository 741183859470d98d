"""Circular waits: sets of entities that wait only for units which the set itself holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress

from verides.flow.lowering.census import waiting
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.supplies import Door, Outage, Supply, Units

_MEND = "Release sooner, take the pools in one order everywhere, or seize them at one moment."


def _pool(supply: Supply) -> Supply:
    return supply.units if isinstance(supply, Door | Outage) else supply


def circles(plant: Plant) -> Iterator[Circle]:
    """Each largest set of pools whose holders can come to wait for one another."""
    lines = [p for p in plant.places if isinstance(p, Line) and p.patience is None]
    pools = [units for units in plant.pools.values() if units.most < float("inf")]
    reach: dict[Supply, set[Supply]] = {units: set() for units in pools}
    for line in lines:
        for hold in line.context.holds:
            reach.get(_pool(hold.lender), set()).update(map(_pool, line.supplies))
        # A room stays full for as long as those in it lack their other pools.
        for units in line.supplies:
            if isinstance(units, Units) and units.door:
                reach.get(units, set()).update(set(line.supplies) - {units})
    for middle, beyond in reach.items():
        for reached in reach.values():
            reached |= beyond if middle in reached else set()
    found = (tuple(b for b in pools if b in reach[a] and a in reach[b]) for a in pools)
    for circle in dict.fromkeys(filter(None, found)):
        yield Circle(circle, [ln for ln in lines if any(_pool(s) in circle for s in ln.supplies)])


class Circle:
    def __init__(self, pools: Sequence[Units], lines: Sequence[Line]) -> None:
        self.pools, self.lines = list(pools), list(lines)
        self.name = f"no deadlock over {', '.join(units.name for units in pools)}"

    def is_open(self, s: State) -> bool:
        """Suspect all who wait, and clear those who could go on if the unsuspected all left."""
        stuck = tuple(len(line.waiters(s)) > 0 for line in self.lines)
        for _ in range(len(self.lines)):
            if not any(stuck):
                return True
            stuck = self._still(s, stuck)
        return not any(stuck)

    def account(self, s: State) -> str:
        """Who is stuck where. Those who only queue behind them are left out."""
        stuck = tuple(line.has_any(s) for line in self.lines)
        for _ in self.lines:
            stuck = self._still(s, stuck)
        lines = list(compress(self.lines, stuck))
        holders = [
            ln for ln in lines if any(_pool(h.lender) in self.pools for h in ln.context.holds)
        ]
        told = "".join(f"\n  {waiting(line, s)}" for line in holders or lines)
        return f"these wait for ever, for what they hold among them:{told}\n{_MEND}"

    def _still(self, s: State, stuck: tuple[bool, ...]) -> tuple[bool, ...]:
        within_reach = [units.most - self._kept(s, units, stuck) for units in self.pools]
        return tuple(
            stuck[number]
            and any(
                self._never_gets(s, line, at, stuck, within_reach[self.pools.index(pool)])
                for at, supply in enumerate(line.supplies)
                if isinstance(pool := _pool(supply), Units) and pool in self.pools
            )
            for number, line in enumerate(self.lines)
        )

    def _kept(self, s: State, units: Units, stuck: tuple[bool, ...]) -> int:
        kept = 0
        for number, line in enumerate(self.lines):
            for hold in line.context.holds:
                if _pool(hold.lender) is units and stuck[number]:
                    each = hold.units
                    kept += line.total(s, hold) if each is None else each * len(line.waiters(s))
        return kept

    def _never_gets(
        self, s: State, line: Line, at: int, stuck: tuple[bool, ...], within_reach: float
    ) -> bool:
        supply = line.supplies[at]
        if not line.waiters(s):
            return False
        if line.scans:
            return all(line.amount(waiter, at) > within_reach for waiter in line.waiters(s))
        asks_too_much = bool(line.amount(line.head(s), at) > within_reach)
        if isinstance(supply, Door):
            ahead = sum(
                len(rival.waiters(s))
                for number, rival in enumerate(self.lines)
                if supply.units in rival.supplies and stuck[number]
            )
            return ahead >= supply.units.pool.room and (ahead > 0 or asks_too_much)
        return asks_too_much or any(
            stuck[number]
            and line.yields_to(s, rival)
            and rival.amount(rival.head(s), rival.supplies.index(supply)) > within_reach
            for number, rival in enumerate(self.lines)
            if rival is not line and supply in rival.supplies and not supply.overtaking
        )
