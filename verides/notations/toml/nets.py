"""Petri nets in TOML."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from verides.authoring.keywords import CLAIMS
from verides.files.inputs import MOST_NAMES
from verides.kernel.model import Model
from verides.nets import Activity, Branch, PetriNet, Place, Subnet, Transition
from verides.nets.subnets import joined
from verides.notations.expressions import Vocabulary
from verides.notations.markings import as_setting, marking_names
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table, Value, dotted

_NODES = ("place", "transition", "activity")
_OF_THE_MARKING = (*CLAIMS, "averages", "stop")
_SWITCHES = ("may_deadlock", "automatic")
KEYS = (*_NODES, "subnet", "part", *_OF_THE_MARKING, "derived", *_SWITCHES, "resolution")


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    subnets = {
        name: _subnet(value.table(_NODES), names, ())
        for name, value in top.within("subnet").items()
    }
    parts, places, transitions = list[Subnet](), 0, 0
    for name, value in top.within("part").items():
        parts.append(part := _part(name, value, subnets))
        places, transitions = places + len(part.places), transitions + len(part.transitions)
        if max(places, transitions) > MOST_NAMES:
            raise value.refusal(f"the parts have over {MOST_NAMES:,} places or transitions")
    if subnets and not parts:
        raise top["subnet"].refusal('no subnet is used. Add a [part.NAME] with subnet = "..."')
    whole = joined(_subnet(top, names, parts), parts)
    if not whole.places:
        raise top.get("place", top.whole).refusal("a net needs a place, such as `idle = 1`")
    marking = _vocabulary(top, names, parts)
    functions = top.by_kind(_OF_THE_MARKING, partial(_function, marking=marking))
    derived, settings = Derived(top.within("derived"), names), dict(keywords)
    model = PetriNet(
        places=whole.places,
        transitions=whole.transitions,
        name=settings.pop("name"),
        settings=settings,
        derived=derived.functions,
        **functions,
        **top.read(
            resolution=lambda value: value.number(names),
            **dict.fromkeys(_SWITCHES, lambda value: value.truth(names)),
        ),
    ).lowered()
    plan = model.plan
    derived.vet([*plan.counts, *(average.name for average in plan.averages), *model.derived])
    return model


def _vocabulary(table: Table, names: Vocabulary, parts: Iterable[Subnet]) -> Vocabulary:
    places, transitions, activities = (list(table.within(kind)) for kind in _NODES)
    for part in parts:
        places += [place.name for place in part.places]
        transitions += [node.name for node in part.transitions]
        activities += [node.name for node in part.transitions if isinstance(node, Activity)]
    return marking_names(places, [*transitions, *activities], activities, names)


def _setting(value: Value, marking: Vocabulary, may_be_random: bool = False) -> Any:
    """A constant, or a function of the marking."""
    term = value.figure(marking, may_be_random=True)
    if term.may_be_random and not may_be_random:
        raise value.misfit("a number. Only a delay or a duration is drawn from a distribution")
    return as_setting(term, str(value.data), marking, value.place)


def _function(value: Value, marking: Vocabulary) -> Any:
    given = _setting(value, marking)
    return given if callable(given) else lambda m: given


def _arcs(value: Value, marking: Vocabulary) -> Any:
    if isinstance(value.data, dict):
        return {place: _setting(weight, marking) for place, weight in dotted(value.entries())}
    return [place.text() for place in value.one_or_more()]


def _position(value: Value, names: Vocabulary) -> tuple[float, ...]:
    if len(value.items()) != 2:
        raise value.misfit("two numbers, such as [100, 40]")
    return tuple(each.number(names) for each in value.items())


def _subnet(table: Table, names: Vocabulary, parts: Iterable[Subnet]) -> Subnet:
    marking = _vocabulary(table, names, parts)
    number, arcs = partial(Value.number, names=names), partial(_arcs, marking=marking)
    setting, word = partial(_setting, marking=marking), partial(Value.word, names=names)
    time, truth = partial(setting, may_be_random=True), partial(Value.truth, names=names)
    drawn: dict[str, Any] = {"label": Value.text, "position": partial(_position, names=names)}
    moving: dict[str, Any] = {
        **dict.fromkeys(("inputs", "outputs", "inhibitors", "resets"), arcs),
        **{"guard": partial(_function, marking=marking), "weight": setting},
        **{"priority": number, "servers": partial(Value.number, names=marking), **drawn},
    }

    def built(kind: Any, name: str, value: Value, needs: Iterable[str] = (), **readers: Any) -> Any:
        given = value.table(readers, needs=needs).read(**readers)
        with value.blamed():
            return kind(name, **given)

    def place(name: str, value: Value) -> Any:
        if isinstance(value.data, dict):
            return built(Place, name, value, tokens=number, capacity=number, **drawn)
        with value.blamed():
            return Place(name, number(value))

    def branches(value: Value) -> list[Branch]:
        tables = [each.table(["outputs"], needs=["chance"]) for each in value.items()]
        return [Branch(**each.read(chance=number, outputs=arcs)) for each in tables]

    firing: dict[str, Any] = {"rate": setting, "delay": time, "memory": word, "late": truth}
    timed: dict[str, Any] = {"duration": time, "branches": branches, "eager": truth}
    places = [place(name, value) for name, value in table.within("place").items()]
    transitions = [
        built(Transition, name, value, **moving, **firing)
        for name, value in table.within("transition").items()
    ]
    activities = [
        built(Activity, name, value, ["duration"], **moving, **timed)
        for name, value in table.within("activity").items()
    ]
    return Subnet(places, transitions + activities)


def _part(name: str, value: Value, subnets: dict[str, Subnet]) -> Subnet:
    table = value.table(["shared"], needs=["subnet"])
    subnet = subnets[table["subnet"].choice("subnet", subnets)]
    shared: Any = ()
    if (given := table.get("shared")) and isinstance(given.data, dict):
        shared = {inner: outer.text() for inner, outer in given.entries().items()}
    elif given:
        shared = [place.text() for place in given.one_or_more()]
    with value.blamed():
        return subnet.named(name, shared)
