"""Ordinary modelling code compiles, and does what Python does."""

import dataclasses
import enum
import functools
import itertools
import math
from typing import NamedTuple

import attrs
import icontract
import pytest
from attrs import evolve, field, frozen

import verides as vd
from tests.compiler.twin import Cases, assert_agrees


class Mode(enum.Enum):
    IDLE = 0
    BUSY = 1
    DOWN = 2

    @property
    def works(self):
        return self is not Mode.DOWN


class Rank(enum.IntEnum):
    LOW = 0
    HIGH = 1


@frozen(order=True)
class Job:
    size: int
    mode: Mode = field(default=Mode.IDLE, order=False)
    route: tuple = ()

    def grown(self, by=1):
        return evolve(self, size=self.size + by)

    @property
    def is_large(self):
        return self.size > 2

    @classmethod
    def unit(cls):
        return cls(1)


@dataclasses.dataclass(frozen=True)
class Flat:
    size: int
    mode: Mode | None = Mode.BUSY


@frozen
class Checked:
    size: int = field(converter=abs, validator=attrs.validators.lt(3))
    double: int = field()
    _hidden: int = 4

    @double.default
    def _double(self):
        return 2 * self.size


@dataclasses.dataclass(frozen=True)
class Order:
    amount: int
    lines: tuple = dataclasses.field(default_factory=tuple)

    def __post_init__(self):
        if self.amount < 0:
            raise ValueError(f"negative: {self.amount / 2:.1f}")


class Point(NamedTuple):
    x: int
    y: int = 5


@frozen
class Money:
    cents: int

    def __add__(self, other):
        return Money(self.cents + other.cents)

    def __bool__(self):
        return self.cents != 0


class Settings:
    def __init__(self):
        self.limit = 2

    def allows(self, n):
        return n <= self.limit


SETTINGS = Settings()
RATES = {Mode.IDLE: 1.0, Mode.BUSY: 2.5}
NAMES = {0: "zero", 1: "one", 2: "two"}
MATRIX = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
SQUARES = tuple(n * n for n in range(300))

SMALL = list(range(-4, 6))
FIXED = [(3, 1, 2), (0, 0, 0), (5, 5, -1)]
WIDE = [(3, 1, 2, 9, 9, 0, 4, 7, 1, 1), tuple(range(10))]
RAGGED = [(), (1,), (3, 1, 2), (2, 2, 5, 0, 1, 2)]
JOBS = [(), (Job(3),), (Job(1, Mode.BUSY), Job(3, Mode.DOWN, (1, 2)), Job(1))]
given = Cases()


def on_every_tuple(function):
    for tuples in (FIXED, WIDE, RAGGED):
        given(tuples, SMALL)(function)
    return function


for each in [
    lambda t, i: t[i],
    lambda t, i: (t[:i], t[i:], t[1:i], t[i:-1], t[::-1]),
    lambda t, i: t[:i] + t[i + 1 :],
    lambda t, i: (*t, i, *t),
    lambda t, i: t * i,
    lambda t, i: (i in t, t.count(i), len(t), bool(t)),
    lambda t, i: t.index(i),
    lambda t, i: (sum(t), sum(x * i for x in t if x > i), math.prod(t)),
    lambda t, i: (min(t), max(t), min(t, key=lambda x: abs(x - i))),
    lambda t, i: max((x for x in t if x < i), default=None),
    lambda t, i: min(range(len(t)), key=lambda k: (t[k] - i) ** 2),
    lambda t, i: (any(x == i for x in t), all(x >= i for x in t)),
    lambda t, i: any(6 // (x - i) > 1 for x in t),
    lambda t, i: next((k for k, x in enumerate(t) if x == i), None),
    lambda t, i: [k for k, x in enumerate(t, 1) if x > i][0],  # noqa: RUF015
    lambda t, i: tuple(x + 1 if k == i else x for k, x in enumerate(t)),
    lambda t, i: tuple(sorted(t, key=lambda x: x % 3, reverse=i > 0)),
    lambda t, i: tuple(zip(t, t[i:], strict=False)),
    lambda t, i: tuple(zip(t, t[i:], strict=True)),
    lambda t, i: tuple(map(abs, filter(None, reversed(t)))),
    lambda t, i: sum(a < b for a, b in itertools.pairwise(itertools.chain(t, [i]))),
    lambda t, i: (t == (3, 1, i), t < (3, i), t >= t[1:], t != ()),
    lambda t, i: (len(set(t)) == len(t), i in {x + 1 for x in t}),
    lambda t, i: sum(x * y for x in t[:3] for y in range(i) if y % 2),
]:
    on_every_tuple(each)

for tuples in (FIXED, WIDE, RAGGED):
    given(tuples, SMALL, may_give_up=True)(lambda t, i: t[:i] + (7,) + t[i + 1 :])  # noqa: RUF005
    given(tuples, SMALL, may_give_up=True)(lambda t, i: (*t[:i], None, *t[i + 1 :]))

for each in [
    lambda i: (SQUARES[i * 50], MATRIX[i][i - 1]),
    lambda i: NAMES[i],
    lambda i: (NAMES.get(i), NAMES.get(i, 3), i in NAMES),
    lambda i: (Mode(i), Mode(i).name, Mode(i).works),
    lambda i: list(Mode)[i].value,
    lambda i: Rank(i % 2) + 1,
    lambda i: tuple(range(i, 3)) + tuple(range(5, i, -2)),
    lambda i: sum(range(0, 10, i)),
    lambda i: sum(k * i for k in range(1000)),
    lambda i: Checked(i),
    lambda i: (attrs.astuple(Checked(i)), attrs.asdict(Checked(i))["_hidden"]),
    lambda i: attrs.astuple(Job(i, Mode(i % 3), (Job(1),)), recurse=False),
    lambda i: (dataclasses.astuple(Flat(i)), tuple(dataclasses.asdict(Flat(i)).items())),
    lambda i: evolve(Checked(1), size=i, hidden=i),
    lambda i: dataclasses.replace(Order(1), amount=i),
    lambda i: (Point(i)._replace(y=1), Point(i)[1], Point(i, i) == (i, 2), tuple(Point(i))),
    lambda i: (Job.unit().grown(by=i), Job(i).is_large, Job(i) < Job(2), Job(i) == Job(2)),
    lambda i: Money(i) + Money(1) or None,
    lambda i: SETTINGS.allows(i),
    lambda i: {"a": i, "b": 2}["a" if i > 0 else "b"],
    lambda i: (j := i + 1) * j,
    lambda i: vd.Uniform(low=0, high=i).mean,
    lambda i: vd.Discrete(chances={"a": i / 5, "b": 1 - i / 5}).shares,
]:
    given(SMALL)(each)

given(list(Mode))(lambda m: RATES[m])
given(list(Mode))(lambda m: (RATES.get(m, 0), m in (Mode.IDLE, Mode.DOWN), f"is {m.name.lower()}"))
given([*Mode, None], [*Mode, None])(lambda a, b: (a is b, a == b, a is not None, a or b))
given([None, Job(1), Job(3)])(lambda job: job.size)
given([None, Job(1), Job(3)])(lambda job: job.size if job and job.is_large else job)
given([None, 1, 2.5], [None, 2])(lambda a, b: a + b)
given([Rank.LOW, Rank.HIGH], FIXED)(lambda rank, t: (t[rank], rank == 1, rank < Rank.HIGH))
given(JOBS, SMALL)(lambda jobs, i: jobs[i].grown().route)
given(JOBS)(lambda jobs: tuple(sorted(jobs)))
given(JOBS)(lambda jobs: tuple(job.grown() for job in jobs if job.mode is not Mode.BUSY))

QUEUES = [vd.Queue(items) for items in RAGGED]
for each in [
    lambda q, i: q.push(i).push_front(None),
    lambda q, i: q.pop(),
    lambda q, i: (q.peek(), q[i], q.pop_at(i)),
    lambda q, i: q.remove(i),
    lambda q, i: (q.discard(i), q.count(i), i in q, q.find(lambda x: x > i), q.full),
    lambda q, i: vd.Stack(q).push(i).pop()[1].pop(),
    lambda q, i: vd.Array(q).set(i, 0.5),
    lambda q, i: vd.Queue([x for x in q if x != i], capacity=9) == q,
    lambda q, i: (q, q.push(i), vd.Queue[int]())[i % 3].push(1),
]:
    given(QUEUES, SMALL)(each)


@on_every_tuple
def priority_queue(t, i):
    queue = vd.PriorityQueue()
    for k, x in enumerate(t[:5]):
        queue = queue.push(k, priority=(x - i) ** 2)
    return queue.pop()


@on_every_tuple
def loops_with_every_way_out(t, i):
    total = 0
    for x in t:
        if x == i:
            continue
        if x == i + 1:
            break
        if x == i + 2:
            return "early"
        total += x
    else:
        total += 0.5
    return total


@on_every_tuple
def lists_are_shared(t, i):
    a = list(t)
    b, c = a, a.copy()
    b[i] += 10
    b.insert(i, 1)
    c += [b.pop(), b.pop(0)]
    (a if i > 1 else c).append(99)
    del c[0]
    c.reverse()
    return tuple(a), tuple(c), a is b, a == c


@on_every_tuple
def list_changed_while_walked(t, i):
    items = list(t)
    for k, x in enumerate(items):
        if x == i and k + 1 < len(items):
            items[k + 1] = i
    return tuple(items)


@on_every_tuple
def list_rebuilt_in_a_loop(t, i):
    kept = []
    for x in t:
        if x > i:
            kept = [*kept, x]
    return tuple(kept)


@on_every_tuple
def unpacking(t, i):
    first, *middle, last = t
    (a, b), c = (first, last), i
    a, b = b, a
    return a, b, c, tuple(middle)


@on_every_tuple
def search_by_while(t, i):
    k = 0
    while k < len(t) and t[k] != i:
        k += 1
    return k


@on_every_tuple
def local_dict(t, i):
    counts = {}
    for x in t[:4]:
        counts[x % 3] = counts.get(x % 3, 0) + 1
    return counts[i], tuple(counts.items()), sum(counts.values())


@on_every_tuple
def generators_and_closures(t, i):
    seen = 0

    def above(limit=i):
        nonlocal seen
        for x in t:
            seen += 1
            if x > limit:
                yield x

    for x in above():
        if x % 2:
            break
    return seen, x


@on_every_tuple
def sequence_patterns(t, i):
    match t:
        case []:
            return "empty"
        case [x] | [x, 0, 0]:
            return x
        case [x, *rest] if x > i:
            return len(rest)
        case [*_, 1, last]:
            return -last


@given([None, 3, 2.5, Mode.BUSY, Mode.DOWN, Job(1), Job(4, Mode.BUSY), Point(1, 1), "x"])
def class_patterns(value):
    match value:
        case None:
            return 0
        case Mode.IDLE | Mode.BUSY:
            return 1
        case Job(size, mode=Mode.BUSY) | Point(x=size):
            return size
        case Job() as job:
            return job.grown()
        case int(n) | float(n) if n > 2.7:
            return n
        case _:
            return value


@given([1, 6, 7, 27])
def collatz(n):
    steps = 0
    while True:
        if n == 1:
            return steps
        n, steps = (3 * n + 1 if n % 2 else n // 2), steps + 1


@given(SMALL)
def variable_that_may_be_unbound(i):
    if i > 0:
        x = i
    assert i != 3, "three"
    return x


@icontract.require(lambda n: n >= 0)
@icontract.snapshot(lambda n: n, name="n")
@icontract.ensure(lambda result, OLD, scale: result < OLD.n + 2 * scale)
def scaled(n, scale=2):
    return n * scale


TRIPLED = functools.partial(scaled, scale=3)


def summed(*terms, **named):
    return sum(terms) + sum(named.values())


def power_of(base, times):
    return 1 if times == 0 else base * power_of(base, times - 1)


given(SMALL)(lambda i: (scaled(i), TRIPLED(i)))
given(SMALL)(lambda i: (summed(i, *(1, 2), k=i, **{"m": 2}), power_of(i, 3)))
given(SMALL)(lambda i: (abs, scaled, Job)[i](i))
given(SMALL)(lambda i: power_of(i) if i > 0 else i.size if i else 0)


@pytest.mark.parametrize(("function", "examples", "may_give_up"), given.all)
def test_agrees_with_python(function, examples, may_give_up):
    assert_agrees(function, examples, may_give_up)
