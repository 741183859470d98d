"""Queues and calendars without their order: a size, a few totals, and what a row can be."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve, frozen

from verides.checking.proof import floats
from verides.checking.proof.arithmetic import literal, unknown
from verides.checking.proof.horn import Application, Predicate, Segment, System
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    between,
    conjuncts,
    equal,
    implies,
    indicator,
    ite,
    number,
    total,
    variable,
)
from verides.compiler import ir
from verides.compiler.layout import Leaf

LONGEST = 2**50
"""No memory holds a longer sequence, and every length up to this is exact as a float."""
_LISTED = 256


Key: TypeAlias = tuple[Term, ...]


class Measure(NamedTuple):
    """How many rows match every key, from a column on. With no key, the sum of the column."""

    column: int
    keys: tuple[Key, ...] = ()

    def of(self, row: Row) -> Term:
        values = [value for value in row[self.column :] if isinstance(value, Term)]
        matches = (all_of(map(equal, values, key)) for key in self.keys)
        return indicator(all_of(matches)) if self.keys else values[0]

    @property
    def is_ghost(self) -> bool:
        """Whether its key is an unknown that stands for any key."""
        return bool(self.keys) and self.keys[0][0].op == "var"


@frozen(eq=False)
class Kind:
    identity: Hashable
    columns: tuple[ir.Scalar | Kind, ...]
    measures: tuple[Measure, ...]


@frozen(eq=False)
class Listed:
    kind: Kind
    rows: tuple[Row, ...]


@frozen(eq=False)
class Either:
    """The members of `then` if `condition`, else of `otherwise`. With no condition, of both."""

    condition: Term | None
    then: Bag
    otherwise: Bag


@frozen(eq=False)
class Bag:
    kind: Kind
    size: Term
    totals: tuple[Term, ...]
    """One for each of the kind's measures."""
    members: Listed | Either | Store | None
    """Covers every row, and perhaps some that have left. None covers anything."""
    in_order: bool = False
    """Whether `members` lists exactly its rows."""
    end_of: Bag | None = None
    """A sequence that ends with this one."""

    @property
    def numbers(self) -> tuple[Term, ...]:
        return self.size, *self.totals

    @property
    def measured(self) -> dict[Measure, Term]:
        return dict(zip(self.kind.measures, self.totals, strict=True))

    def plus(self, other: Bag, sign: int = 1) -> Bag:
        size, *totals = (a + b * sign for a, b in zip(self.numbers, other.numbers, strict=True))
        members = Either(None, self, other) if sign > 0 else self.members
        return Bag(self.kind, size, tuple(totals), members)

    def adding(self, row: Row) -> Bag:
        return self.plus(listing(self.kind, (row,)))

    def without(self, row: Row) -> Bag:
        return self.plus(listing(self.kind, (row,)), -1)

    @property
    def consistent(self) -> Term:
        """What is true of the size and the totals of any bag."""
        facts = [between(0, self.size, LONGEST)]
        counted: dict[int, list[Term]] = {}
        amounts = self.measured
        for (column, keys), amount in amounts.items():
            if not keys:
                facts.append(implies(self.size <= 0, between(0, amount, 0)))
            elif len(keys) > 1:
                alike = all_of(map(equal, *keys))
                facts += (
                    ite(alike, equal(amount, amounts[Measure(column, (key,))]), amount <= 0)
                    for key in keys
                )
                facts.append(amount >= 0)
            elif keys[0][0].op == "var":
                facts.append(between(0, amount, self.size))
            else:
                facts.append(amount >= 0)
                counted.setdefault(column, []).append(amount)
        return all_of((*facts, *(total(amounts) <= self.size for amounts in counted.values())))


Value: TypeAlias = Term | Bag
Row: TypeAlias = tuple[Value, ...]


def listing(kind: Kind, rows: Sequence[Row]) -> Bag:
    totals = tuple(total(measure.of(row) for row in rows) for measure in kind.measures)
    return Bag(kind, number(len(rows)), totals, Listed(kind, tuple(rows)), in_order=True)


def constant(kind: ir.Scalar | Kind, value: Any) -> Value:
    """A leaf as a layout encodes it, or a constant of the IR."""
    if not isinstance(kind, Kind):
        return literal(value)
    rows = value.rows if isinstance(value, ir.Table) else value
    return listing(kind, [tuple(map(constant, kind.columns, row)) for row in rows])


def unknown_bag(kind: Kind, size: str, total_name: Callable[[Measure], str] | None = None) -> Bag:
    """Any bag of that kind, once it is assumed to be consistent."""
    totals = []
    for measure in kind.measures:
        span = (0, LONGEST) if measure.keys else (None, None)
        totals.append(variable(total_name(measure) if total_name else "total", INT, *span))
    return Bag(kind, variable(size, INT, 0, LONGEST), tuple(totals), None)


def any_value(kind: ir.Scalar | Kind, name: str) -> Value:
    return unknown_bag(kind, f"len({name})") if isinstance(kind, Kind) else unknown(name, kind)


def flat(values: Sequence[Value]) -> list[Term]:
    return [each for v in values for each in (v.numbers if isinstance(v, Bag) else (v,))]


def choose(condition: Term, then: Any, otherwise: Any) -> Any:
    """`ite` for values of any type."""
    if then is otherwise or condition.op == "const":
        return otherwise if condition is FALSE else then
    if isinstance(then, Term):
        return ite(condition, then, otherwise)
    if isinstance(then, tuple):
        return tuple(choose(condition, a, b) for a, b in zip(then, otherwise, strict=True))
    size, *totals = choose(condition, then.numbers, otherwise.numbers)
    same = then.members is otherwise.members
    members = then.members if same else Either(condition, then, otherwise)
    return Bag(then.kind, size, tuple(totals), members)


def at_position(rows: Sequence[Row], position: Term) -> Row:
    if position.op == "const" and 0 <= position.data < len(rows):
        found: Row = rows[position.data]
        return found
    found = rows[-1]
    for at in reversed(range(len(rows) - 1)):
        found = choose(equal(position, at), rows[at], found)
    return found


def pick(bag: Bag, first: Term | None = None) -> tuple[Term, Row]:
    """Any one row, or one that starts with `first`, and what holds if the bag has that row."""
    holds, row = _member(bag, {})
    if first is not None:
        holds, row = holds & same(row[0], first), (first, *row[1:])
    nested = (value.consistent for value in row if isinstance(value, Bag))
    known = set(conjuncts(bag.consistent)) if first is not None else set()
    rest = (fact for fact in conjuncts(bag.without(row).consistent) if fact not in known)
    return all_of((holds, *rest, *nested)), row


def sums_have_signs(bag: Bag) -> Term:
    """A sum is negative only if some row is. What is known of every row then bears on it."""
    counted = {column for column, keys in bag.kind.measures if keys and keys[0][0].op == "const"}
    facts = []
    for (column, keys), amount in bag.measured.items():
        if not keys and column not in counted:
            holds, row = _member(bag, {})
            facts.append(implies(amount < 0, holds & (Measure(column).of(row) < 0)))
    return all_of(facts)


def _member(bag: Bag, done: dict[object, tuple[Term, Row]]) -> tuple[Term, Row]:
    members = bag.members
    if members not in done:
        match members:
            case Store():
                found = members.any_row()
            case Either(condition, then, otherwise):
                first = variable("first", BOOL) if condition is None else condition
                a, b = _member(then, done), _member(otherwise, done)
                first = FALSE if a[0] is FALSE else TRUE if b[0] is FALSE else first
                found = choose(first, a, b)
            case Listed(_, rows) if rows:
                found = TRUE, _listed_row(bag.kind, list(dict.fromkeys(rows)))
            case _:
                found = TRUE, tuple(any_value(column, "item") for column in bag.kind.columns)
        done[members] = found
    holds, row = done[members]
    return holds & (bag.size > 0), row


def _listed_row(kind: Kind, rows: Sequence[Row]) -> Row:
    if len(rows) <= _LISTED:
        return at_position(rows, variable("position", INT))
    spans = []
    for column, values in zip(kind.columns, zip(*rows, strict=True), strict=True):
        if column in (ir.INT, ir.FLOAT) and all(value.op == "const" for value in values):
            numbers = [value.data for value in values]
            spans.append(variable("item", values[0].sort, min(numbers), max(numbers)))
        else:
            spans.append(any_value(column, "item"))  # type: ignore[arg-type]
    return tuple(spans)


def named_value(system: System, kind: ir.Scalar | Kind, leaf: Leaf) -> Value:
    """A variable for a leaf, or variables for the size and totals of a bag."""
    if isinstance(kind, Kind):
        return unknown_bag(kind, f"len({leaf.name})", lambda m: _total_name(m, leaf.columns))
    if not leaf.tags:
        return unknown(leaf.name, kind)
    tag = variable(leaf.name, INT, min(leaf.tags), max(leaf.tags))
    system.tags[tag] = leaf.tags
    return tag


def key_name(measure: Measure, column: Leaf) -> str:
    key = measure.keys[0][0]
    return "key" if measure.is_ghost else str((column.tags or {}).get(key.data, key.data))


def _total_name(measure: Measure, columns: Sequence[Leaf]) -> str:
    column = columns[measure.column]
    if not measure.keys:
        return f"sum({column.name})"
    covered = columns[measure.column :][: len(measure.keys[0])]
    names = ", ".join(leaf.name for leaf in covered)
    return f"count({names if len(covered) == 1 else f'({names})'} == {key_name(measure, column)})"


def meaningful(system: System, value: Value) -> Term:
    """What holds of `named_value`, beyond the range of each variable."""
    if isinstance(value, Bag):
        return value.consistent
    return any_of(equal(value, tag) for tag in system.tags[value]) if value in system.tags else TRUE


def unnamed(name: str, kind: ir.Scalar | Kind) -> Leaf:
    """A leaf for a value that has no name in the model."""
    if not isinstance(kind, Kind):
        return Leaf(name, kind)
    columns = tuple(unnamed(f"{name}[*][{at}]", each) for at, each in enumerate(kind.columns))
    return Leaf(name, ir.Rows(()), columns=columns)


class Store:
    """A place that keeps a bag from one step to the next, with a predicate for all its rows."""

    def __init__(
        self,
        system: System,
        name: str,
        kind: Kind,
        columns: Sequence[Leaf],
        context: Sequence[Term],
    ) -> None:
        self.system, self.kind, self.columns = system, kind, columns
        self.nested = {
            at: Store(system, f"each item of {leaf.name}", inner, leaf.columns, context)
            for at, (inner, leaf) in enumerate(zip(kind.columns, columns, strict=True))
            if isinstance(inner, Kind)
        }
        self.formals = list(_described(self._variables()))
        has_floats = any(formal.sort is REAL for formal in self.formals)
        context = [term for term in context if has_floats or term.sort is not REAL]
        self.predicate: Predicate = system.predicate(name, self.formals, context)

    def _variables(self) -> Row:
        row = [
            named_value(self.system, kind, leaf)
            for kind, leaf in zip(self.kind.columns, self.columns, strict=True)
        ]
        return tuple(
            evolve(value, members=self.nested[at]) if isinstance(value, Bag) else value
            for at, value in enumerate(row)
        )

    @property
    def counted_values(self) -> dict[Term, Sequence[int]]:
        """For each integer column, the constants by which rows are counted."""
        found: dict[Term, list[int]] = {}
        for column, keys in () if self.nested else self.kind.measures:
            if keys and keys[0][0].op == "const" and keys[0][0].sort is INT:
                found.setdefault(self.formals[column], []).append(keys[0][0].data)
        return {**found}

    def _values(self, row: Row) -> dict[Term, Term]:
        return dict(zip(self.formals, _described(row), strict=True))

    def any_row(self) -> tuple[Term, Row]:
        row = self._variables()
        holds = self.system.premise(self.predicate, self._values(row)) if row else TRUE
        return all_of((holds, *(meaningful(self.system, value) for value in row))), row

    def keep(
        self, segment: Segment, bag: Bag, changes: Mapping[Term, Term], provided: Term = TRUE
    ) -> None:
        """Its predicate must cover every row of `bag`, in a context with these changes."""
        moved = any(changes.get(term, term) is not term for term in self._context())
        if not self.formals or bag.size is ZERO or (bag.members is self and not moved):
            return
        holds, row = pick(bag)
        context = {term: changes[term] for term in self.predicate.context if term in changes}
        segment.derive(Application(self.predicate, context | self._values(row)), provided & holds)
        for at, store in self.nested.items():
            inner = row[at]
            assert isinstance(inner, Bag)
            store.keep(segment, inner, changes, provided & holds)

    def _context(self) -> Iterator[Term]:
        yield from self.predicate.context
        for store in self.nested.values():
            yield from store._context()


def context_of(value: Value) -> Iterator[Term]:
    """The terms to which what is known of its rows may refer."""
    seen, stack = set(), [value.members] if isinstance(value, Bag) else []
    while stack:
        if (members := stack.pop()) not in seen:
            seen.add(members)
            if isinstance(members, Store):
                yield from members.predicate.context
            elif isinstance(members, Either):
                stack += members.then.members, members.otherwise.members


def _described(row: Row) -> Iterator[Term]:
    for value in row:
        if isinstance(value, Bag):
            yield value.size
            yield from (amount for each, amount in value.measured.items() if not each.is_ghost)
        else:
            yield value


def same(a: Value, b: Value) -> Term:
    """Python's `==` on two scalars. Nothing is known of a match on NaN."""
    assert isinstance(a, Term)
    assert isinstance(b, Term)
    if a.sort is REAL:
        return equal(a, b) & (floats.is_number(a) | variable("same NaN", BOOL))
    return equal(a, b)
