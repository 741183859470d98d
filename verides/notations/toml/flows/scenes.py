"""What a flow's expressions can name. Their scene is the pair of an entity and the world."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from attrs import evolve, field, frozen

from verides.authoring.functions import placed
from verides.flow import World
from verides.notations.expressions import ExpressionError, Term, Vocabulary, varying
from verides.notations.spec import not_among
from verides.notations.toml.tables import Value

_WORLD: Mapping[str, Term] = {
    "now": varying(lambda scene: scene[1].now),
    "age": varying(lambda scene: scene[1].age),
    "turn": varying(lambda scene: scene[1].turn),
    "inside": varying(lambda scene: scene[1].inside),
}
_LOOKUPS: Mapping[str, tuple[str, Callable[[World, str], float]]] = {
    "waiting": ("queue", World.waiting),
    "busy": ("pool", World.busy),
    "free": ("pool", World.free),
    "capacity": ("pool", World.capacity),
    "level": ("stock", World.level),
}
_TIMELESS = (
    "cannot be read here, where the expression is asked only when the state changes. "
    "Use a delay, a patience, or a variable that another source sets"
)


def _attribute(name: str) -> Term:
    return varying(lambda scene: getattr(scene[0], name))


def _of_members(name: str) -> Term:
    return varying(lambda scene: tuple([getattr(member, name) for member in scene[0]]))


def _variable(name: str) -> Term:
    return varying(lambda scene: scene[1][name])


@frozen
class Scene:
    """Where an expression stands, which decides what it can name."""

    parameters: Vocabulary
    variables: Collection[str]
    things: Mapping[str, Collection[str]]
    """The names of each kind that a function such as `busy` takes."""
    attributes: tuple[str, ...] = ()
    has_entity: bool = field(default=False, kw_only=True)
    has_clock: bool = field(default=True, kw_only=True)
    in_loop: bool = field(default=False, kw_only=True)

    def names(self) -> Vocabulary:
        names = self.parameters.plus({n: _variable(n) for n in self.variables}, "a variable")
        absent = {} if self.in_loop else {"turn": "is known only within repeat or route"}
        if self.has_entity:
            names = names.plus({n: _attribute(n) for n in self.attributes}, "an attribute")
        else:
            later = "is an attribute, but there is no entity here. Use it in a step, such as assign"
            names = names.over({}, dict.fromkeys(self.attributes, later))
            absent["age"] = "is an entity's, and there is none here"
        if not self.has_clock:
            absent |= dict.fromkeys(("now", "age"), _TIMELESS)
        own = {name: term for name, term in _WORLD.items() if name not in absent}
        own |= {f"world.{name}": term for name, term in own.items()}
        absent |= {f"world.{name}": reason for name, reason in absent.items()}
        lookups = {word: partial(self._look_up, *entry) for word, entry in _LOOKUPS.items()}
        return evolve(names.over(own, absent), lookups=lookups)

    def _look_up(self, kind: str, read: Callable[[World, str], float], name: str) -> Term:
        if name not in self.things[kind]:
            raise ExpressionError(not_among(kind, name, self.things[kind]))
        return varying(lambda scene: read(scene[1], name))

    def given(self, value: Value) -> Any:
        """A constant, a distribution, or a function of an entity and the world."""
        term = value.term(self.names())
        return term.value if term.is_constant else _function(term, value)

    def count(self, value: Value) -> Any:
        """The same, where 6 / 2 is 3."""
        found = self.given(value)
        return value.whole(self.names()) if isinstance(found, float) else found

    def chance(self, value: Value) -> Any:
        """The same, for a condition or a draw of one."""
        term = value.term(self.names())
        if term.is_constant and not (term.may_be_random or term.value in (None, True, False)):
            raise value.misfit('a condition, or a chance such as "Bernoulli(p=0.2)"')
        if not term.is_constant:
            return _function(value.figure(self.names(), may_be_random=True), value)
        return term.value if term.value is None or term.may_be_random else bool(term.value)

    def condition(self, value: Value) -> Callable[[Any, World], Any]:
        return _function(value.figure(self.names()), value)

    def function(self, value: Value) -> Callable[[Any, World], Any]:
        return _function(value.certain(self.names()), value)

    def of_world(self, value: Value) -> Callable[[World], Any]:
        evaluate = value.figure(self.names()).evaluate
        return placed(lambda world: evaluate((None, world)), value.place)

    def into(self, value: Value) -> Callable[[Any, World], Any]:
        """A batch's last member, with these attributes changed."""
        lists = {f"members.{name}": _of_members(name) for name in self.attributes}
        lists["members"] = varying(lambda scene: scene[0])
        names = evolve(self, attributes=(), has_entity=False).names()
        bare = {name: f"differs by member: use members.{name}" for name in self.attributes}
        names = names.over(lists, bare)
        changes = tuple(
            (name, each.certain(names).evaluate) for name, each in self.by_attribute(value).items()
        )
        return lambda members, world: evolve(
            members[-1], **{name: evaluate((members, world)) for name, evaluate in changes}
        )

    def by_attribute(self, value: Value) -> dict[str, Value]:
        for name, each in value.entries().items():
            if name not in self.attributes:
                raise each.refusal(
                    f"{not_among('attribute', name, self.attributes)} "
                    "A source gives each its first value under `attributes`"
                )
        return value.entries()


def _function(term: Term, value: Value) -> Callable[[Any, World], Any]:
    evaluate = term.evaluate
    return value.function(lambda entity, world: evaluate((entity, world)))
