"""Which members of a family must be asked again after an event: those in *doubt*.

Setting a row puts in doubt the member whose own row it is, and each member that has a note of
having read it. Any other change to what a family reads puts all its members in doubt.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from verides.compiler.actions import Compute, Schedule
from verides.compiler.ir import Function, Instruction, Var
from verides.native import footprints, linker
from verides.native.blueprint import Blueprint
from verides.native.code import INLINE, Code, Value
from verides.native.effects import Hook, Hooks
from verides.native.footprints import LENGTH, WHOLE, Footprint, Place
from verides.native.runtime import members

_NOTES_EACH, _SPARE_NOTES = 64, 2**16
"""Past so many notes, keeping them costs more than they save."""


class Reading:
    """How a function of a member reads each place."""

    def __init__(self, function: Function, leaves: Sequence[Var]) -> None:
        accesses, member = footprints.reads(function, leaves), function.parameters[0]
        self.footprint = footprints.footprint(accesses)
        self.whole = frozenset(each.place for each in accesses if each.row is WHOLE)
        rows = [a for a in accesses if a.place not in self.whole and a.row is not LENGTH]
        self.own = frozenset(each.place for each in rows if each.row is member)
        self.noted = [each for each in rows if each.row is not member]

    @property
    def has_rows(self) -> bool:
        return bool(self.own or self.noted)

    def is_like(self, other: Reading) -> bool:
        """Whether the two are always in doubt together."""
        alike = (self.own, self.footprint) == (other.own, other.footprint)
        return alike and not (self.noted or other.noted)


class Watch:
    def __init__(self, blueprint: Blueprint, size: int, reading: Reading) -> None:
        self.size, self.reading = size, reading
        self.doubts = blueprint.member_set(size, is_full=True)
        self.notebook = 0
        if reading.noted:
            self.notebook = blueprint.add(self.doubts, 0, _NOTES_EACH * size + _SPARE_NOTES)
            blueprint.reserve(size)

    def doubt(self, code: Code, member: Value) -> None:
        code.run(members.doubt_owner, self.doubts, self.size, member)

    def doubt_all(self, code: Code) -> None:
        code.run(members.doubt_all, self.doubts, self.size)

    def swept_by(self, changed: Footprint) -> list[Place]:
        """The places whose change puts every member in doubt."""
        places = (place for place in self.reading.footprint if place in changed)
        return [place for place in places if place in self.reading.whole or WHOLE in changed[place]]

    def visit(self, module: linker.Module, name: str, visitor: str) -> Code:
        """The start of a function that calls `visitor(member)` for each member in doubt."""
        code = Code(name)
        if self.notebook:
            code.run(members.doubt_unnoted, self.notebook, self.size)
        pattern = linker.instance(members.visit_doubted, f"{name}.each", {members.visit: visitor})
        code.call(module.add(pattern, INLINE), self.doubts, self.size)
        return code


class Watches:
    """Every watch is made before any code that touches a row."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self.all: list[Watch] = []
        self._of: dict[Function, Watch] = {}
        self._owners: dict[Place, list[Watch]] = defaultdict(list)
        self._readers: dict[Place, tuple[int, int]] = {}
        """The slot of a table of each row's readers, and a mask for its size."""

    def of(self, function: Function) -> Watch | None:
        return self._of.get(function)

    def add(self, function: Function, size: int, peers: Iterable[Watch] = ()) -> Watch:
        """The function's watch, which is that of a peer if they can be asked together."""
        reading = Reading(function, self._blueprint.program.leaves)
        alike = (peer for peer in peers if peer.size == size and peer.reading.is_like(reading))
        if (watch := next(alike, None)) is None:
            self.all.append(watch := Watch(self._blueprint, size, reading))
            for place in sorted(reading.own, key=str):
                self._owners[place].append(watch)
        for place, _, _ in reading.noted:
            if place not in self._readers:
                lengths = self._blueprint.program.lengths
                rows = 1 << max(size, lengths[place] if isinstance(place, int) else 0).bit_length()
                self._readers[place] = self._blueprint.reserve(rows), rows - 1
        self._of[function] = watch
        return watch

    def noting(self, function: Function) -> Hooks:
        """For a function of a member, to note the rows that it reads."""
        watch = self.of(function)
        if watch is None:
            return {}

        def note(place: Place, at: int, code: Code, words: Sequence[Value]) -> None:
            member, readers = code.parameters[0], self._readers[place]
            code.run(members.note_read, watch.notebook, member, *readers, words[at])

        return {
            each: [partial(note, place, _row_word(each))]
            for place, _, each in watch.reading.noted
            if each
        }

    def touch(self, place: Place, code: Code, row: Value) -> None:
        for watch in self._owners.get(place, ()):
            watch.doubt(code, row)
        if place in self._readers:
            code.run(members.doubt_readers, *self._readers[place], row)

    def touching(self, changes: Iterable[footprints.Access]) -> dict[Instruction, list[Hook]]:
        """For an event, to touch the rows that it sets."""

        def touch(place: Place, at: int, code: Code, words: Sequence[Value]) -> None:
            self.touch(place, code, words[at])

        hooks: dict[Instruction, list[Hook]] = defaultdict(list)
        for place, row, each in changes:
            if each and row is not WHOLE and (place in self._owners or place in self._readers):
                hooks[each].append(partial(touch, place, _row_word(each)))
        return hooks


def _row_word(instruction: Instruction) -> int:
    """Which word of an access's operands is its row."""
    action = instruction.action
    return 3 if isinstance(action, Compute) else 2 if isinstance(action, Schedule) else 0
