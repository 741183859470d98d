"""The shapes of a model's state and arguments, found by compiling its events until they settle.

They start from the initial values. Compiling a function may widen them, and whatever was compiled
for a narrower shape is compiled again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from verides.compiler.actions import Exit
from verides.compiler.errors import TooLarge, Unsupported
from verides.compiler.flow.flattening import flatten, fresh, item_shape, shape_of, unflatten
from verides.compiler.flow.paths import Style
from verides.compiler.ir import FLOAT, INT, Function, Operand, Return, Var
from verides.compiler.layout import Arguments, Misfit
from verides.compiler.model import argument_shapes, rechecking, value_checks
from verides.compiler.model.chance import Sampling, Supposing
from verides.compiler.model.firing import Firing
from verides.compiler.model.subroutines import Subroutines
from verides.compiler.model.units import Unit
from verides.compiler.program import Purpose
from verides.compiler.shapes import NEVER, Product, Shape, Tags, within
from verides.compiler.syntax.captures import Captures
from verides.kernel import contracts
from verides.kernel.effects import Schedule
from verides.kernel.errors import ModelError
from verides.kernel.firing import START
from verides.kernel.model import Model
from verides.kernel.places import place_of
from verides.kernel.plan import Rule, Scope
from verides.kernel.snapshot import Snapshot

MOST_PASSES = 200
FEW_RULES = 16
"""A run of a model with more is compiled in ways that pay only for a large one."""
_LONGEST_START = 16
"""In effects. The kernel applies more than these sooner than they compile."""
_STYLES = {
    Purpose.RUN: Style(widest=4, unrolled=8, opens_distributions=True, eats_rows=False),
    Purpose.ANALYSE: Style(widest=256, unrolled=256, opens_distributions=False, eats_rows=True),
}
ROOT = Scope((), "", 0, None)
NO_ARGUMENTS = Product(tuple, tuple, ())
Body = Callable[[Firing], Sequence[Operand]]


class Compilation:
    def __init__(
        self, model: Model[Any], purpose: Purpose, condition: Callable[[Any], object] | None
    ) -> None:
        self.model, self.plan, self.purpose, self.condition = model, model.plan, purpose, condition
        self.tags, self.captures = Tags(), Captures()
        self.style, self.version = _STYLES[purpose], 0
        self.skips_start = purpose is Purpose.RUN and len(self.plan.start) > _LONGEST_START
        self.shape: Shape = NEVER
        self.arguments: dict[int, Product] = {}
        self.fired: list[Rule] = []
        """The rules that can fire, in the order in which that was found."""
        self.widened: set[int] = set()
        """The rules whose arguments have widened since `fire_onward` began."""
        self.units: dict[Hashable, Unit] = {}
        self.families: dict[Function, int] = {}
        self._checks: list[value_checks.Check] | None = None
        self.is_large = purpose is Purpose.RUN and len(self.plan.rules) > FEW_RULES
        self.subroutines = Subroutines(
            partial(self.evaluator, contracts.no_error("a subroutine")), self.is_unsettled
        )
        self._pass_version: int | None = None
        """The version at which the current pass over the events began."""
        self._surveyed: Shape | None = None
        """During `survey`, the shape that the state is to have after it."""

    def evaluator(self, contract: str | Exit) -> Sampling:
        kind = Sampling if self.purpose is Purpose.RUN else Supposing
        return kind(self.style, self.tags, self.captures, contract)

    # Shapes.

    def admit(self, snapshots: Iterable[Snapshot[Any]]) -> None:
        ev, rules = self.evaluator(Exit.UNMODELLED), self.plan.rules
        with ev.explaining():
            self.widen_state(shape_of(ev, self.model.initial))
            for rule in rules:
                if rule.when:
                    self.widen(None, rule, [INT] * (rule.when.over is not None), True)
            entries = [] if self.purpose is Purpose.ANALYSE else list(self._started())
            for snapshot in snapshots:
                self.widen_state(shape_of(ev, snapshot.state))
                entries += [
                    (rules[e.event], e.args) for e in (*snapshot.calendar, *snapshot.paused)
                ]
            calls: dict[tuple[Rule, int], list[tuple[Any, ...]]] = {}
            for rule, args in entries:
                calls.setdefault((rule, len(args)), []).append(args)
            for (rule, _), listed in calls.items():
                for part in (listed[:1], listed[1:]):  # Most fit once the first does.
                    if misfits := [args for args in part if not self._takes(rule, args)]:
                        columns = zip(*misfits, strict=True)
                        self.widen(None, rule, [item_shape(ev, each) for each in columns], True)

    def _started(self) -> Iterable[tuple[Rule, tuple[Any, ...]]]:
        for scope, effect in self.plan.start:
            if isinstance(effect, Schedule):
                try:
                    yield self.plan.schedulable(scope, effect.event), effect.args
                except ModelError as error:
                    raise Unsupported(f"the start of the model: {error}") from None

    def _takes(self, rule: Rule, args: tuple[Any, ...]) -> bool:
        try:
            Arguments(self.arguments[rule.index]).encode(args)
        except (KeyError, Misfit):
            return False
        return True

    def widen_state(self, shape: Shape) -> None:
        wider = self.tags.join(self.shape, shape)
        if wider is not self.shape:
            self.shape, self.version = value_checks.vetted(wider), self.version + 1
            self.leaves = fresh(wider)
            self.places = {leaf: place for place, leaf in enumerate(self.leaves)}
            self.state = unflatten(wider, self.leaves)
            self.inner_shapes = set(map(id, within(wider))) - {id(wider)}
            self._checks = None

    def fits(self, ev: Sampling, unit: Unit, state: object) -> bool:
        if self._surveyed is not None:
            self._surveyed = self.tags.join(self._surveyed, shape_of(ev, state))
            return self._surveyed is unit.state
        self.widen_state(shape_of(ev, state))
        return self.shape is unit.state

    @property
    def checks(self) -> list[value_checks.Check]:
        if self._checks is None:
            ev = self.evaluator(Exit.UNMODELLED)
            with ev.explaining():
                self._checks = list(value_checks.checks(ev, self.state, "the state"))
        return self._checks or []

    def widen(self, unit: Unit | None, rule: Rule, given: list[Shape], whole: bool) -> Product:
        known = self.arguments.get(rule.index)
        shape = argument_shapes.widened(self.tags, known, given, whole, rule in self.fired)
        self.arguments[rule.index] = shape
        if shape is not known:
            self.version += 1
            self.widened.add(rule.index)
        if whole and rule not in self.fired:
            self.fired.append(rule)
            self.version += 1
        if unit:
            unit.arguments.setdefault(rule.index, shape)
        return shape

    def is_fresh(self, unit: Unit | None) -> bool:
        return unit is not None and unit.state is self.shape and not self.is_affected(unit)

    def is_affected(self, unit: Unit | None) -> bool:
        """Whether something that it is known to use has widened since it was compiled."""
        if unit is None or not unit.opened.keys() <= self.inner_shapes:
            return True
        return any(self.arguments[rule] is not shape for rule, shape in unit.arguments.items())

    def is_unsettled(self) -> bool:
        """Whether another pass over the events is sure to come."""
        return self._surveyed is not None or self._pass_version not in (None, self.version)

    def survey(self) -> None:
        """A first pass that widens the state only at its end. With empty queues it is quick."""
        self._surveyed = self.shape
        for rule in self.fired:
            self.fire(rule)
        shape, self._surveyed = self._surveyed, None
        self.widen_state(shape)

    def settle_events(self) -> None:
        for number in range(MOST_PASSES):
            version = self._pass_version = self.version
            self.start()
            # Both ways round, so that a type travels along a line of stations in one pass.
            ahead: set[int] = set()
            for rule in self.fired[::-1] if number % 2 else self.fired:
                if rule.index not in ahead:  # Something has widened, so another pass will come.
                    ahead |= self.fire_onward(rule)
            if version == self.version:
                self._pass_version = None
                return
            # Following a change from part to part is cheaper than a pass for each.
            for turn in range(MOST_PASSES + 4 * len(self.plan.rules)):
                affected = [
                    r for r in self.fired if self.is_affected(self.units.get(("fire", r.index)))
                ]
                if not affected:
                    break
                for rule in affected if turn % 2 else affected[::-1]:
                    self.fire_onward(rule)
        raise TooLarge("a state whose fields keep changing type", "keep to one type for each")

    def fire_onward(self, rule: Rule) -> set[int]:
        """Then the events to which it passes new types, which it gives. They need not wait."""
        self.widened = set()
        self.fire(rule)
        onward = set()
        for other in list(self.fired) if self.widened else ():
            if other is not rule and other.index in self.widened:
                self.fire(other)
                onward.add(other.index)
        return onward

    # Functions.

    def unit(
        self,
        key: Hashable,
        name: str,
        scope: Scope,
        parameters: list[Var],
        body: Body,
        contract: str | None = None,
    ) -> Unit:
        """`parameters` start with the time, if the body needs it."""
        unit = self.units.get(key)
        if unit is None or unit.entry is None or unit.is_guess or not self.is_fresh(unit):
            guesses = self.subroutines.guesses
            unit = self.units[key] = Unit(name, parameters, self.shape, self.places)
            ev = self.evaluator(contract or contracts.no_error(name))
            ev.subroutines = self.subroutines if self.is_large else None
            inner_shapes, now = self.inner_shapes, parameters[0] if parameters else None
            widen, fits = partial(self.widen, unit), partial(self.fits, ev, unit)
            with ev.explaining():
                results = body(Firing(ev, self.plan, scope, self.state, now, widen, fits))
                ev.block.ending = Return(tuple(results))
            unit.opened = {key: each for key, each in ev.opened.items() if key in inner_shapes}
            unit.entry, unit.is_guess = ev.entry, self.subroutines.guesses > guesses
        return unit

    def fire(self, rule: Rule) -> Unit:
        shape = self.arguments[rule.index]
        leaves = fresh(shape)

        def body(firing: Firing) -> list[Operand]:
            ev, rest = firing.ev, iter(leaves)
            ev.place = place_of(rule.function)
            scans = rechecking.scans(self.checks) if self.purpose is Purpose.RUN else {}
            rechecking.follow(ev, scans.values())
            firing.widen(rule, list(shape.parts), True)
            state = firing.fire(rule, tuple(unflatten(part, rest) for part in shape.parts))
            if not firing.fits(state):
                return []
            after = flatten(ev, state, self.shape)
            if scans:
                self.units[key].checked = rechecking.recheck(ev, scans, self.leaves, after)
            return after

        key = "fire", rule.index
        return self.unit(key, rule.name, rule.scope, [Var(FLOAT), *leaves], body)

    def start(self) -> Function | None:
        def body(firing: Firing) -> list[Operand]:
            for scope, effect in self.plan.start:
                evolve(firing, scope=scope).apply(effect)
            return []

        if self.skips_start:
            return None
        try:
            return self.unit(START, START, ROOT, [Var(FLOAT)], body).function
        except Unsupported:
            if self.purpose is Purpose.ANALYSE:
                raise
            self.skips_start = True
            return None
