"""Circular waits: sets of entities that wait only for units which the set itself holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import compress

from verides.flow.lowering.census import waiting
from verides.flow.lowering.holdings import Hold, Place
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.refills import Refills, Toll
from verides.flow.lowering.supplies import Door, Draining, Outage, Standing, Supply, Units, better

Pending = Callable[..., int]
_MOST_LINES_WITH_STOCKS = 10
"""A long line of machines and buffers looks like one circle, whose test would be slow."""
_MEND = "Release sooner, take the pools in one order everywhere, or seize them at one moment."


def _unasked(*event: object) -> int:
    raise AssertionError("only a circle through a stock reads the calendar")


def _pool(supply: Supply) -> Supply:
    return supply.units if isinstance(supply, Door | Outage) else supply


def circles(plant: Plant, stocks: Mapping[Supply, Refills]) -> list[Circle]:
    """Each largest set of pools whose holders can come to wait for one another."""
    lines = [p for p in plant.places if isinstance(p, Line) and p.patience is None]
    pools = [units for units in plant.pools.values() if units.most < float("inf")]

    def awaited(line: Line) -> set[Supply]:
        tolls = (toll for way in stocks.get(line.supplies[0], ()) for toll in way)
        return {*map(_pool, line.supplies), *(toll.units for toll in tolls)}

    reach: dict[Supply, set[Supply]] = {units: set() for units in pools}
    for line in lines:
        for hold in line.context.holds:
            reach.get(_pool(hold.lender), set()).update(awaited(line))
        # A room stays full for as long as those in it lack their other pools.
        for units in line.supplies:
            if isinstance(units, Units) and units.door:
                reach.get(units, set()).update(set(line.supplies) - {units})
    for middle, beyond in reach.items():
        for reached in reach.values():
            reached |= beyond if middle in reached else set()
    found = (tuple(b for b in pools if b in reach[a] and a in reach[b]) for a in pools)
    rings = [_ring(plant, circle, lines, stocks) for circle in dict.fromkeys(filter(None, found))]
    unwieldy = {s for r in rings if len(r.lines) > _MOST_LINES_WITH_STOCKS for s in r.stocks}
    if unwieldy:
        return circles(plant, {s: ways for s, ways in stocks.items() if s not in unwieldy})
    return [ring for ring in rings if ring.lines]


def _ring(
    plant: Plant, pools: Sequence[Units], lines: Sequence[Line], stocks: Mapping[Supply, Refills]
) -> Circle:
    """With the stocks at which holders wait, if each refill needs one of these pools."""
    barred: dict[Supply, Refills] = {}
    for line in lines:
        ways = stocks.get(line.supplies[0], [[]])
        ways = [[toll for toll in way if toll.units in pools] for way in ways]
        if _holds(line, pools) and all(ways):
            barred[line.supplies[0]] = ways
    within = [ln for ln in lines if any(_pool(s) in (*pools, *barred) for s in ln.supplies)]
    can_close = any(_holds(line, pools) for line in within) or any(each.door for each in pools)
    return Circle(plant, pools, within * can_close, barred)


def _holds(line: Line, pools: Sequence[Units]) -> bool:
    return any(_pool(hold.lender) in pools for hold in line.context.holds)


def _holders(lines: Sequence[Line], units: Units) -> list[tuple[int, Line, Hold]]:
    """The lines whose waiters hold these units, each after its number."""
    holds = ((n, line, hold) for n, line in enumerate(lines) for hold in line.context.holds)
    return [(n, line, hold) for n, line, hold in holds if _pool(hold.lender) is units]


def _askers(lines: Sequence[Line], supply: Supply) -> list[tuple[int, Line, int]]:
    """The lines that ask for it, each between its number and the supply's position in it."""
    asking = ((n, line) for n, line in enumerate(lines) if supply in line.supplies)
    return [(n, line, line.supplies.index(supply)) for n, line in asking]


def _needs(line: Line, pools: Sequence[Supply]) -> list[tuple[int, int]]:
    """Of each supply that belongs to one of these pools, its position and that pool's."""
    wanted = enumerate(map(_pool, line.supplies))
    return [(at, pools.index(pool)) for at, pool in wanted if pool in pools]


class _Bar:
    """A toll, by positions among a circle's pools and lines."""

    def __init__(self, pool: int, amount: int, beyond: Sequence[tuple[Place, int | None]]) -> None:
        self.pool, self.amount, self.beyond = pool, amount, beyond

    def is_shut(
        self, s: State, pending: Pending, stuck: tuple[bool, ...], within_reach: list[float]
    ) -> bool:
        """Nobody more can pay it, and none of those who have paid it will get further."""
        return self.amount > within_reach[self.pool] and all(
            (len(getattr(s, place.field)) if place.field else pending(place.event)) == 0
            or (number is not None and stuck[number])
            for place, number in self.beyond
        )


class Circle:
    def __init__(
        self,
        plant: Plant,
        pools: Sequence[Units],
        lines: Sequence[Line],
        stocks: Mapping[Supply, Refills],
    ) -> None:
        self.pools, self.lines = list(pools), list(lines)
        self.stocks = list(stocks)
        self.refills = [
            [[self._bar(plant, toll) for toll in way] for way in stocks.get(line.supplies[0], ())]
            for line in lines
        ]
        self._holders = [_holders(lines, units) for units in pools]
        supplies = dict.fromkeys((*pools, *(each for line in lines for each in line.supplies)))
        self._askers = {supply: _askers(lines, supply) for supply in supplies}
        self._needs = [_needs(line, pools) for line in lines]
        self._contested = [
            (supply, pools.index(pool))
            for supply, askers in self._askers.items()
            if len(askers) > 1 and not supply.overtaking and (pool := _pool(supply)) in pools
        ]
        """The supplies at which one who is stuck can bar another line, and their pools' places."""
        places = {supply: at for at, (supply, _) in enumerate(self._contested)}
        self._barriers = {line: [places.get(each) for each in line.supplies] for line in lines}
        names = dict.fromkeys(
            s.stock.name if isinstance(s, Draining) else s.name for s in (*pools, *stocks)
        )
        self.name = f"no deadlock over {', '.join(names)}"

    def _bar(self, plant: Plant, toll: Toll) -> _Bar:
        beyond = [
            (place, next((at for at, line in enumerate(self.lines) if line is place), None))
            for place in toll.beyond(plant)
        ]
        return _Bar(self.pools.index(toll.units), toll.amount, beyond)

    def is_open(self, s: State, pending: Pending) -> bool:
        """Suspect all who wait, and clear those who could go on if the unsuspected all left."""
        stuck = tuple([len(getattr(s, line.field).items) > 0 for line in self.lines])
        for _ in range(len(self.lines)):
            if not any(stuck):
                return True
            stuck = self._still(s, pending, stuck)
        return not any(stuck)

    def claim(self) -> Callable[..., bool]:
        is_open: Callable[..., bool] = lambda s: self.is_open(s, _unasked)  # noqa: E731
        if self.stocks:
            is_open = lambda s, pending: self.is_open(s, pending)  # noqa: E731
        vars(is_open)["__falsity__"] = self.account
        return is_open

    def account(self, s: State, pending: Pending = _unasked) -> str:
        """Who is stuck where. Those who only queue behind them are left out."""
        stuck = tuple(line.has_any(s) for line in self.lines)
        for _ in self.lines:
            stuck = self._still(s, pending, stuck)
        lines = list(compress(self.lines, stuck))
        holders = [line for line in lines if _holds(line, self.pools)]
        mend = _MEND
        if any(compress(self.refills, stuck)):
            mend = "What would end the wait at the stock needs those units. Release them before it."
        told = "".join(f"\n  {waiting(line, s)}" for line in holders or lines)
        return f"these wait for ever, for what they hold among them:{told}\n{mend}"

    def _still(self, s: State, pending: Pending, stuck: tuple[bool, ...]) -> tuple[bool, ...]:
        within_reach = [
            units.most - self._kept(s, at, stuck) for at, units in enumerate(self.pools)
        ]
        bars = [self._barring(s, each, stuck, within_reach[at]) for each, at in self._contested]
        return tuple(
            stuck[number]
            and (
                any(
                    self._never_gets(s, line, at, stuck, within_reach[pool], bars)
                    for at, pool in self._needs[number]
                )
                if not self.refills[number]
                else line.first(s) is None
                and all(
                    any(bar.is_shut(s, pending, stuck, within_reach) for bar in way)
                    for way in self.refills[number]
                )
            )
            for number, line in enumerate(self.lines)
        )

    def _kept(self, s: State, pool: int, stuck: tuple[bool, ...]) -> int:
        kept = 0
        for number, line, hold in self._holders[pool]:
            if stuck[number]:
                each = hold.units
                kept += line.total(s, hold) if each is None else each * len(line.waiters(s))
        return kept

    def _never_gets(
        self,
        s: State,
        line: Line,
        at: int,
        stuck: tuple[bool, ...],
        within_reach: float,
        bars: list[Standing],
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
                for number, rival, _ in self._askers[supply.units]
                if stuck[number]
            )
            return ahead >= supply.units.pool.room and (ahead > 0 or asks_too_much)
        place = self._barriers[line][at]
        if asks_too_much or place is None:
            return asks_too_much
        bar = bars[place]
        return bar is not None and bar < line.standing(line.head(s))

    def _barring(
        self, s: State, supply: Supply, stuck: tuple[bool, ...], within_reach: float
    ) -> Standing:
        """The best standing among the stuck who ask for more of it than they can ever get."""
        best = None
        for number, line, at in self._askers[supply]:
            if stuck[number] and line.has_any(s) and line.amount(line.head(s), at) > within_reach:
                best = better(best, line.standing(line.head(s)))
        return best
