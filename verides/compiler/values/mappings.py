"""A dict whose keys are known is a record in all but name, and is read without a search.

What one lookup learns of a key then still holds at the next, so replacing a value that has just
been read is seen to leave the keys as they are.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from verides.compiler.flow.flattening import known_pairs
from verides.compiler.flow.merging import selected
from verides.compiler.flow.symbolic import OneOf, Value, is_known, kind_of, parts_of, possible
from verides.compiler.values import comparisons, iterating

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def _pairs(ev: Evaluator, mapping: Value) -> list[tuple[Value, ...]]:
    return known_pairs(ev, iterating.content(ev, mapping)) or []


def _is_plain(ev: Evaluator, key: Value) -> bool:
    """Whether comparing it runs none of the model's code, and cannot meet NaN."""

    def one(variant: Value) -> bool:
        if kind_of(variant) is tuple and (parts := parts_of(variant)) is not None:
            return all(_is_plain(ev, part) for part in parts)
        return kind_of(variant) is int or (ev.captures.is_inert(variant) and variant == variant)

    return all(map(one, possible(key)))


def has_known_keys(ev: Evaluator, mapping: Value, key: Value) -> bool:
    if is_known(mapping) or not (pairs := _pairs(ev, mapping)):
        return False
    return _is_plain(ev, key) and all(_is_plain(ev, other) for other, _ in pairs)


def _matches(ev: Evaluator, pairs: list[tuple[Value, ...]], key: Value) -> list[Any]:
    return [comparisons.equal(ev, key, other, inside=True) for other, _ in pairs]


def is_known_key(ev: Evaluator, mapping: Value, key: Value) -> Any:
    pairs, key = _pairs(ev, mapping), ev.narrowed(key)
    if isinstance(key, OneOf) and all(map(is_known, possible(key))):
        return ev.where(key, lambda variant: any(variant == other for other, _ in pairs))
    return ev.any_of(_matches(ev, pairs, key))


def value_of_known_key(ev: Evaluator, mapping: Value, key: Value) -> Value:
    pairs = _pairs(ev, mapping)
    return selected(ev, _matches(ev, pairs, key), [value for _, value in pairs])


def with_known_key_set(ev: Evaluator, mapping: Value, key: Value, new: Value) -> Value:
    pairs = _pairs(ev, mapping)
    tested = zip(pairs, _matches(ev, pairs, key), strict=True)
    return ev.tuple_of(*(ev.tuple_of(k, selected(ev, [t], [new, old])) for (k, old), t in tested))
