"""What the IR's actions do in a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from attrs import evolve

from verides.compiler import actions
from verides.compiler.ir import Function, Instruction, Operand, Var
from verides.kernel.snapshot import TURN
from verides.native import foresight
from verides.native.blueprint import Blueprint, Kind, Linkage, Use
from verides.native.code import F64, I64, Code, Value, literal, result_of
from verides.native.lowering import Lowering
from verides.native.runtime import calendar, cells, entries, groups, records, slots
from verides.native.runtime.machine import UNMODELLED, address_at, take_block

Hook: TypeAlias = Callable[[Code, Sequence[Value]], object]
"""Adds code before an instruction, given the words of its operands."""
Hooks: TypeAlias = Mapping[Instruction, Sequence[Hook]]


def adjust_counter(code: Code, kind: Kind, change: int) -> None:
    if kind.counter is not None:
        group = code.run(address_at, kind.counter, result=I64)
        count = code.load(group, groups.RUNNING + groups.COUNT)
        code.store(group, groups.RUNNING + groups.COUNT, code.binary("add", count, change))


class RunLowering(Lowering):
    def __init__(
        self,
        name: str,
        function: Function,
        plan: Blueprint,
        writes: Sequence[Var] | None = None,
        hooks: Hooks | None = None,
    ) -> None:
        super().__init__(name, function, plan, writes)
        self.blueprint, self._hooks = plan, hooks or {}
        self._foreseen = foresight.foreseeable(function, plan.program.inputs)

    def instruction(self, instruction: Instruction) -> Sequence[Value]:
        for hook in self._hooks.get(instruction, ()):
            hook(self.code, self.words(*instruction.args))
        results = super().instruction(instruction)
        if results and (how := self._foreseen.get(instruction.results[0])):
            return [self._foresee(*how, *results)]
        return results

    def _foresee(self, variate: Var, recipe: foresight.Recipe, result: Value) -> Value:
        """`result` as the last draw noted it, so that nothing waits for it to be worked out."""
        code, note = self.code, self.blueprint.note(recipe)
        taken = code.to_word(*self.operand(variate))
        with code.provided(code.binary("icmp ne", code.get(note), taken), is_rare=True):
            code.put(note + 1, result)
        noted = code.get(note + 1)
        cell = self._cell(recipe.draw.variates, recipe.draw.stream, ())
        coming = code.run(cells.coming_variate, cell, result=F64)
        code.put(note, coming)
        code.put(note + 1, recipe.apply(code, coming, self.operand))
        return noted

    def act(self, action: actions.Action, operands: Sequence[Operand]) -> Sequence[Value]:
        if isinstance(action, actions.Invoke):
            return self._invoke(action.function, operands)
        code, args = self.code, self.words(*operands)
        match action:
            case actions.Variate(stream, variates):
                cell = self._cell(variates, stream, args)
                return [code.run(cells.take_variate, cell, result=F64)]
            case actions.Turn(stream):
                return [code.run(cells.take_turn, self._cell(TURN, stream, args), result=I64)]
            case actions.Pending(rule, _, paused):
                side = groups.WAITING if paused else groups.RUNNING
                return [code.load(self._group(rule, args), side + groups.COUNT)]
            case actions.Record(how, measure):
                code.run(getattr(cells, how), self._cell(how, measure, args[:-1]), args[-1])
            case actions.Schedule(rule):
                self._schedule(rule, args[0], args[1], args[2:])
            case actions.Alter(how, rule):
                code.run(getattr(entries, how), self._group(rule, args))
            case actions.Stop(reason):
                code.put(slots.STOPPED, literal(self.blueprint.reason(reason)))
            case actions.Blur():
                code.run(cells.blur)
            case _:
                raise AssertionError(f"{action} has no place in a run")
        return ()

    def _invoke(self, function: Function, operands: Sequence[Operand]) -> Sequence[Value]:
        name, result, passed = self.blueprint.subroutines[function]
        args = self.words(*(operands[at] for at in passed))
        returned = self.code.call(name, *args, result=result_of(result))
        return self.code.parts(returned, result) if len(result) > 1 else [returned] * len(result)

    def _at(self, slot: int) -> Value:
        return self.code.run(address_at, slot, result=I64)

    def _keys(self, keys: Sequence[Value]) -> Value:
        scratch = self._at(self.blueprint.reserve(len(keys)))
        for place, key in enumerate(keys):
            self.code.store(scratch, place, key)
        return scratch

    def _cell(self, use: Use, name: actions.Name, keys: Sequence[Value]) -> Value:
        if not keys:
            return self._at(self.blueprint.cell(use, name.spelt(())))
        if listed := self.blueprint.listed.get((use, name)):
            first, step = listed
            slot = self.code.binary("add", self.code.binary("mul", keys[0], step), first)
            return self.code.run(address_at, slot, result=I64)
        index = self.blueprint.family(use, name)
        if len(keys) > 1:
            return self.code.run(cells.keyed_cell, index, self._keys(keys), result=I64)
        scratch, known = self._at(self.blueprint.reserve(1)), self._at(index + groups.INDEX)
        size = self.blueprint.small_keys
        return self.code.run(cells.cell_by_key, index, scratch, known, size, keys[0], result=I64)

    def _group(self, rule: int, keys: Sequence[Value]) -> Value:
        code, kind = self.code, self.blueprint.kinds[rule]
        if not keys:
            return self._at(kind.counter or kind.indexes[0].ready or slots.NO_GROUP)
        for key in keys:
            if key.type == F64:  # In Python, whether NaN matches depends on which object it is.
                code.require(code.binary("fcmp ord", key, key), UNMODELLED)
        index = kind.indexes[len(keys)].slot
        return code.run(groups.find_group, index, self._keys(keys), False, result=I64)

    def _schedule(self, rule: int, ticks: Value, priority: Value, args: Sequence[Value]) -> None:
        code, kind = self.code, self.blueprint.kinds[rule]
        adjust_counter(code, kind, 1)
        if not kind.has_records:
            payload = code.to_word(args[0]) if args else literal(0)
            code.run(calendar.schedule, ticks, priority, rule, payload, result=I64)
            return
        record = code.run(take_block, kind.slot, result=I64)
        for (offset, _), word in zip(kind.arguments.words, args, strict=True):
            code.store(record, records.ARGUMENTS + offset, word)
        if kind.indexes:
            code.run(entries.schedule_indexed, ticks, priority, rule, record)
        else:
            order = code.run(calendar.schedule, ticks, priority, rule, record, result=I64)
            code.store(record, records.TICKET, order)


class SubroutineLowering(RunLowering):
    """It reads from the frame each leaf of the state that every call would pass as it is."""

    def __init__(self, name: str, function: Function, plan: Blueprint) -> None:
        columns = zip(function.parameters, *plan.program.calls[function], strict=True)
        self._leaves: dict[Operand, Operand] = {
            parameter: first
            for parameter, first, *others in columns
            if first in plan.leaves and all(other is first for other in others)
        }
        passed = {at: var for at, var in enumerate(function.parameters) if var not in self._leaves}
        super().__init__(name, evolve(function, parameters=tuple(passed.values())), plan)
        self.linkage = Linkage(name, self.result_types(), tuple(passed))

    def operand(self, operand: Operand) -> Sequence[Value]:
        return super().operand(self._leaves.get(operand, operand))
