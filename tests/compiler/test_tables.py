"""Large constant tables are data: their code is of one size, and answers as Python does."""

import datetime
import enum
from collections import Counter, defaultdict
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pytest
from attrs import evolve

import verides as vd
from tests.compiler.interpreter import Failed
from tests.compiler.twin import answer, assert_agrees, compiled
from tests.native.twins import agree
from verides.compiler import Unsupported, compile_model
from verides.compiler.actions import Exit

Mode = enum.Enum("Mode", "ROAD RAIL")


class Site(NamedTuple):
    name: str
    roads: list


class Settings:
    def __init__(self, rate):
        self.rate = rate

    def cost(self, amount):
        return self.rate * amount


def readers(n):
    lists = [[(k * 7 + j) % n for j in range(k % 4)] for k in range(n)]
    names = [f"S{k}" for k in range(n)]
    sparse = {3 * k - 5: row for k, row in reversed(list(enumerate(lists)))}
    weights = [{j: j / 2 for j in row} for row in lists]
    pairs = {(names[k], mode, k % 3): k for k in range(n) for mode in Mode}
    sites, settings = list(map(Site, names, lists)), [*map(Settings, range(n - 1)), None]
    onward, odd = dict(zip(names[1:], names, strict=False)), set(names[1::2])
    rigs, sets = settings[:-1], list(map(set, lists))
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(k) for k in range(n)]
    return [
        lambda a, b: (rigs[a].cost(b), b in sets[a], days[a].day),
        lambda a, b: (names[a] < names[b], names[a] >= names[b], min(names[a], "S3")),
        lambda a, b: lists[a][b],
        lambda a, b: (sum(lists[a]), len(lists[a]), b in lists[a]),
        lambda a, b: (a in sparse, tuple(sparse.get(a, ()))),
        lambda a, b: sparse[a][b],
        lambda a, b: (weights[a].get(b), b in weights[a], [*weights[a].items()][:1] == []),
        lambda a, b: weights[a][b],
        lambda a, b: pairs[names[a], Mode.RAIL if b else Mode.ROAD, b],
        lambda a, b: (sites[a].name, sites[a].roads[b]),
        lambda a, b: settings[a].rate + b,
        lambda a, b: (onward[names[a]] == names[b], names[a] in odd, f"to {names[a]}"),
    ]


@pytest.mark.parametrize("which", range(12))
def test_a_table_answers_as_python_does_in_code_of_one_size(which):
    examples = [(a, b) for a in (-5, -1, 0, 1, 2, 7, 19, 52, 999) for b in (0, 1, 2, 7, 9)]
    assert_agrees(readers(20)[which], examples)
    small, large = (compiled(readers(n)[which], examples[:1]).events[0].fire for n in (36, 44))
    assert len([*small.instructions]) == len([*large.instructions])


def test_a_key_of_another_type_finds_its_equal():
    squares = {k: k * k for k in range(20)}
    assert_agrees(lambda key: squares.get(key), [(1,), (True,), (2.0,), (2.5,), (None,), ("a",)])
    by_float = {float(k): k for k in range(20)}
    assert_agrees(lambda key: by_float.get(key), [(1,), (25,)])


@pytest.mark.parametrize("size", [3, 20])
def test_a_defaultdict_is_read_until_a_key_is_missing(size):
    roads = defaultdict(list, {k: [k + 1] for k in range(size)})
    assert_agrees(lambda k: roads[k][0], [(0,), (2,)])
    with pytest.raises(Failed) as failure:
        answer(compiled(lambda k: roads[k][0], [(0,)]), (size,))
    assert failure.value.contract is Exit.UNMODELLED
    assert len(roads) == size


def test_a_view_of_a_counter_raises_no_error_for_a_missing_key():
    counts = MappingProxyType(Counter({1: 5}))
    assert_agrees(lambda k: counts[k], [(1,), (2,)], may_give_up=True)


def test_the_methods_of_a_row_of_an_array():
    grid = np.array([[0.1, 0.7, 0.2], [3.0, -1.0, 2.5]])

    def summary(k):
        row = grid[k]
        return row.sum(), row.mean(), row.min(), row.max(), row.argmin(), row.argmax()

    assert_agrees(summary, [(0,), (1,), (2,)])


def test_thousands_of_names_run_natively():
    names = [f"S{k}" for k in range(1100)]
    roads = {name: [names[k // 2], names[(k * 3 + 1) % 1100]] for k, name in enumerate(names)}

    def hop(at, now, *, way=vd.draw(vd.DiscreteUniform(low=0, high=1))):
        onward = vd.schedule(hop, after=vd.Exponential(mean=1), stream=("road", at))
        return roads[at][way], [onward, vd.count("visits", key=at), vd.observe(f"{at}.way", way)]

    agree(vd.Model(initial="S9", events=[hop], start=[vd.schedule(hop)]), events=100)


def test_a_dict_of_the_state_with_many_names():
    names = [f"S{k}" for k in range(70)]

    def sell(stock, now, *, k=vd.draw(vd.DiscreteUniform(low=0, high=69))):
        return {**stock, names[k]: stock[names[k]] + stock.get(names[-k], 0)}, again

    again = [vd.schedule(sell, after=1)]
    agree(vd.Model(initial=dict.fromkeys(names, 1), events=[sell], start=again), events=50)


def test_a_snapshot_keeps_a_name_that_the_compiled_model_never_held():
    def turn(job, now):
        effects = [vd.observe("is_b", job == ("b",)), vd.schedule(turn, after=1)]
        return None if job else ("a",), effects

    model = vd.Model(initial=None, events=[turn], start=[vd.schedule(turn)])
    agree(model, evolve(vd.start(model), state=("b",)), events=3)


def test_names_that_grow_without_end_are_still_refused():
    def grow(word, now, *, up=vd.draw(vd.Bernoulli(p=0.5))):
        return word + "a" if up else word + "b", [vd.schedule(grow, after=1)]

    with pytest.raises(Unsupported, match="endless"):
        compile_model(vd.Model(initial="", events=[grow], start=[vd.schedule(grow)]))


def test_a_row_of_a_table_cannot_be_changed():
    rows = [[k] for k in range(20)]
    with pytest.raises(Unsupported, match="outlives"):
        compiled(lambda a: rows[a].append(1), [(1,)])


def test_a_set_keeps_each_item_once_whether_or_not_they_rise():
    def sizes(a, b, c):
        return len({a, b, c}), len(frozenset(x for x in (a, b, c, *range(3))))

    assert_agrees(sizes, [(1, 2, 3), (1, 1, 2), (2, 1, 2), (0, True, 1), (-1, None, -1), (5, 7, 5)])


@pytest.mark.parametrize(
    "change",
    [
        lambda d, n: {k: v + 1 for k, v in d.items() if k != n},
        lambda d, n: dict.fromkeys(d, n),
        lambda d, n: {k: k for k in range(n)},
        lambda d, n: {v: k for k, v in d.items()},
        lambda d, n: {k: n for k, k in d.items()},
        lambda d, n: dict.fromkeys(d.values(), n),
        lambda d, n: {k: j for k in d for j in range(n)},
    ],
)
def test_a_dict_comprehension_keeps_each_key_once(change):
    def changed(n):
        return tuple(change({k % 4: k // 2 for k in range(n)}, n % 3).items())

    assert_agrees(changed, [(0,), (2,), (4,), (8,)])
