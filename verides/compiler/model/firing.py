"""An event's firing and its effects: the compiled twin of the kernel's `Firing`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from attrs import evolve, frozen

from verides.compiler import actions
from verides.compiler.actions import Exit
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import flatten, shape_of
from verides.compiler.flow.symbolic import (
    OneOf,
    Routine,
    Value,
    is_known,
    kind_of,
    parts_of,
)
from verides.compiler.flow.tabulating import has_many
from verides.compiler.ir import INT, Operand
from verides.compiler.layout import Absent
from verides.compiler.model.argument_shapes import vet_key
from verides.compiler.model.chance import Sampling, named
from verides.compiler.model.value_checks import require_contracts
from verides.compiler.shapes import Product, Shape
from verides.compiler.syntax.conditions import under_conditions
from verides.compiler.values import comparisons, iterating, numbers, operators, ordering, sequences
from verides.kernel import contracts
from verides.kernel.calendar import check_priority
from verides.kernel.conditions import find_checker
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.errors import ModelError
from verides.kernel.events import InPart, setting
from verides.kernel.families import Names
from verides.kernel.plan import NAMED_DELAY, Plan, Rule, Scope
from verides.kernel.records import with_part
from verides.kernel.statistics import finite

_ALTERATIONS: dict[type, Any] = {Cancel: "cancel", Pause: "pause", Resume: "resume"}


class Widen(Protocol):
    def __call__(self, rule: Rule, given: list[Shape], whole: bool) -> Product:
        """The shape of a rule's arguments, made to hold these."""


@frozen
class Firing:
    ev: Sampling
    plan: Plan
    scope: Scope
    state: Value
    now: Value
    widen: Widen
    fits: Callable[[Value], bool]
    """Whether the state's shape held this one as the function began. From now on it does."""
    is_sketch: bool = False
    """If so the function is to be compiled again, and only the shapes of arguments matter."""

    @property
    def part(self) -> Value:
        value = self.state
        for name in self.scope.path:
            value = self.ev.attribute(value, name)
        return value

    def fire(self, rule: Rule, args: tuple[Value, ...]) -> Value:
        """The next state. The arguments may end in some that are absent."""
        ev = self.ev
        if args and (absent := comparisons.identical(ev, args[-1], Absent.ARGUMENT)) is not False:
            return ev.either(
                absent,
                lambda: self.fire(rule, args[:-1]),
                lambda: self._fire(rule, tuple(map(self._present, args))),
            )
        return self._fire(rule, args)

    def _present(self, value: Value) -> Value:
        if not isinstance(value, OneOf):
            return value
        left = {
            n: variant for n, variant in value.variants.items() if variant is not Absent.ARGUMENT
        }
        return OneOf(value.tag, left, value.zeroed) if len(left) > 1 else next(iter(left.values()))

    def _fire(self, rule: Rule, args: tuple[Value, ...]) -> Value:
        ev, part = self.ev, self.part
        drawn: dict[str, Value] = dict(rule.chances)
        for parameter, source, stream in rule.draws:
            given = source if isinstance(source, Distribution) else ev.call(source, part, *args)
            law = ev.call(as_distribution, given)
            missing = comparisons.identical(ev, law, None)
            ev.require(ev.compute("not", missing), "TypeError: draw needs a distribution")
            drawn[parameter] = ev.draw(stream, law)
        outcome = self._call(rule, (part, self.now, *args), drawn)
        part, effects = sequences.unpacked(ev, ev.cases(outcome, self._vetted), 2)
        if self.plan.needs_keeping:
            part = ordering.kept(ev, part)
        state = ev.call(with_part, self.state, self.scope.path, part)
        iterating.each(ev, effects, evolve(self, is_sketch=not self.fits(state)).apply)
        return state

    def _call(self, rule: Rule, args: tuple[Value, ...], drawn: dict[str, Value]) -> Value:
        checker = find_checker(rule.function)
        if checker is None:
            return self.ev.call(rule.function, *args, **drawn)
        if checker is not rule.function:
            raise Unsupported(f"{rule.name}", "put icontract's decorators above its others")
        names = contracts.precondition(rule.name), contracts.postcondition(rule.name)
        return under_conditions(self.ev, checker, args, drawn, *names)

    def _vetted(self, outcome: Value) -> Value:
        ev, reason = self.ev, "an event returns the next state and a list of effects"

        def listed(effects: Value) -> Value:
            ev.give_up_unless(kind_of(effects) in (list, tuple), reason)
            return sequences.content(ev, effects)

        ev.give_up_unless(kind_of(outcome) is tuple, reason)
        with ev.under(Exit.UNMODELLED):
            part, effects = sequences.unpacked(ev, outcome, 2)
        return ev.tuple_of(part, ev.cases(effects, listed))

    # Effects.

    def apply(self, effect: Value) -> None:
        self.ev.cases(effect, self._apply)

    def _apply(self, effect: Value) -> None:
        ev, kind = self.ev, kind_of(effect)
        subject, *rest = parts_of(effect) or (None,)
        if kind is Schedule:
            self._with_rule(
                subject, self.plan.schedulable, lambda rule: self._schedule(rule, *rest)
            )
        elif kind in _ALTERATIONS:

            def alter(rule: Rule) -> None:
                width, key = self._key(rule, rest[0])
                ev.emit(actions.Alter(_ALTERATIONS[kind], rule.index, width), key)

            self._with_rule(subject, self.plan.schedulable, alter)
        elif self.is_sketch:
            return
        elif kind in (Observe, Add):
            value = ev.call(finite, rest[0])

            def record(name: actions.Name, keys: tuple[Operand, ...]) -> None:
                ev.emit(
                    actions.Record("observe" if kind is Observe else "count", name), [*keys, value]
                )

            if has_many(ev, rest[1]):
                named(ev, ev.cases(rest[1], lambda key: self._name(subject, key)), record)
            else:
                ev.cases(rest[1], lambda key: named(ev, self._name(subject, key), record))
        elif kind is Halt:
            ev.cases(subject, lambda reason: ev.emit(actions.Stop(ev.run(str, reason))))
        else:
            ev.give_up_unless(False, f"a {kind.__name__} is not an effect")

    def _name(self, *name_and_key: Value) -> Value:
        match name_and_key:
            case [name] | [name, None] if type(name) is str:
                return self.scope.name(name)
        with self.ev.under(Exit.UNMODELLED):
            return self.ev.call(Scope.name, self.scope, *name_and_key)

    def _with_rule(
        self, event: Value, find: Callable[[Scope, Any], Rule], use: Callable[[Rule], Value]
    ) -> Value:
        ev = self.ev

        def known(value: Value, then: Callable[[Any], Value]) -> Value:
            if is_known(value):
                return then(value)
            if kind_of(value) is not InPart:
                raise Unsupported("an event that is made inside another", "list it in `events`")
            name, inner = parts_of(value) or ()
            return ev.cases(
                name, lambda n: ev.cases(inner, lambda e: known(e, lambda k: then(InPart(n, k))))
            )

        def one(function: Any) -> Value:
            try:
                rule = find(self.scope, function)
            except ModelError as error:
                ev.fail(str(error), Exit.UNMODELLED)
            return use(rule)

        return ev.cases(event, lambda variant: known(variant, one))

    def _schedule(self, rule: Rule, args: Value, after: Value, stream: Value, rank: Value) -> None:
        ev = self.ev
        require_contracts(ev, args, "an argument")
        if self.is_sketch:
            self._shape_for(rule, sequences.fixed(args, "arguments"))
            return

        def stream_name(given: Value) -> Value:
            if given is None:
                return rule.delay_stream
            return self._name(*ev.spread(given)) if kind_of(given) is tuple else self._name(given)

        def priority(given: Value) -> Value:
            if given is None:
                return rule.priority
            with ev.under(Exit.UNMODELLED):
                own = numbers.index(ev, ev.call(check_priority, given))
                return ev.call(check_priority, ev.compute("add", self.scope.first_priority, own))

        name, rank = ev.cases(stream, stream_name), ev.cases(rank, priority)
        self.enter(rule, sequences.fixed(args, "arguments"), after, name, rank)

    def enter(
        self, rule: Rule, args: tuple[Value, ...], after: Value, stream: Value, rank: Value
    ) -> None:
        ev = self.ev
        ticks = ev.delay(self.plan, self.now, stream, after)
        shape = self._shape_for(rule, args)
        padded = ev.tuple_of(*args, *[Absent.ARGUMENT] * (len(shape.parts) - len(args)))
        leaves = flatten(ev, padded, shape)
        ev.emit(actions.Schedule(rule.index), [ticks, rank, *leaves])

    def _shape_for(self, rule: Rule, args: tuple[Value, ...]) -> Product:
        return self.widen(rule, [shape_of(self.ev, arg) for arg in args], True)

    def start_timer(self, rule: Rule, member: tuple[Value, ...]) -> None:
        assert rule.when
        stream: Value = rule.delay_stream
        if member and rule.names:
            stream = self._name(NAMED_DELAY, self.ev.call(Names.key, rule.names, member[0]))
        elif member:
            stream = operators.text([stream, "[", member[0], "]"])
        after = self.ev.call(setting, rule.when.after, self.part, self.ev.tuple_of(*member))
        self.enter(rule, member, after, stream, rule.priority)

    def _key(self, rule: Rule, leading: Value) -> tuple[int, list[Operand]]:
        ev, given = self.ev, sequences.fixed(leading, "arguments")
        shapes = self.widen(rule, [shape_of(ev, arg) for arg in given], False).parts[: len(given)]
        vet_key(shapes)
        pairs = zip(given, shapes, strict=True)
        return len(given), [leaf for arg, shape in pairs for leaf in flatten(ev, arg, shape)]

    @property
    def pending(self) -> Routine:
        """What a claim is given to ask about the calendar."""
        ev = self.ev

        def count(rule: Rule, leading: Value, paused: bool) -> Value:
            if rule.when and rule.when.after is None:
                return 0
            width, key = self._key(rule, leading)
            return ev.emit(actions.Pending(rule.index, width, paused), key, [INT])[0]

        def ask(event: Value, *leading: Value, paused: Value = False) -> Value:
            def of(rule: Rule) -> Value:
                key = ev.tuple_of(*leading)
                return ev.either(
                    ev.truth(paused),
                    lambda: count(rule, key, True),
                    lambda: count(rule, key, False),
                )

            return self._with_rule(event, lambda scope, e: self.plan.rules[scope.resolve(e)], of)

        return Routine(ask)
