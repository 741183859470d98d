"""Variables are dropped early, and a loop's are guessed. Neither may change what code does."""

import itertools

import pytest

from tests.compiler.twin import assert_agrees


def keeps_the_last(items, n):
    for item in items:
        doubled = 2 * item
        if doubled > n:
            break
    return doubled, item


def reads_the_turn_before(items, n):
    total = 0
    for item in items:
        if total:
            total += before  # noqa: F821
        before = item + n  # noqa: F841
        total += 1
    return total


def binds_on_one_branch(items, n):
    total = 0
    for item in items:
        if item > n:
            big = item
            total += big
        total += big
    return total


def reads_in_else(items, n):
    while n < len(items):
        seen = items[n]
        n += 1 + seen
    else:
        return seen


def seems_to_change(items, n):
    width = 2
    for item in items:
        n += item
        if width > 2:
            width += 1
    return max(*(n, 1, 9)[:width])


def leaves_in_the_first_turn(items, n):
    width = 2
    for _ in items:
        width += 1
        break
    return (n, 1, 9, 4)[width]


def changes_type(items, n):
    for item in items:
        n = None if item > 2 else n and n / 2
    return n


def _scaled(items, factor, sign):
    rising = (factor * item for item in items)
    if sign:
        return iter([sum(rising)])
    return rising


def outlives_its_call(items, n):
    def maker(factor):
        return (factor * item for item in items)

    return sum(maker(n)), sum(maker(n + 1)), sum(_scaled(items, n, False))


def outlives_a_call_that_uses_another(items, n):
    def maker(factor):
        most = max((item + factor for item in items), default=0)
        return (most - item * factor for item in items)

    return tuple(maker(n)), sum(_scaled(items, n, True))


@pytest.mark.parametrize(
    "function",
    [
        *(keeps_the_last, reads_the_turn_before, binds_on_one_branch, reads_in_else),
        *(seems_to_change, leaves_in_the_first_turn, changes_type),
        *(outlives_its_call, outlives_a_call_that_uses_another),
    ],
)
def test_agrees_with_python(function):
    rows = [(), (1,), (3, 1, 2), (2, 2, 5, 0, 1, 2)]
    assert_agrees(function, list(itertools.product(rows, (0, 1, 2, 4))))
