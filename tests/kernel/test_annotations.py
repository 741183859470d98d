"""Which contracts an annotation declares, and which values they are asked of."""

import linecache
import pickle
from collections import namedtuple
from typing import Annotated, NewType

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.generated import load
from verides.kernel.contracts import Breach, field_contracts
from verides.kernel.keeping import check_value


def broken(value, before=None):
    try:
        check_value(value, before, "it")
    except Breach as breach:
        return str(breach)


@frozen
class Shelf:
    room: int = 1
    pair: tuple[int, vd.Count, str] = (-1, 0, "a")
    boxes: Annotated[NewType("Boxes", vd.Count), vd.Capacity(lambda shelf: shelf.room)] = 0
    spare: Annotated[int | None, vd.Capacity(0)] = None
    count: vd.Count = 0


def test_a_contract_reaches_into_tuples_and_new_types():
    assert broken(Shelf()) is None and broken(Shelf(spare=0)) is None
    assert broken(Shelf(pair=(0, -1, "a"))) == "Shelf.pair is never negative: pair is (0, -1, 'a')"
    assert broken(Shelf(boxes=-1)) == "Shelf.boxes is never negative: boxes is -1"
    assert broken(Shelf(spare=1)).endswith("spare is 1, and its capacity is 0")
    assert "TypeError" in broken(Shelf(count="a"))
    assert broken(namedtuple("Untyped", "x")(-1)) is None


def test_only_what_has_changed_is_checked_again():
    before = Shelf(count=-1, boxes=1, spare=1)
    assert broken(evolve(before, room=2), before) is None
    assert "within capacity" in broken(evolve(before, room=0), before)
    assert broken(before, before) is None and broken((before, 1), (before, 2)) is None
    assert "count is -1" in broken((1, Shelf(count=-1)), (1, Shelf()))
    assert "count is -1" in broken(Shelf(count=-1), namedtuple("Other", "count")(-1))


@pytest.mark.parametrize("limit", [-1, "2", None])
def test_a_capacity_is_a_size_or_a_function(limit):
    with pytest.raises(vd.ModelError, match="a capacity is zero or more"):
        vd.Capacity(limit)


POSTPONED = """
from __future__ import annotations
from typing import Annotated, NamedTuple
import verides as vd

class Unknown(NamedTuple):
    x: Missing

class Counted(NamedTuple):
    x: Missing[vd.Count]

class Capped(NamedTuple):
    x: Annotated[int, vd.Capacity(missing)]

class Varying(NamedTuple):
    x: Annotated[int, vd.Capacity(lambda record: 3)]

def build(limit):
    class Later(NamedTuple):
        x: Annotated[int, vd.Capacity(limit)]

    inner(limit + 1)
    return Later

def inner(limit):
    vd.Model(initial=0)
"""


def test_a_postponed_contract_is_read_or_refused_and_never_dropped():
    module = load(POSTPONED)
    assert field_contracts(module.Unknown) == ()
    for record in (module.Counted, module.Capped):
        with pytest.raises(vd.ModelError, match="cannot be read"):
            field_contracts(record)
    (contract,) = field_contracts(module.Varying)
    source = linecache.getlines(contract.capacity.limit.__code__.co_filename)
    assert source == ["Annotated[int, vd.Capacity(lambda record: 3)]"]
    assert broken(module.build(2)(3)).endswith("its capacity is 2")


def test_a_breach_crosses_processes_and_a_fixed_capacity_reads_no_other_field():
    copy = pickle.loads(pickle.dumps(Breach(contract="c", detail="d")))
    assert str(copy) == "c: d"
    reading = [each.field for each in field_contracts(Shelf) if each.reads_record]
    assert reading == ["boxes"]


def test_a_capacity_within_an_annotated_tuple_is_asked_once_of_each_item():
    @frozen
    class Rows:
        rows: Annotated[tuple[vd.Count, ...], "a remark"] = ()
        three: tuple[vd.Count, int, int] = (0, -1, -1)

    assert len(field_contracts(Rows)) == 2 and broken(Rows((1, 2))) is None
    assert "rows is (1, -2)" in broken(Rows((1, -2)))
