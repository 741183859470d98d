"""A dict in the state is frozen, checked and told of by key."""

import enum
import operator
import pickle
from collections import Counter
from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated

import pytest
from attrs import frozen

import verides as vd
from tests.kernel.rigs import final_state, violation_of
from verides.kernel.contracts import Breach
from verides.kernel.fields import brief, by_path, changes, leaves, said
from verides.kernel.keeping import check_value
from verides.kernel.mappings import FrozenDict
from verides.kernel.sets import SortedSet, as_kept, needs_keeping


class Colour(enum.Enum):
    RED = 1


@frozen
class Shop:
    stock: Annotated[dict[str, vd.Count], vd.Capacity(2)]


@frozen
class Box:
    item: object


def becoming(initial, then):
    def change(s, now):
        return then, []

    return vd.Model(initial=initial, events=[change], start=[vd.schedule(change)])


def test_a_frozen_dict_is_a_value():
    kept = as_kept({"a": 1, "b": MappingProxyType({"c": 2})})
    assert type(kept) is type(kept["b"]) is FrozenDict
    assert hash(kept) == hash(as_kept({"b": {"c": 2}, "a": 1}))
    copy = pickle.loads(pickle.dumps(kept))
    assert type(copy) is FrozenDict and copy == {"a": 1, "b": {"c": 2}}
    for change in (lambda: operator.setitem(kept, "a", 2), kept.clear, lambda: kept.pop("a")):
        with pytest.raises(TypeError, match="cannot change in place"):
            change()


def test_a_new_dict_can_be_made_from_its_keys():
    kept = as_kept({"a": 1})
    assert kept.fromkeys(kept, 0) == {"a": 0}


def test_each_step_freezes_the_dicts_of_a_state_that_starts_with_one():
    assert [needs_keeping(as_kept(s)) for s in [(1, Box({})), (1, Box(2))]] == [True, False]
    state = final_state(becoming(Shop({}), Shop({"a": 1, "b": 0})))
    assert type(state.stock) is FrozenDict and state.stock == {"a": 1, "b": 0}
    assert "Only a field that starts as a dict" in violation_of(becoming(0, {})).detail


@pytest.mark.parametrize(
    ("stock", "words"), [({"a": -1}, "never negative"), ({"a": 1, "b": 1, "c": 1}, "capacity")]
)
def test_the_contracts_of_a_dict_hold_for_its_values_and_its_size(stock, words):
    assert words in violation_of(becoming(Shop({}), Shop(stock))).contract


@dataclass
class Loose:
    pass


class Opaque:
    pass


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (FrozenDict(a=[]), "Use a tuple"),
        (FrozenDict({Opaque(): 1}), "holds a Opaque"),
        (Loose(), "@dataclass(frozen=True)"),
        (Counter(), "Use a plain dict"),
    ],
)
def test_what_can_change_in_place_is_refused_with_its_mend(value, words):
    with pytest.raises(Breach) as caught:
        check_value(value, FrozenDict(a=1), "the state")
    assert words in caught.value.detail


@pytest.mark.parametrize("holder", [int, Box, lambda n: (0, n), lambda n: FrozenDict(a=n)])
def test_an_integer_may_have_a_million_bits_wherever_it_is(holder):
    least_refused = 1 << 1_048_576
    check_value(holder(least_refused - 1), None, "the state")
    with pytest.raises(vd.LimitError, match="an integer of over 1,048,576 bits"):
        check_value(holder(least_refused), None, "the state")


def test_an_integer_too_long_to_print_is_shown_as_a_float_would_be():
    assert brief(10**5000) == "1.000000e+5000"
    assert "e+" not in brief(2**14_000 - 1) and "e+4214" in brief(2**14_000)


def test_a_dict_has_a_field_for_each_key_if_all_are_names():
    assert leaves(as_kept({"a": 1})) == {"state['a']": 1}
    assert leaves(as_kept(Box({Colour.RED: Box(2)}))) == {"item[Colour.RED].item": 2}
    for whole in ({}, {"a": 1, 2: 3}, dict.fromkeys(map(str, range(2001)))):
        assert leaves(FrozenDict(whole)) == {"state": whole}
    assert len(leaves(as_kept(dict.fromkeys(map(str, range(2000)))))) == 2000


def test_a_change_is_told_by_key_while_the_keys_stay_the_same():
    before = Box({"a": 1, "b": 2})
    assert list(changes(before, Box({"a": 1, "b": 3}))) == [("item['b']", 2, 3)]
    assert list(changes(before, Box({"a": 1}))) == [("item", before.item, {"a": 1})]


def test_columns_open_records_and_nothing_else():
    assert by_path(Box(Box((1, 2)))) == {"item.item": (1, 2)}
    assert by_path(Box(Shop({"a": 1})), whole=(Shop,)) == {"item": Shop({"a": 1})}
    assert by_path(3) == {"state": 3}
    assert [said(value) for value in [(1,), [1], (1, 2)]] == ["(1,)", "[1]", "(1, 2)"]


def test_only_what_is_new_in_a_state_is_kept_afresh():
    first = as_kept(({"a": (frozenset({1}),), "b": {"c": 1}}, frozenset({2})))
    changed = ({**first[0], "b": {"c": frozenset({3})}, "d": {}}, frozenset({2}), {"e": 4})
    kept = as_kept(changed, first)
    assert kept == changed and kept[0]["a"] is first[0]["a"]
    mappings, sets = (kept[0], kept[0]["b"], kept[0]["d"], kept[2]), (kept[0]["b"]["c"], kept[1])
    assert ({*map(type, mappings)}, {*map(type, sets)}) == ({FrozenDict}, {SortedSet})
    loose = ({"a": 1},)
    assert as_kept(loose, loose) is loose
