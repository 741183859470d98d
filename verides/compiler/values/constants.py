"""The model's large tables: dicts, sets, and lists or dicts of those, that it only reads.

Their rows stay data, so the code that reads them is the same at any size.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from types import MethodType
from typing import TYPE_CHECKING, Any, NamedTuple

from verides.compiler.boxes import CarriedDict
from verides.compiler.flow.flattening import flatten, item_shape, shape_of
from verides.compiler.flow.symbolic import Compound, Value, compound, is_known, possible
from verides.compiler.flow.tabulating import has_many, is_many
from verides.compiler.ir import INT
from verides.compiler.prelude import searching
from verides.compiler.shapes import Atom, Product, Shape, Union, within
from verides.compiler.values import iterating, sequences
from verides.compiler.values.classes import MAPPINGS, SETS

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def as_one(ev: Evaluator, value: Value, kinds: tuple[type, ...] = (list, dict)) -> Value:
    """One of many constant containers, as a single tuple or dict that is only to be read."""
    if not has_many(ev, value):
        return value
    kind, *others = set(map(type, possible(ev.narrowed(value))))
    if others or kind not in kinds:
        return value
    content = iterating.content(ev, value)
    return Compound(CarriedDict, (content,)) if kind is dict else content


def shared_method(ev: Evaluator, value: Value) -> tuple[Value, Value] | None:
    """For one method of many objects, its function and the object, so that it compiles once."""
    if not (has_many(ev, value) and all(type(each) is MethodType for each in possible(value))):
        return None
    function, *others = {each.__func__ for each in possible(value)}
    return None if others else (function, ev.cases(value, lambda each: each.__self__))


def ranked(ev: Evaluator, a: Value, b: Value) -> tuple[Value, Value]:
    """Two that are among many strings, as ints in the same order. Others stay as they are."""
    texts = [*possible(a), *possible(b)]
    if not (has_many(ev, a) or has_many(ev, b)) or any(type(text) is not str for text in texts):
        return a, b
    ranks = {text: rank for rank, text in enumerate(sorted(texts))}
    return ev.cases(a, ranks.get), ev.cases(b, ranks.get)


def is_name(value: Value) -> bool:
    """Whether it equals only what has its tag."""
    is_member = isinstance(value, enum.Enum) and type(value).__eq__ is object.__eq__
    return is_member or value is None or type(value) is str


def _is_exact(shape: Shape) -> bool:
    """Whether two values of this shape are equal just if their leaves are."""
    if isinstance(shape, Atom):
        return is_name(shape.value)
    if isinstance(shape, Product):
        return shape.kind is tuple
    return shape is INT or isinstance(shape, Union)


class Found(NamedTuple):
    is_there: Any
    position: Any
    values: tuple[Value, ...]

    def value(self, ev: Evaluator) -> Value:
        return sequences.item(ev, self.values, self.position)


def search(ev: Evaluator, table: Value, key: Value) -> Found | None:
    """Bisect a large constant dict or set. None where it is better scanned, or must be."""
    if type(table) not in (*MAPPINGS, *SETS, defaultdict) or not is_many(ev, len(table)):
        return None
    key = ev.narrowed(key)
    if all(map(is_known, possible(key))) and not has_many(ev, key):
        return None
    ev.need_hashable(key)
    own = shape_of(ev, key)
    if not all(map(_is_exact, within(own))):
        return None
    content = ev.captures.content(table)
    pairs = tuple((each, None) for each in content) if type(table) in SETS else content
    shape = ev.tags.join(item_shape(ev, tuple(each for each, _ in pairs)), own)
    if not all(map(_is_exact, within(shape))):
        return None
    rows = sorted((tuple(flatten(ev, each, shape)), at) for at, (each, _) in enumerate(pairs))
    keys, wanted = tuple(row for row, _ in rows), compound(tuple, flatten(ev, key, shape))
    is_there, position = sequences.unpacked(ev, ev.call(searching.sought, keys, wanted), 2)
    return Found(is_there, position, tuple(pairs[at][1] for _, at in rows))
