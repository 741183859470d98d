"""Where a program's calendar entries, streams, measures and weights lie in the frame."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from verides.compiler import Unsupported
from verides.compiler.actions import Action, Alter, Name, Pattern, Pending, Record, Turn, Variate
from verides.compiler.ir import FLOAT, INT, Function, Type
from verides.compiler.program import Event, Program
from verides.kernel.families import Names
from verides.kernel.logbook import CHOICE_STREAM
from verides.kernel.snapshot import TURN
from verides.kernel.streams import UNIFORM, Variates
from verides.native.foresight import Recipe
from verides.native.lowering import Image
from verides.native.packing import packing
from verides.native.runtime import cells, conditional, groups, records, slots, weights
from verides.native.runtime.machine import BLOCK_SIZE, WORD
from verides.native.runtime.members import NOTE, words_for

_LONGEST_BURST = 10**18
_SMALL_KEYS, _MOST_LISTED = 128, 32
Use = Variates | str
"""What a cell is for: a kind of variate, turns, `observe` or `count`."""


class Index(NamedTuple):
    slot: int
    ready: int | None
    """The slot of its first group, if they lie in the frame."""


class Linkage(NamedTuple):
    """How to call a subroutine."""

    name: str
    result: Sequence[str]
    passed: Sequence[int]
    """The positions of the arguments that it takes."""


class Kind:
    """How one rule's entries are held. `lookups` says of each key size whether order matters."""

    def __init__(self, image: Image, slot: int, event: Event, lookups: dict[int, bool]) -> None:
        self.slot, self.event = slot, event
        self.arguments = packing(event.arguments.types)
        self.counter: int | None = None
        """A group that only counts, for a rule whose entries are never told apart."""
        if lookups == {0: False}:
            self.counter, lookups = image.reserve(groups.GROUP), {}
        described = {size: self._index(image, size, lookups[size]) for size in sorted(lookups)}
        self.indexes = {
            size: Index(image.add(*words), words[groups.READY] or None)
            for size, words in described.items()
        }
        self.has_records = bool(self.indexes) or self.arguments.width > 1
        links = records.ARGUMENTS + self.arguments.width
        fields = {
            1: (links + len(lookups) * groups.LINK) * WORD * self.has_records,
            records.INDEXES: min(self.indexes.values(), default=(0,))[0],
            records.INDEX_COUNT: len(lookups),
            records.LINKS: links,
            records.IS_TIMER: event.wanted is not None,
            records.KEY_START: records.ARGUMENTS + 3 * self.arguments.nested,
        }
        for field, word in fields.items():
            image.words[slot + field] = word

    def _index(self, image: Image, size: int, ordered: bool) -> list[int]:
        ready = 1 if size == 0 else members(self.event) if self.event.wanted else 0
        return describe_index(image, self.arguments.types[:size], ready, ordered)


def describe_index(image: Image, keys: Sequence[Type], ready: int, ordered: bool) -> list[int]:
    first_group = image.reserve(ready * groups.GROUP) if ready else 0
    floats = image.add(*[kind is FLOAT for kind in keys])
    return [0, (groups.KEYS + len(keys)) * WORD, len(keys), first_group, ready, ordered, floats]


def members(event: Event) -> int:
    assert event.rule.when
    over = event.rule.when.over
    return 1 if over is None else over


class Blueprint(Image):
    def __init__(self, program: Program) -> None:
        super().__init__(slots.RUN_SLOTS)
        self.state = packing(program.state.types)
        self.state_slot = self.reserve(self.state.width)
        self.leaves = {
            var: [(self.state_slot + offset, kind) for offset, kind in place]
            for var, place in zip(program.leaves, self.state.places, strict=True)
        }
        for var in program.inputs:
            self.add_input(var)
        self.program, plan = program, program.plan
        self.cells: dict[tuple[Use, str], int] = {}
        """The slots of those whose names have no keys."""
        self.keyed: dict[int, tuple[Use, Name]] = {}
        """By the slot of their index."""
        self._families: dict[tuple[Use, Name], int] = {}
        self.subroutines: dict[Function, Linkage] = {}
        self._notes: dict[Recipe, int] = {}
        uses = [use_of(each.action) for code in program.functions for each in code.instructions]
        self._uses = dict.fromkeys(filter(None, uses))
        sizes = [members(event) for event in program.events if event.rule.when]
        sizes += [
            len(name.pieces[0].names)
            for _, name in self._uses
            if isinstance(name.pieces[0], Pattern)
        ]
        self.small_keys = max([_SMALL_KEYS, *sizes, *program.families.values()])
        """Keys below this find their cell in an array."""
        has_keys = any(name.keys for use, name in self._uses if isinstance(use, Variates))
        self.words[slots.STOCKING] = has_keys and self.small_keys > _SMALL_KEYS
        self.listed: dict[tuple[Use, Name], tuple[int, int]] = {}
        """For a name that `Names` spell: the slot of its first cell, and the step to the next."""
        self._lay_out_listed()
        self.reasons: list[str] = []
        if plan.burst_limit > _LONGEST_BURST:
            raise Unsupported("so large a burst_limit", f"keep it within {_LONGEST_BURST:.0e}")
        self.levels = self.reserve(cells.LEVEL * len(plan.averages))
        self.words[slots.NOTES + BLOCK_SIZE] = NOTE * WORD
        self.words[slots.BURST_LIMIT] = plan.burst_limit
        self.words[slots.FRESH] = 1
        self.words[slots.KINDS] = first = self.reserve(records.KIND * len(program.events))
        lookups = _lookups(program)
        self.kinds = [
            Kind(self, first + rule * records.KIND, event, lookups[rule])
            for rule, event in enumerate(program.events)
        ]
        self.words[slots.HAS_RECORDS] = any(kind.has_records for kind in self.kinds)
        self.settled_flags = self.reserve(len(program.claims["settled"]) // 64 + 1)
        self._lay_out_choices()

    def _lay_out_listed(self) -> None:
        """A member's cells lie side by side, since an event uses them together."""
        tables: dict[Names, dict[tuple[Use, Name], None]] = defaultdict(dict)
        for use, name in self._uses:
            if isinstance(pattern := name.pieces[0], Pattern):
                tables[pattern.names][use, name] = None
        for names, uses in tables.items():
            if len(uses) > _MOST_LISTED:  # Most would go unused, as with a law for each member.
                continue
            widths = [self.width(use) for use, _ in uses]
            step = sum(widths)
            slot = self.reserve(step * len(names))
            for (use, name), width in zip(uses, widths, strict=True):
                own = {(use, name.spelt([at])): slot + at * step for at in range(len(names))}
                if own.keys().isdisjoint(self.cells):  # One text has one cell, however it is spelt.
                    self.cells |= own
                    self.listed[use, name] = slot, step
                slot += width

    def _lay_out_choices(self) -> None:
        plan = self.program.plan
        self.early_end = sum(map(len, plan.early))
        self.immediate: list[Event] = []
        """By position."""
        described: list[int] = []
        for peers in (*plan.early, *plan.late):
            end = len(self.immediate) + len(peers)
            for rule in peers:
                self.immediate.append(event := self.program.events[rule.index])
                described += [rule.index, end, self.reserve(members(event))]
                described += [0] * (weights.POSITION - weights.OPTIONS)
        self.words[slots.CHOICES] = self.add(*described)
        self.choice_flags = self.reserve((len(self.immediate) // 64 + 1) * conditional.FLAGS)
        for position in range(len(self.immediate)):
            self.words[self.stale_flags(position)] |= bit(position)
        if self.immediate:
            self.words[slots.CHOICE_STREAM] = self.cell(UNIFORM, CHOICE_STREAM)

    def member_set(self, size: int, is_full: bool = False) -> int:
        def words(bits: int) -> list[int]:
            whole, rest = divmod(bits, 64)
            return [word * is_full for word in [-1] * whole + [(1 << rest) - 1] * (rest > 0)]

        self.add(*reversed(words(words_for(size))))
        return self.add(*words(size))

    def add_weight_tree(self, described: int, size: int) -> None:
        self.words[described + weights.TREE] = self.reserve(size + 1)
        self.words[described + weights.ENABLED_MEMBERS] = self.member_set(size)
        self.words[described + weights.SIZE] = size

    def stale_flags(self, position: int) -> int:
        return self.choice_flags + position // 64 * conditional.FLAGS + conditional.STALE

    def width(self, use: Use) -> int:
        if isinstance(use, Variates) and self.words[slots.STOCKING]:
            return cells.STOCKED_CELL
        return cells.TALLY_CELL if use == "observe" else cells.SHORT_CELL

    def cell(self, use: Use, name: str) -> int:
        if (use, name) not in self.cells:
            self.cells[use, name] = self.reserve(self.width(use))
        return self.cells[use, name]

    def family(self, use: Use, name: Name) -> int:
        """The index of the cells of a name with keys. Those of small keys are noted after it."""
        if (use, name) not in self._families:
            index = self.add(*describe_index(self, [INT] * name.keys, 0, False))
            self.reserve(self.small_keys)
            self._families[use, name], self.keyed[index] = index, (use, name)
        return self._families[use, name]

    def note(self, recipe: Recipe) -> int:
        """The slot of a variate's bits, at first a NaN's, and then what the recipe makes of it."""
        if recipe not in self._notes:
            self._notes[recipe] = self.add(-1, 0)
        return self._notes[recipe]

    def reason(self, text: str) -> int:
        if text not in self.reasons:
            self.reasons.append(text)
        return self.reasons.index(text) + 1


def use_of(action: Action) -> tuple[Use, Name] | None:
    """The cell that an action needs, if any."""
    if isinstance(action, Variate | Turn):
        return action.variates if isinstance(action, Variate) else TURN, action.stream
    return (action.how, action.measure) if isinstance(action, Record) else None


def bit(position: int) -> int:
    """A position's flag within its word, which is signed."""
    return -(2**63) if position % 64 == 63 else 1 << position % 64


def _lookups(program: Program) -> dict[int, dict[int, bool]]:
    found: dict[int, dict[int, bool]] = defaultdict(dict)
    for rule, event in enumerate(program.events):
        if event.wanted:
            found[rule][len(event.arguments.types)] = True
    for function in program.functions:
        for instruction in function.instructions:
            if isinstance(action := instruction.action, Alter | Pending):
                sizes, size = found[action.rule], len(instruction.args)
                sizes[size] = sizes.get(size, False) or isinstance(action, Alter)
    return found
