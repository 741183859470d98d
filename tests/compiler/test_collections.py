"""Means, and the containers of `collections`, against Python's own answers."""

import math
import random
import statistics
from collections import Counter, UserList, defaultdict, deque

import numpy as np
import pytest

from tests.compiler.twin import Cases, assert_agrees, compiled
from verides.compiler import Unsupported

given = Cases()
SMALL = [-1, 0, 1, 3]
RAGGED = [(), (1,), (2, 0, 2, 1), (3, 0, 0, 1, 1)]
DEMAND, LEAD_TIMES, LINE = Counter(a=2, b=1), defaultdict(int, {1: 5}), deque([1])
ONES = UserList([1])


def awkward_floats(count):
    """Few bits at far-apart places, so that sums cancel and land on ties or just beside them."""
    chance = random.Random(1)

    def number():
        if chance.random() < 0.2:
            return chance.uniform(-9, 9)
        return chance.randint(-7, 7) * 2.0 ** chance.choice([0, 0, -51, -52, -53, -105, -160])

    return [tuple(number() for _ in range(chance.randint(1, 6))) for _ in range(count)]


TIES = [(3.0, 3 * 2.0**-53, tiny) for tiny in (0.0, 2.0**-200, -(2.0**-200))]
TIES += [(1.0, 2.0**-53, tiny) for tiny in (0.0, 2.0**-200, -(2.0**-200))]
EXTREMES = [(1.0,), (math.inf, 1.0), (math.nan,), (1e308, 1e308), (5e-324, 0.0), (2**60 + 1, 0.5)]


def means(t):
    return math.fsum(t), statistics.fmean(x for x in t), statistics.mean(t)


given([(), (-0.0,), (1, 2.5), (True, 2), (1, 3), *TIES, *awkward_floats(150)])(means)
given(EXTREMES, may_give_up=True)(means)
given(RAGGED)(lambda t: (statistics.mean(t), statistics.median(t)))
given([(1, 2), (1, "2")], may_give_up=True)(lambda t: statistics.fmean(t))
given(RAGGED[1:])(lambda t: (np.mean(t), np.sum(t), np.mean([x > 0 for x in t])))
UNEVEN = [tuple(math.tan(n + k) for k in range(n)) for n in (1, 7, 8, 21, 128, 129, 700)]
given([*UNEVEN, (-0.0,), (1, 0.1), (math.inf, 1.0)])(lambda t: (np.mean(t), np.sum(t)))
given([-800, -0.3, 0, 2, 11.7])(lambda x: (np.exp(x), np.log(abs(x) + 1), np.tanh(x), np.sin(x)))
given([(1, 2), (2**53, 1, 1), ()], may_give_up=True)(lambda t: (np.mean(t), np.sum(t)))


@given(RAGGED, SMALL, [None, -1, 0, 3])
def window(t, i, most):
    line = deque(t, maxlen=most)
    line.append(i)
    line.rotate(i)
    seen = tuple(line)
    line.appendleft(7)
    line.extendleft((8, 9))
    line.extend(len(line) for _ in range(2))
    return seen, tuple(reversed(line.copy())), line.maxlen, i in line, line.count(2), bool(line)


@given(RAGGED, SMALL, [None, 4])
def edits_of_a_deque(t, i, most):
    line = deque(t, most)
    line.insert(i, 5)
    line[i] += 1
    line.remove(1)
    line.reverse()
    del line[0]
    return line.index(0), line.pop(), line.popleft(), tuple(line)


@given(RAGGED)
def round_robin(t):
    line, turns = deque(enumerate(t)), ()
    while line:
        job, work = line.popleft()
        turns += (job,)
        if work > 1:
            line.append((job, work - 1))
    return turns


@given(RAGGED, may_give_up=True)
def changed_on_the_way(t):
    line = deque(t)
    for item in line:
        if item == 3:
            line.append(line.pop())
    return len(line)


@given(RAGGED, SMALL)
def tally(t, i):
    counts = Counter(t)
    counts[i] += 2
    del counts[0]
    counts.subtract((1, 7))
    asked = counts[9], counts.get(9), 9 in counts, len(counts), counts.total()
    return asked, tuple(counts), tuple(counts.most_common()), tuple(counts.most_common(i + 2))


@given(RAGGED, SMALL)
def stock(t, i):
    have, need = Counter(t), Counter({1: i, 5: -1, 6: True})
    spare = have.copy()
    spare.update(need)
    return tuple((have - need).items()), tuple((have + need).items()), spare.pop(2), len(have)


@given(RAGGED, SMALL)
def totals(t, i):
    load, other = defaultdict(float), defaultdict(lambda: i, {1: 2})
    for position, item in enumerate(t):
        load[item] += position
    asked = load.get(i), i in load, load[i], other.copy()[3], other[i], other.pop(1)
    return asked, tuple(dict(load).items()), len(other), load.pop(0)


@given(SMALL, SMALL)
def groups(i, j):
    found = defaultdict(list)
    for item in (i, j, 1):
        found[item % 2].append(item)
    return tuple(found[0]), tuple(found[1])


@given(RAGGED)
def groups_in_a_loop(t):
    found = defaultdict(tuple)
    for item in t:
        found[item % 2] += (item,)
    return tuple(found.items())


@given([(("a", 1), ("b", 0)), (("a", 0), ("b", 5))], ["a", "b", "c"])
def levels_kept_as_pairs(pairs, product):
    levels = dict(pairs)
    levels[product] -= 1
    return tuple(levels.items())


given(["a", "c"], SMALL)(lambda k, i: (DEMAND[k], LEAD_TIMES.get(i), defaultdict(None, a=1)[k]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("function", "examples", "may_give_up"), given.all)
def test_agrees_with_python(function, examples, may_give_up):
    assert_agrees(function, examples, may_give_up)


def adds_in_place(i):
    counts = alias = Counter()
    counts += Counter([i])
    return len(alias)


def spoils_a_generator(i):
    line = deque([i])
    doubled = (2 * item for item in line)
    line.append(i)
    return sum(doubled)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda i: np.arcsin(i), "use math.asin,"),
        (lambda i: np.arctan(i), "use math.atan,"),
        (lambda i: statistics.mean([np.float64(i)]), "use statistics.fmean"),
        (lambda i: LINE[i], "vd.Queue"),
        (lambda i: Counter([i]) == {1: 1}, "=="),
        (lambda i: [i] == ONES, "=="),
        (lambda i: Counter([i]) <= DEMAND, "compare their counts"),
        (lambda i: tuple(reversed(Counter([i]))), "reverse tuple"),
        (adds_in_place, "write x = x"),
        (spoils_a_generator, "make the generator a tuple"),
    ],
)
def test_a_refusal_says_what_to_write(function, advice):
    with pytest.raises(Unsupported, match=advice):
        compiled(function, [(1,)])
