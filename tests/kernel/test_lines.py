"""Queues, stacks and arrays, one operation at a time."""

import pytest

import verides as vd
from verides.kernel.contracts import Breach, Collection

LINE = vd.Queue("abca")


def test_reading():
    assert [LINE[k] for k in (0, 1, 3, -2, -4)] == list("abaca")
    assert ("b" in LINE, "z" in LINE, LINE.count("a"), LINE.count("b")) == (True, False, 2, 1)
    assert (LINE.index("c"), LINE.find("b".__eq__), LINE.find("z".__eq__)) == (2, 1, None)
    for index in (4, -5):
        with pytest.raises(IndexError, match=f"no item {index} among the 4"):
            LINE[index]
    with pytest.raises(ValueError, match="not in the Queue"):
        LINE.index("z")
    with pytest.raises(IndexError, match="Stack is empty"):
        vd.Stack().peek()


def test_editing():
    assert LINE.pop_at(-2) == ("c", vd.Queue("aba"))
    assert [LINE.discard("a"), LINE.discard("z")] == [vd.Queue("bca"), LINE]
    assert (LINE.remove("b"), LINE.push_front("z")) == (vd.Queue("aca"), vd.Queue("zabca"))
    assert ["".join(LINE.insert(k, "z")) for k in (0, 4)] == ["zabca", "abcaz"]
    for index in (-1, 5):
        with pytest.raises(IndexError, match="no place"):
            LINE.insert(index, "z")
    assert vd.Stack("ab").push("c").pop() == ("c", vd.Stack("ab"))
    assert vd.Array("ab").set(-1, "z") == vd.Array("az")


def test_a_line_is_full_at_its_capacity():
    assert [vd.Queue("a", capacity=n).full for n in (None, 2, 1)] == [False, False, True]
    assert vd.Queue(capacity=0).full
    with pytest.raises(NotImplementedError):
        len(Collection())


def test_equal_priorities_leave_in_order_of_arrival_and_the_default_is_zero():
    line = vd.PriorityQueue().push("c", 1).push("a").push("b", 0).push("d", 1).push("z", -1)
    assert repr(line.push("e", 2).push("m", 0.5)) == f"PriorityQueue({list('zabmcde')})"
    assert line.pop()[1].push("y", -0.5).peek() == "y"


def test_nothing_mutable_enters():
    for enter in (vd.PriorityQueue().push, LINE.push, lambda x: vd.Array("a").set(0, x)):
        with pytest.raises(Breach, match="immutable"):
            enter([])
