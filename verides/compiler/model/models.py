"""A whole model into a `Program`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import evolve

from verides.collecting import seldom_collecting
from verides.compiler.actions import Exit
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import fresh, unflatten
from verides.compiler.flow.tidying import finished
from verides.compiler.ir import FLOAT, INT, Function, Operand, Return, Var
from verides.compiler.layout import Arguments, Layout
from verides.compiler.model import rechecking, value_checks
from verides.compiler.model.chance import Sampling
from verides.compiler.model.compilation import NO_ARGUMENTS, ROOT, Compilation
from verides.compiler.model.firing import Firing
from verides.compiler.program import FEW_MEMBERS, Event, Program, Purpose
from verides.compiler.values import numbers
from verides.headroom import with_headroom
from verides.kernel.events import timers_wanted, weight_of
from verides.kernel.families import Each
from verides.kernel.model import Model
from verides.kernel.plan import CLAIM_KINDS, ENFORCED_KINDS, Average, Claim, Rule
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import finite
from verides.kernel.truth import truth_of


@with_headroom
@seldom_collecting()
def compile_model(
    model: Model[Any],
    purpose: Purpose = Purpose.RUN,
    *,
    condition: Callable[[Any], object] | None = None,
    snapshots: Iterable[Snapshot[Any]] = (),
    width: int = 0,
    inputs: Iterable[Var] = (),
) -> Program:
    """Compile a model, or raise `Unsupported`. The layouts are made to hold `snapshots` too.

    An array of up to `width` items has a leaf for each, even if that is more than usual.
    `inputs` are the unknowns that a `likeness.Pattern` has put in place of the model's numbers.
    """
    compilation = _Assembly(model, purpose, condition)
    compilation.style = evolve(compilation.style, widest=max(width, compilation.style.widest))
    unknowns = tuple(inputs)
    compilation.captures.has_inputs = bool(unknowns)
    compilation.admit(snapshots)
    if compilation.is_large:
        compilation.survey()
    while True:
        compilation.settle_events()
        version, program = compilation.version, compilation.program()
        if compilation.version == version:
            return evolve(program, inputs=unknowns)


class _Assembly(Compilation):
    """Adds the guards, the claims and the averages to the events."""

    def event(self, rule: Rule, field_checks: Mapping[value_checks.Check, Function]) -> Event:
        event = Event(rule, Arguments(self.arguments.get(rule.index, NO_ARGUMENTS)), None, ())
        if rule in self.fired:
            unit = self.fire(rule)
            fire, writes = unit.firing
            checked = tuple(field_checks[each] for each in unit.checked if each in field_checks)
            event = evolve(event, fire=fire, writes=writes, checked=checked)
        when = rule.when
        if when is None:
            return event
        member = [Var(INT)] * (when.over is not None)

        def asking(question: Any) -> Function:
            def body(firing: Firing) -> list[Operand]:
                ev = firing.ev
                self.admit_member(ev, member)
                answer = ev.call(question, when, firing.part, ev.tuple_of(*member))
                return [answer if question is weight_of else numbers.index(ev, answer)]

            return self.unit((question, rule.index), rule.name, rule.scope, member, body).function

        def start_timer(firing: Firing) -> list[Operand]:
            self.admit_member(firing.ev, member)
            firing.start_timer(rule, tuple(member))
            return []

        if when.after is None:
            return evolve(event, weight=asking(weight_of))
        key, parameters = ("timer", rule.index), [Var(FLOAT), *member]
        starter = self.unit(key, rule.name, rule.scope, parameters, start_timer).function
        return evolve(event, wanted=asking(timers_wanted), start_timer=starter)

    def admit_member(self, ev: Sampling, member: Sequence[Var]) -> None:
        """A member is never negative, so the row that it indexes is plainly its own."""
        for each in member if self.purpose is Purpose.RUN else ():
            ev.assume(ev.compute("lt", each, 0), False)

    def family(self, size: int, compiled: Callable[[Var], Function]) -> Function | None:
        """One function for all the members, unless they are few or must each be known."""
        if self.purpose is Purpose.ANALYSE or size <= FEW_MEMBERS:
            return None
        try:
            function = compiled(Var(INT))
        except Unsupported:
            return None
        self.families[function] = size
        return function

    def claim(self, claim: Claim) -> Function:
        def compiled(function: Callable[..., object], *member: Var) -> Function:
            def body(firing: Firing) -> list[Operand]:
                ev, pending = firing.ev, [firing.pending] * claim.asks_pending
                self.admit_member(ev, member)
                return [ev.call(truth_of, ev.call(function, firing.part, *member, *pending))]

            key = claim, len(member)
            return self.unit(key, claim.name, claim.scope, [*member], body, claim.name).function

        whole = claim.function
        if isinstance(whole, Each) and (
            one := self.family(whole.size, partial(compiled, whole.func))
        ):
            return one
        return compiled(whole)

    def average(self, average: Average, *member: Var) -> Function:
        def body(firing: Firing) -> list[Operand]:
            self.admit_member(firing.ev, member)
            value = firing.ev.call(average.function, firing.part, *(member or average.member))
            return [firing.ev.call(finite, value)]

        key = average, len(member)
        return self.unit(key, average.name, average.scope, [*member], body).function

    def averages(self) -> Iterator[Function]:
        families: list[list[Average]] = []
        for average in self.plan.averages:
            if average.member in ((), (0,)):
                families.append([])
            families[-1].append(average)
        for members in families:
            one = self.family(len(members), partial(self.average, members[0]))
            yield from [one] if one else map(self.average, members)

    def field_checks(self) -> dict[value_checks.Check, Function]:
        def compiled(check: value_checks.Check) -> Function:
            ev = self.evaluator(Exit.UNMODELLED)
            with ev.explaining():
                check(ev)
                ev.block.ending = Return(())
            return finished("fields", [], ev.entry, self.places)

        functions = {check: compiled(check) for check in self.checks}
        return {check: each for check, each in functions.items() if any(each.instructions)}

    def row_checks(
        self, field_checks: Mapping[value_checks.Check, Function]
    ) -> Iterator[tuple[Function, tuple[int, Function]]]:
        scans = rechecking.scans(field_checks) if self.purpose is Purpose.RUN else {}
        for check, stored in scans.items():
            ev, row = self.evaluator(Exit.UNMODELLED), fresh(stored.item)
            with suppress(Unsupported):
                with ev.explaining():
                    passed = rechecking.passes(ev, check, unflatten(stored.item, row))
                    ev.block.ending = Return((passed,))
                function = finished("row", row, ev.entry, self.places)
                returns = any(isinstance(block.ending, Return) for block in function.blocks)
                if returns and isinstance(stored.rows, Var) and stored.rows in self.places:
                    yield field_checks[check], (self.places[stored.rows], function)

    def program(self) -> Program:
        kinds = CLAIM_KINDS if self.purpose is Purpose.ANALYSE else ENFORCED_KINDS
        condition = self.condition and Claim("the stop condition", self.condition, ROOT, False)
        field_checks, layout = self.field_checks(), Layout(self.shape)
        first = layout.encode(self.model.initial)
        return Program(
            plan=self.plan,
            purpose=self.purpose,
            state=layout,
            leaves=tuple(self.leaves),
            events=tuple(self.event(rule, field_checks) for rule in self.plan.rules),
            start=self.start(),
            field_checks=tuple(field_checks.values()),
            row_checks=dict(self.row_checks(field_checks)),
            claims={kind: tuple(map(self.claim, self.plan.claims[kind])) for kind in kinds},
            averages=tuple(self.averages()),
            families=self.families,
            lengths=tuple(len(leaf) if isinstance(leaf, tuple) else 0 for leaf in first),
            condition=self.claim(condition) if condition else None,
            is_current=self.captures.is_current,
            is_unchanged=self.captures.is_unchanged,
        )
