"""What is worth tracking in a model, learnt by encoding it and looking at what turned up."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

from attrs import define, field, frozen

from verides.checking.proof.bags import Key, Kind, Measure, Row
from verides.checking.proof.horn import System
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    TRUE,
    Number,
    Sort,
    Term,
    cases,
    number,
    summands,
    walk,
)
from verides.compiler import ir

_MOST_KEYS = 256
_SORTS: dict[ir.Type, Sort] = {ir.BOOL: BOOL, ir.INT: INT, ir.FLOAT: REAL}
Column: TypeAlias = tuple[Hashable, int]


class Effort(enum.IntEnum):
    PLAIN = 0
    """Equalities, bounds and the model's own claims."""
    RELATIONAL = 1
    """Also differences, two-part clauses, and facts that tie rows to the state."""
    KEYED = 2
    """Also the count of rows and pending events that have any one key."""
    TIMED = 3
    """In place of keys, the time that remains until each rule's first and last pending event."""


@frozen
class Features:
    """An encoding is sound only if its own survey finds no more in `prompt` and `endless`."""

    prompt: frozenset[int] = frozenset()
    """The rules that can be scheduled with no delay."""
    endless: frozenset[int] = frozenset()
    """The rules that can be scheduled with an infinite delay."""
    priorities: dict[int, tuple[float, float]] = field(factory=dict)
    """The least and the greatest priority with which each rule is scheduled."""
    keys: dict[Column, tuple[int, ...]] = field(factory=dict)
    """The values by which rows are counted. Any choice is sound."""
    summed: frozenset[Column] | None = None
    """The columns whose values are added up, once that is known. Any choice is sound."""


@define
class Survey:
    known: Features
    sums: bool
    """Whether columns are summed, which only a loop could do in the model."""
    plain: frozenset[Hashable]
    """The bags whose rows are not counted by value, but for `addresses`."""
    addresses: frozenset[Column]
    ghosts: tuple[Key, ...]
    """Two keys or none: the one that the invariant speaks of, and the one that a step may set."""
    is_lean: bool
    """Whether no column is summed and no flag is counted."""
    prompt: set[int] = field(factory=set)
    endless: set[int] = field(factory=set)
    priorities: dict[int, tuple[float, float]] = field(factory=dict)
    _values: defaultdict[Column, dict[Term, None]] = field(factory=lambda: defaultdict(dict))
    _read: set[Term] = field(factory=set)
    _kinds: dict[Hashable, Kind] = field(factory=dict)

    def kind(self, of: ir.Type) -> ir.Scalar | Kind:
        return self.bag_kind(of, of.columns, self.sums) if isinstance(of, ir.Rows) else of

    def bag_kind(self, identity: Hashable, columns: tuple[ir.Type, ...], sums: bool) -> Kind:
        if identity not in self._kinds:
            measures, summed = [], () if self.is_lean else self.known.summed or ()
            for at, column in enumerate(columns):
                if column is ir.BOOL:
                    measures += [Measure(at, ((TRUE,),))] * (not self.is_lean)
                elif column is ir.INT:
                    skipped = identity in self.plain and (identity, at) not in self.addresses
                    keys = () if skipped else self.known.keys.get((identity, at), ())
                    measures += [Measure(at, ((number(key),),)) for key in keys]
                    measures += [Measure(at)] * (sums and (identity, at) in summed)
                if self.fits_ghosts([_SORTS.get(each) for each in columns[at:]]):
                    measures += [Measure(at, (ghost,)) for ghost in self.ghosts]
                    # What a filter on the one key does to the count of the other.
                    measures += [Measure(at, self.ghosts)] * isinstance(identity, ir.Rows)
            self._kinds[identity] = Kind(identity, tuple(map(self.kind, columns)), tuple(measures))
        return self._kinds[identity]

    def fits_ghosts(self, sorts: Sequence[Sort | None]) -> bool:
        """Whether values of these sorts start with a key."""
        wanted = [part.sort for ghost in self.ghosts[:1] for part in ghost]
        return bool(wanted) and list(sorts[: len(wanted)]) == wanted

    def written(self, kind: Kind, row: Row) -> None:
        """Notes values that enter the leading columns, or are looked for there."""
        for at, value in enumerate(row):
            if isinstance(value, Term) and value.sort is INT:
                self._values[kind.identity, at].update(dict.fromkeys(cases(value)))

    def read(self, kind: Kind, row: Row) -> None:
        self.written(kind, row)
        self._read.update(value for value in row if isinstance(value, Term))

    def scheduled(self, rule: int, priority: Term) -> None:
        least = -float("inf") if priority.low is None else _clamped(priority.low)
        most = float("inf") if priority.high is None else _clamped(priority.high)
        low, high = (self.known.priorities | self.priorities).get(rule, (least, most))
        self.priorities[rule] = min(low, least), max(high, most)

    def found(self, system: System) -> Features:
        return Features(
            self.known.prompt.union(self.prompt),
            self.known.endless.union(self.endless),
            self.known.priorities | self.priorities,
            self.known.keys or self._keys(system),
            self._summed(system) if self.known.summed is None else self.known.summed,
        )

    def _summed(self, system: System) -> frozenset[Column]:
        """Those from which a value goes into a sum or a field, and all that it passes through."""
        changes = [pair for clause in system.clauses for pair in clause.head.values.items()]
        stored = [value for term, value in changes if term in system.fields]
        others = [value for _, value in changes] + [v for vs in self._values.values() for v in vs]
        added = [case for value in others for case in cases(value) if case.op == "sum"]
        wanted = _addends([*stored, *added]) & self._read
        rest = {column: _addends(values) for column, values in self._values.items()}
        while found := [column for column, terms in rest.items() if not wanted.isdisjoint(terms)]:
            wanted = wanted.union(*map(rest.pop, found)) & self._read
        return frozenset(self._values.keys() - rest.keys())

    def _keys(self, system: System) -> dict[Column, tuple[int, ...]]:
        compared = _compared(system)
        keys: dict[Column, set[int]] = {}
        holders: defaultdict[Term, list[Column]] = defaultdict(list)
        for column, values in self._values.items():
            keys[column] = set()
            for value in values:
                if value.op == "const":
                    keys[column].add(value.data)
                elif value in system.tags:
                    keys[column].update(system.tags[value])
                else:
                    keys[column].update(_likely(value, compared[value]))
                    holders[value].append(column)
        # A serial number has no likely values. Those of its column come from rows of the same type.
        serial = {column for counter in _rising(system) for column in holders.get(counter, ())}
        holders = defaultdict(
            list, {v: [c for c in cs if c not in serial] for v, cs in holders.items()}
        )
        # A value that is read from one column and written to another takes its keys along.
        for columns in [*holders.values()] * 2:
            shared = set().union(*(keys[column] for column in columns))
            keys.update(dict.fromkeys(columns, shared))
        for column, values in self._values.items():
            # Beside other values, a lone zero is only what a leaf holds while it is not in use.
            is_padding = keys[column] == {0} and len(values) > 1
            if is_padding or len(keys[column]) > _MOST_KEYS:
                del keys[column]
        return {column: tuple(sorted(found)) for column, found in keys.items() if found}


def _rising(system: System) -> set[Term]:
    """The fields that go up by one and never change otherwise."""
    values: defaultdict[Term, set[Term]] = defaultdict(set)
    for clause in system.clauses:
        for term, value in clause.head.values.items():
            if clause.frame and term in system.fields and term.sort is INT:
                values[term].update(cases(value))
    return {term for term, found in values.items() if found - {term} == {term + 1}}


def _addends(roots: Iterable[Term]) -> set[Term]:
    """The terms of which these are sums and choices."""
    found, stack = set(), list(roots)
    while stack:
        if (term := stack.pop()) not in found:
            found.add(term)
            stack += term.args[1:] if term.op == "ite" else term.args * (term.op == "sum")
    return found


def _clamped(priority: Number) -> float:
    return float(max(-(2**32), min(priority, 2**32)))


def _likely(value: Term, compared: set[int]) -> Iterable[int]:
    widest = 16 if compared else 4
    if value.low is not None and value.high is not None and value.high - value.low < widest:
        return range(int(value.low), int(value.high) + 1)
    if compared and compared >= set(range(len(compared))):
        return range(len(compared) + 1)  # The last case of an index is never asked for.
    return compared


def _compared(system: System) -> defaultdict[Term, set[int]]:
    """The constants that each integer is tested against."""
    roots = [goal.failure for goal in system.goals]
    for clause in system.clauses:
        roots += clause.condition, *clause.head.values.values()
    found: defaultdict[Term, set[int]] = defaultdict(set)
    for term in walk(roots):
        if term.op == "eq" and term.args[0].sort is INT:
            for case in cases(term.args[0]):
                parts, offset = summands(case)
                if len(parts) == 1 and not offset and case.sort is not BOOL:
                    found[case].add(term.data)
    return found
