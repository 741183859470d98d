"""A state in the modeller's terms, for a claim that is false of it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from verides.display.words import some
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.supplies import Door, Draining, Filling, Outage, Supply, Units
from verides.kernel.fields import cut, said
from verides.kernel.places import shown

_MOST_LINES = 12


def census(plant: Plant, parts: tuple[str, ...], s: State, *pending: object) -> str:
    """Each pool in use, stock, variable and part, and who waits where."""
    lines = [_of_pool(units, s) for units in plant.pools.values() if units.busy(s) or units.down(s)]
    values = {**plant.levels, **plant.variables, **{name: name for name in parts}}
    lines += [f"{name} = {cut(said(getattr(s, field)))}" for name, field in values.items()]
    lines += [waiting(p, s) for p in plant.places if isinstance(p, Line) and p.has_any(s)]
    heading = f"it is false with {s.inside:,} inside{':' * bool(lines)}"
    return "\n  ".join((heading, *some(lines, _MOST_LINES)))


def _of_pool(units: Units, s: State) -> str:
    among = f" of {units.on_duty(s):g}" if units.most < math.inf else ""
    down = f", {units.down(s)} broken" if units.down(s) else ""
    return f"{units.name}: {units.busy(s)}{among} busy{down}"


def waiting(line: Line, s: State) -> str:
    """Such as "ship holds berth, and waits for tug, at port.py:24"."""
    who = line.context.source.title if line.context.source else line.name
    number = len(line.waiters(s))
    who += f" ({number:,} of them)" * (number > 1)
    held = " and ".join(_held(line, s))
    wanted = " and ".join(_wanted(line, at, s) for at in range(len(line.needs)))
    return f"{who} {f'holds {held}, and ' * bool(held)}waits {wanted}, at {shown(line.place)}"


def _held(line: Line, s: State) -> Iterator[str]:
    for hold in line.context.holds:
        if isinstance(lender := hold.lender, Units | Outage):
            name = f"broken {lender.units.name}" if isinstance(lender, Outage) else lender.name
            yield _so_many(hold.amount(line.head(s).token), name)


def _wanted(line: Line, at: int, s: State) -> str:
    supply: Supply = line.supplies[at]
    amount = line.amount(line.head(s), at)
    if isinstance(supply, Door):
        return f"for room at {supply.units.name}"
    if isinstance(supply, Filling):
        return f"to add {said(amount)} to {supply.stock.name}"
    if isinstance(supply, Draining):
        return f"to take {said(amount)} from {supply.name}"
    return f"for {_so_many(amount, (supply.units if isinstance(supply, Outage) else supply).name)}"


def _so_many(amount: int, name: str) -> str:
    return name if amount == 1 else f"{amount} of {name}"
