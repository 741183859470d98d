"""Where a function was written, what its code names, and what a message offers as a mend."""

import functools
import json
import os
from pathlib import Path

import pytest

import verides as vd
from verides.kernel import bytecode
from verides.kernel.hints import hint_for, not_an_effect
from verides.kernel.places import Place, nearby, place_of, place_raised, shown
from verides.kernel.spelling import hint, synonyms

HERE = Path(__file__).parent


def test_a_file_is_named_by_the_shorter_of_its_paths(monkeypatch):
    monkeypatch.chdir(HERE)
    far = os.path.join(HERE.anchor, "m.py")
    assert [nearby(f) for f in (HERE / "m.py", far, "./m.py")] == ["m.py", far, "./m.py"]
    assert shown(f"{HERE / 'm.py'}:12") == "m.py:12"
    for text in (f"{HERE / 'net.toml'}:12", f"{HERE / 'm.py'}:place p", "12"):
        assert shown(text) == text


def event(s, now):
    return json.loads(s), []


def test_a_function_is_placed_where_its_author_wrote_it():
    written = Place(__file__, event.__code__.co_firstlineno)
    wrapper, denial, made = functools.wraps(event)(lambda: 0), lambda: 0, lambda: 0
    denial.denied = event
    assert {*map(place_of, [event, functools.partial(event, 0), wrapper, denial])} == {written}
    assert place_of(len) is None
    for text, place in [("c:/net.toml:4", Place("c:/net.toml", 4)), ("net.pnml", None)]:
        made.__place__ = text
        assert place_of(made) == place


def test_an_error_is_placed_at_the_innermost_line_outside_any_library():
    with pytest.raises(ValueError) as caught:
        event("{", 0)
    assert place_raised(caught.value) == (__file__, event.__code__.co_firstlineno + 1)
    assert place_raised(ValueError()) is None


def test_what_a_function_names_is_read_without_running_it():
    size = 3

    def function(s):
        return [abs(x.real) + size + later for x in s.items if abs(x)]

    assert sorted(bytecode.names_in(function.__code__)) == ["abs", "items", "real"]
    assert bytecode.closure_of(function) == {"size": 3}
    later = 4
    assert bytecode.closure_of(function) == {"size": 3, "later": later}
    assert bytecode.closure_of(event) == {}
    assert [*map(bytecode.is_ours, [vd.Queue, event, 3])] == [True, False, False]


def test_another_tools_word_is_offered_ours_unless_a_spelling_is_very_near():
    assert synonyms("Capacity") == ["units", "servers"]
    assert hint("capacity", ["Servers", "opacity"]) == " Did you mean `Servers`?"
    assert hint("capacity", ["servers", "capacty"]) == " Did you mean `capacty`?"


@pytest.mark.parametrize(
    ("error", "is_a_draw"),
    [
        ("TypeError: unsupported operand type(s) for +: 'int' and 'Exponential'", True),
        ("TypeError: '>' not supported between instances of 'Draw' and 'int'", True),
        ("TypeError: unsupported operand type(s) for +: 'int' and 'str'", False),
        ("KeyError: 'Exponential'", False),
    ],
)
def test_only_arithmetic_on_a_distribution_is_told_to_draw_it(error, is_a_draw):
    assert ("vd.draw(" in (hint_for(error) or "")) is is_a_draw


def test_anything_else_that_is_no_effect_is_shown():
    assert not_an_effect(3).startswith("3 is not an effect")
