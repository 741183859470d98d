"""The variables that stand for a snapshot, and how a step moves them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from attrs import evolve

from verides.checking.proof import bags, floats
from verides.checking.proof.bags import Bag, Kind, Measure, Store, Value, flat
from verides.checking.proof.calendar import STOPPED, Calendar, Cell
from verides.checking.proof.horn import Application, Segment, System
from verides.checking.proof.leaves import argument_leaves, leaves_of
from verides.checking.proof.survey import Effort, Survey
from verides.checking.proof.terms import BOOL, FALSE, INT, REAL, ZERO, Term, equal, variable
from verides.compiler import actions
from verides.compiler.program import Event, Program
from verides.kernel import clock

MOST_EVENTS = 2**64
_MOST_CONTEXT = 12
_NOTHING = {BOOL: FALSE, INT: ZERO}


class State:
    def __init__(self, system: System, program: Program, survey: Survey, effort: Effort) -> None:
        self.system, self.program, self.survey = system, program, survey
        plan = program.plan
        times = (float(ticks) / plan.per_unit for ticks in (plan.start_ticks, clock.NEVER, 1))
        self.first_time, last_time, self.one_tick = map(floats.constant, times)
        system.now = variable("now", REAL, self.first_time.data, last_time.data)
        system.events = variable("events", REAL, 1, MOST_EVENTS)
        system.background.append(equal(system.now, 0) | (system.now >= self.one_tick))
        self.layout = leaves_of(program.state)
        self.leaves = [bags.named_value(system, survey.kind(f.type), f) for f in self.layout]
        system.fields.update(flat([leaf])[0] for leaf in self.leaves)
        self.cells = dict(self._cells(effort))
        values = [*self.leaves, *self.cells.values()]
        system.background += [bags.meaningful(system, value) for value in values]
        for cell, due in self.cells.items():
            if cell.what == "due" and isinstance(due, Bag):
                system.due.append(due.size)
                system.background.append(self.bag("pending", cell.rule).plus(due, -1).consistent)
        self.timed = [cell.rule for cell in self.cells if cell.what == "soonest"]
        calendar = Calendar(Segment(system, ""), survey, self.cells)
        system.background += map(calendar.timely, self.timed)
        for early, late in permutations(map(calendar.times, self.timed), 2):
            system.hints += early[1] <= late[0], early[1] < late[0]
        self.refocused = self._refocusing(values)
        """From the ghost key that the invariant speaks of, to the one that a step may set."""
        bagged = (pair for v in values if isinstance(v, Bag) for pair in v.measured.items())
        focused = {amount for each, amount in bagged if set(each.keys) & {*survey.ghosts[1:]}}
        for bag in (value for value in values if isinstance(value, Bag)):
            system.sums.update(amount for each, amount in bag.measured.items() if not each.keys)
        own = [term for term in flat(values) if term not in focused]
        system.state = system.predicate("the state", [*own, system.now, *system.keys])
        self.stores: dict[int | Cell, Store] = {}
        self._add_stores(effort)

    def bag(self, what: str, rule: int) -> Bag:
        bag = self.cells[Cell(what, rule)]  # type: ignore[arg-type]
        assert isinstance(bag, Bag)
        return bag

    def term(self, cell: Cell) -> Term:
        """A flag that is absent is false."""
        term = self.cells.get(cell, FALSE)
        assert isinstance(term, Term)
        return term

    @property
    def empty_calendar(self) -> dict[Cell, Value]:
        return {
            cell: bags.listing(value.kind, ()) if isinstance(value, Bag) else _NOTHING[value.sort]
            for cell, value in self.cells.items()
        }

    def arrive(
        self,
        segment: Segment,
        leaves: Sequence[Value],
        cells: Mapping[Cell, Value],
        clock_changes: Mapping[Term, Term],
    ) -> Application:
        """The invariant must cover the snapshot that a step ends in."""
        before = flat([*self.leaves, *self.cells.values()])
        after = flat([*leaves, *(cells[cell] for cell in self.cells)])
        changes = {old: new for old, new in zip(before, after, strict=True) if new is not old}
        changes |= clock_changes
        head = Application(self.system.state, changes)
        segment.derive(head, frame=segment.from_state)
        for place, store in self.stores.items():
            bag = cells[place] if isinstance(place, Cell) else leaves[place]
            assert isinstance(bag, Bag)
            store.keep(segment, bag, changes)
        return head

    def _cells(self, effort: Effort) -> Iterator[tuple[Cell, Value]]:
        done = {
            each.action
            for function in self.program.functions
            for each in function.instructions
            if isinstance(each.action, actions.Schedule | actions.Alter | actions.Stop)
        }
        paused = {
            each.rule for each in done if isinstance(each, actions.Alter) and each.how == "pause"
        }
        if any(isinstance(each, actions.Stop) for each in done):
            yield STOPPED, variable("stopped", BOOL)
        for event in self.program.events:
            index, name = event.rule.index, event.rule.name
            if event.rule.when or actions.Schedule(index) not in done:
                continue
            sums = self.survey.sums or effort > Effort.PLAIN
            kind = self.survey.bag_kind(index, event.arguments.types, sums)
            yield Cell("pending", index), _entries("pending", event, kind)
            if index in paused:
                yield Cell("paused", index), _entries("paused", event, kind)
            if index in self.survey.known.prompt:
                yield Cell("due", index), _entries("due", event, kind)
            if effort is Effort.TIMED:
                yield Cell("soonest", index), variable(f"ticks_to_first({name})", INT, 0)
                yield Cell("latest", index), variable(f"ticks_to_last({name})", INT, 0)
            if index in self.survey.known.endless:
                yield Cell("stalled", index), variable(f"delayed_for_ever({name})", BOOL)

    def _refocusing(self, values: Sequence[Value]) -> dict[Term, Term]:
        if not self.survey.ghosts:
            return {}
        key, focus = self.survey.ghosts
        pairs = dict(zip(key, focus, strict=True))
        for bag in (value for value in values if isinstance(value, Bag)):
            for measure, amount in bag.measured.items():
                if measure.keys == (key,):
                    pairs[amount] = bag.measured[Measure(measure.column, (focus,))]
        return pairs

    def _add_stores(self, effort: Effort) -> None:
        events = self.program.events
        for at, (value, leaf) in enumerate(zip(self.leaves, self.layout, strict=True)):
            if isinstance(value, Bag):
                context = self._context([e for e in events if at in e.writes] if effort else [])
                name = f"each item of {leaf.name}"
                self.stores[at] = Store(self.system, name, value.kind, leaf.columns, context)
                self.leaves[at] = evolve(value, members=self.stores[at])
        for cell, value in self.cells.items():
            if isinstance(value, Bag) and cell.what != "due":
                event = events[cell.rule]
                near = [event, *(e for e in events if _schedules(e, cell.rule))] if effort else []
                name, columns = f"each {cell.what} {event.rule.name}", argument_leaves(event)
                self.stores[cell] = Store(
                    self.system, name, value.kind, columns, self._context(near)
                )
                self.cells[cell] = evolve(value, members=self.stores[cell])

    def _context(self, events: Sequence[Event]) -> list[Term]:
        """The clock, and the part of the state that these events work on."""
        written = (at for event in events for at in event.writes)
        read = (at for event in events if event.fire for at in sorted(event.fire.reads))
        places = list(dict.fromkeys((*written, *read)))[:_MOST_CONTEXT]
        return [self.system.now, *(flat([self.leaves[at]])[0] for at in places)]


def _schedules(event: Event, rule: int) -> bool:
    instructions = event.fire.instructions if event.fire else ()
    return any(each.action == actions.Schedule(rule) for each in instructions)


def _entries(what: str, event: Event, kind: Kind) -> Bag:
    columns = argument_leaves(event)

    def total_name(measure: Measure) -> str:
        column, name = columns[measure.column], event.rule.name
        if not measure.keys:
            return f"sum({column.name} of each {what} {name})"
        label = f"{column.name}=" if measure.column else ""
        return f"{what}({name}, {label}{bags.key_name(measure, column)})"

    return bags.unknown_bag(kind, f"{what}({event.rule.name})", total_name)
