"""A CYCLONE network as a net.

Every element but a COMBI has a place for the units that have reached it, and GEN is the weight of
the arcs into a QUEUE. The net's `extra` lists the NORMALs that have been reached, oldest first.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from verides.authoring.functions import placed
from verides.cyclone.elements import Combi, Con, Counter, Element, Normal, Queue, Work
from verides.kernel import values
from verides.kernel.effects import count, stop
from verides.kernel.statistics import Measures
from verides.nets import Activity, Branch, Marking, PetriNet, Place, Transition

if TYPE_CHECKING:
    from verides.cyclone.operation import Operation

NO_DEADLOCK = "no deadlock: the event list is never empty"
Way = tuple[float, tuple[Element, ...]]
"""A chance, and the successors that then get a unit each."""


class _Lowering:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.is_ordered = len(operation.every(Normal)) > 1

    def ways(self, element: Element) -> list[Way]:
        arcs, elements = self.operation.after(element), self.operation.elements
        groups: dict[object, list[Any]] = {}
        for arc in arcs:
            if arc.chance != 0:
                groups.setdefault(arc if arc.choice is None else arc.choice, []).append(arc)
        return [
            (math.prod(arc.chance or 1 for arc in way), tuple(elements[arc.target] for arc in way))
            for way in product(*groups.values())
        ]

    def reached(self, successors: Sequence[Element]) -> tuple[str, ...]:
        return tuple(e.name for e in successors if self.is_ordered and isinstance(e, Normal))

    def places(self) -> Iterator[Place]:
        for element in self.operation.elements.values():
            if not isinstance(element, Combi):
                yield Place(element.name, getattr(element, "units", 0), place=element.place)
        yield from (Place(_cycles(counter)) for counter in self.operation.limits)

    def passing(self, element: Con | Counter) -> Iterator[Transition]:
        """A unit passes at once, by one of these."""
        ways = self.ways(element)
        inputs = {element.name: element.n if isinstance(element, Con) else 1}
        tally = {_cycles(element.name): 1} if element.name in self.operation.limits else {}
        for chance, successors in ways:
            ending = f" to {', '.join(e.name for e in successors)}" if len(ways) > 1 else ""
            yield Transition(
                element.name + ending,
                inputs,
                _outputs(successors) | tally,
                weight=chance,
                on_fire=_passed(self.reached(successors), _total(element)),
                place=element.place,
            )

    def activity(self, work: Work) -> Activity:
        ways, name, duration = self.ways(work), work.name, work.duration
        reached, total = tuple(self.reached(successors) for _, successors in ways), _total(work)

        def on_end(m: Marking, now: float, load: Any, branch: int, chance: Any) -> Any:
            return _joined(m.extra, reached[branch]), [count(total)]

        def on_start(m: Marking, now: float, chance: Any) -> Any:
            return m.extra.pop()[1], None, []

        def is_next(m: Marking) -> bool:
            return len(m.extra) > 0 and bool(m.extra[0] == name)

        in_turn = self.is_ordered and isinstance(work, Normal)
        branches: Any = [Branch(chance, _outputs(to)) for chance, to in ways if len(ways) > 1]
        return Activity(
            name,
            self.operation.before(work) if isinstance(work, Combi) else name,
            {} if branches else _outputs(ways[0][1]),
            branches=branches,
            duration=(lambda m, load: duration(m)) if in_turn and callable(duration) else duration,
            guard=is_next if in_turn else None,
            on_start=on_start if in_turn else None,
            on_end=on_end,
            place=work.place,
        )

    def limits(self) -> Iterator[Transition]:
        """They are late, so that the advance is over, and go before any start."""
        for counter, limit in self.operation.limits.items():
            cycles = {_cycles(counter): limit}
            halt = _halt(f"{counter} has counted {limit} cycles")
            yield Transition(f"stop at {counter}", cycles, cycles, late=True, on_fire=halt)

    def exhaustion(self) -> Iterator[Transition]:
        """The work is done if it ends for want of units from a supply."""
        operation = self.operation
        works = tuple(work.name for work in operation.every(Work))
        for queue in operation.every(Queue):
            if queue.supply:
                yield Transition(
                    f"stop at {queue.name}",
                    inhibitors=queue.name,
                    guard=lambda m: all(m.active(work) == 0 for work in works),
                    late=True,
                    on_fire=_halt(f"{queue.name} is used up"),
                )


def _cycles(counter: str) -> str:
    return f"{counter}.cycles"


def _total(element: Element) -> str:
    return _cycles(element.name) if isinstance(element, Counter) else f"{element.name}.count"


def _outputs(successors: Sequence[Element]) -> dict[str, int]:
    return {successor.name: getattr(successor, "gen", 1) for successor in successors}


def _joined(waiting: Any, normals: tuple[str, ...]) -> Any:
    if waiting is not None:
        for normal in normals:
            waiting = waiting.push(normal)
    return waiting


def _passed(reached: tuple[str, ...], total: str) -> Callable[..., Any]:
    return lambda m, now, chance: (_joined(m.extra, reached), [count(total)])


def _halt(reason: str) -> Callable[..., Any]:
    return lambda m, now, chance: (m.extra, [stop(reason)])


def _averages(element: Element) -> dict[str, Callable[[Marking], int]]:
    name = element.name
    if isinstance(element, Queue):
        return {f"{name}.units": lambda m: m[name], f"{name}.occupied": lambda m: min(m[name], 1)}
    return {f"{name}.active": lambda m: m.active(name)} if isinstance(element, Work) else {}


def _derived(operation: Operation) -> dict[str, Callable[[Measures], float]]:
    def idle(queue: Queue, measures: Measures) -> float:
        return measures[f"{queue.name}.units"].mean / queue.units

    def production(counter: Counter, measures: Measures) -> float:
        return (measures[_cycles(counter.name)].total or 0) * counter.quantity

    def productivity(counter: Counter, measures: Measures) -> float:
        return production(counter, measures) / measures.elapsed

    found: dict[str, Callable[[Measures], float]] = {
        f"{queue.name}.idle": partial(idle, queue)
        for queue in operation.every(Queue)
        if queue.units
    }
    for counter in operation.every(Counter):
        found[f"{counter.name}.production"] = partial(production, counter)
        found[f"{counter.name}.productivity"] = partial(productivity, counter)
    return found | {"elapsed": lambda measures: measures.elapsed}


def net_for(operation: Operation) -> PetriNet:
    lowering, elements = _Lowering(operation), operation.elements.values()

    can_go_on = placed(lambda m: False, operation.place)
    return operation.net_from(
        list(lowering.places()),
        [
            *(list(lowering.passing(e)) for e in elements if isinstance(e, Con | Counter)),
            *([limit] for limit in lowering.limits()),
            *([lowering.activity(normal)] for normal in operation.every(Normal)),
            *([lowering.activity(combi)] for combi in operation.every(Combi)),
            *([ending] for ending in lowering.exhaustion()),
        ],
        extra=values.Queue() if lowering.is_ordered else None,
        levels={name: level for each in elements for name, level in _averages(each).items()},
        counts=[_total(each) for each in elements if not isinstance(each, Queue)],
        derived=_derived(operation),
        at_end={} if operation.may_deadlock else {NO_DEADLOCK: can_go_on},
        may_deadlock=True,
    )
