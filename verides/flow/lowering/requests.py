"""Steps at which an entity may have to queue."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from verides.authoring.mistakes import NotationError
from verides.flow import steps as kinds
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.doorways import Doorway
from verides.flow.lowering.holdings import Context, Grant, Hold
from verides.flow.lowering.interruptions import may_preempt
from verides.flow.lowering.leaving import observer
from verides.flow.lowering.lines import Handler, Line, Need, Waiter, onward
from verides.flow.lowering.plant import Moment, Move, Setting, State, Token, Turn, put
from verides.flow.lowering.points import Point, Return
from verides.flow.lowering.releases import giving
from verides.flow.lowering.supplies import Draining, Filling, Gate, Lender, Supply, Units
from verides.flow.steps import Path
from verides.flow.vetting import may_read_state, vet_timeless
from verides.kernel.distributions import as_distribution

Going = Callable[[Point, Context], Move]


class Request:
    """One step's line in one context, and how an entity comes to it."""

    def __init__(
        self,
        b: Builder,
        point: Point,
        context: Context,
        asked: Sequence[tuple[Supply, Any]],
        granted: tuple[Point, Context],
        test: Setting | None = None,
    ) -> None:
        step = point.step
        assert isinstance(step, kinds.Wait)
        self.b, self.step, self.point, self.context = b, step, point, context
        self.plant = b.plant
        self.granted, self.supplies = granted, [supply for supply, _ in asked]
        self.priority = b.setting(point, context, step.priority, "priority")
        self.amounts = [b.setting(point, context, amount, "amount") for _, amount in asked]
        needs = [
            Need(supply, None if amount.varies else amount.given)
            for supply, amount in zip(self.supplies, self.amounts, strict=True)
        ]
        self._vet(needs)
        self.waited = observer(b, point, context, [f"{s.name}.wait" for s in self.supplies], "wait")
        self.noted = [
            (at, context.held(supply), supply.note)
            for at, supply in enumerate(self.supplies)
            if isinstance(supply, Lender) and (hold := granted[1].held(supply)) and hold.noted
        ]
        rank = None if self.priority.varies else self.priority.given
        served = self._going_on(_once_served(b, *granted))
        b.plant.place = step.place
        self.line = Line(b.plant, b.name(step), context, needs, rank, served, test)
        self.line.request, self.line.point = self, point
        self.line.ticketed |= bool(self.noted)
        if step.patience is not None:
            patience = b.setting(point, context, step.patience, "patience")
            self.line.let_renege(patience, self._reneging())

    def _vet(self, needs: Sequence[Need]) -> None:
        for (supply, amount), setting in zip(needs, self.amounts, strict=True):
            problem, law = None, as_distribution(setting.given)
            if amount is not None and amount > supply.most:
                problem = (
                    f"this asks for {amount:g} of {supply.name}, which never has more than "
                    f"{supply.most:g}. Ask for less, or make it larger"
                )
            elif law is not None and law.high > supply.most:
                problem = (
                    f"{law} can ask for more of {supply.name} than the {supply.most:g} that it "
                    f"ever has. Bound it with .clipped(high={supply.most:g})"
                )
            elif supply.order != needs[0].supply.order:
                problem = "pools that are seized at one moment need the same `order`"
            elif amount is None and supply.order == "random":
                problem = f"{supply.name} serves in random order, so the amount must be a constant"
            if problem:
                raise NotationError(problem, self.step.place)

    def tell(self, m: Moment, word: str, token: Token) -> None:
        for supply in self.supplies:
            supply.tell(m, word, token)

    def _going_on(self, then: Move) -> Handler:
        waited, noted, narrated = self.waited, self.noted, self.plant.narrated
        if not (waited or noted or narrated):
            return onward(then)

        def go_on(s: State, m: Moment, waiter: Waiter) -> State:
            token = waiter.token
            if waited is not None:
                waited(s, m, token, m.now - waiter.since)
            if narrated:
                self.tell(m, "starts", token)
            for at, before, note in noted:
                units = self.line.amount(waiter, at) + (before.amount(token) if before else 0)
                token = put(token, note, Grant(units, self.line.rank(waiter), waiter.ticket))
            return then(s, m, token)

        return go_on

    def way_out(self, word: str, steps: Path, going: Going, context: Context) -> Move:
        totals = [self.plant.total(f"{supply.name}.{word}") for supply in self.supplies]
        told = {"reneged": "gives up", "balked": "balks", "lost": "is lost"}[word]
        scope = self.point.scope._replace(losing=True)
        then = going(self.b.points.link(steps, self.point.next, scope), context)

        def turn_away(s: State, m: Moment, token: Token) -> State:
            for total in totals:
                self.plant.count(m, total)
            if self.plant.narrated:
                self.tell(m, told, token)
            return then(s, m, token)

        return turn_away

    def _reneging(self) -> Handler:
        def going(point: Point, context: Context) -> Move:
            return self.b.after_giving(self.supplies, point, context).run

        then = self.way_out("reneged", self.step.reneged, going, self.context)
        measures = [self.plant.observation(f"{s.name}.reneged.wait") for s in self.supplies]

        def renege(s: State, m: Moment, waiter: Waiter) -> State:
            for measure in measures:
                self.plant.observe(m, measure, m.now - waiter.since)
            return then(s, m, waiter.token)

        return renege

    def preempts(self, s: State, newcomer: Waiter) -> bool:
        """Whether it is about to take units from another, and so will not have to wait."""
        return any(
            may_preempt(s, supply, self.line, newcomer)
            for supply in self.supplies
            if isinstance(supply, Units)
        )

    def balking(
        self, going: Going, context: Context, otherwise: Handler, at_door: bool = False
    ) -> Handler:
        if self.step.balk is None:
            return otherwise
        test = self.b.setting(self.point, context, self.step.balk, "balk")
        balk = self.way_out("balked", self.step.balked, going, context)

        def consider(s: State, m: Moment, waiter: Waiter) -> State:
            if (at_door or not self.preempts(s, waiter)) and test.holds(s, m, waiter.token):
                return balk(s, m, waiter.token)
            return otherwise(s, m, waiter)

        return consider

    def _rank(self, s: State, m: Moment, token: Token) -> Any:
        rank = self.priority.value(s, m, token)
        if isinstance(rank, tuple):
            if self.line.order == "lifo":
                raise ValueError('with order="lifo" a priority is one number, not a tuple')
        elif not isinstance(rank, (int, float, Real)):  # The first two are quick to test.
            raise ValueError(f"a priority is a number or a tuple of numbers, not {rank!r}")
        elif rank != rank:
            raise ValueError("a priority cannot be NaN")
        return rank

    def _amount(self, s: State, m: Moment, token: Token, at: int) -> Any:
        setting, supply = self.amounts[at], self.supplies[at]
        if not setting.varies:
            return None
        if isinstance(supply, Lender):
            amount = setting.whole(s, m, token, 1)
        else:
            amount = setting.value(s, m, token)
        if not (0 <= amount <= supply.most and amount < math.inf):
            raise ValueError(f"{supply.name} can never meet a request for {amount!r}")
        return amount

    def asked(self, s: State, m: Moment, token: Token) -> tuple[Any, Any]:
        """An entity's rank and amounts, where those vary."""
        rank = self._rank(s, m, token) if self.priority.varies else None
        if not self.line.varies:
            return rank, None
        return rank, tuple(self._amount(s, m, token, at) for at in range(len(self.amounts)))

    def arrival(self, going: Going, must_wait: Handler) -> Move:
        line, go_on = self.line, self._going_on(going(*self.granted))
        varies, narrated = line.varies or self.priority.varies, self.plant.narrated

        def arrive(s: State, m: Moment, token: Token) -> State:
            rank, amounts = self.asked(s, m, token) if varies else (None, None)
            s, waiter = line.newcomer(s, m, token, rank, amounts)
            if narrated:
                self.tell(m, "asks", token)
            if line.admits(s, waiter):
                return go_on(line.supply(s, waiter), m, waiter)
            return must_wait(s, m, waiter)

        return arrive

    def plain(self, going: Going) -> Move:
        return self.arrival(going, self.balking(self.b.move, self.context, self.line.join))


def _once_served(b: Builder, point: Point, context: Context) -> Move:
    """Within the event that serves it, an entity may begin a delay, and record on the way there.

    Any other step waits for that event to end, as does a record that could tell the difference.
    """
    ahead = point
    while isinstance(step := ahead.step, kinds.Record):
        if may_read_state(step.value) or may_read_state(step.key):
            break
        ahead = ahead.next
    if ahead is not point and isinstance(step, kinds.Delay) and not context.owed:
        return b.move(point, context)
    return b.pause(point, context, Turn.GRANTED)


def transfer(b: Builder, step: kinds.Transfer[Any], point: Point, context: Context) -> Move:
    name = step.stock.name
    draining = b.plant.queues[name]
    assert isinstance(draining, Draining)
    supply = draining
    if step.fills:
        supply = b.once(draining, lambda: Filling(b.plant, f"{name}.put", draining.stock))
    return Request(b, point, context, [(supply, step.amount)], (point.next, context)).plain(b.pause)


def wait_until(b: Builder, step: kinds.WaitUntil[Any], point: Point, context: Context) -> Move:
    vet_timeless(step.test, step.place)
    gate = b.plant.queues[b.name(step)]
    assert isinstance(gate, Gate)
    test = b.setting(point, context, step.test, "test")
    return Request(b, point, context, [(gate, 1)], (point.next, context), test).plain(b.move)


def seize(b: Builder, step: kinds.Seize[Any], point: Point, context: Context) -> Move:
    pools = [b.plant.pools[pool.name] for pool, _ in step.needs]
    _, paid = giving(context, context.owed)
    request: Request = b.once((point, paid), lambda: _seizing(b, step, point, paid, pools))
    doors = [Need(units.door, _least(step, units)) for units in pools if units.door]
    # What is given back at a door may set off other grants, which go before this entity's steps.
    going: Going = b.pause if doors else b.move
    joining = _losing(request, going, pools)
    arrive = request.arrival(going, request.balking(going, paid, joining))
    if not doors:
        return arrive

    at_once = unblocked = Doorway(b, request.line, context, arrive).through
    if step.balk is not None:
        unblocked = Doorway(b, request.line, context, request.arrival(going, joining)).through
    b.plant.place = step.place
    door = Line(b.plant, f"{b.name(step)}.door", context, doors, 0, unblocked)
    door.point = point
    blocked = request.balking(b.move, context, door.join, at_door=True)

    def knock(s: State, m: Moment, token: Token) -> State:
        s, waiter = door.newcomer(s, m, token, None, None)
        return at_once(s, m, waiter) if door.admits(s, waiter) else blocked(s, m, waiter)

    return knock


def _least(step: kinds.Seize[Any], units: Units) -> int:
    amount = next(amount for pool, amount in step.needs if pool.name == units.name)
    if units.pool.room == 0 and (len(step.needs) > 1 or not isinstance(amount, int)):
        problem = f"{units.name} blocks and has no room, so ask it alone for a constant amount"
        raise NotationError(problem, step.place)
    return amount if isinstance(amount, int) else 1


def _losing(request: Request, going: Going, pools: Sequence[Units]) -> Handler:
    line, step = request.line, request.step
    limited = [units for units in pools if units.pool.room < math.inf and units.door is None]
    if not limited:
        return line.join
    assert isinstance(step, kinds.Seize)
    lose = request.way_out("lost", step.lost, going, request.context)

    def join_if_room(s: State, m: Moment, waiter: Waiter) -> State:
        is_full = False
        for units in limited:
            is_full = is_full or units.length(s) >= units.pool.room
        if is_full and not request.preempts(s, waiter):
            return lose(s, m, waiter.token)
        return line.join(s, m, waiter)

    return join_if_room


def _seizing(
    b: Builder, step: kinds.Seize[Any], point: Point, context: Context, pools: Sequence[Units]
) -> Request:
    asked = [(units, amount) for units, (_, amount) in zip(pools, step.needs, strict=True)]
    holding, problems = context, []
    for units, amount in asked:
        before = context.held(units)
        held = 0 if before is None else before.units
        total = held + amount if held is not None and isinstance(amount, int) else None
        if before and total and total > units.most:
            problems.append(
                f"this asks for {amount} of {units.name} while holding {held}, and it never has "
                f"more than {units.most:g}. Release it first"
            )
        if before and step.time is not None and not isinstance(amount, int):
            problems.append(f"{units.name} is held already, so `use` needs constant units here")
        if step.preempted is not None and units.overtaking:
            raise NotationError(
                f"{units.name} allows overtaking, so it cannot pre-empt", step.place
            )
        # Each turn of a loop may add to what is held, and then only the token can tell how much.
        piles_up = before and step.time is None and point.scope.turn is not None
        preemptible = None if step.preempted is None else step
        holding = holding.holding(Hold(units, None if piles_up else total, preemptible))
    b.doubt(point, next(iter(problems), None))
    rest: Path = b.once((step, "rest"), lambda: _rest_of_use(b, step, asked))
    return Request(
        b, point, context, asked, (b.points.link(rest, point.next, point.scope), holding)
    )


def _rest_of_use(b: Builder, step: kinds.Seize[Any], asked: Sequence[tuple[Units, Any]]) -> Path:
    if step.time is None:
        return ()
    owed = tuple((units, amount if isinstance(amount, int) else None) for units, amount in asked)
    known = {"name": b.name(step), "place": step.place}
    return kinds.Delay(step.time, **known), Return(owed, **known)
