"""A slice as machine code, with the tables by which the runtime finds its way about it."""

from __future__ import annotations

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, cast, get_args

from verides.checking.exploration.rewriting import POSSIBLE, STOP, UNKNOWN, Rewriting
from verides.checking.exploration.slicing import Slice
from verides.checking.exploration.units import Role, Unit
from verides.compiler import Program, actions
from verides.compiler.actions import Exit
from verides.compiler.ir import INT, Function, Instruction, Operand, Rows, Type, Var, type_of
from verides.kernel.events import Memory
from verides.native.code import F64, I64, VOID, Value, literal, words_of
from verides.native.linker import Module
from verides.native.lowering import Image, Lowering
from verides.native.packing import packing
from verides.native.runtime.machine import UNMODELLED
from verides.native.runtime.search import agenda, choices, pool, zones
from verides.native.runtime.search import frame as f

DEADLOCK = ("dead", "")
Sight = str | Exit | tuple[str, str]
"""What a search can come upon: a broken contract, an exit, a deadlock, or a claim that is true."""
_ALTERATIONS = {"cancel": agenda.CANCEL, "pause": agenda.PAUSE, "resume": agenda.RESUME}
_LONGEST_KEY = 63


def truth_of(claim: str) -> Sight:
    return ("true", claim)


class SearchLowering(Lowering):
    """A function that fails says why in the frame, and returns."""

    @property
    def machine(self) -> Machine:
        return cast(Machine, self.image)

    def instruction(self, instruction: Instruction) -> Sequence[Value]:
        action = instruction.action
        if not isinstance(action, actions.Require):
            return super().instruction(instruction)
        with self.code.unless(self.words(*instruction.args)[0]):
            number = f.PRUNED if action is POSSIBLE else self.machine.number_of(action.contract)
            self.code.put(f.FAILED, literal(number))
            self.code.finish()
        return ()

    def act(self, action: actions.Action, operands: Sequence[Operand]) -> Sequence[Value]:
        code = self.code
        match action:
            case actions.Call(name):
                result = VOID if name in (STOP.name, choices.doubt.__name__) else I64
                return [code.call(name, *self.words(*operands), result=result)]
            case actions.Schedule(rule):
                self._stage(operands[2:])
                flags = agenda.TIMER if self.machine.program.events[rule].wanted else 0
                delay, priority = self.words(*operands[:2])
                code.run(agenda.schedule_staged, rule, priority, delay, flags)
            case actions.Alter(how, rule):
                *key, is_whole = operands
                is_vague = not is_whole or len(key) > _LONGEST_KEY
                code.run(agenda.alter, _ALTERATIONS[how], rule, *self._key(key), is_vague)
            case actions.Pending(rule, _, paused):
                code.require(literal(len(operands) <= _LONGEST_KEY), UNMODELLED)
                masks = self._key(operands[:-1])
                return [code.run(agenda.count_matches, rule, *masks, int(paused), result=I64)]
        return ()

    def _stage(self, operands: Sequence[Operand]) -> None:
        code = self.code
        entry = code.run(agenda.stage, result=I64)
        for place, operand in enumerate(operands):
            if operand is not UNKNOWN:
                word, *rest = self.operand(operand)
                if rest:
                    shape = self.machine.shape(type_of(operand))
                    word = code.run(pool.fold, *rest, shape, result=I64)
                code.store(entry, zones.WORDS + place, word)

    def _key(self, key: Sequence[Any]) -> tuple[int, int]:
        self._stage(key)
        mask = floats = 0
        for place, operand in enumerate(key[:_LONGEST_KEY]):
            if operand is not UNKNOWN:
                mask |= 1 << place
                (word,) = self.operand(operand)
                if word.type == F64:  # Whether NaN matches depends on which object it is.
                    floats |= 1 << place
                    self.code.require(self.code.binary("fcmp ord", word, word), UNMODELLED)
        return mask, floats


class Machine(Image):
    slots, lowering = f.SEARCH_SLOTS, SearchLowering

    def __init__(self, cut: Slice) -> None:
        super().__init__(self.slots)
        self.cut, self.program = cut, cut.dependence.program
        self.sights: dict[Sight, int] = {DEADLOCK: 0}
        self.marked: dict[str, int] = {}
        """For each `recoverable` claim that is checked, its byte among a state's marks."""
        self._shapes: dict[Type, int] = {}
        self._module, self._entries = Module(is_large=True), dict[int, str]()
        self._member, self._result = Var(INT), Var(INT)
        self.leaves |= {self._member: [(f.MEMBER, I64)], self._result: [(f.RESULT, I64)]}
        self.state = [leaf for leaf in self.program.leaves if leaf in cut.kept]
        self.arguments = [[v for v in each if v in cut.kept] for each in cut.dependence.arguments]
        self._given = {var: self._house(var) for var in self.state}
        self._given |= {var: self._house(var) for each in self.arguments for var in each}
        functions = [(unit, self._rewritten(unit)) for unit in cut.dependence.units]
        self._choose_calendar(functions)
        self._lay_out_fields()
        self._lay_out_rules(functions)
        self._lay_out_checks(functions)
        self.words[f.HITS] = self.add(*[-1, *[0] * (f.HIT - 1)] * len(self.sights))
        self._library = self._module.link()
        for slot, name in self._entries.items():
            self.words[slot] = self._library[name]

    def _choose_calendar(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        self._is_race = _is_race(self.program, functions)
        self.has_calendar = not self._is_race and any(
            isinstance(each.action, actions.Schedule) or each.action == STOP
            for _, function in functions
            for each in function.instructions
        )

    def number_of(self, sight: Sight) -> int:
        return self.sights.setdefault(sight, len(self.sights))

    def shape(self, kind: Type) -> int:
        if not isinstance(kind, Rows):
            return 0
        if kind not in self._shapes:
            row, inner = packing(kind.columns), filter(None, map(self.shape, kind.columns))
            self._shapes[kind] = self.add(row.width, row.nested, *inner)
        return self._shapes[kind]

    def _house(self, old: Var) -> Var:
        var = Var(self.cut.type_of(old))
        self.leaves[var] = [(self.reserve(1), word) for word in words_of(var.type)]
        return var

    def _home(self, old: Var) -> list[int]:
        var = self._given[old]
        return [self.leaves[var][0][0], self.shape(var.type)]

    def _rewritten(self, unit: Unit) -> Function:
        members = unit.function.parameters[unit.role is Role.START_TIMER :]
        given = {} if unit.role is Role.FIRE else dict.fromkeys(members, self._member)
        return Rewriting(self.cut, unit, ChainMap(given, self._given)).function()

    def _list(self, slot: int, words: Iterable[int]) -> int:
        self.words[slot] = self.add(*words)
        self.words[slot + 1] = len(self.words)
        return self.words[slot]

    def _install(self, slot: int, unit: Unit, function: Function) -> None:
        kept = [target for target in unit.targets if target in self.cut.kept]
        writes = [self._given.get(target, self._result) for target in kept]
        code = self.lowering(f"f{len(self._entries)}", function, self, writes).lower()
        self._entries[slot] = self._module.add(code)

    def _lay_out_fields(self) -> None:
        homes = [*map(self._home, self.state), *[[f.CALENDAR, 0]] * self.has_calendar]
        first = self._list(f.FIELDS, [w for home in homes for w in home + [0] * (f.FIELD - 2)])
        self.fields = range(first, self.words[f.FIELDS + 1], f.FIELD)
        self.spare_fields = self.reserve(len(homes) * f.FIELD)
        self.field_of = dict(zip(self.state, self.fields, strict=False))
        self.words[f.HAS_CALENDAR] = self.has_calendar
        self.words[f.ENTRY_WORDS] = zones.WORDS + max([1, *map(len, self.arguments)]) + 1

    def _lay_out_rules(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        plan, words = self.program.plan, self.words
        first = words[f.RULES] = self.reserve((len(plan.rules) + 1) * f.RULE)
        self.rules = range(first, len(words), f.RULE)
        words[f.ORIGIN] = self.rules[-1]
        words[self.rules[-1] + f.NUMBER] = len(plan.rules)
        for rule, slot in zip(plan.rules, self.rules, strict=False):
            words[slot + f.NUMBER] = rule.index
            homes = [word for var in self.arguments[rule.index] for word in self._home(var)]
            self._list(slot + f.ARGUMENTS, homes)
            if rule.when:
                words[slot + f.MEMBERS] = len(rule.when.members)
                words[slot + f.MEMORY] = get_args(Memory).index(rule.when.memory)
        for listed, groups in (
            (f.EARLY, plan.early),
            (f.LATE, plan.late),
            (f.RACERS if self._is_race else f.TIMERS, [plan.timers]),
        ):
            self._list(listed, [self.rules[rule.index] for group in groups for rule in group])
        for group in (*plan.early, *plan.late):
            words[self.rules[group[-1].index] + f.ENDS_GROUP] = 1
        places = {Role.GUARD: f.GUARD, Role.START_TIMER: f.START_TIMER}
        for unit, function in functions:
            can_fail = any(isinstance(e.action, actions.Require) for e in function.instructions)
            if self._is_race and unit.role is Role.START_TIMER and not can_fail:
                continue
            if unit.role in (Role.START, Role.FIRE, *places):
                slot = self.rules[int(unit.subject)]
                self._install(slot + places.get(unit.role, f.FIRE), unit, function)
            if unit.role in (Role.START, Role.FIRE):
                written = [self.field_of[var] for var in unit.targets if var in self.field_of]
                self._list(slot + f.WRITES, [*written, *self.fields[len(self.state) :]])
            elif unit.role is Role.GUARD:
                guess = actions.Call(choices.guess.__name__)
                words[f.GUARDS_GUESS] |= any(e.action == guess for e in function.instructions)

    def _lay_out_checks(self, functions: Sequence[tuple[Unit, Function]]) -> None:
        by_role = defaultdict(list)
        for unit, function in functions:
            if unit.subject not in self.cut.unchecked and any(function.instructions):
                by_role[unit.role].append((unit, function))
        for role, listed in (
            *((Role.ALWAYS, f.ALWAYS), (Role.SETTLED, f.SETTLED)),
            (Role.AT_END, f.AT_END),
        ):
            first = self._list(listed, [0] * len(by_role[role]))
            for place, (unit, function) in enumerate(by_role[role]):
                self._install(first + place, unit, function)
        recoverable = {claim.name for claim in self.program.plan.claims["recoverable"]}
        first = self._list(f.WATCHED, [0] * 3 * len(by_role[Role.WATCH]))
        for place, (unit, function) in enumerate(by_role[Role.WATCH]):
            slot, name = first + 3 * place, str(unit.subject)
            self._install(slot, unit, function)
            self.words[slot + 1] = self.number_of(truth_of(name))
            if name in recoverable:
                self.words[slot + 2] = self.marked[name] = len(self.marked) + 1
        self.words[f.MARK_STRIDE] = len(self.marked) + 1


def _is_race(program: Program, functions: Sequence[tuple[Unit, Function]]) -> bool:
    """Whether all events are timers that can take any time, and nothing asks about the calendar."""
    plan = program.plan
    if plan.early or plan.late or any(r.when and r.when.memory == "age" for r in plan.timers):
        return False
    on_calendar = (actions.Pending, actions.Schedule)
    any_time = actions.Call(agenda.span_of_times.__name__)
    for unit, function in functions:
        for each in function.instructions:
            if unit.role is Role.START_TIMER and each.action == any_time:
                if each.args != (0.0, math.inf, plan.per_unit, agenda.ANY_TIME):
                    return False
            elif isinstance(each.action, actions.Call):
                if unit.role is not Role.FIRE or each.action == STOP:
                    return False
            elif isinstance(each.action, on_calendar) and unit.role is not Role.START_TIMER:
                return False
    return True
