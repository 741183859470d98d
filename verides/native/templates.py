"""One compilation for all the models that differ only in numbers, as a sweep's points do."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from types import MethodType
from typing import Any, TypeAlias

from attrs import evolve

from verides.compiler import compile_model
from verides.compiler.ir import INT
from verides.compiler.likeness import Match, Pattern, Unlike
from verides.compiler.shapes import Atom, Many, Product, Shape, Union
from verides.kernel.model import Model
from verides.kernel.plan import ENFORCED_KINDS
from verides.native import jit
from verides.native.engine import Condition, Engine
from verides.native.simulator import Simulator

Subject: TypeAlias = tuple[Model[Any], Condition | None]
_MOST_KEPT = 32


def _compiled_parts(subject: Subject) -> list[Any]:
    """All that the compiler reads. Its clock is text here, so that it cannot become an unknown."""
    model, condition = subject
    plan = model.plan
    claims = [plan.claims[kind] for kind in ENFORCED_KINDS]
    settings = repr(
        (plan.per_unit, plan.is_fitted, plan.start_ticks, plan.burst_limit, plan.needs_keeping)
    )
    rules = [plan.rules, plan.root, plan.early, plan.late, plan.timers]
    return [plan.start, settings, model.initial, *rules, *claims, plan.averages, condition]


class _CountsNeeded(Exception):
    """The model may compile only where its counts are known."""


class _Template:
    def __init__(self, own: Subject, twin: Subject, count: Callable[[], None]) -> None:
        self._subject, self._roots = own, _compiled_parts(own)
        self._pattern = Pattern(self._roots[:], _compiled_parts(twin))
        self._simulator: Simulator | None = None
        self._is_refused = False
        self._count = count

    def match(self, subject: Subject, with_counts: bool) -> Match:
        return self._pattern.match(_compiled_parts(subject), with_counts)

    def instantiate(self, subject: Subject, with_counts: bool) -> Engine[Any] | None:
        """None if the model is like this one, but does not compile with unknowns in it."""
        match, held = self.match(subject, with_counts), self._simulator
        if self._is_refused:
            return None
        is_open_enough = held and len(held.program.inputs) == len(match.values)
        if not (held and is_open_enough and held.program.is_current()):
            held = self._simulator = self._compiled(match)
            if held is None and any(var.type is INT for var in match.values):
                raise _CountsNeeded
        return None if held is None else Engine(*subject, _fitted(held, subject[0], match))

    def _compiled(self, match: Match) -> Simulator | None:
        model, condition = self._subject
        start, *rest = self._pattern.own
        object.__setattr__(model.plan, "start", start)
        # A state that is a float or a tuple gets replaced, and the model would not see that.
        if all(new is old for new, old in zip(rest, self._roots[1:], strict=True)):
            self._count()
            with suppress(Exception):  # Compiled alone, the model meets any fault of its own.
                return Simulator(compile_model(model, condition=condition, inputs=match.values))
        self._is_refused = True
        return None


class Templates:
    """Gives engines. A model that is like none before it is compiled, as it would be alone."""

    def __init__(self) -> None:
        self._kept: deque[_Template] = deque(maxlen=_MOST_KEPT)
        self._needs_counts = False
        self.compilations = 0

    def _count(self) -> None:
        self.compilations += 1

    def engine(
        self,
        subject: Subject,
        again: Callable[[], Subject],
        others: Callable[[], Iterable[Subject]] = tuple,
        with_counts: bool = False,
    ) -> Engine[Any]:
        """`again` builds the model anew. `others` show, in good time, which numbers will vary.

        Code that is shared `with_counts` may be slower, as by a loop that is no longer unrolled.
        """
        with jit.LOCK:
            try:
                made = self._shared(subject, again, others, with_counts and not self._needs_counts)
            except _CountsNeeded:
                self._needs_counts = True
                made = self._shared(subject, again, others, False)
            if made:
                return made
            self._count()
            return Engine(*subject)

    def _shared(
        self,
        subject: Subject,
        again: Callable[[], Subject],
        others: Callable[[], Iterable[Subject]],
        with_counts: bool,
    ) -> Engine[Any] | None:
        for template in self._kept:
            with suppress(Unlike):
                return template.instantiate(subject, with_counts)
        try:
            template = _Template(again(), subject, self._count)
            for other in others():
                with suppress(Unlike):
                    template.match(other, with_counts)
            again()  # Whatever a build leaves in a shared module is now this model's.
            self._kept.appendleft(template)
            return template.instantiate(subject, with_counts)
        except Unlike:
            return None


def _fitted(simulator: Simulator, model: Model[Any], match: Match) -> Simulator:
    """The same machine code, with this model's numbers, and layouts in terms of its classes."""

    def translated(layout: Any) -> Any:
        return evolve(layout, shape=_translated(layout.shape, match.counterparts))

    program, rules = simulator.program, model.plan.rules
    events = tuple(
        evolve(event, rule=rule, arguments=translated(event.arguments))
        for event, rule in zip(program.events, rules, strict=True)
    )
    program = evolve(program, plan=model.plan, state=translated(program.state), events=events)
    blueprint = simulator.blueprint.given(match.values)
    blueprint.program, blueprint.kinds = program, list(map(copy, blueprint.kinds))
    for kind, event in zip(blueprint.kinds, events, strict=True):
        kind.event = event
    fitted = copy(simulator)
    fitted.program, fitted.blueprint = program, blueprint
    return fitted


def _translated(shape: Shape, counterparts: Mapping[int, Any]) -> Shape:
    if isinstance(shape, Atom):
        if isinstance(shape.value, MethodType) and id(shape.value) not in counterparts:
            raise Unlike
        return Atom(counterparts.get(id(shape.value), shape.value), shape.key)
    if isinstance(shape, Product):
        parts = tuple(_translated(part, counterparts) for part in shape.parts)
        return Product(counterparts.get(id(shape.kind), shape.kind), shape.key, parts)
    if isinstance(shape, Many):
        return Many(_translated(shape.item, counterparts))
    if isinstance(shape, Union):
        return Union({tag: _translated(each, counterparts) for tag, each in shape.variants.items()})
    return shape
