"""The persistent calendar: pending events in order of (time, priority, scheduling sequence)."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from rpds import HashTrieMap

from verides.kernel.errors import ModelError
from verides.kernel.rope import SHORT, Rope, deleted, inserted, rank, rope

PRIORITY_LIMIT = 2**16
SEQUENCE_SPAN = 2**46
"""A priority and a sequence number share 64 bits as `priority * SEQUENCE_SPAN + sequence`."""
_FEW = 6
"""So many entries are quicker to scan than to index."""


class Entry(NamedTuple):
    due: int
    """The tick at which it fires or, for a paused event, the ticks that remain."""
    priority: int
    sequence: int
    event: int
    """An index into the plan's rules."""
    args: tuple[Any, ...]


def check_priority(priority: int) -> int:
    if not (isinstance(priority, int) and -PRIORITY_LIMIT < priority < PRIORITY_LIMIT):
        raise ModelError(f"a priority is a whole number within ±{PRIORITY_LIMIT}, not {priority!r}")
    return priority


_Index: TypeAlias = "HashTrieMap[tuple[Any, ...], Rope[Entry]]"
_Indexes: TypeAlias = "Mapping[tuple[int, int], _Index]"
_NO_INDEXES: _Indexes = {}
_new = object.__new__  # A call of the class would take as long as the edit.


class Calendar:
    """An immutable set of entries. Adding, removing and finding one take O(log n)."""

    __slots__ = ("_indexes", "entries")

    def __init__(self, entries: Rope[Entry] = (), indexes: _Indexes = _NO_INDEXES) -> None:
        self.entries = entries
        # A memo by (event, number of leading arguments): made when first asked, then kept up.
        self._indexes = indexes

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Calendar:
        return cls(rope(sorted(entries)))

    def adding(self, entry: Entry) -> Calendar:
        entries, made = self.entries, _new(Calendar)
        if type(entries) is tuple and len(entries) < SHORT:
            at = bisect_left(entries, entry)
            made.entries = entries[:at] + (entry,) + entries[at:]  # noqa: RUF005  # It is quicker.
        else:
            made.entries = _with(entries, entry)
        made._indexes = self._indexes and self._reindexed(entry, _with)
        return made

    def removing(self, entry: Entry) -> Calendar:
        entries, made = self.entries, _new(Calendar)
        if type(entries) is tuple and entries[0] is entry:
            made.entries = entries[1:]
        else:
            made.entries = _without(entries, entry)
        made._indexes = self._indexes and self._reindexed(entry, _without)
        return made

    def count(self, event: int, leading: tuple[Any, ...]) -> int:
        if leading or len(self.entries) > _FEW:
            return len(self.matching(event, leading))
        found = 0
        for entry in self.entries:
            if entry.event == event:
                found += 1
        return found

    def matching(self, event: int, leading: tuple[Any, ...]) -> Rope[Entry]:
        """The entries for `event` whose arguments start with `leading`, earliest first."""
        width = len(leading)
        if not self._indexes and len(self.entries) <= _FEW:
            wanted = {leading}  # Compared as an index would, so that size makes no difference.
            found: tuple[Entry, ...] = ()
            for entry in self.entries:
                if entry.event == event and entry.args[:width] in wanted:
                    found += (entry,)
            return found
        index = self._indexes.get((event, width))
        if index is None:
            groups: dict[tuple[Any, ...], list[Entry]] = {}
            for entry in self.entries:
                if entry.event == event:
                    groups.setdefault(entry.args[:width], []).append(entry)
            index = HashTrieMap({key: rope(group) for key, group in groups.items()})
            self._indexes = {**self._indexes, (event, width): index}
        return index.get(leading, ())

    def _reindexed(self, entry: Entry, edit: Any) -> _Indexes:
        indexes = self._indexes
        for (event, width), index in self._indexes.items():
            if event == entry.event:
                key = entry.args[:width]
                group = edit(index.get(key, ()), entry)
                kept = index.insert(key, group) if group else index.remove(key)
                indexes = {**indexes, (event, width): kept}
        return indexes

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Calendar) and self.entries == other.entries

    def __hash__(self) -> int:
        return hash(self.entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return Calendar, (self.entries,)

    def __repr__(self) -> str:
        return f"Calendar({list(self.entries)!r})"


def _with(entries: Rope[Entry], entry: Entry) -> Rope[Entry]:
    return inserted(entries, rank(entries, entry), entry)


def _without(entries: Rope[Entry], entry: Entry) -> Rope[Entry]:
    return deleted(entries, 0 if entries[0] is entry else rank(entries, entry))
