"""A function cut down to its slice, with chance and guesses made into calls of the runtime."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from verides.checking.exploration import laws
from verides.checking.exploration.slicing import Slice
from verides.checking.exploration.units import Role, Unit
from verides.compiler import actions
from verides.compiler.actions import Action, Call, Compute, Exit, Require, operation
from verides.compiler.flow.tidying import finished
from verides.compiler.ir import (
    BOOL,
    INT,
    Block,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Rows,
    Table,
    Type,
    Var,
)
from verides.compiler.operations import ROWS
from verides.native.runtime.search import agenda, choices, frame

POSSIBLE = Require("", "the choices so far can all happen", None)
STOP = Call("put")
_KNOWN = Require(Exit.UNMODELLED, "whether NaN equals NaN depends on which object it is", None)
_ASKED_ONCE = (Role.ALWAYS, Role.SETTLED, Role.AT_END, Role.WATCH)
"""The runtime does not repeat these for each outcome, so they must make no pick."""
UNKNOWN = Table(Rows(()), ())
"""In place of an operand of a key that is left out."""


class Rewriting:
    def __init__(self, cut: Slice, unit: Unit, given: Mapping[Var, Var]) -> None:
        """`given` has the new variable for each kept leaf, argument and member."""
        self.cut, self.unit, self.dependence = cut, unit, cut.dependence
        self._vars, self._given = dict[Var, Var](), given
        self._block = Block()

    def function(self) -> Function:
        old, kept = self.unit.function, self.cut.kept
        copies = {block: Block(place=block.place) for block in old.blocks}
        reached = {old.blocks[0]}
        for block, copy in copies.items():
            if block not in reached:
                continue
            self._block = copy
            copy.parameters = [self._var(var) for var in block.parameters if var in kept]
            for each in block.instructions:
                self._instruction(each)
            onward: Sequence[Block] = block.successors
            match block.ending:
                case Jump(target, args):
                    copy.ending = Jump(copies[target], self._passed(target.parameters, args))
                case Return(args):
                    copy.ending = Return(self._passed(self.unit.targets, args))
                case Branch(condition, then, otherwise) if block in kept:
                    copy.ending = Branch(self._value(condition), copies[then], copies[otherwise])
                case Branch() if join := self.dependence.joins[old].get(block):
                    copy.ending, onward = Jump(copies[join], ()), [join]
                case _:  # Every way on breaks a contract.
                    self._emit(POSSIBLE, False)
                    onward = ()
            reached.update(onward)
        return finished(old.name, [], copies[old.blocks[0]], {})

    def _var(self, var: Var) -> Var:
        if var not in self._vars:
            self._vars[var] = self._given.get(var) or Var(self.cut.type_of(var))
        return self._vars[var]

    def _value(self, operand: Operand, like: Var | None = None) -> Any:
        """`like` has the columns that a table is to keep."""
        if not isinstance(operand, Table):
            return self._var(operand) if isinstance(operand, Var) else operand
        assert like is not None
        kind, columns = self.cut.type_of(like), self.cut.columns(like)
        if not isinstance(kind, Rows):
            return len(operand.rows)
        rows = (tuple(self._value(row[at], var) for at, var in columns) for row in operand.rows)
        return Table(kind, tuple(rows))

    def _passed(self, targets: Sequence[Var], args: Sequence[Operand]) -> tuple[Operand, ...]:
        pairs = zip(targets, args, strict=True)
        return tuple(self._value(arg, target) for target, arg in pairs if target in self.cut.kept)

    def _emit(self, action: Action, *args: Operand, results: Sequence[Var] = ()) -> None:
        self._block.instructions.append(Instruction(action, args, tuple(results)))

    def _make(self, kind: Type, maker: Any, *args: Operand) -> Var:
        """The result of an operation, or of a routine."""
        action = Compute(maker) if isinstance(maker, str) else Call(maker.__name__)
        self._emit(action, *args, results=[result := Var(kind)])
        return result

    def _instruction(self, each: Instruction) -> None:
        action, kept = each.action, self.cut.kept
        if kept.isdisjoint(each.results or [each]):
            # A path still tells which of a step's draws is which.
            if isinstance(action, actions.Choose):
                self._make(INT, choices.pick, 0, 1, choices.ANY_OUTCOME)
            elif isinstance(action, actions.Sample) and each.results[0].type is INT:
                self._make(INT, choices.pick, 0, 1, choices.ANY_NUMBER)
            elif isinstance(action, actions.Turn) and Exit.LIMIT in self.cut.unchecked:
                self._emit(Call(choices.doubt.__name__))  # Its `Sequence` may have run out.
        elif operation(each) in ROWS:
            self._on_rows(each, operation(each))
        elif (result := self._result(each)) is not None:
            self._vars[each.results[0]] = result

    def _result(self, each: Instruction) -> Var | None:
        knows, action = self.dependence.knows, each.action
        match action:
            case actions.Schedule(rule):
                args = self._passed(self.dependence.arguments[rule], each.args[2:])
                self._emit(action, *map(self._value, each.args[:2]), *args)
            case actions.Alter() | actions.Pending():
                self._emit(action, *self._key(each, action.rule), results=self._results(each))
            case actions.Stop():
                self._emit(STOP, frame.STOPPED, 1)
            case actions.Delay():
                return self._delay(action, *each.args[:2])
            case actions.Choose():
                return self._outcome(each.args)
            case actions.Sample():
                return self._whole_number(action.law, *map(self._value, each.args))
            case Compute("if_known"):
                known, value = map(self._value, each.args)
                if self.unit.role in _ASKED_ONCE:
                    self._emit(_KNOWN, known)
                    return self._make(BOOL, "and", known, value)
                either = self._either(self._make(INT, "select", known, 1, 2))
                return self._make(BOOL, "select", known, value, either)
            case Compute() if not all(map(knows, each.args)):
                return self._either(2)
            case _:
                like = each.results[0] if each.results else None
                values = [self._value(arg, like) for arg in each.args]
                self._emit(action, *values, results=self._results(each))
        return None

    def _results(self, each: Instruction) -> list[Var]:
        return [self._var(var) for var in each.results]

    def _key(self, each: Instruction, rule: int) -> list[Operand]:
        """An operand for each kept argument in the key, and then whether none is left out."""
        pairs = list(zip(self.dependence.arguments[rule], each.args, strict=False))
        known = [self.dependence.knows(own) and self.dependence.knows(arg) for own, arg in pairs]
        key = [
            self._value(arg) if is_known else UNKNOWN
            for (own, arg), is_known in zip(pairs, known, strict=True)
            if own in self.cut.kept
        ]
        return [*key, all(known)]

    def _either(self, options: Operand) -> Var:
        return self._make(BOOL, "eq", self._make(INT, choices.guess, options), 1)

    def _outcome(self, chances: Sequence[Operand]) -> Var:
        chosen = self._make(INT, choices.pick, 0, len(chances), choices.OUTCOME)
        for place, chance in enumerate(chances):
            if not self.dependence.knows(chance):
                self._emit(Call(choices.doubt.__name__))
            elif not (isinstance(chance, float) and chance > 0):
                is_other = self._make(BOOL, "not", self._make(BOOL, "eq", chosen, place))
                can = self._make(BOOL, "lt", 0.0, self._value(chance))
                self._emit(POSSIBLE, self._make(BOOL, "or", is_other, can))
        return chosen

    def _whole_number(self, law: object, low: Operand, high: Operand) -> Var:
        least, most = self._make(INT, "ceil", low), self._make(INT, "floor", high)
        self._emit(POSSIBLE, self._make(BOOL, "le", least, most))
        if not laws.leaves_no_gaps(law):
            self._emit(Call(choices.doubt.__name__))
        options = self._make(INT, "add", self._make(INT, "sub", most, least), 1)
        return self._make(INT, choices.pick, least, options, choices.WHOLE_NUMBER)

    def _delay(self, delay: actions.Delay, low: Operand, high: Operand) -> Var:
        per_unit, knows = self.dependence.program.plan.per_unit, self.dependence.knows
        if listed := laws.listed_ticks(delay, per_unit):
            chosen = self._make(INT, choices.pick, 0, len(listed), choices.INTERNAL)
            table = Table(Rows((INT,)), tuple((ticks,) for ticks in listed))
            ticks = self._make(INT, "get", table, chosen)
            return self._make(INT, agenda.span_of_ticks, ticks, ticks)
        if laws.may_run_out(delay):
            self._emit(Call(choices.doubt.__name__))
        kind = laws.kind_of(delay)
        if not (knows(low) and knows(high)):
            kind = agenda.ANY_KIND
        low = self._value(low) if knows(low) else 0.0
        high = self._value(high) if knows(high) else float("inf")
        return self._make(INT, agenda.span_of_times, low, high, per_unit, kind)

    def _on_rows(self, each: Instruction, name: str) -> None:
        holder = self.dependence.holders[each]
        columns, rows = self.cut.columns(holder), self._value(each.args[0], holder)
        if not columns:
            self._on_length(each, name, rows)
            return
        operands = [rows]
        if name in ("length", "slice", "concat"):
            operands += [self._value(arg, holder) for arg in each.args[1:]]
        elif self.dependence.knows(each.args[1]):
            operands.append(self._value(each.args[1]))
        else:
            options = self._make(INT, "add", self._make(INT, "length", rows), int(name == "insert"))
            self._emit(POSSIBLE, self._make(BOOL, "lt", 0, options))
            operands.append(self._make(INT, choices.guess, options))
        if name in ("set", "insert"):
            operands += [self._value(each.args[2 + at], var) for at, var in columns]
        results = [each.results[at] for at, _ in columns] if name == "get" else each.results
        self._emit(each.action, *operands, results=[self._var(var) for var in results])

    def _on_length(self, each: Instruction, name: str, length: Operand) -> None:
        action, other = Compute("add"), {"insert": 1, "delete": -1}.get(name, 0)
        if name == "concat":
            other = self._value(each.args[1], self.dependence.holders[each])
        elif name == "slice":
            action, length, other = Compute("sub"), *map(self._value, each.args[:0:-1])
        self._emit(action, length, other, results=self._results(each))
