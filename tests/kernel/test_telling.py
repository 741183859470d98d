"""What snapshots, violations and models say of themselves."""

import functools
from types import SimpleNamespace

import pytest
from attrs import evolve

import verides as vd
from tests.kernel.rigs import note, run, scripted, violation_of
from verides.kernel.errors import LimitError
from verides.kernel.places import Place, nearby, place_of, place_raised
from verides.kernel.step import upcoming


def crash(s, now, *args):
    raise KeyError(object())


def line_of(function, offset=0):
    return Place(__file__, function.__code__.co_firstlineno + offset)


def firing(event, *args, **options):
    start = [vd.schedule(event, *args, after=2.5)]
    return vd.Model(**{"initial": 0, "events": [event], "start": start} | options)


def test_an_error_is_told_with_its_call_its_cause_and_its_line():
    violation = violation_of(firing(crash, 1, "a"))
    assert str(violation).splitlines() == [
        "\"no run-time error in crash\" is violated by crash(1, 'a') at time 2.5:",
        "  KeyError: <object object>",
        f"  see {nearby(__file__)}:{line_of(crash, 1).line}",
    ]
    assert type(violation.__cause__) is KeyError and violation.call is None


def test_a_false_claim_is_told_with_the_draws_and_the_changes():
    def grow(s, now, *, by=vd.draw(vd.Empirical(values=[3])), fixed=vd.draw(vd.Constant(value=1))):
        return s + by + fixed, []

    def small(s):
        return s < 2

    violation = violation_of(firing(grow, invariants={"small": small}))
    lines = ["  it is false of 4", "  drew grow.by = 3", "  state: 0 -> 4"]
    assert str(violation).splitlines()[1:] == [*lines, f"  see {line_of(small)}"]
    assert violation.__cause__ is None
    at_start = violation_of(vd.Model(initial=2, invariants={"small": small}))
    assert "in the initial state at time 0" in str(at_start) and at_start.changes == []


def test_a_long_violation_is_cut_unless_it_is_printed():
    def flip(s, now):
        return (1,) * 30, []

    violation = violation_of(firing(flip, initial=(0,) * 30, invariants={"x": lambda s: not s[0]}))
    assert str(violation).count("0 -> 1") == 30
    assert violation.text().count("0 -> 1") == 10
    assert violation != evolve(violation) and "last_good" not in repr(violation)
    assert list(violation.blocks()) != list(violation.blocks(True))


def test_a_notation_names_the_members_of_an_event():
    def serve(s, now, *args):
        raise ValueError

    serve.__members__ = vd.Names(["lathe", "mill"])
    violation = violation_of(firing(serve, 1, None, 5))
    assert (violation.call, violation.event) == ("mill", "serve") and "by mill at" in str(violation)
    (rule,) = firing(serve).plan.rules
    assert (rule.called((1, 4, None, 5)), rule.called(())) == (("mill", (4, 5)), ("serve", ()))
    assert (rule.timer_stream((1,)), rule.timer_stream(())) == ("delay.mill", "serve.after")
    assert firing(crash).plan.rules[0].timer_stream((3,)) == "crash.after[3]"


def test_a_function_is_placed_where_it_was_written():
    def made():
        pass

    assert place_of(functools.partial(crash, 0)) == line_of(crash) and place_of(len) is None
    made.__place__ = "c:/net.toml:12"
    assert place_of(made) == ("c:/net.toml", 12)
    made.__place__ = "net.pnml"
    assert place_of(made) is None


def test_an_error_is_placed_in_the_innermost_file_of_the_model():
    for fails in (lambda: vd.Queue().pop(), lambda: eval("1 / 0")):
        with pytest.raises((IndexError, ZeroDivisionError)) as caught:
            fails()
        assert place_raised(caught.value) == line_of(fails)


@pytest.mark.parametrize("kind", [LimitError, MemoryError, vd.ModelError])
def test_a_limit_is_no_violation_but_any_other_error_of_an_event_is(kind):
    def raises(s, now):
        raise kind("too much")

    with pytest.raises(vd.Violation if kind is vd.ModelError else kind):
        run(firing(raises))


@pytest.mark.parametrize("fires", [False, True])
def test_a_model_error_in_a_claim_is_the_claim_s_fault(fires):
    claims = {"odd": lambda s: s or vd.Exponential(mean=-1)}
    model = firing(lambda s, now: (0, []), initial=int(fires), invariants=claims)
    assert violation_of(model).contract == "odd"


@pytest.mark.parametrize("after", [None, 1])
def test_a_guard_that_raises_is_blamed_on_its_event(after):
    def empties(s, now):
        return 0, []

    events = [empties, vd.when(lambda s: 1 / s < 0, crash, after=after)]
    model = firing(empties, initial=1, events=events)
    assert violation_of(model).contract == "no run-time error in crash"
    if after is None:
        with pytest.raises(vd.Violation, match="error in crash"):
            upcoming(model, evolve(vd.start(model), state=0))


def test_a_faulty_effect_is_blamed_on_the_event_that_gave_it():
    def measures(s, now):
        return s, [vd.observe("x", float("nan"))]

    violation = violation_of(firing(measures))
    assert (violation.contract, violation.place) == (
        "no run-time error in measures",
        line_of(measures),
    )


def test_an_error_after_the_claims_is_not_blamed_on_them():
    model = vd.Model(
        initial=0, invariants={"fine": lambda s: True}, averages={"x": lambda s: 1 / s}
    )
    assert violation_of(model).contract == "no run-time error in x"


def test_the_function_of_a_draw_must_give_a_distribution():
    def event(s, now, *, x=vd.draw(lambda s: 3)):
        return s, []

    assert "must return a distribution, not 3" in violation_of(firing(event)).detail


def test_a_snapshot_shows_its_clock_its_calendar_and_its_fields():
    notes = [vd.schedule(note, k, after=9) for k in range(3)]
    model = scripted(*notes, at={2: [vd.pause(note), vd.stop("enough")]})
    assert "Seed 4, replication 0, 4 events pending.\n" in vd.start(model, 4).text()
    text = run(model).snapshot.text()
    assert text.startswith("Snapshot at time 2, after 1 event") and "state  ()" in text
    assert "2 events pending and 1 paused. It was stopped by the model: enough" in text
    wide = vd.start(vd.Model(initial=vd.Array(range(99))))
    assert "after 0 events" in repr(wide) and "HashTrieMap" not in repr(wide)
    assert list(wide.blocks())[-1] == list(wide.blocks(False))[-1] != list(wide.blocks(True))[-1]
    assert "state[98]" in wide.text(full=True) and "state[98]" not in wide.text()


def test_things_print_as_what_they_are():
    model = vd.Model(initial=0, events=[functools.partial(crash, k) for k in range(2)], name="m")
    assert repr(model) == "<Model 'm': crash, crash#2>"
    assert repr(vd.Queue([1], capacity=2)) == "Queue([1], capacity=2)"
    assert (repr(vd.Stack()), repr(vd.Names(["a", "b"]))) == ("Stack([])", "<2 names>")
    calendar = vd.start(firing(crash, resolution=0.5)).calendar
    assert repr(calendar) == "Calendar([Entry(due=5, priority=0, sequence=0, event=0, args=())])"
    many = evolve(model, events=[functools.partial(crash, k) for k in range(9)])
    assert "crash#6" in repr(many) and "crash#7" not in repr(many)
    assert str(vd.Names(["a", "b"]).key(1)) == "b"


def test_a_notebook_is_given_what_show_gives(monkeypatch):
    shown = SimpleNamespace(_repr_mimebundle_=lambda **options: options)
    monkeypatch.setitem(vars(vd), "show", lambda model: shown)
    assert vd.Model(initial=0)._repr_mimebundle_(include="x") == {"include": "x"}


def test_a_violation_can_be_raised_again_and_kept_in_a_set():
    violation = violation_of(firing(crash))
    violation.add_note("seen by a host")
    assert violation in {violation} and "arguments=" not in repr(violation)
