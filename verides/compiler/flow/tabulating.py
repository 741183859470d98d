"""A value that is one of many known things is read through a table, not a branch for each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import is_
from typing import TYPE_CHECKING

from verides.compiler.errors import DeadEnd, Unsupported
from verides.compiler.flow.flattening import shape_of, stored, unflatten
from verides.compiler.flow.symbolic import OneOf, Value, is_known
from verides.compiler.ir import Operand

if TYPE_CHECKING:
    from verides.compiler.flow.paths import Paths

_MOST_LEFT_OVER = 4


def is_many(paths: Paths, count: int) -> bool:
    return count > 4 * paths.style.widest


def has_many(paths: Paths, value: Value) -> bool:
    return isinstance(value, OneOf) and is_many(paths, len(value.variants))


def answers_of(paths: Paths, value: OneOf, step: Callable[[Value], Value]) -> dict[int, Value]:
    """By tag, what the step gives without any code. Empty unless that is nearly every variant."""
    if not has_many(paths, value):
        return {}
    answers, left_over = {}, 0
    restore = paths.checkpoint()
    for number, variant in value.variants.items():
        block, before, departures = paths.block, {**paths.store}, paths.departures
        try:
            answer = step(variant)
        except (DeadEnd, Unsupported):
            answer = value
        is_same = before.keys() == paths.store.keys() and all(
            map(is_, before.values(), map(paths.store.get, before))
        )
        is_quiet = paths.block is block and not block.instructions
        if is_known(answer) and is_same and is_quiet and paths.departures == departures:
            answers[number] = answer
            continue
        restore()
        if (left_over := left_over + 1) > _MOST_LEFT_OVER:
            return {}
    return answers


def by_tag(paths: Paths, tag: Operand, answers: Mapping[int, Value]) -> Value:
    first = next(iter(answers.values()))
    if all(answer is first for answer in answers.values()):
        return first
    low, high = min(answers), max(answers)
    shape = paths.tags.join_all(shape_of(paths, answer) for answer in answers.values())
    table = stored(paths, tuple(answers.get(n, first) for n in range(low, high + 1)), shape)
    # The tag of a value that is not in use is zero, and must not lead outside the table.
    inside = paths.all_of([paths.compute("le", low, tag), paths.compute("le", tag, high)])
    position = paths.compute("select", inside, paths.compute("sub", tag, low), 0)
    return unflatten(shape, paths.get(table.rows, position))
