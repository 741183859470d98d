"""Reading an event's conditions, and telling which part of a call failed."""

import icontract
import pytest

import verides as vd
from verides.kernel import conditions
from verides.kernel.bytecode import attributes_read
from verides.kernel.conditions import blame, vet_conditions
from verides.kernel.spelling import hint


@pytest.mark.parametrize(
    ("function", "read"),
    [
        (lambda e: e.kind == "rush", [("kind", "rush")]),
        (lambda e, f: (e.size, f.weight, f["k"], f[0].x), [("size", None)]),
        (lambda e: e["due"] + 1, [("__getitem__", "due")]),
        (lambda e: (e, 1), []),
        (lambda e: (e[0].x, e[1].y), [("__getitem__", 0), ("__getitem__", 1)]),
        (lambda e: lambda: lambda: e.deep, [("deep", None)]),
        (lambda e: [e.x for e in e.parts], []),
        (lambda e: lambda: lambda e: e.x, []),
        (lambda e: (e := e.parent).x, []),
    ],
)
def test_the_attributes_that_a_function_reads(function, read):
    assert list(attributes_read(function, "e")) == read


def test_only_a_near_word_is_offered():
    assert hint("bussy", ["idle", "busy", "bus"]) == " Did you mean `busy`?"
    assert hint("bussy", ["idle"]) == ""


def test_a_condition_may_not_draw():
    @icontract.require(lambda chance: True)
    def event(s, now, *, chance=vd.draws()):
        return s, []

    with pytest.raises(vd.ModelError, match="only the event may draw"):
        vet_conditions("event", event, 0)


def test_an_inner_parameter_may_take_the_name_of_the_state():
    event = icontract.require(lambda s: (lambda s: s.upper())("a"))(lambda s, now: (s, []))
    assert vd.Model(initial=None, events=[event]).plan.rules[0].name == "lambda"


def test_the_failing_part_of_a_call_is_found_by_running_it_again():
    @icontract.require(lambda s, least: 1 / s > least)
    @icontract.ensure(lambda result: False)
    def event(s, now, least=0):
        return 1 / now, []

    assert [blame("e", event, args, {}) for args in [(-1, 1), (0, 1), (1, 0), (1, 1), ()]] == [
        "precondition of e",
        "precondition of e",
        "no run-time error in e",
        "postcondition of e",
        "no run-time error in e",
    ]
    assert blame("e", lambda s, now: 0, (1, 1), {}) == "no run-time error in e"


def test_contracts_are_switched_on_by_default_where_python_would_drop_them(monkeypatch):
    decorators = (icontract.require, icontract.ensure, icontract.snapshot)
    usual = [decorator.__init__.__defaults__ for decorator in decorators]
    for decorator, defaults in zip(decorators, usual, strict=True):
        optimised = tuple(False if value is True else value for value in defaults)
        assert optimised != defaults
        monkeypatch.setattr(decorator.__init__, "__defaults__", optimised)
    conditions._keep_contracts_under_optimisation()
    assert [decorator.__init__.__defaults__ for decorator in decorators] == usual


def test_only_the_first_item_of_the_result_is_the_state():
    def ensuring(condition):
        return icontract.ensure(condition)(lambda s, now: (s, []))

    vet_conditions("e", ensuring(lambda result: len(result) and result[1].count(0)), None)
    with pytest.raises(vd.ModelError, match="`count`, which is not in NoneType"):
        vet_conditions("e", ensuring(lambda result: len(result) and result[0].count(0)), None)
