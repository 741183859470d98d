"""A flow's fields and the arguments of its events, in the modeller's terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import define

from verides.flow.hosting import owner_of, plants_of
from verides.flow.lowering.holdings import Place
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import Token
from verides.flow.lowering.stages import Bench, Stage
from verides.kernel.fields import leaves, said
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.kernel.records import part_at, shown_parts


@define(repr=False)
class _Entity:
    """Without the notes that its steps keep on it."""

    place: Place
    token: Token

    def __repr__(self) -> str:
        source, entity = self.place.context.source, self.token.entity
        if entity is None:
            return "a repair"
        parts = [f"{name}={said(value)}" for name, value in shown_parts(entity).items()]
        parts.append(f"arrived at {said(self.token.born)}")
        return f"{source.title if source else 'entity'}({', '.join(parts)})"


class Wording:
    """Whatever is no part of a flow stays as it is."""

    def __init__(self, model: Model[Any]) -> None:
        self._labels: dict[str, str] = {}
        self._places: dict[str, Place] = {}
        for plant, rule in plants_of(model).items():
            prefix = "".join(f"{part}." for part in rule.scope.path)
            self._labels |= {prefix + field: prefix + words for field, words in plant.words.items()}
            for place in (each for each in plant.places if each.field):
                self._places[prefix + place.field] = place
                if isinstance(place, Line | Bench):
                    doing = "waiting" if isinstance(place, Line) else "in service"
                    self._labels[prefix + place.field] = f"{doing} at {prefix}{place.name}"

    def field(self, path: str, value: Any) -> tuple[str, Any]:
        if place := self._places.get(path):
            value = [_Entity(place, each.token) for each in value]
        return self._labels.get(path, path), value

    def fields(self, state: Any) -> dict[str, Any]:
        """A step that is reached in several contexts has a queue for each, shown here as one."""
        found: dict[str, Any] = {}
        for path, held in leaves(state).items():
            label, value = self.field(path, held)
            if label in found and path in self._places and isinstance(found[label], list):
                found[label] = found[label] + value
            else:
                found[path if label in found else label] = value
        return found

    def called(
        self, before: Any, after: Any, rule: Rule, given: tuple[Any, ...]
    ) -> tuple[str, Sequence[Any]]:
        """An event is for an entity, which a ticket finds in the state before or after a step."""
        place = owner_of(rule)
        if not (given and isinstance(place, Line | Stage)):
            return rule.called(given)
        if not place.field:
            return rule.name, [_Entity(place, given[0])]
        for state in (each for each in (before, after) if each is not None):
            for each in getattr(part_at(state, rule.scope.path), place.field, ()):
                if each.ticket == given[0]:
                    return rule.name, [_Entity(place, each.token)]
        return rule.name, []
