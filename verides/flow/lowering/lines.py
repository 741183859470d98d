"""Lines: the entities that wait at one step, and the rule for who goes next.

A pool has a line for each step that asks for it. Their waiters compete by rank and then by ticket,
as if they stood in one queue.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Move, Plant, Setting, State, Token, Turn, put
from verides.flow.lowering.points import Point
from verides.flow.lowering.supplies import Supply
from verides.kernel.distributions import DiscreteUniform, as_distribution
from verides.kernel.effects import cancel, schedule
from verides.kernel.records import packed, terse
from verides.kernel.truth import truth_of
from verides.kernel.values import Queue


@terse
class Waiter(NamedTuple):
    """What is the same for a whole line is None here."""

    token: Token
    since: float
    rank: Any
    ticket: Any
    amounts: Any
    job: Any = None
    """Work that was interrupted."""


class Need(NamedTuple):
    supply: Supply
    amount: float | None
    """None if each waiter has its own."""


Handler = Callable[[State, Moment, Waiter], State]


class Line:
    """Kept in order of going, or in reverse if the last in go first: pushing is then cheap."""

    event: Any = None

    def __init__(
        self,
        plant: Plant,
        name: str,
        context: Context,
        needs: Sequence[Need],
        rank: float | None,
        granted: Handler,
        test: Setting | None = None,
    ) -> None:
        self.plant, self.name, self.context, self.needs = plant, name, context, tuple(needs)
        self.fixed_rank, self.granted, self.test = rank, granted, test
        self.field, self.place = plant.field(f"{name} queue", Queue()), plant.place
        self.supplies = [need.supply for need in needs]
        self._numbered = [(at, *need) for at, need in enumerate(needs)]
        self.order = self.supplies[0].order
        self.front, self.sign = (-1, -1) if self.order == "lifo" else (0, 1)
        self.varies = any(need.amount is None for need in needs)
        self.scans = test is not None or (self.varies and all(s.overtaking for s in self.supplies))
        self.ticketed = self.varies or test is not None
        self.patience: Setting | None = None
        self.point: Point | None = None
        self.request: Any = None
        """The `Request` that sends entities here, unless this is a door."""
        self.rivals: list[Line] = []
        self.is_crowded = False
        """Whether it has too many rivals to compare itself with each."""
        self.later_rivals: list[Line] = []
        self.contested: dict[Line, tuple[int, ...]] = {}
        """For itself and each rival, the positions of the supplies at which that may not pass."""
        for supply in self.supplies:
            supply.lines.append(self)
            supply.fields.append(self.field)
        plant.places.append(self)

    def let_renege(self, patience: Setting, reneged: Handler) -> None:
        self.patience, self.reneged, self.ticketed = patience, reneged, True
        self.give_up = self.plant.event(f"{self.name}.renege", self._give_up, Turn.PATIENCE)

    def finish(self) -> None:
        """Once all lines are known."""
        rivals = (line for supply in self.supplies for line in supply.lines if line is not self)
        self.rivals = list(dict.fromkeys(rivals))
        neighbours = self.supplies[0].lines
        self.later_rivals = neighbours[neighbours.index(self) + 1 :]
        for line in (self, *self.rivals):
            self.contested[line] = self.strict_among(line.supplies)
        ranks = {rival.fixed_rank for rival in self.rivals}
        may_tie = self.fixed_rank is None or not ranks.isdisjoint({None, self.fixed_rank})
        self.ticketed = self.ticketed or (bool(ranks) and may_tie)
        if self.ticketed:
            self.plant.need_tickets()
        self.plant.place, supply = self.place, self.supplies[0]
        if supply.merged:
            if supply.watched and self is supply.lines[0]:
                name, guard = f"{supply.name}.grant", supply.can_serve
                self.plant.conditional(name, guard, supply.serve_first, supply.turn, first=True)
        elif any(supply.watched for supply in self.supplies):
            turn, at_random = self.supplies[0].turn, self.order == "random"
            self.plant.conditional(
                f"{self.name}.grant",
                self.ready,
                self.serve_next,
                turn,
                peers=at_random and self.order,
                weight=self.equals if at_random else 1.0,
                first=turn is not Turn.GATE,
            )

    def strict_among(self, others: Sequence[Supply]) -> tuple[int, ...]:
        """The positions of those of its supplies that let nobody pass one who lacks them."""
        return tuple(
            at
            for at, supply in enumerate(self.supplies)
            if not supply.overtaking and any(supply.lines is other.lines for other in others)
        )

    # As a place.

    def waiters(self, s: State) -> Queue[Waiter]:
        waiters: Queue[Waiter] = getattr(s, self.field)
        return waiters

    def total(self, s: State, hold: Hold) -> int:
        return sum(hold.amount(waiter.token) for waiter in self.waiters(s))

    # Who goes next.

    def rank(self, waiter: Waiter) -> Any:
        return waiter.rank if self.fixed_rank is None else self.fixed_rank

    def amount(self, waiter: Waiter, at: int) -> Any:
        fixed = self.needs[at].amount
        return waiter.amounts[at] if fixed is None else fixed

    def head(self, s: State) -> Waiter:
        """Of a line that is not empty."""
        items = getattr(s, self.field).items
        head: Waiter = items[len(items) - 1 if self.front else 0]
        return head

    def has_any(self, s: State) -> bool:
        return len(getattr(s, self.field).items) > 0

    def precedes(self, waiter: Waiter, line: Line, other: Waiter) -> bool:
        rank = waiter.rank if self.fixed_rank is None else self.fixed_rank
        other_rank = other.rank if line.fixed_rank is None else line.fixed_rank
        if rank != other_rank:
            return bool(rank < other_rank)
        if self.order == "random":
            return False
        return bool(waiter.ticket < other.ticket if self.sign > 0 else waiter.ticket > other.ticket)

    def standing(self, waiter: Waiter) -> tuple[Any, int]:
        """Among rivals, the least goes first."""
        in_turn = self.ticketed and self.order != "random"
        return self.rank(waiter), self.sign * waiter.ticket if in_turn else 0

    def is_before(self, s: State, rank: Any, turn: int) -> bool:
        """Whether its head stands better than this."""
        own_rank, own_turn = self.standing(self.head(s))
        return bool(own_turn < turn if own_rank == rank else own_rank < rank)

    def yields_to(self, s: State, rival: Line) -> bool:
        return rival.has_any(s) and rival.precedes(rival.head(s), self, self.head(s))

    def lacks(self, s: State, waiter: Waiter, at: int) -> bool:
        return self.supplies[at].short(s, self.amount(waiter, at))

    def fits(self, s: State, waiter: Waiter) -> bool:
        if self.test is not None:
            holds = self.test.law(s, None, waiter.token)
            if as_distribution(holds) is not None:
                raise ValueError("wait_until cannot draw: assign the draw to an attribute first")
            return truth_of(holds)
        for at, supply, amount in self._numbered:
            if supply.short(s, waiter.amounts[at] if amount is None else amount):
                return False
        return True

    def first(self, s: State) -> int | None:
        """The position of the first who may go and fits."""
        waiters = self.waiters(s)
        if not self.scans:
            return self.front if waiters and self.fits(s, self.head(s)) else None
        for turn in range(len(waiters)):
            at = turn if self.sign > 0 else len(waiters) - 1 - turn
            if self.fits(s, waiters[at]):
                return at
        return None

    def candidate(self, s: State) -> Waiter | None:
        at = self.first(s)
        return None if at is None else self.waiters(s)[at]

    def head_bars(self, s: State, contested: tuple[int, ...]) -> bool:
        """Whether the head may not be passed: it fits, or it lacks what both need."""
        if len(contested) == len(self.needs):
            return True
        head = self.head(s)
        for at in contested:
            if self.lacks(s, head, at):
                return True
        for at in range(len(self.needs)):
            if at not in contested and self.lacks(s, head, at):
                return False
        return True

    def holds_up(self, s: State, line: Line, other: Waiter) -> bool:
        """Whether someone here goes before `other`."""
        if not self.has_any(s):
            return False
        if self.scans:
            candidate = self.candidate(s)
            return candidate is not None and self.precedes(candidate, line, other)
        return self.head_bars(s, self.contested[line]) and self.precedes(self.head(s), line, other)

    def is_held_up(self, s: State, waiter: Waiter) -> bool:
        if self.is_crowded:
            standing = self.standing(waiter)
            for supply in self.supplies:
                bars = supply.bars if supply.contest is None else supply.one_of_many_bars
                if bars(s, standing):
                    return True
            return False
        for rival in self.rivals:  # noqa: SIM110  # A generator is slow.
            if rival.holds_up(s, self, waiter):
                return True
        return False

    def ready(self, s: State) -> bool:
        if len(getattr(s, self.field).items) == 0:
            return False
        if not self.scans:
            head = self.head(s)
            return self.fits(s, head) and not self.is_held_up(s, head)
        at = self.first(s)
        return at is not None and not self.is_held_up(s, self.waiters(s)[at])

    def admits(self, s: State, newcomer: Waiter) -> bool:
        if self.supplies[0].merged:
            return self.fits(s, newcomer)  # If it does, all who waited have been served.
        if not self.fits(s, newcomer) or (self.rivals and self.is_held_up(s, newcomer)):
            return False
        return not (self.holds_up(s, self, newcomer) if self.ticketed else self.has_any(s))

    def equals(self, s: State) -> int:
        """How many share the best rank."""
        if self.fixed_rank is not None:
            return len(self.waiters(s))
        return bisect_right(self.waiters(s), self.head(s).rank, key=self.rank)

    # Coming and going.

    def _key(self, waiter: Waiter) -> Any:
        if self.fixed_rank is not None:
            return waiter.ticket
        return (
            (self.sign * waiter.rank, waiter.ticket) if self.ticketed else self.sign * waiter.rank
        )

    def newcomer(
        self, s: State, m: Moment, token: Token, rank: Any, amounts: Any
    ) -> tuple[State, Waiter]:
        ticket = None
        if self.ticketed:
            s, ticket = self.plant.ticket(s)
        return s, packed(Waiter, (token, m.now, rank, ticket, amounts, None))

    def join(self, s: State, m: Moment, waiter: Waiter) -> State:
        waiters = getattr(s, self.field)
        if self.plant.narrated and waiter.job is None:
            for supply in self.supplies:
                supply.tell(m, "queues", waiter.token)
        if self.patience is not None:
            after = self.patience.law(s, m.now, waiter.token)
            if after is not None:
                address = (waiter.ticket, waiter.rank)
                stream = self.patience.stream
                m.effects.append(schedule(self.give_up, *address, after=after, stream=stream))
        if self.fixed_rank is not None:
            return put(s, self.field, waiters.push(waiter))
        at = bisect_right(waiters, self._key(waiter), key=self._key)
        return put(s, self.field, waiters.insert(at, waiter))

    def supply(self, s: State, waiter: Waiter) -> State:
        for at, supply, amount in self._numbered:
            s = supply.take(s, waiter.amounts[at] if amount is None else amount)
        return s

    def serve(self, s: State, m: Moment, at: int, handed: bool = False) -> State:
        """`handed` says that what the waiter needs has been taken already."""
        waiter, rest = getattr(s, self.field).pop_at(at)
        if self.patience is not None:
            m.effects.append(cancel(self.give_up, waiter.ticket))
        s = put(s, self.field, rest)
        return self.granted(s if handed else self.supply(s, waiter), m, waiter)

    def serve_next(self, s: State, m: Moment) -> State:
        at = self.first(s)
        if self.order == "random":
            at = m.chance(DiscreteUniform(low=0, high=self.equals(s) - 1), f"{self.name}.order")
        return s if at is None else self.serve(s, m, at)

    def _give_up(self, s: State, m: Moment, ticket: int, rank: Any) -> State:
        waiters = self.waiters(s)
        at = bisect_left(waiters, self._key(Waiter(None, m.now, rank, ticket, None)), key=self._key)
        if at >= len(waiters) or waiters[at].ticket != ticket:
            return s  # A grant cancels this event. Saying so here spares a proof from showing it.
        waiter, rest = waiters.pop_at(at)
        return self.reneged(put(s, self.field, rest), m, waiter)


def onward(move: Move) -> Handler:
    """A waiter goes on as its token."""
    return lambda s, m, waiter: move(s, m, waiter.token)
