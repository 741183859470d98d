"""A program's machine code: its events, and what joins them to the event loop.

After an event, only what reads a leaf that it writes, or counts entries that it may add or
remove, is looked at again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from verides.compiler.actions import Stop
from verides.compiler.ir import Function, Instruction, Rows
from verides.compiler.program import Event, Program
from verides.native import footprints, linker
from verides.native.blueprint import Blueprint, Kind
from verides.native.code import F64, I1, I64, INLINE, OUTLINE, Code, Value, literal
from verides.native.duties import Duties, size_of
from verides.native.effects import Hook, adjust_counter
from verides.native.footprints import SOME_ROW, WHOLE, Access, Entries, Footprint
from verides.native.runtime import conditional, entries, groups, loop, records, slots
from verides.native.watching import Watch

_SMALL_PROGRAM = 9000
"""In the IR's instructions: up to where it is worth copying what follows an event into it."""


class Simulator:
    def __init__(self, program: Program) -> None:
        self.program, self.blueprint = program, Blueprint(program)
        self._changes = {e: footprints.changes(e, program.leaves) for e in program.events if e.fire}
        self._conclusions: dict[tuple[int, ...], str] = {}
        size = sum(map(size_of, program.functions))
        is_small = size <= _SMALL_PROGRAM and size + self._size_of_copies() <= _SMALL_PROGRAM
        self._placement = INLINE if is_small else OUTLINE
        self._module = linker.Module(is_large=not is_small)
        self._duties = Duties(self.blueprint, self._module, is_small)
        self._add_events()
        self._add_traits()
        self._module.add(linker.instance(loop.run, "simulate", {}))
        self._library = self._module.link()
        self.entry = self._library["simulate"]

    def _size_of_copies(self) -> int:
        program = self.program
        checks = (*program.field_checks, *program.claims["invariants"], *program.averages)
        changed = list(map(footprints.footprint, self._changes.values()))
        read = (footprints.footprint(footprints.reads(each, program.leaves)) for each in checks)
        copies = sum(footprints.overlap(one, other) for one in read for other in changed)
        return 10 * (copies + len(checks))

    def _conclusion(self, duties: Iterable[int]) -> str:
        """A function that does these duties. Events that affect the same ones share it."""
        chosen = tuple(duties)
        if chosen not in self._conclusions:
            code = Code(self._duties.name("conclude"))
            flags: dict[int, int] = defaultdict(int)
            for duty in (self._duties.all[number] for number in chosen):
                if duty.function:
                    code.call(duty.function)
                if duty.flag:
                    flags[duty.flag[0]] |= duty.flag[1]
            for slot, bits in flags.items():
                code.put(slot, code.binary("or", code.get(slot), bits))
            code.finish()
            self._conclusions[chosen] = self._module.add(code, self._placement)
        return self._conclusions[chosen]

    def _affected(
        self, changed: Footprint, checked: Sequence[Function]
    ) -> tuple[list[int], Footprint]:
        """The duties that follow these changes, and the changes with those of the timers."""
        numbers, changed = [], dict(changed)
        for number, duty in enumerate(self._duties.all):
            if duty.always or footprints.overlap(duty.reads, changed):
                numbers += [number] * (duty.source not in checked)
                if duty.timer is not None:
                    place = Entries(duty.timer)
                    changed[place] = changed.get(place, set()) | {SOME_ROW}
        return numbers, changed

    def _add_events(self) -> None:
        first = Code("conclude_afresh")
        first.put(slots.FRESH, literal(0))
        first.call(self._conclusion(range(len(self._duties.all))))
        first.finish()
        self._module.add(first, OUTLINE)
        code = Code("", [F64])
        if self.program.start:
            code.call(self._duties.lower(self.program.start), *code.parameters)
            code.call("conclude_afresh")
        self._duties.supply(loop.begin, code)
        code = Code("", [I64, I64, F64])
        rule, payload, now = code.parameters
        for number in code.cases(rule, [event.rule.index for event in self._changes]):
            code.call(self._event(self.blueprint.kinds[number]), payload, now)
        self._duties.supply(loop.fire, code)

    def _event(self, kind: Kind) -> str:
        event, code = kind.event, Code(self._duties.name("event"), [I64, F64])
        assert event.fire
        payload, now = code.parameters
        args = _take_arguments(code, kind, payload)
        watches, changes = self._duties.watches, self._changes[event]
        if changes[0].row is not WHOLE:
            watches.touch(changes[0].place, code, args[0])
        if event.wanted and (own := watches.of(event.wanted)):
            own.doubt(code, args[0])
        hooks = watches.touching(changes)
        suspicions = self._suspect_rows(event, changes, hooks)
        checked = (*event.checked, *suspicions)
        affected, changed = self._affected(footprints.footprint(changes), checked)
        sweeps = [self._sweep(code, watch, changed) for watch in watches.all]
        writes = [self.program.leaves[place] for place in event.writes]
        code.call(self._duties.lower(event.fire, writes, hooks), now, *args)
        for sweep in sweeps:
            sweep()
        with code.unless(code.binary("icmp eq", code.get(slots.FRESH), 0)):
            code.call("conclude_afresh")
            code.finish()
        for duty in self._duties.all if suspicions else ():
            if duty.function and duty.source in suspicions:
                flag = suspicions[duty.source]
                with code.provided(code.get(flag, I1)):
                    code.put(flag, literal(0))
                    code.call(duty.function)
        code.call(self._conclusion(affected))
        code.finish()
        return self._module.add(code, self._placement)

    def _sweep(self, code: Code, watch: Watch, changed: Footprint) -> Callable[[], None]:
        """Call what this gives after the event. A number that it left as it was raises no doubt."""
        before = []
        for place in watch.swept_by(changed):
            if isinstance(place, Entries) or isinstance(self.program.leaves[place].type, Rows):
                return partial(watch.doubt_all, code)
            ((slot, _),) = self.blueprint.leaves[self.program.leaves[place]]
            before.append((slot, code.get(slot)))

        def sweep() -> None:
            for slot, word in before:
                with code.provided(code.binary("icmp ne", code.get(slot), word)):
                    watch.doubt_all(code)

        return sweep

    def _suspect_rows(
        self, event: Event, changes: Sequence[Access], hooks: dict[Instruction, list[Hook]]
    ) -> dict[Function, int]:
        """Try each row as it is set, and give the flag that says a whole check is needed."""
        flags: dict[Function, int] = {}
        for check, (place, passes) in self.program.row_checks.items():
            edits = [each for each in changes if each.place == place]
            if edits and check not in event.checked and all(each.instruction for each in edits):
                flag = flags[check] = self.blueprint.reserve(1)

                for each in edits:
                    assert each.instruction
                    hooks[each.instruction].append(partial(self._try_row, passes, flag))
        return flags

    def _try_row(self, passes: Function, flag: int, code: Code, words: Sequence[Value]) -> None:
        row = words[4:]  # after the view and the position
        passed = code.call(self._duties.lower(passes), *row, result=I1)
        code.put(flag, code.select(passed, code.get(flag), literal(1)))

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
            self._duties.supply(stub, Code("", (), literal(value).type), literal(value))
        code = Code("", (), I1)
        met = program.condition and code.call(self._duties.lower(program.condition), result=I1)
        self._duties.supply(loop.meets_condition, code, met or literal(False))
        if not blueprint.immediate:  # The loop never calls these, and they are slow to compile.
            self._duties.supply(conditional.first_enabled, Code("", [I64] * 3, I64), literal(-1))
            self._duties.supply(conditional.choose, Code("", [I64] * 2, I64), literal(-1))


def _take_arguments(code: Code, kind: Kind, payload: Value) -> list[Value]:
    """The words of a firing event's arguments. Its entry is given up."""
    places, is_immediate = kind.arguments.words, kind.event.weight is not None
    if is_immediate or not kind.has_records:
        args = [code.from_word(payload, word) for _, word in places]
    else:
        args = [code.load(payload, records.ARGUMENTS + at, word) for at, word in places]
        if kind.indexes:
            code.run(entries.part, payload, groups.RUNNING, True)
        else:
            code.run(entries.release, kind.slot, payload)
    if not is_immediate:
        adjust_counter(code, kind, -1)
    return args
