"""Sets, NumPy's tables and the standard library compile, and do what Python does."""

import bisect
import functools
import heapq
import itertools
import math
import operator
import typing

import numpy as np
import pytest
from attrs import evolve, field, frozen, validators

from tests.compiler.test_python import JOBS, RAGGED, Job, Mode, Point
from tests.compiler.twin import Cases, assert_agrees
from verides.kernel.sets import SortedSet

given = Cases()
SMALL = list(range(-2, 5))
NUMBERS = [SortedSet(items) for items in ((), (1,), (10, 9, -1, 2), range(6))]
LABELS = [SortedSet(items) for items in ((), ("b", None), ("c", "a", Mode.BUSY, 3, (1, "x")))]
LABEL = ["a", "b", "z", None, Mode.IDLE, Mode.BUSY, 2, (1, "a"), (0, "x")]
FIXED = frozenset({0, 3})

for each in [
    lambda s, i: (s | {i}, s - {i}, s & {i, 1}, s ^ {i, 2}),
    lambda s, i: (FIXED | s, frozenset({i}) - s, s.union((i, i), range(i)), s.difference([i])),
    lambda s, i: (i in s, len(s), bool(s), s == {i}, s != FIXED, s.isdisjoint((i, 9))),
    lambda s, i: (s <= {i, 1}, s > {i}, {i} < s, s.issuperset(range(i))),
    lambda s, i: (tuple(s | {i}), next(iter(s)), min(s), max(s, key=lambda x: x % 2)),
    lambda s, i: (tuple(sorted({i} | s)), max({x * i for x in s}, default=None)),
]:
    given(NUMBERS, SMALL)(each)
given(LABELS, LABEL)(lambda s, x: (tuple(s | {x}), s - {x}, x in s))


@given(RAGGED, SMALL)
def local_set(t, i):
    seen, twice = set(), frozenset()
    for x in t:
        if x in seen:
            twice |= {x}
        seen.add(x)
    other = seen
    other -= {i}
    seen.discard(5)
    seen.remove(1)
    return tuple(sorted(other)), tuple(sorted(twice))


@given(RAGGED, SMALL)
def dict_methods(t, i):
    first = dict.fromkeys((0, 5))
    for k, x in enumerate(t[:3]):
        first.setdefault(x, k)
    keys = first.keys()
    gone = first.pop(i, "absent")
    del first[5]
    return gone, tuple(keys), len(keys), 1 in first.values(), tuple(keys)


@given(RAGGED, SMALL)
def heap(t, i):
    items = [(x % 3, k) for k, x in enumerate(t)]
    heapq.heapify(items)
    heapq.heappush(items, (i, -1))
    taken = heapq.heappushpop(items, (1, i)), heapq.heappop(items)
    return taken, heapq.heapreplace(items, (i, i)), tuple(items)


@given(RAGGED, SMALL)
def bisecting(t, i):
    items = sorted(t)
    bisect.insort(items, i)
    found = bisect.bisect_left(items, i), bisect.bisect(t, i, 1), bisect.bisect(t, 1, key=abs)
    return found, tuple(items)


@functools.cache
def cost(size, rush=False):
    return size * (3 if rush else 2)


BY_SIZE = operator.attrgetter("size", "mode.value")

for each in [
    lambda t, i: functools.reduce(operator.mul, t[i:]),
    lambda t, i: tuple(itertools.accumulate(t, max, initial=i)),
    lambda t, i: tuple(itertools.islice((6 // x for x in t), i)),
    lambda t, i: sum(a * b for a, b in itertools.product(t, range(i))),
    lambda t, i: all(a != b + i for a, b in itertools.combinations(t, 2)),
    lambda t, i: tuple(itertools.takewhile(functools.partial(operator.lt, i), t)),
    lambda t, i: tuple(itertools.chain.from_iterable((x, i) for x in t)),
    lambda t, i: (operator.itemgetter(i, 0)(t), cost(i, rush=i > 1)),
]:
    given(RAGGED, SMALL)(each)
given(SMALL)(lambda i: math.dist((i, 1.5), (2, i)))
given(JOBS)(lambda jobs: (max(jobs, key=BY_SIZE), min(map(operator.attrgetter("size"), jobs))))
given(JOBS)(lambda jobs: tuple(map(operator.methodcaller("grown", by=2), jobs)))
given([None, Job(1), 3])(lambda x: (getattr(x, "size", -1), hasattr(x, "is_large")))
given(SMALL)(lambda i: evolve(Job(1), **{("size", "route", "other")[i]: i}))


@frozen
class Part:
    size: int

    def cost(self):
        return self.size

    @property
    def label(self):
        return self.size + 1

    @classmethod
    def standard(cls):
        return cls(2)


@frozen
class Painted(Part):
    def cost(self):
        return super().cost() * 2 + super().label

    @classmethod
    def standard(cls):
        return evolve(super().standard(), size=5)


@frozen(init=False)
class Halved(Part):
    def __init__(self, whole):
        super().__init__(whole // 2)


given([Part(1), Painted(3)], SMALL)(lambda p, i: (p.cost(), p.standard(), Halved(i)))


@frozen
class Validated:
    size: int = field(validator=[validators.instance_of(int), validators.ge(0)])
    mode: Mode = field(default=Mode.IDLE, validator=validators.in_(Mode))
    shift: object = field(default=None, validator=validators.optional(validators.in_([1, 2])))


class Tariff:
    def __init__(self):
        self.__rate = 3

    def of(self, amount):
        global TARIFF
        return self.__rate * amount + TARIFF.__rate


TARIFF, FORM = Tariff(), "{}!"
Id = typing.NewType("Id", int)
given([*SMALL, 0.5], [None, 1, 3])(lambda size, shift: Validated(size, Mode.BUSY, shift))
given(SMALL)(lambda i: (TARIFF.of(Id(i)), np.sqrt(2) * i, FORM.format("ab"[i % 2])))
given(SMALL, SMALL)(lambda n, k: (math.comb(n, k), math.factorial(k)))
given(SMALL, SMALL)(lambda n, k: (math.lcm(n, k), (n * k).bit_length(), (n * 3).bit_count()))
given([0.1, 33, -7.7])(lambda x: (math.radians(x), math.degrees(x)))
given(SMALL)(lambda i: (tuple(({1: 2} | {i: 3}).items()), tuple(itertools.repeat(7, i))))
given(RAGGED, SMALL, [None, 0, 1, 4])(lambda t, i, j: tuple(itertools.islice(t, i, j)))
given(RAGGED)(lambda t: Point._make(t[:2]))
given(RAGGED, SMALL)(lambda t, i: (any(x > i for x in set(t)), sum(x * i for x in {*t})))
given(RAGGED, SMALL)(lambda t, i: tuple(sorted({x % 2 for x in set(t) if x != i})))


@given(RAGGED, [None, *SMALL], [None, -1, 0, 2])
def slices_of_a_list(t, i, j):
    a, b = list(t), list(t)
    a[i:j] = a
    del b[i:j]
    return tuple(a), tuple(b)


TIMES = np.array([[0.5, 1.5, 0.0], [2.0, 2.5, 4.0]])
ROUTE = np.array([2, 0, 1, 2**62])
OPEN = np.array([True, False, True])

for each in [
    lambda i: (TIMES[i, 1], TIMES[1][i], len(TIMES[i]), TIMES.shape),
    lambda i: (TIMES[0, ROUTE[i]] * 2 + i, i - ROUTE[i], ROUTE[i] / 4, 7 // ROUTE[i], -ROUTE[i]),
    lambda i: (ROUTE[i] * 4, 1.0 / TIMES[0, i]),
    lambda i: (TIMES[0, i] > 1, ROUTE[i] == 1, 0 < ROUTE[i] < 2, ROUTE[i] != i, OPEN[i] & True),
    lambda i: (float(TIMES[1, i]), int(ROUTE[i]), math.sqrt(TIMES[1, i]), round(TIMES[1, i])),
    lambda i: (sum(TIMES[i]), max(TIMES[i]), sum(OPEN), tuple(TIMES[i].tolist())),
    lambda i: ("abc"[ROUTE[i]], 1 if OPEN[i] else 2, ROUTE[i] in (1, None)),
]:
    given(SMALL, may_give_up=True)(each)
given([0, np.float64(1.5), np.int64(2)], [1, 2.5, np.int64(3)])(lambda a, b: (a + b, a <= b))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("function", "examples", "may_give_up"), given.all)
def test_agrees_with_python(function, examples, may_give_up):
    assert_agrees(function, examples, may_give_up)
