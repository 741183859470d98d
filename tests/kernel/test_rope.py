"""Ropes with nodes of four, so that a few dozen items make a deep tree."""

import pickle

import pytest

from verides.kernel import rope as ropes
from verides.kernel.rope import Branch, appended, deleted, inserted, rank, replaced, rope


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    monkeypatch.setattr(ropes, "WIDTH", 4)
    monkeypatch.setattr(ropes, "SHORT", 4)


def shape(node):
    return len(node) if isinstance(node, tuple) else [shape(child) for child in node.children]


def test_a_node_is_cut_in_halves_only_when_it_overflows():
    assert [shape(rope(range(n))) for n in (4, 5, 16, 17)] == [4, [4, 1], [4] * 4, [[4] * 4, [1]]]
    grown, shapes = (), []
    for item in range(13):
        grown = inserted(grown, item, item)
        shapes.append(shape(grown))
    assert shapes[3:5] == [4, [4, 1]]
    assert shapes[7:9] == [[4, 4], [4, 2, 3]]
    assert shapes[11:] == [[4, 2, 2, 4], [[4, 2], [2, 2, 3]]]


def test_a_lone_tuple_may_be_longer_than_a_leaf(monkeypatch):
    monkeypatch.setattr(ropes, "SHORT", 6)
    for grow in (appended, lambda items, item: inserted(items, len(items), item)):
        assert grow(rope(range(5)), 5) == rope(range(6)) == (0, 1, 2, 3, 4, 5)
        longer = grow(rope(range(6)), 6)
        assert (shape(longer), tuple(grow(longer, 7))) == ([4, 3], tuple(range(8)))


def test_a_branch_with_one_child_left_gives_way_to_it():
    assert shape(deleted(Branch(((0,), (1, 2))), 0)) == 2
    assert shape(deleted(Branch(((0, 1), (2,))), 2)) == 2
    assert shape(deleted(Branch(((0,), (1,), (2,))), 1)) == [1, 1]
    assert deleted(Branch(((0,),)), 0) == ()


def test_every_edit_at_every_place_is_that_of_a_tuple():
    items = tuple(range(0, 42, 2))
    whole = rope(items)
    for at, item in enumerate(items):
        assert (whole[at], rank(whole, item), rank(whole, item - 1)) == (item, at, at)
        assert tuple(inserted(whole, at, -1)) == (*items[:at], -1, *items[at:])
        assert tuple(replaced(whole, at, -1)) == (*items[:at], -1, *items[at + 1 :])
        assert tuple(deleted(whole, at)) == items[:at] + items[at + 1 :]


def test_a_rope_is_the_value_of_its_tuple():
    items = tuple(range(9))
    assert {rope(items)} == {items} == {pickle.loads(pickle.dumps(rope(items)))}
    assert rope(items) != items[1:] and rope(items) != list(items)


def test_a_full_branch_is_not_cut():
    grown = inserted(Branch(((0,), (1,), (2, 3, 4, 5))), 6, 6)
    assert shape(grown) == [1, 1, 2, 3]
    assert len(shape(inserted(Branch((Branch(((0,), (1,), (2, 3, 4, 5))), (7,))), 5, 6))) == 2
