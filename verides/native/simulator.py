"""A program's machine code: its functions, and what joins them to the event loop.

After an event, only what reads a leaf that it writes, or counts entries that it may add or
remove, is looked at again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from verides.compiler.actions import Alter, Pending, Schedule, Stop
from verides.compiler.ir import Function, Var
from verides.compiler.program import Event, Program
from verides.native import footprints, linker
from verides.native.blueprint import Blueprint, Kind, bit, members
from verides.native.code import F64, I1, I64, INLINE, OUTLINE, Code, Value, literal
from verides.native.effects import RunLowering, adjust_counter
from verides.native.footprints import Footprint
from verides.native.runtime import cells, conditional, entries, groups, loop, records, slots
from verides.native.runtime.machine import BROKEN

_MEMORIES = {"enabling": conditional.ENABLING, "age": conditional.AGE}
_SMALL_CHECK, _SMALL_PROGRAM = 40, 9000
"""In the IR's instructions: what is worth copying into each event, and into a whole program."""


class Duty(NamedTuple):
    """Something that follows an event if it could have been affected."""

    reads: Footprint
    counts: frozenset[int]
    """The rules whose entries it looks at."""
    function: str | None = None
    flag: tuple[int, int] | None = None
    """A slot and a bit to set there, for what is put off until it is needed."""
    timer: int | None = None
    always: bool = False
    source: Function | None = None


def _size(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


def _rules(function: Function | None, *actions: type[Schedule | Alter | Pending]) -> frozenset[int]:
    found = (instruction.action for instruction in (function.instructions if function else ()))
    return frozenset(action.rule for action in found if isinstance(action, actions))


class Simulator:
    def __init__(self, program: Program) -> None:
        self.program, self.blueprint = program, Blueprint(program)
        self._duties: list[Duty] = []
        self._conclusions: dict[tuple[int, ...], str] = {}
        self._count = 0
        self._is_small = self._expanded_size() <= _SMALL_PROGRAM
        self._module = linker.Module(is_large=not self._is_small)
        self._add_timers()
        self._add_checks()
        self._add_choices()
        self._add_events()
        self._add_traits()
        self._module.add(linker.instance(loop.run, "simulate", {}))
        self._library = self._module.link()
        self.entry = self._library["simulate"]

    def _expanded_size(self) -> int:
        program = self.program
        checks = (*program.field_checks, *program.claims["invariants"], *program.averages)
        changed = [footprints.changes(e, program.leaves) for e in program.events if e.fire]
        read = map(self._reads, checks)
        copies = sum(footprints.overlap(one, other) for one in read for other in changed)
        return sum(map(_size, program.functions)) + 10 * (copies + len(checks))

    def _reads(self, function: Function) -> Footprint:
        return footprints.reads(function, self.program.leaves)

    def _name(self, role: str) -> str:
        self._count += 1
        return f"{role}.{self._count}"

    def _lower(self, function: Function, writes: Sequence[Var] | None = None) -> str:
        """Each is called from one place, so copying it there costs nothing."""
        lowering = RunLowering(self._name("model"), function, self.blueprint, writes)
        return self._module.add(lowering.lower(), INLINE)

    def _supply(self, stub: Callable[..., Any], code: Code, *result: Value) -> None:
        code.name = stub.__name__
        code.finish(*result)
        self._module.add(code, INLINE)

    def _add_duty(self, code: Code, function: Function) -> None:
        code.finish()
        copied = self._is_small and _size(function) <= _SMALL_CHECK
        name = self._module.add(code, INLINE if copied else OUTLINE)
        self._duties.append(
            Duty(self._reads(function), _rules(function, Pending), name, source=function)
        )

    def _instance(self, pattern: Any, supplied: dict[Any, Function], event: Event) -> str:
        """A copy of a pattern. Its functions all take a member, whether they use it or not."""
        names = {}
        for stub, function in supplied.items():
            lowered = RunLowering(self._name("model"), function, self.blueprint).lower()
            if not event.arguments.types:
                lowered.parameters.append(Value(I64, "%member"))
            names[stub] = self._module.add(lowered, INLINE)
        return self._module.add(linker.instance(pattern, self._name("pattern"), names), INLINE)

    def _add_timers(self) -> None:
        for rule in self.program.plan.timers:
            event, kind = self.program.events[rule.index], self.blueprint.kinds[rule.index]
            assert rule.when and event.wanted and event.start_timer
            supplied = {
                conditional.timers_wanted: event.wanted,
                conditional.start_timer: event.start_timer,
            }
            memory = _MEMORIES.get(rule.when.memory, conditional.RESAMPLE)
            code = Code(self._name("timer"))
            first = kind.indexes[len(event.arguments.types)].ready or 0
            pattern = self._instance(conditional.set_timers, supplied, event)
            code.call(pattern, first, members(event), memory)
            code.finish()
            name, always = self._module.add(code, OUTLINE), memory == conditional.RESAMPLE
            own = frozenset([rule.index])
            self._duties.append(
                Duty(self._reads(event.wanted), own, name, None, rule.index, always)
            )

    def _require(self, code: Code, claim: Function) -> None:
        code.require(code.call(self._lower(claim), result=I1), BROKEN)

    def _add_checks(self) -> None:
        program, blueprint = self.program, self.blueprint
        for function in program.field_checks:
            code = Code(self._name("fields"))
            code.call(self._lower(function))
            self._add_duty(code, function)
        for function in program.claims["invariants"]:
            self._require(code := Code(self._name("invariant")), function)
            self._add_duty(code, function)
        for number, function in enumerate(program.averages):
            code = Code(self._name("average"))
            value = code.call(self._lower(function), result=F64)
            code.run(cells.move_level, blueprint.levels + 4 * number, value)
            self._add_duty(code, function)
        code, settled = Code("", [I64]), program.claims["settled"]
        for number in code.cases(code.parameters[0], range(len(settled))):
            self._require(code, claim := settled[number])
            flag = blueprint.settled_flags + number // 64, bit(number)
            self._duties.append(Duty(self._reads(claim), _rules(claim, Pending), flag=flag))
        self._supply(loop.require_settled, code)
        code = Code("")
        for function in program.claims["at_end"]:
            self._require(code, function)
        self._supply(loop.require_at_end, code)

    def _add_choices(self) -> None:
        blueprint, code = self.blueprint, Code("", [I64], I64)
        for position in code.cases(code.parameters[0], range(len(blueprint.immediate))):
            event = blueprint.immediate[position]
            assert event.weight
            supplied = {conditional.weight_of: event.weight}
            pattern = self._instance(conditional.weigh_members, supplied, event)
            described = blueprint.words[slots.CHOICES] + position * conditional.POSITION
            weights = blueprint.words[described + conditional.WEIGHTS]
            code.finish(code.call(pattern, described, weights, members(event), result=I64))
            code.start(code.fresh())
            flag = blueprint.stale_flags(position), bit(position)
            self._duties.append(Duty(self._reads(event.weight), frozenset(), flag=flag))
        self._supply(conditional.weigh, code, literal(0))

    def _conclusion(self, duties: Iterable[int], placement: str) -> str:
        """A function that does these duties. Events that affect the same ones share it."""
        chosen = tuple(duties)
        if chosen not in self._conclusions:
            code = Code(self._name("conclude"))
            flags: dict[int, int] = defaultdict(int)
            for duty in (self._duties[number] for number in chosen):
                if duty.function:
                    code.call(duty.function)
                if duty.flag:
                    flags[duty.flag[0]] |= duty.flag[1]
            for slot, bits in flags.items():
                code.put(slot, code.binary("or", code.get(slot), bits))
            code.finish()
            self._conclusions[chosen] = self._module.add(code, placement)
        return self._conclusions[chosen]

    def _affected(self, event: Event) -> Iterable[int]:
        changed = footprints.changes(event, self.program.leaves)
        rules = {event.rule.index, *_rules(event.fire, Schedule, Alter)}
        for number, duty in enumerate(self._duties):  # The timers come first.
            if duty.source in event.checked:
                continue
            if duty.always or rules & duty.counts or footprints.overlap(duty.reads, changed):
                rules.update(() if duty.timer is None else [duty.timer])
                yield number

    def _add_events(self) -> None:
        first = Code("conclude_afresh")
        first.put(slots.FRESH, literal(0))
        first.call(
            self._conclusion(range(len(self._duties)), INLINE if self._is_small else OUTLINE)
        )
        first.finish()
        self._module.add(first, OUTLINE)
        code = Code("", [I64, I64, F64])
        rule, payload, now = code.parameters
        live = [event.rule.index for event in self.program.events if event.fire]
        for number in code.cases(rule, live):
            code.call(self._event(self.blueprint.kinds[number]), payload, now)
        self._supply(loop.fire, code)

    def _event(self, kind: Kind) -> str:
        event, code = kind.event, Code(self._name("event"), [I64, F64])
        assert event.fire
        payload, now = code.parameters
        places = kind.arguments.words
        if event.weight or not kind.has_records:
            args = [code.from_word(payload, word) for _, word in places]
        else:
            args = [code.load(payload, records.ARGUMENTS + at, word) for at, word in places]
            if kind.indexes:
                code.run(entries.part, payload, groups.RUNNING, True)
            else:
                code.run(entries.release, kind.slot, payload)
        if not event.weight:
            adjust_counter(code, kind, -1)
        writes = [self.program.leaves[place] for place in event.writes]
        code.call(self._lower(event.fire, writes), now, *args)
        with code.unless(code.binary("icmp eq", code.get(slots.FRESH), 0)):
            code.call("conclude_afresh")
            code.finish()
        placement = INLINE if self._is_small else OUTLINE
        code.call(self._conclusion(self._affected(event), placement))
        code.finish()
        return self._module.add(code, placement)

    def _add_traits(self) -> None:
        program, blueprint = self.program, self.blueprint
        actions = (each.action for function in program.functions for each in function.instructions)
        traits: dict[Any, int] = {
            loop.early_end: blueprint.early_end,
            loop.late_end: len(blueprint.immediate),
            loop.choice_flags: blueprint.choice_flags,
            loop.settled_flags: blueprint.settled_flags,
            loop.settled_count: len(program.claims["settled"]),
            loop.is_timed: not program.plan.untimed,
            loop.can_stop: any(isinstance(action, Stop) for action in actions),
        }
        for stub, value in traits.items():
            self._supply(stub, Code("", (), literal(value).type), literal(value))
        code = Code("", (), I1)
        met = program.condition and code.call(self._lower(program.condition), result=I1)
        self._supply(loop.meets_condition, code, met or literal(False))
