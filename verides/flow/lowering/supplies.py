"""What entities queue for: units of a pool, room at its door, a stock, or a condition."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from verides.flow.lowering.plant import Moment, Plant, State, Token, Turn, added, put
from verides.flow.lowering.rotas import Rota
from verides.flow.resources import Pool, Stock
from verides.flow.timetable import Timetable
from verides.kernel.apart import compiled_apart

if TYPE_CHECKING:
    from verides.flow.lowering.contests import Contest
    from verides.flow.lowering.interruptions import Cause
    from verides.flow.lowering.lines import Line

MOST_LINES_SERVED_INLINE = 6
MOST_LINES_COMPARED_IN_PAIRS = 2
Standing = tuple[Any, int] | None
ROUNDING = 1e-9
"""The share of an amount by which a stock may miss, so that 0.3 gives 0.1 three times."""


def better(best: Standing, standing: tuple[Any, int]) -> Standing:
    return standing if best is None or standing < best else best


class Supply:
    turn = Turn.GRANT
    most: float = math.inf
    """The largest request that it can ever meet."""

    def __init__(self, plant: Plant, name: str, order: str = "fifo", overtaking: bool = True):
        self.plant, self.name, self.order, self.overtaking = plant, name, order, overtaking
        self.lines: list[Line] = []
        """One for each step that asks for it, in each context."""
        self.fields: list[str] = []
        """Those of the lines that ask for it by name. A pool and its outages share `lines`."""
        self.length: Callable[[State], int] = self._length_of_all
        """How many wait in those."""
        self.prompt = False
        """Whether whatever frees it also serves the next in line, within the same event."""
        self.watched = True
        """Whether its lines need conditional events."""
        self.merged = False
        """Whether its lines are served as one, so that its code grows only with their number."""
        self._entries: list[tuple[Line, tuple[int, ...]]] = []
        """Each line, with this supply's position in it if that allows no passing."""
        self._tiers: list[list[Line]] = []
        self._is_ranked = False
        """Whether there is a tier for each rank, best first, or else one that has every line."""
        self.contest: Contest | None = None
        """Only if it has too many lines to compare each with each."""
        plant.supplies.append(self)

    def tell(self, m: Moment, word: str, token: Token) -> None:
        is_pool = isinstance(self, Units)
        if is_pool or word != "ends":  # A place in a source's population is no news.
            self.plant.tell(m, word, self.name, token, not is_pool)

    def _length_of_all(self, s: State) -> int:
        waiting = 0
        for field in self.fields:
            waiting += len(getattr(s, field).items)
        return waiting

    def short(self, s: State, amount: float) -> bool:
        return False

    def take(self, s: State, amount: float) -> State:
        return s

    def finish(self) -> None:
        """Once all its lines are known."""
        if len(self.fields) == 1:
            (field,) = self.fields
            self.length = lambda s: len(getattr(s, field).items)
        self.merged = (
            len(self.lines) > MOST_LINES_COMPARED_IN_PAIRS
            and self.order != "random"
            and len({tuple(need.amount for need in line.needs) for line in self.lines}) == 1
            and all(len(line.needs) == 1 and not (line.varies or line.scans) for line in self.lines)
        )

    def sort_lines(self) -> None:
        self._entries = [(line, line.strict_among([self])) for line in self.lines]
        ranks: set[Any] = {line.fixed_rank for line in self.lines}
        self._tiers = [self.lines]
        self._is_ranked = all(isinstance(rank, int | float) for rank in ranks)
        if self._is_ranked:
            self._tiers = [[ln for ln in self.lines if ln.fixed_rank == r] for r in sorted(ranks)]

    def best(self, s: State) -> Standing:
        """The best standing among those who may not be passed here."""
        best = None
        for line, strict in self._entries:
            if line.scans:
                if (candidate := line.candidate(s)) is not None:
                    best = better(best, line.standing(candidate))
            elif line.has_any(s) and line.head_bars(s, strict):
                best = better(best, line.standing(line.head(s)))
        return best

    def bars(self, s: State, standing: tuple[Any, int]) -> bool:
        """Whether any of those stands better than this."""
        for line, strict in self._entries:
            if line.scans:
                candidate = line.candidate(s)
                if candidate is not None and line.standing(candidate) < standing:
                    return True
            elif line.has_any(s) and line.head_bars(s, strict) and line.is_before(s, *standing):
                return True
        return False

    @compiled_apart
    def one_of_many_bars(self, s: State, standing: tuple[Any, int]) -> bool:
        return self.bars(s, standing)

    def can_serve(self, s: State) -> bool:
        if self.merged:
            waiting = 0
            for line in self.lines:
                waiting += len(getattr(s, line.field).items)
            return waiting > 0 and not self.short(s, self.lines[0].needs[0].amount or 0)
        if self.contest is not None:
            return self.contest.any_ready(s)
        for line in self.lines:  # noqa: SIM110  # A generator is slow.
            if line.ready(s):
                return True
        return False

    def serve_first(self, s: State, m: Moment) -> State:
        """Of lines that all ask for the same."""
        for tier in self._tiers:
            chosen = self._first_among(s, tier)
            for number, line in enumerate(tier):
                if number == chosen:
                    return line.serve(s, m, line.front)
        return s

    def _first_among(self, s: State, tier: list[Line]) -> int:
        """The position of the line whose head goes first, or -1."""
        best, chosen = None, -1
        for number, line in enumerate(tier):
            if line.has_any(s):
                if len(tier) == 1:
                    return 0
                head = line.head(s)
                standing = line.sign * head.ticket if self._is_ranked else line.standing(head)
                if best is None or standing < best:
                    best, chosen = standing, number
        return chosen

    @property
    def calm(self) -> bool:
        """Whether an entity that gives it up or leaves its line sets off no other event."""
        return self.prompt


class Lender(Supply):
    """A supply whose units are held, and given back."""

    takes_back = False
    """Whether a shift or a failure can take units from their holder."""
    note = ""

    def __init__(self, plant: Plant, name: str, used: str, order: str, overtaking: bool) -> None:
        super().__init__(plant, name, order, overtaking)
        self.used = plant.field(f"{name} {used}", 0)

    def busy(self, s: State) -> int:
        used: int = getattr(s, self.used)
        return used

    def take(self, s: State, amount: float) -> State:
        return added(s, self.used, amount)

    def give(self, s: State, units: int) -> State:
        return put(s, self.used, getattr(s, self.used) - units)

    def release(self, s: State, m: Moment, units: int) -> State:
        return self.give(s, units)


class Units(Lender):
    """A pool."""

    def __init__(self, plant: Plant, pool: Pool) -> None:
        super().__init__(plant, pool.name, "busy", pool.order, pool.overtaking)
        self.pool, self.most, self.note = pool, pool.most, plant.note(pool.name)
        self.is_limited, self.rota = pool.most < math.inf, None
        self.hands_over = False
        """Whether a unit goes straight to the next in line, and stays in use."""
        if isinstance(pool.units, Timetable):
            self.rota = Rota(plant, pool.name, "on duty", pool.units)
        self.outages: list[Outage] = []
        self.causes: list[Cause] = []
        self.takes_back = pool.off_shift == "evict" or any(f.work != "finish" for f in pool.fails)
        self.changes = self.rota is not None or bool(pool.fails)
        """Whether its capacity does."""
        self.spare = plant.hidden_field(f"{pool.name} spare at grant", 0) if self.changes else None
        blocks = pool.full == "block" and pool.room < math.inf
        self.door = Door(plant, self) if blocks else None
        plant.pools[pool.name] = plant.queues[pool.name] = self

    def on_duty(self, s: State) -> float:
        return self.most if self.rota is None else self.rota.value(s)

    def down(self, s: State) -> int:
        down = 0
        for outage in self.outages:
            down += getattr(s, outage.used)
        return down

    def capacity(self, s: State) -> float:
        return max(0, self.on_duty(s) - self.down(s)) if self.outages else self.on_duty(s)

    def short(self, s: State, amount: float) -> bool:
        return self.is_limited and getattr(s, self.used) + amount > (
            self.capacity(s) if self.changes else self.most
        )

    def take(self, s: State, amount: float) -> State:
        s = put(s, self.used, getattr(s, self.used) + amount)
        return s if self.spare is None else put(s, self.spare, self.capacity(s) - self.busy(s))

    def release(self, s: State, m: Moment, units: int) -> State:
        if self.hands_over and units == 1:
            return self._serve(s, m, True)
        s = self.give(s, units)
        if self.prompt and self.is_limited:
            for _ in range(units):
                if not (self.changes and self.short(s, 1)):
                    s = self.serve_first(s, m) if self.merged else self._serve(s, m, False)
        return s

    def _serve(self, s: State, m: Moment, handed: bool) -> State:
        """`handed` says that the unit is still counted as busy."""
        for line in self.lines:
            if len(getattr(s, line.field).items) > 0 and not (
                line.later_rivals and any(line.yields_to(s, r) for r in line.later_rivals)
            ):
                return line.serve(s, m, line.front, handed)
        return self.give(s, 1) if handed else s

    @property
    def one_by_one(self) -> bool:
        """Whether every request is for one unit of this pool and nothing else."""
        return all([need.amount for need in line.needs] == [1] for line in self.lines)

    def finish(self) -> None:
        super().finish()
        few = len(self.lines) <= MOST_LINES_SERVED_INLINE
        self.prompt = few and self.one_by_one and self.order != "random"
        self.hands_over = self.prompt and self.is_limited and not (self.changes or self.merged)
        self.watched = self.changes or bool(self.causes) or not self.prompt
        for outage in self.outages:
            outage.merged, outage.watched = self.merged, self.watched

    @property
    def calm(self) -> bool:
        return self.prompt and self.door is None


class Outage(Lender):
    """The units that one kind of failure has put out of use. Each is held by a breakdown."""

    def __init__(self, plant: Plant, name: str, units: Units) -> None:
        super().__init__(plant, name, "down", units.order, units.overtaking)
        self.units, self.lines = units, units.lines
        units.outages.append(self)

    def finish(self) -> None:
        """Its pool does this for it."""

    def short(self, s: State, amount: float) -> bool:
        return self.units.short(s, amount)


class Door(Supply):
    """Room in the queue of a pool that blocks."""

    turn = Turn.DOOR

    def __init__(self, plant: Plant, units: Units) -> None:
        super().__init__(plant, f"{units.name}.door")
        self.units = units

    def short(self, s: State, amount: float) -> bool:
        waiting = self.units.length(s)
        return waiting >= self.units.pool.room and (waiting > 0 or self.units.short(s, amount))


class Gate(Supply):
    """Nothing but the test of each of its lines."""

    turn = Turn.GATE


def _exceeds(amount: float, available: float) -> bool:
    lack = amount - available
    return bool(lack > amount * ROUNDING if isinstance(lack, float) else lack > 0)


class Draining(Supply):
    def __init__(self, plant: Plant, name: str, stock: Stock) -> None:
        super().__init__(plant, name, stock.order, stock.overtaking)
        self.stock, self.level, self.most = stock, plant.levels[stock.name], stock.capacity

    def short(self, s: State, amount: float) -> bool:
        return _exceeds(amount, getattr(s, self.level))

    def take(self, s: State, amount: float) -> State:
        level = getattr(s, self.level) - amount
        return put(s, self.level, max(level, 0.0) if isinstance(level, float) else level)


class Filling(Draining):
    def short(self, s: State, amount: float) -> bool:
        return self.most < math.inf and _exceeds(amount, self.most - getattr(s, self.level))

    def take(self, s: State, amount: float) -> State:
        level = getattr(s, self.level) + amount
        is_rounded = self.most < math.inf and isinstance(self.most - level, float)
        return put(s, self.level, min(level, self.most) if is_rounded else level)
