"""A chain's slice as machine code: the explorer's machine, with rates and measures."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Any

from verides.chains import laws
from verides.chains.rewriting import NOTE, ON_THE_CLOCK, REFUSAL, SET_RATE, WEIGH, ChainRewriting
from verides.chains.runtime import calendar, slots
from verides.chains.serials import Serial
from verides.chains.slicing import ChainSlice
from verides.checking.exploration.machine import Machine, SearchLowering
from verides.checking.exploration.rewriting import STOP
from verides.checking.exploration.units import Role, Unit
from verides.compiler import actions
from verides.compiler.ir import FLOAT, Function, Instruction, Operand, Rows
from verides.compiler.program import Event
from verides.kernel.distributions import Exponential
from verides.native.code import VOID, Value
from verides.native.packing import packing
from verides.native.runtime.search import agenda
from verides.native.runtime.search import frame as f


class _Lowering(SearchLowering):
    def instruction(self, instruction: Instruction) -> Sequence[Value]:
        if isinstance(instruction.action, actions.Alter | actions.Pending):
            is_whole = instruction.args[-1]
            reason = REFUSAL + ON_THE_CLOCK.format(f"`{self.function.name}`")
            check = actions.Require(reason, "", None)
            super().instruction(Instruction(check, (is_whole,), ()))
        return super().instruction(instruction)

    def act(self, action: actions.Action, operands: Sequence[Operand]) -> Sequence[Value]:
        code = self.code
        match action:
            case actions.Call(name) if action in (SET_RATE, WEIGH, NOTE):
                code.call(name, *self.words(*operands), result=VOID)
            case actions.Schedule(rule):
                self._stage(operands[2:])
                code.run(calendar.schedule_phases, rule, *self.words(operands[1], operands[0]))
            case actions.Alter(how, rule):
                kind = getattr(agenda, how.upper())
                code.run(calendar.alter_phases, kind, rule, *self._key(operands[:-1]))
            case _:
                return super().act(action, operands)
        return ()


def _is_memoryless(event: Event) -> bool:
    """Whether the state alone gives the rate of a timer, which then needs no calendar."""
    if not (event.start_timer and event.rule.when):
        return False
    delays = [
        e.action for e in event.start_timer.instructions if isinstance(e.action, actions.Delay)
    ]
    is_current = event.rule.when.memory == "resample" or not event.start_timer.reads
    return is_current and all(laws.kind_of(delay) is Exponential for delay in delays)


class ChainMachine(Machine):
    cut: ChainSlice
    slots, lowering = slots.CHAIN_SLOTS, _Lowering

    def __init__(self, cut: ChainSlice) -> None:
        asked = {
            each.action.rule
            for unit in cut.dependence.units
            for each in unit.function.instructions
            if isinstance(each.action, actions.Pending) and each.results[0] in cut.kept
        }
        events = cut.dependence.program.events
        self.racers = {e.rule.index for e in events if _is_memoryless(e)} - asked
        self.averages = [unit for unit in cut.averages if unit.targets[0] not in cut.lacking]
        super().__init__(cut)

    def _rewritten(self, unit: Unit) -> Function:
        members = unit.function.parameters[unit.role is Role.START_TIMER :]
        given = {} if unit.role is Role.FIRE else dict.fromkeys(members, self._member)
        function = ChainRewriting(self.cut, unit, ChainMap(given, self._given)).function()
        if unit.role is Role.START_TIMER and unit.subject in self.racers:
            for block in function.blocks:
                block.instructions = [
                    e for e in block.instructions if not isinstance(e.action, actions.Schedule)
                ]
        return function

    def _choose_calendar(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        self._is_race = False
        self.has_calendar = bool(self.cut.serials) or any(
            isinstance(each.action, actions.Schedule) or each.action == STOP
            for _, function in functions
            for each in function.instructions
        )

    def _lay_out_rules(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        super()._lay_out_rules(functions)
        timers = [rule.index for rule in self.program.plan.timers]
        self._list(f.RACERS, [self.rules[rule] for rule in timers if rule in self.racers])
        self._list(f.TIMERS, [self.rules[rule] for rule in timers if rule not in self.racers])
        self._list(slots.SERIALS, [w for each in self.cut.serials for w in self._places(each)])
        if self.cut.serials:  # Renumbering may change fields that the event itself does not.
            for slot in self.rules:
                self._list(slot + f.WRITES, self.fields)

    def _places(self, serial: Serial) -> Iterator[int]:
        places: list[tuple[int, ...]] = []
        for leaf in self.state:
            slot, shape = self._home(leaf)
            kind: Any = self.cut.type_of(leaf)
            if leaf in serial.members and leaf is not serial.counter:
                places.append((slots.IN_SLOT, slot, 0, 0))
            columns = self.cut.dependence.columns(leaf) if isinstance(kind, Rows) else []
            for at, column in enumerate(node for node, _ in columns if node in self.cut.kept):
                if column in serial.members:
                    offset = packing(kind.columns).places[at][0][0]
                    places.append((slots.IN_ROWS, slot, offset, shape))
        for rule, own in enumerate(self.arguments):
            held = (at for at, var in enumerate(own) if var in serial.members)
            places += [(slots.IN_CALENDAR, rule, at, 0) for at in held]
        yield from (slots.COUNTER, self._home(serial.counter)[0], len(places) + 1, 0)
        for place in places:
            yield from place

    def _lay_out_checks(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        super()._lay_out_checks([pair for pair in functions if pair[0].role is not Role.WATCH])
        rewritten = {unit.function: function for unit, function in functions}
        first = self._list(slots.AVERAGES, [0] * len(self.averages))
        for place, unit in enumerate(self.averages):
            assert unit.targets[0].type is FLOAT
            self._install(first + place, unit, rewritten[unit.function])
