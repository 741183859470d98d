"""Paths through the code, and the blocks at which they meet."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, repeat
from operator import is_not
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import define

from verides.compiler.errors import Unsupported
from verides.compiler.flow.builder import below, dominates
from verides.compiler.flow.merging import Merger, common
from verides.compiler.flow.symbolic import IRRELEVANT, Unusable, Value, home_of
from verides.compiler.ir import Block, Jump, Operand, Var, type_of, zero

if TYPE_CHECKING:
    from verides.compiler.flow.paths import Paths


@define
class Path:
    block: Block
    store: dict[Hashable, Value]


class Arrival(NamedTuple):
    path: Path
    value: Value


class Junction(Merger):
    """A block at which paths meet. Where they differ, it takes a parameter."""

    def __init__(self, paths: Paths, ways: list[Path]) -> None:
        super().__init__(paths)
        top = ways[0].block
        for way in ways[1:]:
            top = _common_dominator(top, way.block)
        self.ways, self.block = ways, below(top)
        self.args: list[list[Operand]] = [[] for _ in ways]

    def close(self, arrivals: Sequence[Arrival]) -> Value:
        stores = [way.store for way in self.ways]
        store = {}
        for each in stores:
            store.update(each)
        unlike: set[Hashable] = set()
        for each in stores:
            held = map(each.get, store, repeat(IRRELEVANT))
            unlike.update(compress(store, map(is_not, held, store.values())))
        for key in [*filter(unlike.__contains__, store)]:
            values = [each.get(key, IRRELEVANT) for each in stores]
            try:
                store[key] = self.merge(values)
            except Unsupported as error:
                store[key] = Unusable(self.paths.placed(error))
        value = self.merge([arrival.value for arrival in arrivals])
        for way, args in zip(self.ways, self.args, strict=True):
            way.block.ending = Jump(self.block, tuple(args))
        self.paths.resume(Path(self.block, store))
        return value

    def on_each(self, values: Sequence[Value], change: Callable[[Value], Value]) -> list[Value]:
        changed = []
        for way, value in zip(self.ways, values, strict=True):
            self.paths.resume(Path(way.block, {}))
            changed.append(value if value is IRRELEVANT else change(value))
            way.block = self.paths.block
        return changed

    def is_at_hand(self, value: Value) -> bool:
        return dominates(home_of(value), self.block)

    def pick(self, leaves: Sequence[Any]) -> Operand:
        same = common(leaves)
        if same is not None and (not isinstance(same, Var) or dominates(same.block, self.block)):
            return same
        kind = type_of(next(leaf for leaf in leaves if leaf is not IRRELEVANT))
        self.block.parameters.append(Var(kind, self.block))
        for args, leaf in zip(self.args, leaves, strict=True):
            args.append(zero(kind) if leaf is IRRELEVANT else leaf)
        return self.block.parameters[-1]


def _common_dominator(a: Block, b: Block) -> Block:
    while a is not b:
        if a.depth < b.depth:
            a, b = b, a
        assert a.dominator
        a = a.dominator
    return a
