"""A function of the IR, run once on terms.

Branches merge where they meet. At a loop's head all that the loop changes becomes unknown, but
for a predicate that must hold on entry and after each turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import evolve, frozen

from verides.checking.assumptions import LOOPS_END
from verides.checking.proof import bags, chance, floats, luck
from verides.checking.proof.arithmetic import compute
from verides.checking.proof.bags import Bag, Key, Store, Value, choose, flat
from verides.checking.proof.calendar import STOPPED, Calendar, Cell
from verides.checking.proof.horn import Application, Goal, Predicate, Segment
from verides.checking.proof.loops import Loop, loops_of, raises
from verides.checking.proof.outcomes import Outcome, merged
from verides.checking.proof.sequences import Sequences
from verides.checking.proof.sharing import Ending, Scan, Shared, in_order, scans_of
from verides.checking.proof.solver import mind
from verides.checking.proof.survey import Effort, Survey
from verides.checking.proof.termination import signs_of_progress
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    cases,
    equal,
    is_choice,
    ite,
    summands,
    variable,
)
from verides.checking.properties import LOOPS
from verides.compiler import actions, ir
from verides.compiler.actions import Exit
from verides.compiler.operations import ROWS
from verides.compiler.program import Program
from verides.kernel.distributions import Distribution


@frozen(eq=False)
class Setting:
    """What all the functions of one encoding share."""

    program: Program
    survey: Survey
    effort: Effort
    deadline: float
    timers: Callable[[Segment, int, Sequence[Value], bool], Term]
    """How many timers of a rule are running or paused, for these leading arguments."""
    shared: Shared


@frozen(eq=False)
class _Head:
    predicate: Predicate
    carried: dict[ir.Var | Cell, Value]
    stores: dict[ir.Var | Cell, Store]
    fixed: list[Term]
    """What it reads from before it."""
    tests: int
    requirements: int
    """How many of each came before it."""


class _Scanning(NamedTuple):
    scan: Scan
    ending: Ending
    path: tuple[Term, ...]


class Execution:
    def __init__(
        self,
        setting: Setting,
        segment: Segment,
        cells: Mapping[Cell, Value],
        blamed: Sequence[str | Exit],
    ) -> None:
        """`blamed` are the contracts under which the kernel may report an error in this code."""
        self.blamed = blamed
        self.setting, self.segment, self.survey = setting, segment, setting.survey
        self.calendar = Calendar(segment, setting.survey, dict(cells))
        self.sequences = Sequences(segment, setting.survey, setting.shared)
        self.values: dict[ir.Var | ir.Table, Value] = {}
        self.requirements: list[tuple[str | Exit, Term]] = []
        """Each `Require` that was met on the way, as a formula that says it holds."""
        self.cuts: set[str] = set()
        self.delays: list[Term] = []
        """The ticks of each timer that was started."""
        self.lucky_inputs: list[luck.Luck] = []
        """The good outcome of each discrete input that is drawn outside a loop."""
        self.luck: list[tuple[str, luck.Luck]] = []
        """For each chancy delay or sample outside a loop, its stream and its good outcome."""
        self.focus: Key = ()
        """A ghost key that is still free, to be set to the first key that is looked for."""
        self.is_guard = False
        self._focused = FALSE
        self._bypassed: set[ir.Block] = set()

    def run(
        self, function: ir.Function, state: Sequence[Value], args: Sequence[Value]
    ) -> tuple[Value, ...] | None:
        """Its results, or None if it never returns. The segment is left where it returns."""
        self.values.update(zip(self.setting.program.leaves, state, strict=True))
        self.values.update(zip(function.parameters, args, strict=True))
        loops = loops_of(function)
        looping = frozenset().union(*(loop.body for loop in loops.values()))
        heads: dict[ir.Block, _Head] = {}
        waiting = {function.blocks[0]: [Outcome(self.segment.path, (), self.calendar.cells)]}
        returned = None
        scans, scanning = scans_of(function, loops), None
        for block in in_order(function, scans):
            if scanning and block not in scanning.scan.blocks:
                waiting |= self._end(scanning, waiting)
                scanning = None
            if block not in waiting:
                continue
            mind(self.setting.deadline)
            self._arrive(block, merged(waiting.pop(block), 0))
            if block in scans:
                scanning = self._scanning(scans[block])
            if block in loops:
                heads[block] = self._enter(block, loops[block])
            for instruction in block.instructions:
                self._perform(instruction, block in looping)
            for target, outcome in self._leave(block):
                if target is None:
                    returned = outcome
                elif target in heads:
                    self._arrive_again(heads[target], outcome.by_place(target))
                    if target.is_open:
                        self._seek_end(target, heads[target], outcome.by_place(target))
                else:
                    waiting.setdefault(target, []).append(outcome)
        if returned is None:
            self.segment.path = (FALSE,)
            return None
        self.segment.path, self.calendar.cells = returned.path, returned.cells
        return returned.values

    def _arrive(self, block: ir.Block, outcome: Outcome) -> None:
        self.segment.path, self.calendar.cells = outcome.path, dict(outcome.cells)
        self.values.update(zip(block.parameters, outcome.values, strict=True))

    def _leave(self, block: ir.Block) -> list[tuple[ir.Block | None, Outcome]]:
        path, cells = self.segment.path, self.calendar.cells
        match block.ending:
            case ir.Jump(target, args):
                return [(target, Outcome(path, tuple(map(self._value, args)), cells))]
            case ir.Return(args):
                return [(None, Outcome(path, tuple(map(self._value, args)), cells))]
            case ir.Branch(condition, then, otherwise):
                taken = self._value(condition)
                sides = [(then, taken), (otherwise, ~taken)]
                if raises(then) is not raises(otherwise):
                    # The other side goes on regardless, so no proof leans on the error.
                    (raising, fails), (going_on, _) = sides if raises(then) else sides[::-1]
                    if fails is not TRUE:
                        self._bypassed.add(raising)
                        sides = [(raising, fails), (going_on, TRUE)]
                return [
                    (target, Outcome(path if side is TRUE else (*path, side), (), cells))
                    for target, side in sides
                    if side is not FALSE
                ]
        if block in self._bypassed:
            return []
        last = [
            each.action for each in block.instructions if isinstance(each.action, actions.Require)
        ]
        self.cuts.update(each.contract for each in last[-1:] if isinstance(each.contract, str))
        return []

    def _value(self, operand: ir.Operand) -> Any:
        if isinstance(operand, ir.Var):
            return self.values[operand]
        kind = self.survey.kind(ir.type_of(operand))
        if not isinstance(operand, ir.Table):
            return bags.constant(kind, operand)
        if operand not in self.values:
            self.values[operand] = bags.constant(kind, operand)
        return self.values[operand]

    def _perform(self, instruction: ir.Instruction, in_loop: bool) -> None:
        args = [self._value(arg) for arg in instruction.args]
        segment, rules = self.segment, self.setting.program.plan.rules
        result: Any = ()
        match instruction.action:
            case actions.Compute("select"):
                result = choose(*args)
            case actions.Compute(name) if name in ROWS:
                result = getattr(self.sequences, name)(*args)
            case actions.Compute(name):
                result = compute(name, *args)
                if name in ("float", "div") and args[0].sort is INT:
                    self._may_overflow(result, args)
            case actions.Require(Exit.LIMIT):
                segment.assume(args[0])
            case actions.Require(contract, reason, place):
                holds = segment.require(contract, args[0], reason, place)
                self.requirements.append((contract, holds))
            case actions.Schedule(rule) if rules[rule].when:
                self.delays.append(ite(all_of(segment.path), args[0], ZERO + 1))
            case actions.Schedule(rule):
                self.calendar.schedule(rule, args[0], args[1], tuple(args[2:]))
            case actions.Alter(how, rule):
                if not in_loop:
                    self.focus_on(args)
                self.calendar.alter(how, rule, args)
            case actions.Pending(rule, _, paused) if rules[rule].when:
                result = self.setting.timers(segment, rule, args, paused)
            case actions.Pending(rule, _, paused):
                cell = Cell("paused" if paused else "pending", rule)
                result = self.calendar.count(cell, args) if cell in self.calendar.cells else ZERO
            case actions.Stop():
                self.calendar.cells[STOPPED] = TRUE
            case actions.Turn():
                result = variable("turn", INT, 0, 2**63)
            case actions.Choose():
                result = chance.choice(segment, args)
            case actions.Sample():
                result = chance.sample(segment, instruction.results[0].type, *args[:2])
                law = instruction.action.law if result.sort is REAL else None
                if isinstance(law, Distribution):
                    self._note_luck("", luck.of_input(law, result), in_loop)
                elif isinstance(law, type):
                    self._note_luck("", luck.of_varying_input(law, result, *args), in_loop)
            case actions.Delay(stream, layout):
                per_unit, leaves = self.setting.program.plan.per_unit, args[2 + stream.keys :]
                result = chance.delay(per_unit, layout, args[0], args[1], leaves)
                if self.setting.effort is Effort.TIMED:
                    result = chance.measured(segment, per_unit, args[0], args[1], result)
                fixed = None if (result <= 0).op == "const" else chance.fixed_law(layout, leaves)
                if fixed is not None:
                    found = luck.of_delay(fixed, result, per_unit, bool(stream.keys))
                    self._note_luck(stream.pieces[0], found, in_loop)
            case actions.Drew(stream, layout, Distribution() as law):
                if isinstance(layout.shape, ir.Scalar) and not in_loop:
                    found = luck.of_discrete_input(law, args[-1], bool(stream.keys))
                    self.lucky_inputs += [each.on(all_of(segment.path)) for each in found]
            case actions.Record() | actions.Law() | actions.Drew():
                pass
            case action:
                raise AssertionError(f"{action} belongs in a program that is compiled to be run")
        results = result if isinstance(result, tuple) else (result,)
        self.values.update(zip(instruction.results, results, strict=True))

    def _note_luck(self, stream: str, found: Iterable[luck.Luck], in_loop: bool) -> None:
        path = all_of(self.segment.path)
        self.luck += [(stream, each.on(path)) for each in found if not in_loop]

    def _may_overflow(self, result: Term, args: Sequence[Term]) -> None:
        """The IR leaves this error unsaid, since no engine with 64 bits can meet it."""
        fits = floats.is_finite(result) | between(-floats.LARGEST, args[0], floats.LARGEST)
        for contract in self.blamed if fits is not TRUE else ():
            self.segment.require(contract, fits, "an integer is too large for a float", None)

    def focus_on(self, key: Sequence[Value]) -> None:
        """The invariant holds for every key, and so for the one that this step is about."""
        sorts = [value.sort if isinstance(value, Term) else None for value in key]
        if self.focus and self.survey.fits_ghosts(sorts):
            self.segment.assume(self._focused | all_of(map(equal, self.focus, flat(key))))
            self._focused |= all_of(self.segment.path)

    # Loops.

    def _enter(self, block: ir.Block, loop: Loop) -> _Head:
        system, cells = self.segment.system, self.calendar.cells
        system.assumptions[LOOPS_END] = None
        entry: dict[ir.Var | Cell, Value] = {
            var: self.values[var] for var in block.parameters if var not in loop.fixed
        }
        entry |= {cell: cells[cell] for cell in cells if _touches(loop, cell)}
        carried = {place: self._unknown(value) for place, value in entry.items()}
        own = flat(list(carried.values()))
        outside = [*entry.values(), *(self.values[var] for var in (*loop.reads, *loop.fixed))]
        parts = (part for term in flat(outside) for _, part in summands(term)[0])
        context = list(map(self._as_dimension, dict.fromkeys((system.now, *parts))))
        # What ties rows to the state's counters must outlast a loop that copies the rows.
        tied = (term for value in outside for term in bags.context_of(value))
        inherited = [t for t in dict.fromkeys(tied) if t in system.fields and t.high is None]
        inherited = [term for term in inherited if term.sort is INT and term not in context]
        name = f"a loop in {self.segment.name}"
        stores = {}
        for place, value in carried.items():
            before = entry[place]
            if isinstance(value, Bag) and isinstance(before, Bag):
                system.totals.update(value.totals)
                if place in loop.consumed:
                    carried[place] = evolve(value, members=before.members, end_of=before)
                elif not (isinstance(place, Cell) and place.what == "due"):
                    around = [*context, *own, *inherited] if self.setting.effort else [system.now]
                    columns = bags.unnamed("item", value.kind).columns
                    stores[place] = Store(system, f"rows in {name}", value.kind, columns, around)
                    carried[place] = evolve(value, members=stores[place])
                    system.likely |= stores[place].counted_values
        before_it = flat(outside), len(self.segment.path), len(self.requirements)
        head = _Head(system.predicate(name, own, context), carried, stores, *before_it)
        self._arrive_again(head, entry)
        self.segment.assume(system.premise(head.predicate, {}))
        for place, value in carried.items():
            if isinstance(place, Cell):
                cells[place] = value
            else:
                self.values[place] = value
            if isinstance(value, Bag):
                self.segment.assume(value.consistent)
                self.segment.assume(
                    value.end_of.plus(value, -1).consistent if value.end_of else TRUE
                )
        return head

    def _scanning(self, scan: Scan) -> _Scanning | None:
        ending = self.setting.shared.ending(scan, self.values, self.is_guard)
        return ending and _Scanning(scan, ending, self.segment.path)

    def _end(
        self, scanning: _Scanning, waiting: Mapping[ir.Block, list[Outcome]]
    ) -> dict[ir.Block, list[Outcome]]:
        """Its exits, by the shared ending. No clause of the loop itself may see this."""
        scan, ending, path = scanning
        onward: dict[ir.Block, list[Outcome]] = {}
        results: dict[ir.Var, Term] = {}
        for number, (last, target) in enumerate(scan.exits):
            for outcome in waiting.get(target, ()):
                self.segment.path = (*path, *ending.way(number))
                found = {var: ending.results[var] for var in scan.results(last)}
                alike = (equal(self._value(var), result) for var, result in found.items())
                self.segment.assume(all_of((*outcome.path[len(path) :], *alike)))
                onward[target] = [outcome._replace(path=self.segment.path)]
                results |= found
        self.values.update(results.items())
        return onward

    def _as_dimension(self, term: Term) -> Term:
        """A name for a term that would dissolve in the facts that mention it."""
        if term.op == "var" or not (term.sort is BOOL or is_choice(term)):
            return term
        name = variable("local", term.sort, term.low, term.high)
        self.segment.assume(equal(name, term))
        return name

    def _unknown(self, entry: Value) -> Value:
        if isinstance(entry, Bag):
            return bags.unknown_bag(entry.kind, "len(rest)")
        kind = {BOOL: ir.BOOL, INT: ir.INT, REAL: ir.FLOAT}[entry.sort]
        value = bags.any_value(kind, f"{entry.data}'" if entry.op == "var" else "local")
        tags = self.segment.system.tags
        for case in cases(entry):
            if case in tags and isinstance(value, Term):
                tags[value] = tags[case]
        return value

    def _arrive_again(self, head: _Head, values: Mapping[ir.Var | Cell, Value]) -> None:
        new = [values[place] for place in head.carried]
        # A longer one would have ended the run, and lies outside the range of the head's variables.
        self.segment.assume(all_of(v.size <= bags.LONGEST for v in new if isinstance(v, Bag)))
        changes = dict(zip(head.predicate.own, flat(new), strict=True))
        self.segment.derive(Application(head.predicate, changes))
        for place, store in head.stores.items():
            bag = values[place]
            assert isinstance(bag, Bag)
            store.keep(self.segment, bag, changes)

    def _seek_end(
        self, block: ir.Block, head: _Head, values: Mapping[ir.Var | Cell, Value]
    ) -> None:
        """A broken contract ends the loop too, so this alone may lean on the turn's checks."""
        segment, new = self.segment, flat([values[place] for place in head.carried])
        passed = [holds for _, holds in self.requirements[head.requirements :]]
        changes = dict(zip(head.predicate.own, new, strict=True))
        sizes = [value.size for value in head.carried.values() if isinstance(value, Bag)]
        signs = signs_of_progress(
            changes, sizes, [*segment.path[head.tests :], *passed], head.fixed
        )
        turn = all_of((segment.asked, *segment.path, *passed))
        goal = Goal(LOOPS, segment.name, "", block.place, segment.given, turn, segment.from_state)
        segment.system.turns.append([*(evolve(goal, failure=turn & ~sign) for sign in signs), goal])


def _touches(loop: Loop, cell: Cell) -> bool:
    for instruction in loop.instructions:
        match instruction.action:
            case actions.Schedule(rule) | actions.Alter(_, rule) if rule == cell.rule:
                return True
            case actions.Stop() if cell == STOPPED:
                return True
    return False
