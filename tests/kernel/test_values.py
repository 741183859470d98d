"""Queues, arrays and sets, held against Python's own."""

import enum
import math
import operator
import pickle
import random
from bisect import bisect_left

import pytest
from attrs import evolve, frozen
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.kernel.rigs import run
from verides.kernel.rope import SHORT, WIDTH, Branch, deleted, inserted, rank, replaced, rope

# Around the sizes at which a rope gains a level.
sizes = st.sampled_from([0, 1, SHORT - 1, SHORT, SHORT + 1, WIDTH**2, WIDTH**2 + 1])
verbs = st.sampled_from(["push", "push", "push_front", "pop", "pop_at", "remove", "discard"])


@pytest.mark.parametrize(("kind", "end"), [(vd.Queue, 0), (vd.Stack, -1)])
@given(size=sizes, edits=st.lists(st.tuples(verbs, st.integers(-40, 40)), max_size=60))
def test_a_line_behaves_as_a_list_and_old_versions_never_change(kind, end, size, edits):
    line, mirror = kind(range(size)), list(range(size))
    history = []
    for verb, n in edits:
        history.append((line, list(mirror)))
        if verb in ("push", "push_front") and hasattr(line, verb):
            line = getattr(line, verb)(n)
            mirror.insert(len(mirror) if verb == "push" else 0, n)
        elif verb == "pop" and mirror:
            assert line.peek() == mirror[end]
            item, line = line.pop()
            assert item == mirror.pop(end)
        elif verb == "pop_at" and -len(mirror) <= n < len(mirror):
            item, line = line.pop_at(n)
            assert item == mirror.pop(n)
        elif verb == "discard" or (verb == "remove" and n in mirror):
            line = getattr(line, verb)(n)
            if n in mirror:
                mirror.remove(n)
        assert (len(line), bool(line), n in line) == (len(mirror), bool(mirror), n in mirror)
    assert all(list(old) == then for old, then in history)
    assert line == kind(mirror) == pickle.loads(pickle.dumps(line))
    assert hash(line) == hash(kind(mirror))


@given(st.lists(st.integers(0, 3) | st.none(), max_size=150))
def test_a_priority_queue_is_a_stable_sort(edits):
    line, mirror = vd.PriorityQueue(), []
    for number, priority in enumerate(edits):
        if priority is not None:
            line, mirror = line.push(number, priority), sorted([*mirror, (priority, number)])
        elif mirror and number % 2:
            item, line = line.pop()
            assert item == mirror.pop(0)[1]
        elif mirror:
            line = line.remove(mirror.pop(len(mirror) // 2)[1])
    assert list(line) == [number for _, number in mirror]
    assert pickle.loads(pickle.dumps(line)) == line


@given(sizes, st.lists(st.tuples(st.integers(-40, 40), st.integers(0, 3))))
def test_an_array_behaves_as_a_list(size, edits):
    row, mirror = vd.Array([0] * size), [0] * size
    for index, item in edits:
        if -size <= index < size:
            row, mirror[index] = row.set(index, item), item
            assert (row[index], row.index(item)) == (item, mirror.index(item))
            assert row.count(item) == mirror.count(item)
        else:
            with pytest.raises(IndexError):
                row.set(index, item)
    assert list(row) == mirror
    assert list(reversed(row)) == mirror[::-1]


def depth(items):
    return 1 + max(map(depth, items.children)) if isinstance(items, Branch) else 0


def test_a_rope_stays_right_and_shallow_as_it_grows_churns_and_drains():
    chance, items, mirror = random.Random(1), rope(()), []
    for growth in (0.9, 0.5, 0.1):
        for n in range(5000):
            at = chance.choice([0, len(mirror), chance.randint(0, len(mirror))])
            if chance.random() < growth or not mirror:
                items = inserted(items, at, n)
                mirror.insert(at, n)
            else:
                at = min(at, len(mirror) - 1)
                items = deleted(replaced(items, at, -1), at)
                del mirror[at]
        assert list(items) == [items[at] for at in range(len(items))] == mirror
        assert depth(items) <= 2


@given(sizes, st.integers(-1, 2 * WIDTH**2 + 2))
def test_rank_finds_what_bisection_finds(size, item):
    evens = range(0, 2 * size, 2)
    assert rank(rope(evens), item) == bisect_left(evens, item)


@pytest.mark.parametrize("line", [vd.Queue(), vd.Stack(), vd.PriorityQueue()])
def test_taking_what_is_not_there_is_an_error(line):
    for take in (line.pop, line.peek, lambda: line.pop_at(0), lambda: line[-1]):
        with pytest.raises(IndexError):
            take()
    with pytest.raises(ValueError, match="is not in"):
        line.remove(1)
    assert line.find(bool) is None


@pytest.mark.parametrize("kind", [vd.Queue, vd.Stack, vd.PriorityQueue])
def test_a_capacity_survives_every_edit(kind):
    line = kind(capacity=2).push(1).push(2)
    assert line.full
    assert not line.pop()[1].full
    assert line.remove(1).push(3).full


def test_a_priority_cannot_be_nan():
    with pytest.raises(ValueError, match="NaN"):
        vd.PriorityQueue().push("job", math.nan)


@frozen
class Crew:
    idle: frozenset


def held(members):
    """The set as a model's events get it, after an event has built it afresh."""

    def rebuild(s, now):
        return (evolve(s[0], idle=frozenset(members)),), []

    model = vd.Model(initial=(Crew(frozenset()),), events=[rebuild], start=[vd.schedule(rebuild)])
    return run(model).snapshot.state[0].idle


def test_equal_sets_in_a_state_iterate_alike():
    shift = enum.Enum("Shift", "EARLY LATE NIGHT")
    assert list(held([8, 0, 16])) == list(held([16, 0, 8])) == [0, 8, 16]
    assert list(held(shift)) == list(shift)
    assert list(held([("b", 1), ("a", 10), ("a", 9)])) == [("a", 9), ("a", 10), ("b", 1)]
    assert list(pickle.loads(pickle.dumps(held("edcba")))) == list("abcde")


@pytest.mark.parametrize("combine", [operator.and_, operator.or_, operator.sub, operator.xor])
def test_sets_made_from_a_held_set_are_right_and_sorted_too(combine):
    ours, theirs = frozenset("abcdefgh"), frozenset("efghijkl")
    assert list(combine(held(ours), theirs)) == sorted(combine(ours, theirs))
    assert list(combine(theirs, held(ours))) == sorted(combine(theirs, ours))
