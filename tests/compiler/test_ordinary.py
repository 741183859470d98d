"""Habits of everyday Python: `try`, NumPy's functions of numbers, and more of the library."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np
import pytest

import verides as vd
from tests.compiler.twin import Boxed, Cases, assert_agrees, compiled
from verides.compiler import Unsupported

given = Cases()
SMALL = [-1, 0, 1, 3]
RAGGED = [(), (1,), (2, 0, 2, 1), (3, 0, 0)]
FLOATS = [-2.5, -0.5, -0.0, 0.0, 0.5, 1.5, 1e300, math.inf, math.nan]
PRICES = {0: 1.5, 1: 0.0}
TABLE = np.array([2.0, 1.0, 1.0])


@given(RAGGED, SMALL)
def each_error_finds_its_clause(t, i):
    done = 0
    try:
        item = t[i]
        done = 1
        price = PRICES[item]
        done = 2
        share = item / price
    except KeyError:
        return "key", done
    except (ZeroDivisionError, ValueError) as _error:
        share = -1
    except LookupError:
        return "index", done
    else:
        share += t[i + 1]  # No clause guards this.
    return share, done


@given(RAGGED, SMALL)
def nested_and_in_a_clause(t, i):
    try:
        try:
            return t.index(i) // i
        except ValueError:
            return t[2] // i
    except ArithmeticError:
        return None


@given(RAGGED, SMALL)
def in_a_loop(t, i):
    counts = {}
    for position, item in enumerate(t):
        try:
            counts[item] += position // i
        except KeyError:
            counts[item] = 1
            continue
        except ZeroDivisionError:
            break
    return tuple(counts.items())


@given(RAGGED, SMALL)
def around_a_loop(t, i):
    total = 0
    try:
        for position, item in enumerate(t):
            total += position // item
        return min(x for x in t if x > i), next(x for x in t if x < i)
    except StopIteration:
        return "none below"
    except Exception:
        return total


@given(RAGGED, SMALL)
def raised_by_a_helper_and_inside_a_generator(t, i):
    def checked(x):
        if x == i:
            raise ValueError("taken")
        return x

    def values():
        for x in t:
            try:
                value = checked(x)
            except ValueError:
                value = -1
            yield value

    return tuple(6 // value for value in values())


@given(RAGGED, SMALL, may_give_up=True)
def half_done(t, i):
    items = [0]
    try:
        items.extend(i // x for x in t)
    except ZeroDivisionError:
        items.append(9)
    return tuple(items)


@given(RAGGED, may_give_up=True)
def stopping_a_generator_is_another_error(t):
    try:
        return tuple(next(y for y in t if y > x) for x in t)
    except StopIteration:
        return None


@given([-1.0, 1.0, 1e9, math.inf, math.nan], [0, 1], may_give_up=True)
def an_overflow_is_no_value_error(x, i):
    try:
        return math.exp(x) + math.sqrt(x) if i else int(x)
    except ValueError:
        return None


@given(RAGGED, [None, 1], may_give_up=True)
def errors_of_no_sure_class(t, i):
    try:
        assert i != len(t)
        return vd.Queue(t).pop()[0] + i
    except Exception:
        return None


@given(range(4), [-9, -9.5], may_give_up=True)
def a_wrong_type_is_found_before_a_wrong_value(use, n):
    items = [0]
    try:
        if use == 0:
            items[n] = 1
        elif use == 1:
            del items[n]
        elif use == 2:
            itertools.product(items, repeat=-1.5)
        else:
            itertools.combinations(items, -1.5)
    except (IndexError, ValueError):
        return "caught"


for each in [
    lambda t, i: max(range(len(t)), key=t.__getitem__) + list(t).__getitem__(i),
    lambda t, i: tuple(itertools.dropwhile(lambda x: x > i, t)),
    lambda t, i: (*itertools.filterfalse(None, t), *itertools.filterfalse(lambda x: x > i, t)),
    lambda t, i: tuple(itertools.compress(range(i), t)),
    lambda t, i: (*heapq.nsmallest(i + 2, t), *heapq.nlargest(i + 2, t, key=lambda x: x % 2)),
]:
    given(RAGGED, SMALL)(each)
for each in [
    lambda x: (np.floor(x), np.ceil(x), np.rint(x), np.abs(x), np.float64(x)),
    lambda x: (np.isnan(x), np.isinf(x), np.isfinite(x)),
]:
    given(FLOATS)(each)
for each in [
    lambda x, i: (np.sqrt(x), np.sqrt(i), np.abs(i)),
    lambda x, i: (np.minimum(x, i), np.maximum(i, x), np.maximum(i, 1)),
    lambda x, i: (np.clip(x, i, 1), np.clip(i, 0, 2), np.clip(i, 0, 2.0)),
    lambda x, i: (np.argmin([x, i, 0.5]), np.max((i, x)), np.argmin(TABLE), np.min(TABLE)),
]:
    given(FLOATS, SMALL, may_give_up=True)(each)
given(RAGGED, may_give_up=True)(lambda t: (np.argmin(t), np.argmax(t), np.min(t), t[np.argmax(t)]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("function", "examples", "may_give_up"), given.all)
def test_agrees_with_python(function, examples, may_give_up):
    assert_agrees(function, examples, may_give_up)


def yields_under_guard(i):
    def values():
        try:
            yield i
        except ZeroDivisionError:
            yield 0

    return sum(1 // x for x in values())


def reads_the_error(i):
    try:
        return 1 // i
    except ZeroDivisionError as error:
        return len(error.args)


class Single(NamedTuple):
    value: int


@pytest.mark.parametrize(
    "function",
    [
        yields_under_guard,
        reads_the_error,
        lambda i: np.arcsin(i),
        lambda i: tuple.__new__(Boxed, (i,)),
        lambda i: tuple.__new__(Single, Boxed(i)),
    ],
)
def test_what_could_differ_is_refused(function):
    with pytest.raises(Unsupported):
        compiled(function, [(1,)])
