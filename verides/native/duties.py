"""The machine code for what follows an event: timers, contracts, averages, claims and guards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from verides.compiler.actions import Invoke, Require
from verides.compiler.ir import Function, Var
from verides.compiler.program import FEW_MEMBERS, Event
from verides.native import footprints, linker
from verides.native.blueprint import Blueprint, bit, members
from verides.native.code import F64, I1, I64, INLINE, OUTLINE, Code, Value, literal
from verides.native.effects import Hooks, RunLowering, SubroutineLowering
from verides.native.footprints import WHOLE, Entries, Footprint
from verides.native.runtime import cells, conditional, loop, slots, weights
from verides.native.runtime import members as family
from verides.native.runtime.machine import BROKEN
from verides.native.watching import Reading, Watch, Watches

_MEMORIES = {"enabling": conditional.ENABLING, "age": conditional.AGE}
_SMALL_CHECK = 40
"""In the IR's instructions: what is worth copying into each event."""


class Duty(NamedTuple):
    """Something that follows an event if it could have been affected."""

    reads: Footprint
    function: str | None = None
    flag: tuple[int, int] | None = None
    """A slot and a bit to set there, for what is put off until it is needed."""
    timer: int | None = None
    always: bool = False
    source: Function | None = None


def size_of(function: Function) -> int:
    """With a copy of each subroutine that it calls."""
    actions = (each.action for each in function.instructions)
    return sum(size_of(each.function) if isinstance(each, Invoke) else 1 for each in actions)


def _is_cheap(claim: Function) -> bool:
    """Whether it is short, has no loop, and cannot raise in a state that has yet to settle."""
    can_raise = any(isinstance(each.action, Require | Invoke) for each in claim.instructions)
    return size_of(claim) <= _SMALL_CHECK and not (can_raise or claim.has_loop)


class Duties:
    def __init__(self, blueprint: Blueprint, module: linker.Module, is_small: bool) -> None:
        self._program, self._blueprint = blueprint.program, blueprint
        self._module, self._is_small = module, is_small
        self._count = 0
        self.all: list[Duty] = []
        """The timers come first."""
        self.watches = Watches(blueprint)
        self._add_subroutines()
        self._watch_families()
        self._add_timers()
        self._add_checks()
        self._add_claims_of_moments()
        self._add_choices()

    def name(self, role: str) -> str:
        self._count += 1
        return f"{role}.{self._count}"

    def lower(
        self, function: Function, writes: Sequence[Var] | None = None, hooks: Hooks | None = None
    ) -> str:
        """Each is called from one place, so copying it there costs nothing."""
        lowering = RunLowering(self.name("model"), function, self._blueprint, writes, hooks)
        return self._module.add(lowering.lower(), INLINE)

    def supply(self, stub: Callable[..., Any], code: Code, *result: Value) -> None:
        code.name = stub.__name__
        self._finished(code, INLINE, *result)

    def _finished(self, code: Code, placement: str, *result: Value) -> str:
        code.finish(*result)
        return self._module.add(code, placement)

    def _reads(self, function: Function) -> Footprint:
        return footprints.footprint(footprints.reads(function, self._program.leaves))

    def _add_subroutines(self) -> None:
        for function, calls in self._program.calls.items():
            lowering = SubroutineLowering(self.name("subroutine"), function, self._blueprint)
            self._blueprint.subroutines[function] = lowering.linkage
            is_copied = len(calls) <= 1 + self._is_small
            self._module.add(lowering.lower(), INLINE if is_copied else OUTLINE)

    def _watch_families(self) -> None:
        program, watches = self._program, self.watches
        for function in (*program.claims["invariants"], *program.averages):
            if function in program.families:
                watches.add(function, program.families[function], watches.all)
        for function in (*program.claims["settled"], *program.claims["at_end"]):
            if function in program.families:
                watches.add(function, program.families[function])
        for event in program.events:
            guard, when = event.weight or event.wanted, event.rule.when
            is_large = when and members(event) > FEW_MEMBERS and when.memory != "resample"
            if guard and is_large and Reading(guard, program.leaves).has_rows:
                watches.add(guard, members(event))

    def _ask(self, code: Code, function: Function, result: str) -> Value:
        """`code` takes the member first, if the function takes one."""
        member, watch = code.parameters[: len(function.parameters)], self.watches.of(function)
        if watch and watch.notebook:
            code.run(family.begin_notes, watch.notebook, *member)
        hooks = self.watches.noting(function)
        return code.call(self.lower(function, hooks=hooks), *member, result=result)

    def _visiting(self, watch: Watch, visitor: Code) -> Code:
        return watch.visit(self._module, self.name("family"), self._finished(visitor, INLINE))

    def _answering(self, function: Function, result: str) -> str:
        """A function of a member, whether this one takes it or not."""
        code = Code(self.name("ask"), [I64], result)
        return self._finished(code, INLINE, self._ask(code, function, result))

    def _instance(self, pattern: Any, supplied: dict[Any, str]) -> str:
        return self._module.add(linker.instance(pattern, self.name("pattern"), supplied), INLINE)

    def _add_timers(self) -> None:
        for rule in self._program.plan.timers:
            event, kind = self._program.events[rule.index], self._blueprint.kinds[rule.index]
            assert rule.when and event.wanted
            memory = _MEMORIES.get(rule.when.memory, conditional.RESAMPLE)
            first = kind.indexes[len(event.arguments.types)].ready or 0
            supplied = self._timer_functions(event)
            if watch := self.watches.of(event.wanted):
                one = Code(self.name("member"), [I64])
                pattern = self._instance(conditional.set_timers_of, supplied)
                one.call(pattern, first, *one.parameters, memory)
                code = self._visiting(watch, one)
            else:
                code = Code(self.name("timer"))
                pattern = self._instance(conditional.set_timers, supplied)
                code.call(pattern, first, members(event), memory)
            reads: Footprint = {**self._reads(event.wanted), Entries(rule.index): {WHOLE}}
            name, always = self._finished(code, OUTLINE), memory == conditional.RESAMPLE
            self.all.append(Duty(reads, name, None, rule.index, always))

    def _timer_functions(self, event: Event) -> dict[Any, str]:
        assert event.wanted and event.start_timer
        start = Code(self.name("start"), [F64, I64])
        taken = start.parameters[: len(event.start_timer.parameters)]
        start.call(self.lower(event.start_timer), *taken)
        touch = Code(self.name("touch"), [I64])
        self.watches.touch(Entries(event.rule.index), touch, *touch.parameters)
        return {
            conditional.timers_wanted: self._answering(event.wanted, I64),
            conditional.start_timer: self._finished(start, INLINE),
            conditional.touch_timers: self._finished(touch, INLINE),
        }

    def _add_check(self, code: Code, function: Function) -> None:
        copied = self._is_small and size_of(function) <= _SMALL_CHECK
        name = self._finished(code, INLINE if copied else OUTLINE)
        self.all.append(Duty(self._reads(function), name, source=function))

    def _add_checks(self) -> None:
        program = self._program
        for function in program.field_checks:
            code = Code(self.name("fields"))
            code.call(self.lower(function))
            self._add_check(code, function)
        visitors: dict[Watch, Code] = defaultdict(lambda: Code(self.name("member"), [I64]))
        for function in program.claims["invariants"]:
            watch = self.watches.of(function)
            code = visitors[watch] if watch else Code(self.name("invariant"))
            code.require(self._ask(code, function, I1), BROKEN)
            if not watch:
                self._add_check(code, function)
        first = self._blueprint.levels
        for function in program.averages:
            watch = self.watches.of(function)
            code = visitors[watch] if watch else Code(self.name("average"))
            value = self._ask(code, function, F64)
            if watch:
                offset = code.binary("mul", code.parameters[0], cells.LEVEL)
                code.run(cells.move_level, code.binary("add", offset, first), value)
            else:
                code.run(cells.move_level, first, value)
                self._add_check(code, function)
            first += cells.LEVEL * (watch.size if watch else 1)
        for watch, visitor in visitors.items():
            name = self._finished(self._visiting(watch, visitor), OUTLINE)
            self.all.append(Duty(watch.reading.footprint, name))

    def _require(self, code: Code, claim: Function) -> None:
        if watch := self.watches.of(claim):
            one = Code(self.name("member"), [I64])
            one.require(self._ask(one, claim, I1), BROKEN)
            code.call(self._finished(self._visiting(watch, one), OUTLINE))
        else:
            code.require(self._ask(code, claim, I1), BROKEN)

    def _doubting(self, claim: Function, slot: int, flag: int) -> str:
        """Ask now, and put off only a claim that fails: a later jump to it is hard to predict."""
        code = Code(self.name("doubt"))
        with code.unless(self._ask(code, claim, I1)):
            code.put(slot, code.binary("or", code.get(slot), flag))
            code.finish()
        return self._finished(code, INLINE)

    def _add_claims_of_moments(self) -> None:
        code, settled = Code("", [I64]), self._program.claims["settled"]
        for number in code.cases(code.parameters[0], range(len(settled))):
            self._require(code, claim := settled[number])
            flag = self._blueprint.settled_flags + number // 64, bit(number)
            if self._is_small and _is_cheap(claim) and not self.watches.of(claim):
                self.all.append(Duty(self._reads(claim), self._doubting(claim, *flag)))
            else:
                self.all.append(Duty(self._reads(claim), flag=flag))
        self.supply(loop.require_settled, code)
        code = Code("")
        for function in self._program.claims["at_end"]:
            self._require(code, function)
        self.supply(loop.require_at_end, code)

    def _add_choices(self) -> None:
        blueprint, code = self._blueprint, Code("", [I64], I64)
        for position in code.cases(code.parameters[0], range(len(blueprint.immediate))):
            event = blueprint.immediate[position]
            assert event.weight
            described = blueprint.words[slots.CHOICES] + position * weights.POSITION
            if watch := self.watches.of(event.weight):
                blueprint.add_weight_tree(described, watch.size)
                one = Code(self.name("member"), [I64])
                weight = self._ask(one, event.weight, F64)
                one.run(weights.set_weight, described, *one.parameters, weight)
                code.call(self._finished(self._visiting(watch, one), INLINE))
                code.finish(code.run(weights.count_options, described, result=I64))
            else:
                supplied = {conditional.weight_of: self._answering(event.weight, F64)}
                pattern = self._instance(conditional.weigh_members, supplied)
                first = blueprint.words[described + weights.WEIGHTS]
                code.finish(code.call(pattern, described, first, members(event), result=I64))
            code.start(code.fresh())
            flag = blueprint.stale_flags(position), bit(position)
            self.all.append(Duty(self._reads(event.weight), flag=flag))
        self.supply(conditional.weigh, code, literal(0))
