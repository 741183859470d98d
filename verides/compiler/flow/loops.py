"""Loops of unknown length. The body is compiled again until what it changes has one shape."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING, NoReturn

from verides.compiler.boxes import CarriedDict
from verides.compiler.errors import DeadEnd, TooLarge, Unsupported
from verides.compiler.flow.builder import below
from verides.compiler.flow.flattening import flatten, shape_of, unflatten
from verides.compiler.flow.merging import selected
from verides.compiler.flow.symbolic import (
    Compound,
    OneOf,
    Ref,
    Unusable,
    Value,
    is_record,
    possible,
)
from verides.compiler.ir import Jump, Operand, Var
from verides.compiler.shapes import types_of, within

if TYPE_CHECKING:
    from verides.compiler.flow.paths import Paths

MOST_ROUNDS = 64
_MUTABLE = (list, set, dict)
_ALIASED = "a list that goes by two names, one of which a loop assigns to"


def loop(
    paths: Paths, turn: Callable[[], object], likely: Iterable[Hashable], is_open: bool
) -> NoReturn:
    """Repeat `turn` until it leaves. To guess which numbers it changes saves a round."""
    restore = paths.checkpoint()
    guessed = [key for key in likely if type(paths.store.get(key)) in (Var, bool, int, float)]
    try:
        _settle(_Carrier(paths, guessed, is_open), turn, restore)
    except Unsupported as error:
        if isinstance(error, TooLarge) or not guessed:
            raise
        restore()  # It may need a number to be known that was guessed to vary.
        _settle(_Carrier(paths, [], is_open), turn, restore)
    raise DeadEnd


def _settle(carrier: _Carrier, turn: Callable[[], object], restore: Callable[[], None]) -> None:
    for _ in range(MOST_ROUNDS):
        if carrier.circle(turn):
            return
        restore()
    raise TooLarge("a loop whose variables keep changing type", "keep to one type for each")


class _Carrier:
    """What is carried from one turn to the next.

    A variable that is given other lists carries their content, and so must be their only name.
    Sets and dicts count as lists here.
    """

    def __init__(self, paths: Paths, guessed: list[Hashable], is_open: bool) -> None:
        self.paths, self.guessed, self.is_open = paths, guessed, is_open
        self.shapes = {key: shape_of(paths, paths.store[key]) for key in guessed}
        self.lost: dict[Hashable, Unusable] = {}

    def circle(self, turn: Callable[[], object]) -> bool:
        """Compile one turn, and say whether the shapes held."""
        paths = self.paths
        entering, taken = self._detached(list(self.shapes))
        if not self._fit(entering) or self._lose_all(taken):
            return False
        args = self._leaves(entering)
        head = below(paths.block)
        head.place, head.is_open = paths.place, self.is_open
        paths.block.ending = Jump(head, args)
        paths.block = head
        outer = {**paths.store, **self.lost}
        paths.store = {**outer}
        for key, shape in self.shapes.items():
            leaves = [Var(kind, head) for kind in types_of(shape)]
            head.parameters += leaves
            paths.store[key] = self._attached(unflatten(shape, leaves))
        at_head = {key: paths.store[key] for key in self.guessed}
        self.guessed = []
        try:
            turn()
        except DeadEnd:
            return not self._forget(at_head)
        if self._forget([key for key, old in at_head.items() if paths.store.get(key) is old]):
            return False
        skipped = self.shapes.keys() | self.lost.keys()
        now = paths.store
        changed = [k for k, old in outer.items() if k not in skipped and now.get(k, old) is not old]
        leaving, taken = self._detached([*self.shapes, *changed])
        if not self._fit(leaving) or self._lose_all([ref for ref in taken if ref in outer]):
            return False
        args = self._leaves(leaving)
        paths.block.ending = Jump(head, args)
        return True

    def _forget(self, keys: Collection[Hashable]) -> bool:
        """These were guessed to change, and do not. So what is known of them still holds."""
        for key in keys:
            del self.shapes[key]
        return bool(keys)

    def _leaves(self, values: dict[Hashable, Value]) -> tuple[Operand, ...]:
        flat = [flatten(self.paths, values[key], shape) for key, shape in self.shapes.items()]
        return tuple(leaf for leaves in flat for leaf in leaves)

    def _fit(self, values: dict[Hashable, Value]) -> bool:
        """Widen the shapes to hold these values, and say whether they already did."""
        fitted = True
        for key, value in values.items():
            old = self.shapes.get(key)
            try:
                new = shape_of(self.paths, value)
                self.shapes[key] = new = self.paths.tags.join(old or new, new)
                within(new)
            except Unsupported as error:
                self._lose(key, error)
                fitted = False
            else:
                fitted &= new is old
        return fitted

    def _lose(self, key: Hashable, error: Unsupported) -> None:
        self.shapes.pop(key, None)
        self.lost[key] = Unusable(self.paths.placed(error))

    def _lose_all(self, refs: list[Ref]) -> bool:
        fresh = [ref for ref in refs if ref not in self.lost]
        for ref in fresh:
            self._lose(ref, Unsupported(_ALIASED, "copy it with list(...)"))
        return bool(fresh)

    def _detached(self, keys: list[Hashable]) -> tuple[dict[Hashable, Value], list[Ref]]:
        """The values of these variables with each list's content in its place, and those lists."""
        paths = self.paths
        values = {key: paths.store[key] for key in keys}
        lists = {key: _lists(value) for key, value in values.items()}
        names = Counter(ref for refs in lists.values() for ref in refs)

        def carried(value: Value) -> Value:
            """With the dicts in its fields taken as they are now."""

            def one(variant: Value) -> Value:
                if isinstance(variant, Ref) and variant.kind is dict and variant in paths.store:
                    names[variant] += 1
                    pairs = paths.store[variant]
                    return (
                        pairs
                        if isinstance(pairs, Unusable)
                        else Compound(CarriedDict, (carried(pairs),))
                    )
                if isinstance(variant, Compound) and _holds_dict(variant):
                    return Compound(variant.kind, tuple(map(carried, variant.parts)))
                return variant

            return paths.cases(value, one) if _holds_dict(value) else value

        values |= {key: carried(value) for key, value in values.items() if not lists[key]}

        def content(value: Value) -> Value:
            return Compound(value.kind, (paths.store[value],)) if _lists(value) else value

        for key, refs in lists.items():
            if any(names[ref] > 1 for ref in refs):
                values[key] = Unusable(Unsupported(_ALIASED, "copy it with list(...)"))
            elif refs:
                values[key] = paths.cases(values[key], content)
        return values, list(names)

    def _attached(self, value: Value) -> Value:
        if isinstance(value, OneOf):
            if not any(map(_is_detached, value.variants.values())):
                return value
            tests = [self.paths.compute("eq", value.tag, number) for number in value.variants]
            return selected(self.paths, tests, list(map(self._attached, value.variants.values())))
        if not _is_detached(value):
            return value
        ref = Ref(value.kind)
        self.paths.store[ref] = value.parts[0]
        return ref


def _is_detached(value: Value) -> bool:
    return isinstance(value, Compound) and value.kind in _MUTABLE


def _lists(value: Value) -> list[Ref]:
    return [each for each in possible(value) if isinstance(each, Ref) and each.kind in _MUTABLE]


def _holds_dict(value: Value) -> bool:
    if isinstance(value, OneOf):
        return any(map(_holds_dict, value.variants.values()))
    if isinstance(value, Compound) and value.leaves is None:
        return (value.kind is tuple or is_record(value.kind)) and any(map(_holds_dict, value.parts))
    return isinstance(value, Ref) and value.kind is dict
