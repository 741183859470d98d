"""A number within a field's bounds is passed without asking its contracts. Nothing else is."""

import math
from typing import Annotated

import pytest
from attrs import frozen

import verides as vd
from verides.kernel import keeping
from verides.kernel.contracts import MOST_BITS, Breach
from verides.kernel.keeping import check_value

NUMBERS = [-1, -0.5, 0, 0.0, 0.5, 1, 1.5, 2, 3, 2**30, 2**31, math.inf, math.nan]
KINDS = {
    "free": (float, lambda x: True),
    "count": (vd.Count, lambda x: x >= 0),
    "capacity": (Annotated[float, vd.Capacity(1.5)], lambda x: x <= 1.5),
    "no room": (Annotated[vd.Count, vd.Capacity(0)], lambda x: x == 0),
    "tight first": (Annotated[vd.Count, vd.Capacity(1), vd.Capacity(3)], lambda x: 0 <= x <= 1),
    "tight last": (Annotated[vd.Count, vd.Capacity(3), vd.Capacity(1)], lambda x: 0 <= x <= 1),
    "computed": (Annotated[float, vd.Capacity(lambda record: -1)], lambda x: x <= -1),
    "optional": (Annotated[float, vd.Capacity(0)] | None, lambda x: x <= 0),
    "not a number": (tuple[vd.Count, ...], lambda x: False),
}


def record_of(hint):
    @frozen
    class Record:
        x: hint

    return Record


def keeps(value, before):
    try:
        check_value(value, before, "the state")
    except Breach:
        return False
    return True


@pytest.mark.parametrize("name", KINDS)
def test_a_number_is_judged_by_its_fields_contracts_whether_new_or_changed(name):
    hint, allows = KINDS[name]
    record = record_of(hint)
    for before in (None, record(None)):
        assert [keeps(record(x), before) for x in NUMBERS] == list(map(allows, NUMBERS))


def test_a_new_record_may_not_leave_a_count_empty():
    assert not keeps(record_of(vd.Count)(None), None)


@pytest.mark.parametrize(
    ("name", "safe"), [("free", [0, 9.5]), ("count", [0, 2**29]), ("capacity", [0.0, 1, 1.5])]
)
def test_a_number_within_bounds_costs_no_call(monkeypatch, name, safe):
    record = record_of(KINDS[name][0])
    monkeypatch.setattr(keeping, "check_value", None)
    monkeypatch.setattr(keeping, "_check_contracts", None)
    assert all(keeps(record(x), record(None)) for x in safe)


def test_a_value_with_no_contracts_is_asked_none(monkeypatch):
    monkeypatch.setattr(keeping, "_check_contracts", None)
    law = vd.Exponential(mean=1)
    assert keeps(law, None) and keeps(law, vd.Exponential(mean=2))


def test_an_integer_in_a_tuple_may_have_so_many_bits_and_no_more():
    assert keeps((2**MOST_BITS - 1,), None)
    with pytest.raises(vd.LimitError, match="an integer of over"):
        keeps((2**MOST_BITS,), None)


@pytest.mark.parametrize(
    "edit",
    [
        lambda item: vd.Queue().push(item),
        lambda item: vd.Queue().push_front(item),
        lambda item: vd.Queue([1]).insert(1, item),
        lambda item: vd.Stack().push(item),
    ],
)
def test_every_way_into_a_line_checks_the_item(edit):
    with pytest.raises(Breach, match="an item holds a list"):
        edit([])


@pytest.mark.parametrize("kind", [vd.Queue, vd.Stack])
def test_an_empty_line_says_so(kind):
    with pytest.raises(IndexError, match=f"the {kind.__name__} is empty"):
        kind().pop()
