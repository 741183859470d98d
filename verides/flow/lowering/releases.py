"""Giving units back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from attrs import evolve

from verides.flow import steps as kinds
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold, Owed
from verides.flow.lowering.plant import Moment, Move, State, Token, put
from verides.flow.lowering.points import Again, Point, Return, Test
from verides.flow.lowering.supplies import Lender
from verides.flow.steps import Path
from verides.kernel.spelling import hint

Giving = Callable[[State, Moment, Token], tuple[State, Token]]


def giving(context: Context, owed: Owed) -> tuple[Giving, Context]:
    """How to give these back, and the context after that."""
    parts: list[tuple[Lender, Any, Hold | None]] = []
    """So many units, or all. The hold comes too if the token has a note of it."""
    for lender, units in owed:
        if hold := context.held(lender):
            is_all = units is None or (hold.units is not None and hold.units <= units)
            if hold.noted:
                parts.append((lender, None if is_all else units, hold))
            else:
                parts.append((lender, hold.units if is_all else units, None))
            if is_all:
                context = context.without(lender)
            elif hold.units and units:
                context = context.holding(evolve(hold, units=hold.units - units))

    def give(s: State, m: Moment, token: Token) -> tuple[State, Token]:
        for lender, units, noted in parts:
            if noted is not None:
                token, units = _struck_off(token, noted, units)
            if lender.plant.narrated:
                lender.tell(m, "ends", token)
            s = lender.release(s, m, units)
        return s, token

    return give, evolve(context, owed=())


def _struck_off(token: Token, hold: Hold, most: int | None) -> tuple[Token, int]:
    """The token with fewer units on its note, and how many went."""
    held, note = hold.amount(token), hold.lender.note
    if most is None:
        return put(token, note, None), held
    units = min(most, held)
    return put(token, note, getattr(token, note)._replace(units=held - units)), units


def paying(b: Builder, point: Point, context: Context) -> Move:
    """Give back what is owed, and go on from this point."""
    give, after = giving(context, context.owed)
    then = b.after_giving([lender for lender, _ in context.owed], point, after)

    def pay(s: State, m: Moment, token: Token) -> State:
        s, token = give(s, m, token)
        return then.move(s, m, token)

    return pay


def release(b: Builder, step: kinds.Release[Any], point: Point, context: Context) -> Move:
    name = step.pool.name
    hold = context.held(b.plant.pools[name])
    problem = None
    if hold is None:
        mend = hint(name, (other for other in b.plant.pools if other != name))
        problem = (
            f"nothing of {name} is held here, so there is nothing to release.{mend} "
            "Seize it first, or drop this step: `use` releases for itself"
        )
    elif hold.units and step.units and step.units > hold.units:
        problem = f"this releases {step.units} units of {name}, but only {hold.units} are held"
    b.doubt(point, problem)
    return paying(b, point.next, evolve(context, owed=((b.plant.pools[name], step.units),)))


def finish_use(b: Builder, step: Return, point: Point, context: Context) -> Move:
    return b.move(point.next, evolve(context, owed=step.owed))


def leads_to_door(b: Builder, point: Point) -> bool:
    """Whether an entity may come from here to a pool that blocks, with no other wait on the way."""
    return any(
        isinstance(step, kinds.Seize) and any(b.plant.pools[p.name].door for p, _ in step.needs)
        for step in _first_waits(point)
    )


def can_stop_within(steps: Path) -> bool:
    return any(True for _ in _within(steps))


def _first_waits(point: Point | None) -> Iterator[kinds.Step[Any]]:
    while point is not None and (yield from _within((point.step,))):
        point = point.following


def _within(steps: Path) -> Any:
    """Yield the first waits along these steps, and return whether they can be passed with none."""
    for step in steps:
        inner = step.loop if isinstance(step, Test | Again) else step
        paths = [path for _, path in getattr(inner, "branches", ())]
        match inner:
            case kinds.Assign() | kinds.Change() | kinds.Record() | kinds.Emit():
                continue
            case kinds.When():
                paths = [inner.steps, inner.otherwise]
            case kinds.Choose():
                paths += [] if inner.otherwise is None else [inner.otherwise]
            case kinds.Repeat():
                paths = [inner.steps, ()]
            case kinds.Route():
                paths.append(())
            case _:
                yield step
                return False
        passable = False
        for path in paths:
            passable |= yield from _within(path)
        if not passable:
            return False
    return True
