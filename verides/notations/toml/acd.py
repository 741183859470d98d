"""Activity cycle diagrams in TOML."""

from __future__ import annotations

from functools import partial
from typing import Any

from attrs import evolve

from verides.acd import ACD, Activity, Entity, Queue
from verides.acd.cycles import Cycles, Leg
from verides.acd.parts import START
from verides.kernel.model import Model
from verides.notations.expressions import Term, Vocabulary, varying
from verides.notations.markings import marking_names
from verides.notations.spec import not_among
from verides.notations.toml import phases
from verides.notations.toml.tables import Table, Value, dotted

KEYS = ("entity", "activity", "queue", *phases.KEYS)
_OF_AN_ACTIVITY = ("needs", "branch", "assign", "when", "priority")


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    entities = [_entity(name, value, names) for name, value in top.within("entity").items()]
    tables = {name: _activity_table(name, value) for name, value in top.within("activity").items()}
    # What an expression can name depends on the cycles, so they are followed first.
    outline = Cycles(parts=(*entities, *(_outline(n, t, names) for n, t in tables.items())))
    queues = list(outline.queues)
    marking = marking_names(queues, (), tables, names)
    marking = evolve(
        marking, lookups={"waiting": marking.lookups["tokens"], "active": marking.lookups["active"]}
    )
    stage = _stage(marking)
    parts = [
        *entities,
        *(_queue(name, value, names, outline) for name, value in top.within("queue").items()),
        *(_activity(outline, name, table, names, marking, stage) for name, table in tables.items()),
    ]
    observed = [f"{q}.wait" for q in queues] + [f"{e.name}.time" for e in entities if e.outside]
    return phases.built(partial(ACD, parts, **keywords), top, names, marking, observed)


def _entity(name: str, value: Value, names: Vocabulary) -> Entity:
    table = value.table(["attributes"], needs=["number", "cycle"], title=f"the entity type {name}")
    number = table["number"]
    by_queue = isinstance(number.data, dict)
    with value.blamed():
        return Entity(
            name,
            {queue: n.whole(names) for queue, n in number.entries().items()}
            if by_queue
            else number.whole(names),
            [path.text() for path in table["cycle"].one_or_more()],
            attributes={key: v.constant(names) for key, v in table.within("attributes").items()},
        )


def _activity_table(name: str, value: Value) -> Table:
    if isinstance(value.data, dict):
        return value.table(_OF_AN_ACTIVITY, needs=["duration"], title=f"the activity {name}")
    return Table({"duration": value}, value)


def _outline(name: str, table: Table, names: Vocabulary) -> Activity:
    """With all but its expressions."""
    needs = {who: n.whole(names) for who, n in table.within("needs").items()}
    settings = table.read(priority=lambda value: value.whole(names))
    branch = dict.fromkeys(table.within("branch"), lambda e, m: None)
    with table.whole.blamed():
        return Activity(name, 1, needs=needs, branch=branch, **settings)


def _attributes(entity: Entity) -> list[str]:
    return ["number", "since", *["entered"] * bool(entity.outside), *entity.attributes]


def _queue(name: str, value: Value, names: Vocabulary, outline: Cycles) -> Queue:
    if name not in outline.owners:
        raise value.refusal(not_among("queue", name, outline.queues))

    def priority(given: Value) -> Any:
        own = {each: _of_entity(each) for each in _attributes(outline.owners[name])}
        return given.of_one(given.certain(names.plus(own, "an attribute")))

    table = value.table(["order", "priority"], title=f"the queue {name}")
    with value.blamed():
        return Queue(name, **table.read(order=lambda each: each.word(names), priority=priority))


def _of_entity(attribute: str) -> Term:
    return varying(lambda entity: getattr(entity, attribute))


def _of_party(name: str, attribute: str, is_one: bool) -> Term:
    if is_one:
        return varying(lambda scene: getattr(getattr(scene[0], name), attribute))
    return varying(lambda scene: tuple([getattr(e, attribute) for e in getattr(scene[0], name)]))


def _of_second(term: Term) -> Term:
    evaluate = term.evaluate
    return term if term.is_constant else varying(lambda scene: evaluate(scene[1]))


def _stage(marking: Vocabulary) -> Vocabulary:
    """The marking's names, for a function that takes the marking second."""

    def look_up(word: str, name: str) -> Term:
        return _of_second(marking.lookups[word](name))

    return evolve(
        marking,
        values={name: _of_second(term) for name, term in marking.values.items()},
        lookups={word: partial(look_up, word) for word in marking.lookups},
    )


def _scene(legs: tuple[Leg, ...], stage: Vocabulary) -> Vocabulary:
    """For a function of an activity's entities and the marking."""
    own = {}
    for entity in {leg.entity for leg in legs}:
        is_one = sum(leg.number for leg in legs if leg.entity is entity) == 1
        for attribute in _attributes(entity):
            own[f"{entity.name}.{attribute}"] = _of_party(entity.name, attribute, is_one)
    start = varying(lambda scene: getattr(scene[0], START))
    return stage.plus(own, "an attribute").over({START: start}, {})


def _activity(
    outline: Cycles,
    name: str,
    table: Table,
    names: Vocabulary,
    marking: Vocabulary,
    stage: Vocabulary,
) -> Activity:
    scene = _scene(outline.legs[name], stage)

    def function(term: Term, value: Value) -> Any:
        evaluate = term.evaluate
        return value.function(lambda e, m: evaluate((e, m)))

    def given(value: Value) -> Any:
        term = value.term(scene)
        return term.value if term.is_constant else function(term, value)

    def rule(who: str, value: Value) -> Any:
        if isinstance(value.data, dict):
            return {queue: chance.number(names) for queue, chance in value.entries().items()}
        term = value.term(scene)
        legs = [leg for leg in outline.legs[name] if who in (leg.source, leg.entity.name)]
        targets = [target for leg in legs for target in leg.targets]
        for example in term.examples:
            if isinstance(example, int | float | str) and example not in targets:
                ways = " or ".join(map(repr, targets))
                raise value.refusal(f"after {name}, {who} goes to {ways}, not to {example!r}")
        return function(term, value)

    settings = table.read(duration=given, when=lambda value: value.of_one(value.figure(marking)))
    with table.whole.blamed():
        return evolve(
            outline.activities[name],
            branch={who: rule(who, value) for who, value in table.within("branch").items()},
            assign={what: given(value) for what, value in dotted(table.within("assign"))},
            **settings,
        )
