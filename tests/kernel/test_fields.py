"""States as short text, and the changes between two."""

import enum
from typing import Any, NamedTuple

import pytest
from attrs import frozen

import verides as vd
from verides.kernel.contracts import Collection
from verides.kernel.fields import altered, brief, changes, cut, flattened, said, said_state
from verides.kernel.records import assemble, record_class, shown_fields, terse


class Light(enum.Enum):
    RED = 1


@frozen
class Pair:
    a: Any = None
    b: Any = None


@frozen
class Marking:
    extra: Any

    def __parts__(self):
        return {"idle": 2, "extra": self.extra}


class Lookup(dict, Collection):
    pass


class Bare(Collection):
    def __len__(self):
        return 1

    def keys(self):
        return ["k"]

    def items(self):
        return [("k", 1)]


def of_notation(module, name, **fields):
    """A record of a class that says it comes from one of the notations."""
    kind = NamedTuple(name, [(field, Any) for field in fields])
    kind.__module__ = f"verides.{module}"
    return kind(**fields)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Light.RED, "RED"),
        (2.0, "2"),
        (1 / 3, "0.333333333333"),
        (0.1 + 0.2, "0.30000000000000004"),
        (0.12345 + 1e-15, repr(0.12345 + 1e-15)),
        (0.123456 + 1e-15, "0.123456"),
        (None, "None"),
        ("a", "'a'"),
        (len, "len"),
        (object(), "<object object>"),
        (vd.Exponential(mean=2), "Exponential(mean=2.0)"),
        (Pair(1, Light.RED), "Pair(a=1, b=RED)"),
        (vd.Queue([1, 2]), "[1, 2]"),
        (frozenset({"b", "a"}), "{'a', 'b'}"),
        ({"k": (1, [2])}, "{'k': (1, [2])}"),
        (Bare(), "{'k': 1}"),
        (tuple(range(8)), "(0, 1, 2, 3, 4, 5, 6, 7)"),
        (tuple(range(1200)), "(0, 1, 2, 3, 4, 5, 6, 7, … 1,200 in all)"),
        (["x" * 58] * 3, f"['{'x' * 58}', '{'x' * 58}', … 3 in all]"),
        (["x" * 58, "x" * 59], f"['{'x' * 58}', … 2 in all]"),
        (["x" * 200], f"['{'x' * 200}']"),
        ([[[[1, [2]]]]], "[[[[1, …]]]]"),
        (of_notation("flow", "Waiting", token=3, place=1), "3"),
        (of_notation("flow", "Pool", busy=1, down=None), "Pool(busy=1)"),
        (of_notation("flow", "Token", entity=Pair(1), born=2), "entity(a=1, born=2)"),
        (of_notation("flow", "Token", entity=7, born=None), "entity(entity=7)"),
        (of_notation("nets", "Job", token=1, entity=None), "Job(token=1, entity=None)"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_said_shortly(value, text):
    assert said(value) == text


def test_each_level_of_nesting_costs_one_of_depth():
    inner = (((1,),),)
    assert said({inner: inner}, 3) == "{((…,),): ((…,),)}"
    assert said(frozenset({inner}), 3) == "{((…,),)}"
    assert said(Pair(inner), 3) == "Pair(a=((…,),), b=None)"
    assert said(of_notation("flow", "Token", entity=inner), 3) == "entity(entity=((…,),))"


def test_a_state_is_flattened_to_its_fields():
    state = Pair(Pair(vd.Array([1, 2]), (3, 4)), (vd.Queue([5]), vd.Queue()))
    assert flattened(state) == {
        "a.a[0]": "1",
        "a.a[1]": "2",
        "a.b": "(3, 4)",
        "b[0]": "[5]",
        "b[1]": "[]",
    }
    assert flattened(3) == {"state": "3"}
    assert flattened(vd.Array([3])) == {"state[0]": "3"}
    assert flattened(Pair(vd.Array(), (vd.Queue(), 1))) == {"a": "[]", "b": "([], 1)"}
    assert [len(flattened(vd.Array([0] * size))) for size in (2000, 2001)] == [2000, 1]


def test_a_marking_shows_who_is_in_each_place():
    assert flattened(Marking(Pair(1, 2))) == {"idle": "2", "in a": "1", "in b": "2"}
    assert flattened(Pair(Marking(Pair(1)), Marking(5))) == {
        "a.idle": "2",
        "a.in a": "1",
        "a.in b": "None",
        "b.idle": "2",
        "b.extra": "5",
    }


def test_long_text_is_cut_in_the_middle():
    assert cut("x" * 160) == "x" * 160
    assert cut("a" * 80 + "--" + "z" * 79) == "a" * 80 + "…" + "z" * 79


def test_a_notation_hides_its_bookkeeping_and_a_modeller_sees_their_own_repr():
    made = record_class("Net", ["seen", "hidden"], ["hidden"])
    assert said_state(made((((((1,),),),),), 2)) == "Net(seen=((((…,),),),))"
    assert len(said_state(made(Pair("x" * 200, "y" * 200), 2))) == 320
    assert said_state(Pair(2.0)) == "Pair(a=2.0, b=None)"


def test_a_terse_record_leaves_out_its_empty_fields():
    short = terse(frozen(type("Short", (Pair,), {})))
    nothing = record_class("Nothing", [])()
    assert repr(short(0, None)) == "Short(a=0)" and repr(short(nothing, ())) == "Short(b=())"
    assert shown_fields(Pair()) == ("a", "b")
    with pytest.raises(ValueError):
        assemble(Pair, 1)


def test_of_a_long_line_only_the_moves_are_told():
    before = vd.Queue(range(100, 110))
    assert altered("q", before, before.pop()[1].push(7)) == "q loses 100 and gains 7 (now 10)"
    assert altered("q", before, before.push(7)) == "q gains 7 (now 11)"
    assert " -> " in altered("q", before, vd.Queue(reversed(range(100, 110))))
    assert altered("q", before, None).endswith("in all] -> None")
    assert " -> " in altered("m", Lookup({1: "x" * 30}), Lookup({2: "x" * 30}))
    short, long = vd.Queue(["x" * 24]), vd.Queue(["x" * 25])
    assert altered("q", short, vd.Queue()) == f"q: ['{'x' * 24}'] -> []"
    assert altered("q", long, vd.Queue()) == f"q loses '{'x' * 25}' (now 0)"
    assert altered("n", 1, 1.0) == "n: 1 -> 1.0"


def test_changes_are_the_innermost_fields_that_differ():
    before = Pair(Pair((1, 2), vd.Array([3, 4])), vd.Queue([1]))
    after = Pair(Pair((1, 5), vd.Array([6, 4])), vd.Queue([2]))
    assert list(changes(before, after)) == [
        ("a.a[1]", 2, 5),
        ("a.b[0]", 3, 6),
        ("b", vd.Queue([1]), vd.Queue([2])),
    ]
    assert list(changes((1,), (1, 2))) == [("state", (1,), (1, 2))]
    assert list(changes(1, 1.0)) == [("state", 1, 1.0)]
    assert list(changes(None, Pair())) == [("state", None, Pair())]
    assert not list(changes(vd.Queue([1]), vd.Queue([1])))
    nan = float("nan")
    assert not list(changes(nan, nan))


def test_brief_text_has_bounds():
    assert brief(10**5000) == "1.000000e+5000" and "e" not in brief(2**14_000 - 1)
    assert "e+" in brief(2**14_000)
    assert len(brief("x" * 999)) == 240 and brief(tuple(range(17))).endswith("15, ...)")
