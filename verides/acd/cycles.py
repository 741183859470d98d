"""An activity cycle diagram as a frozen description, with its drawing rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import frozen

from verides.acd import lists, lowering
from verides.acd.parts import OWN_ATTRIBUTES, Activity, Entity, Queue
from verides.authoring.constants import flattened
from verides.authoring.mistakes import NotationError, written_at
from verides.authoring.parts import Part
from verides.authoring.paths import reached
from verides.experiments.listings import Listing
from verides.experiments.tracing import Trace
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.nets import PetriNet
from verides.nets.phases import Phased, fields_of


class Leg(NamedTuple):
    """So many entities of one type go from a queue, through an activity, to one of some queues."""

    entity: Entity
    source: str
    activity: str
    targets: tuple[str, ...]
    number: int = 1
    rule: Any = None
    """Chances by target or a function, where there are several."""

    @property
    def is_arrival(self) -> bool:
        return self.source == self.entity.outside


@frozen(kw_only=True, eq=False, repr=False)
class Cycles(Phased):
    """The `origin` of the model of an activity cycle diagram."""

    addresses = ("number", "duration", "order", "priority")

    @cached_property
    def entities(self) -> Mapping[str, Entity]:
        return self._named(Entity)

    @cached_property
    def activities(self) -> Mapping[str, Activity]:
        """In the order in which the C phase tries them."""
        return dict(sorted(self._named(Activity).items(), key=lambda pair: pair[1].priority))

    @cached_property
    def owners(self) -> Mapping[str, Entity]:
        """The entity type of each queue."""
        found: dict[str, Entity] = {}
        for entity in self.entities.values():
            with written_at(entity.place):
                self._vet_cycle(entity)
                for queue in _queues(entity):
                    if (other := found.setdefault(queue, entity)) is not entity:
                        raise NotationError(
                            f"{queue} is a queue of both {other.name} and {entity.name}. Cycles "
                            "meet only in activities: give each type a queue of its own"
                        )
        return found

    @cached_property
    def queues(self) -> Mapping[str, Queue]:
        """Every queue but the outside pools."""
        listed = self._named(Queue)
        inside = [name for name, entity in self.owners.items() if name != entity.outside]
        for name, queue in listed.items():
            if name not in inside:
                lack = "is outside, and has no order" if name in self.owners else "is in no cycle"
                raise NotationError(f"the queue {name} {lack}.{hint(name, inside)}", queue.place)
            if isinstance(queue.priority, str):
                _vet_attribute(self.owners[name], queue.priority, queue.place, *OWN_ATTRIBUTES[:2])
        return {name: listed.get(name) or Queue(name, place=self.place) for name in inside}

    @cached_property
    def legs(self) -> Mapping[str, tuple[Leg, ...]]:
        """By activity."""
        ways: dict[str, dict[str, dict[str, None]]] = {name: {} for name in self.activities}
        owners = self.owners
        for entity in self.entities.values():
            for source, through, target in _steps(entity):
                ways[through].setdefault(source, {})[target] = None
        found = {}
        for name, activity in self.activities.items():
            legs = [Leg(owners[q], q, name, tuple(targets)) for q, targets in ways[name].items()]
            with written_at(activity.place):
                found[name] = tuple(_completed(activity, legs))
        return found

    def _named(self, kind: type[Part]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for part in self.parts:
            if isinstance(part, kind) and found.setdefault(part.name, part) is not part:
                raise NotationError(f"the {part.kind} {part.name} is listed twice", part.place)
        return found

    def _vet_cycle(self, entity: Entity) -> None:
        for path in entity.paths:
            self._vet_alternation(entity.name, path)
        queues, steps = _queues(entity), [(step[0], step[2]) for step in _steps(entity)]
        onward, back = reached(queues[:1], steps), reached(queues[:1], [s[::-1] for s in steps])
        for queue in reversed(queues):
            if queue not in onward or queue not in back:
                ends = (queue, queues[0]) if queue in onward else (queues[0], queue)
                mend = hint(queue, [other for other in queues if other != queue])
                raise NotationError(
                    f"the cycle of {entity.name} is not closed: no path leads from {ends[0]} to "
                    f"{ends[1]}.{mend or ' Every path must lead back to where it began.'}"
                )
        for queue in entity.initial.keys() - set(queues):
            mend = hint(str(queue), queues) or f" Its queues are {', '.join(queues)}."
            raise NotationError(f"{entity.name} cannot start in `{queue}`.{mend}")

    def _vet_alternation(self, entity: str, path: tuple[str, ...]) -> None:
        rule = f"in the cycle of {entity}, queues and activities must alternate"
        if path[0] in self.activities:
            raise NotationError(
                f"a path of {entity} begins with the activity {path[0]}, not a queue"
            )
        for position, (first, second) in enumerate(pairwise(path)):
            if position % 2 == 0 and second not in self.activities:
                mend = hint(second, self.activities) or " List it as one, or put one before it."
                raise NotationError(f"{rule}, but `{second}`, after {first}, is no activity.{mend}")
            if position % 2 == 1 and second in self.activities:
                raise NotationError(
                    f"{rule}, but {second} follows {first}. Put a queue between them, "
                    "even if nothing will ever wait there"
                )
        if path[-1] in self.activities:
            raise NotationError(
                f"the cycle of {entity} is not closed: a path ends in the activity {path[-1]}. "
                f"Add its next queue, as in `{path[-1]} -> {path[0]}`"
            )

    def as_net(self) -> PetriNet:
        if not self.entities:
            raise NotationError("a diagram needs an entity type and its cycle")
        _ = self.legs, self.queues
        return lowering.net_for(self)

    def tables(self, trace: Trace) -> dict[str, Listing]:
        return lists.tables(self, trace)


def _queues(entity: Entity) -> list[str]:
    return list(dict.fromkeys(queue for path in entity.paths for queue in path[::2]))


def _steps(entity: Entity) -> Iterator[tuple[str, str, str]]:
    for path in entity.paths:
        yield from zip(path[::2], path[1::2], path[2::2], strict=False)


def _vet_attribute(entity: Entity, attribute: str, place: str, *others: str) -> None:
    if attribute not in (known := [*entity.attributes, *others]):
        mend = hint(attribute, known) or " Give it a first value under `attributes`."
        raise NotationError(f"{entity.name} has no attribute `{attribute}`.{mend}", place)


def _completed(activity: Activity, legs: list[Leg]) -> Iterator[Leg]:
    """With what the activity says of each."""
    name, entities = activity.name, {leg.entity.name: leg.entity for leg in legs}
    if not legs:
        raise NotationError(f"the activity {name} is in no cycle. Put it in one, or drop it")
    if all(leg.is_arrival for leg in legs):
        raise NotationError(
            f"{name} takes only from outside, so it would start without end. Add a gate: "
            f'an entity type of number 1 with the cycle "open -> {name} -> open"'
        )
    known = [*entities, *(leg.source for leg in legs)]
    for who in (*activity.needs, *activity.branch):
        if who not in known:
            mend = hint(who, known) or f" It takes {', '.join(entities)}."
            raise NotationError(f"no `{who}` takes part in {name}.{mend}")
    for what in activity.assign:
        who, _, attribute = what.partition(".")
        if who not in entities or not attribute:
            raise NotationError(
                f"{name} cannot assign `{what}`: write TYPE.ATTRIBUTE, "
                f"where the type is {' or '.join(entities)}"
            )
        _vet_attribute(entities[who], attribute, activity.place)
    for leg in legs:
        number = activity.needs.get(leg.source, activity.needs.get(leg.entity.name, 1))
        if 0 < (all_told := leg.entity.population) < number and not leg.entity.outside:
            raise NotationError(
                f"{name} needs {number} of {leg.entity.name}, but there "
                f"{'is' if all_told == 1 else 'are'} only {all_told}, so it could never start"
            )
        rule = activity.branch.get(leg.source, activity.branch.get(leg.entity.name))
        _vet_fork(leg, rule)
        yield leg._replace(number=number, rule=rule)


def _vet_fork(leg: Leg, rule: Any) -> None:
    entity, ways = leg.entity.name, " or ".join(leg.targets)
    if rule is None and len(leg.targets) > 1:
        raise NotationError(
            f"after {leg.activity}, {entity} can go to {ways}. Say how it chooses, in `branch`"
        )
    if rule is not None and len(leg.targets) == 1:
        raise NotationError(
            f"{leg.activity} has a branch for {entity}, whose cycle leads only to {ways}. "
            f"Add a path such as `{leg.source} -> {leg.activity} -> ...`"
        )
    if isinstance(rule, Mapping):
        for queue in rule.keys() - set(leg.targets):
            raise NotationError(f"after {leg.activity}, {entity} goes to {ways}, not to `{queue}`")
        for queue in set(leg.targets) - rule.keys():
            raise NotationError(
                f"the branch of {entity} after {leg.activity} has no chance for {queue}"
            )


def ACD(*parts: Part | Iterable[Part], **keywords: Any) -> Model[Any]:
    """The model of an activity cycle diagram, from its entity types, activities and queues.

    The keywords are `until`, `warmup`, `reps`, `name`, `may_deadlock`, `resolution`, claims and
    measures.
    """
    listed = tuple(flattened(parts))
    for part in listed:
        if not isinstance(part, Entity | Activity | Queue):
            raise NotationError(f"an ACD takes Entity, Activity and Queue, not {part!r}")
    return Cycles(parts=listed, **fields_of(keywords, "ACD")).lowered()
