"""The fewest servers that meet some goals.

Every measure moves one way as servers are added. So goals that the most servers meet are found by
bisection, and the others can only be tested where that ends.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from attrs import evolve, frozen

from verides.analytic.numbers import least
from verides.display import (
    Blocks,
    Displayed,
    Heading,
    Table,
)
from verides.display.words import counted, figure
from verides.exact import methods
from verides.exact.goals import Goal, read_goal
from verides.exact.queues import measure_names
from verides.exact.refusals import Unreachable, Unstable
from verides.exact.request import Request
from verides.exact.result import FORMAT_VERSION, Solution
from verides.kernel.errors import ModelError
from verides.notations import kendall

_MOST_SERVERS = 10**14
_SHARE_OF_BUDGET = 0.25


@frozen(kw_only=True, repr=False)
class Staffing(Displayed):
    servers: int
    goals: Sequence[Goal]
    solution: Solution
    """With that many servers."""
    one_fewer: Solution | None
    """None if one fewer is no server, or has no steady state."""

    @property
    def exact(self) -> bool:
        return self.solution.exact and (self.one_fewer is None or self.one_fewer.exact)

    def _values(self, goal: Goal) -> list[float | None]:
        return [goal.shown(each) if each else None for each in (self.solution, self.one_fewer)]

    def to_json(self) -> dict[str, Any]:
        goals = []
        for goal in self.goals:
            value, fewer = (None if each == math.inf else each for each in self._values(goal))
            goals.append({"goal": goal.text, "value": value, "value_with_one_fewer": fewer})
        own = {"version": FORMAT_VERSION, "servers": self.servers, "goals": goals}
        return own | self.solution.to_json() | {"exact": self.exact}

    def _gist(self) -> str:
        return f"{'about ' * (not self.exact)}{counted(self.servers, 'server')}"

    def blocks(self, full: bool = False) -> Blocks:
        heading = f"Fewest servers: {self.servers}"
        if not self.exact:
            heading += ", APPROXIMATELY, since no exact method applies"
        counts = [n for n in (self.servers, self.servers - 1) if n]
        rows = [["goal", *(f"with {n}" for n in counts)]]
        for goal in self.goals:
            cells = ["unstable" if v is None else figure(v) for v in self._values(goal)]
            rows.append([goal.text, *cells[: len(counts)]])
        yield Heading(heading)
        yield Table(rows[0], rows[1:], [1, 2])
        yield from self.solution.blocks(full)


def staff(
    text: str, goals: Iterable[str], parameters: Mapping[str, Any], request: Request
) -> Staffing:
    is_shared = _shares_letter(text, parameters)
    deadline = time.monotonic() + request.budget

    @cache
    def solved(servers: float) -> Solution | None:
        budget = max(deadline - time.monotonic(), 1e-3) * _SHARE_OF_BUDGET
        spec = kendall.read(text, {**parameters, "servers": servers})
        try:
            return methods.solve(spec, evolve(request, budget=budget))
        except Unstable:
            return None

    queue: kendall.Queue = kendall.read(text, {**parameters, "servers": 1}).model.origin
    wanted = [read_goal(goal, queue.notation, measure_names(queue)) for goal in goals]
    if not wanted:
        raise ModelError('give a goal, such as "Wq<=0.05"')
    most = queue.population if is_shared else queue.most_present
    too_many = Unreachable(f"{queue.notation} needs over {_MOST_SERVERS:,} servers")
    if (best := solved(most)) is None:
        raise too_many
    if most == math.inf:
        idle = [name for name in measure_names(queue) if name.startswith("utilization")]
        best = evolve(best, measures={**best.measures, **dict.fromkeys(idle, best["Wq"])})
    # A bound that only endless servers reach is met at the start or never.
    rising = [g for g in wanted if g.is_met(best) and not (most == math.inf and g.ties(best))]

    def suffices(servers: int) -> bool:
        found = solved(servers)
        return found is not None and all(goal.is_met(found) for goal in rising)

    is_endless = most == math.inf and not (is_shared or queue.abandonment_rate)
    fewest = max(1, math.floor(queue.load)) if is_endless else 1
    servers = least(suffices, fewest, min(most, _MOST_SERVERS))
    if (solution := solved(servers)) is None:
        raise too_many
    for goal in wanted:
        if not goal.is_met(solution):
            raise Unreachable(_why(goal, rising, (servers, solution), (most, best)))
    one_fewer = solved(servers - 1) if servers > 1 else None
    return Staffing(servers=servers, goals=wanted, solution=solution, one_fewer=one_fewer)


def _shares_letter(text: str, parameters: Mapping[str, Any]) -> bool:
    """Whether the letter for the servers stands for the capacity too."""
    if not (isinstance(text, str) and kendall.is_kendall(text)):
        raise ModelError(f"staff takes a queue such as M/M/c, not {text}")
    form = kendall.parse(text)
    letter = form.counts["servers"]
    if not isinstance(letter, str):
        raise ModelError(f"{form.notation} fixes its servers: write c in their place, as in M/M/c")
    spellings = {"servers", letter} | {letter.swapcase()}.difference(form.counts.values())
    for name in spellings.intersection(parameters):
        raise ModelError(f"staff finds the servers, so drop {name}=")
    shared = [name for name, count in form.counts.items() if count == letter]
    if "population" in shared:
        raise ModelError(f"{form.notation}: the population cannot change with the servers")
    return "capacity" in shared


def _why(
    goal: Goal,
    others: Sequence[Goal],
    fewest: tuple[int, Solution],
    most: tuple[float, Solution],
) -> str:
    def at(servers: float, solution: Solution) -> str:
        label = "about " * (not solution.exact)
        if servers == math.inf:
            return f"only tends to {goal.shown(solution):.6g} as servers are added"
        return f"is {label}{goal.shown(solution):.6g} with {counted(int(servers), 'server')}"

    beside = f" together with {' and '.join(other.text for other in others)}" * bool(others)
    ends = dict.fromkeys((at(*fewest), at(*most)))
    return f"no number of servers meets {goal.text}{beside}: it {', and '.join(ends)}"
