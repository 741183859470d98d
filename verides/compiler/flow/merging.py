"""One value from several, where paths meet or a position is computed.

Like values merge part by part, which is why twenty independent `if`s cost twenty.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, count
from operator import is_, is_not
from typing import TYPE_CHECKING, Any

from verides.compiler.flow.flattening import item_shape, key_of, stored, variants_of
from verides.compiler.flow.symbolic import (
    IRRELEVANT,
    Edits,
    Guarded,
    OneOf,
    Pieces,
    Stored,
    Unusable,
    Value,
    compound,
    guarded,
    guarded_items,
    has_ends,
    is_known,
    kind_of,
    parts_of,
    pieces_of,
)
from verides.compiler.ir import Operand, Scalar, Var, identity

if TYPE_CHECKING:
    from verides.compiler.flow.paths import Paths


class Merger:
    """Each method takes one value for each way in, which may be `IRRELEVANT`."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths

    def pick(self, leaves: Sequence[Any]) -> Operand:
        raise NotImplementedError

    def is_at_hand(self, value: Value) -> bool:
        """Whether a value from one way in can be used as it is where the ways meet."""
        return True

    def on_each(self, values: Sequence[Value], change: Callable[[Value], Value]) -> list[Value]:
        """Change each value where it comes from."""
        return [value if value is IRRELEVANT else change(value) for value in values]

    def merge(self, values: Sequence[Value]) -> Value:
        if len(values) == 2 and values[0] is values[1]:  # By far the commonest case.
            return values[0]
        given = _relevant(values)
        first = given[0]
        alike = all(value is first for value in given)
        if alike and (len(given) == len(values) or self.is_at_hand(first)):
            return first
        for value in given:
            if isinstance(value, Unusable):
                return value
        if not alike and any(isinstance(value, OneOf) for value in given):
            values = self.on_each(values, self.paths.narrowed)
            given = _relevant(values)
            first = given[0]
        if any(isinstance(value, OneOf) for value in given):
            return self._variants(values)
        key = key_of(self.paths, first)
        if not alike and any(key_of(self.paths, value) != key for value in given):
            return self._variants(values)
        if isinstance(key, Scalar):
            return self.pick(values)
        if key is tuple and self._needs_rows(given):
            return self._rows(values)
        parts = [parts_of(value) for value in given]
        if key is tuple and (None in parts or len({len(each or ()) for each in parts}) > 1):
            return self._aligned(values)
        return first if parts[0] is None else self._parts(values, first, parts[0])

    def _parts(self, values: Sequence[Value], first: Value, own: tuple[Value, ...]) -> Value:
        rows: Any = [(IRRELEVANT,) * len(own) if v is IRRELEVANT else parts_of(v) for v in values]
        merged = [*own]
        for at in _unlike_places(rows):  # An event changes few of a wide state's fields.
            merged[at] = self.merge([row[at] for row in rows])
        if Unusable in map(type, merged):
            return next(part for part in merged if isinstance(part, Unusable))
        return first if all(map(is_, merged, own)) else compound(kind_of(first), merged)

    def _variants(self, values: Sequence[Value]) -> Value:
        tags, variants = zip(
            *((v, {}) if v is IRRELEVANT else variants_of(self.paths, v) for v in values),
            strict=True,
        )
        numbers = sorted({number for each in variants for number in each})
        merged = {n: self.merge([each.get(n, IRRELEVANT) for each in variants]) for n in numbers}
        return OneOf(self.pick(tags), merged)

    def _needs_rows(self, tuples: Sequence[Value]) -> bool:
        if all(map(is_known, tuples)):
            return max(map(len, tuples)) > 4 * self.paths.style.widest
        return any(isinstance(each, Stored) for each in tuples)

    def _rows(self, values: Sequence[Value]) -> Stored:
        paths = self.paths
        item = paths.tags.join_all(item_shape(paths, value) for value in _relevant(values))
        rows = self.on_each(values, lambda value: stored(paths, value, item).rows)
        picked, known = self.pick(rows), paths.edits
        origins = {known[each].origin if each in known else None for each in _relevant(rows)}
        if picked not in known and len(origins) == 1 and (origin := origins.pop()):
            added = [each if each is IRRELEVANT else known[each].added for each in rows]
            known[picked] = Edits(origin, self.merge(added))
        return Stored(picked, item, self._pieces(values))

    def _pieces(self, values: Sequence[Value]) -> Pieces | None:
        most, unused = self.paths.style.widest, Pieces(*[IRRELEVANT] * 3)
        cut = [unused if value is IRRELEVANT else pieces_of(value, most) for value in values]
        found = [each for each in cut if each]
        if len(found) < len(cut) or not any(has_ends(each) for each in found if each is not unused):
            return None
        return Pieces(*map(self.merge, zip(*found, strict=True)))

    def _aligned(self, values: Sequence[Value]) -> Value:
        """Tuples of different lengths, as one in which like items share a place."""
        slots: list[tuple[Hashable, list[Value], list[Value]]] = []
        for way, value in enumerate(values):
            position = 0
            for guard, item in () if value is IRRELEVANT else guarded_items(value):
                key = OneOf if isinstance(item, OneOf) else key_of(self.paths, item)
                later = (at for at in range(position, len(slots)) if slots[at][0] == key)
                if (found := next(later, None)) is None:
                    absent = [v if v is IRRELEVANT else False for v in values]
                    slots.insert(position, (key, absent, [IRRELEVANT] * len(values)))
                position = position if found is None else found
                slots[position][1][way], slots[position][2][way] = guard, item
                position += 1
        items = tuple((self.pick(guards), self.merge(held)) for _, guards, held in slots)
        first = _relevant(values)[0]
        if isinstance(first, Guarded) and _same_items(first.items, items):
            return first
        return guarded(items)


class Selector(Merger):
    """Takes the first value whose condition holds, or else the last, without branching."""

    def __init__(self, paths: Paths, conditions: Sequence[Operand]) -> None:
        super().__init__(paths)
        self.conditions = conditions

    def pick(self, leaves: Sequence[Any]) -> Operand:
        ways = [(way, leaf) for way, leaf in enumerate(leaves) if leaf is not IRRELEVANT]
        picked: Operand = ways[-1][1]
        for way, leaf in reversed(ways[:-1]):
            picked = self.paths.compute("select", self.conditions[way], leaf, picked)
        return picked


def selected(paths: Paths, conditions: Sequence[Operand], values: Sequence[Value]) -> Value:
    open_ways = []
    for condition, value in zip([*conditions, True], values, strict=False):
        if condition is not False:
            open_ways.append((condition, value))
        if condition is True:
            break
    conditions, values = zip(*(open_ways or [(True, values[-1])]), strict=True)
    return Selector(paths, conditions).merge(values)


def common(leaves: Sequence[Any]) -> Operand | None:
    """The one operand that all the relevant leaves are, if there is one."""
    given = _relevant(leaves)
    first: Operand = given[0]
    if isinstance(first, Var):
        return first if all(leaf is first for leaf in given) else None
    return first if all(identity(leaf) == identity(first) for leaf in given) else None


def _unlike_places(rows: Sequence[Sequence[Value]]) -> list[int]:
    first = rows[0]
    assert all(len(row) == len(first) for row in rows)
    return sorted({at for row in rows[1:] for at in compress(count(), map(is_not, first, row))})


def _relevant(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value is not IRRELEVANT]


def _same_items(old: Sequence[tuple[Value, Value]], new: Sequence[tuple[Value, Value]]) -> bool:
    return len(old) == len(new) and all(
        a[0] is b[0] and a[1] is b[1] for a, b in zip(old, new, strict=True)
    )
