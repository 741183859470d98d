"""Each limit in docs/semantics.md, from both sides."""

import math
import operator
import pickle
from collections import namedtuple

import pytest
from attrs import evolve

import verides as vd
from tests.kernel.rigs import final_state, note, run, scripted, violation_of
from verides.kernel.calendar import PRIORITY_LIMIT, SEQUENCE_SPAN, Calendar, Entry, check_priority
from verides.kernel.claims import holds
from verides.kernel.contracts import CLOCK, TIME_ADVANCES
from verides.kernel.draft import Draft, Option
from verides.kernel.events import timers_wanted, weight_of
from verides.kernel.sets import SortedSet, as_kept
from verides.kernel.step import blank, is_settled, transition


def idle(s, now, *member):
    return s, []


def chain(left, now):
    return left - 1, [vd.schedule(chain)] * (left > 1)


def burst(length, after):
    start = [vd.schedule(chain, after=after), vd.schedule(idle, after=9)]
    return vd.Model(initial=length, events=[chain, idle], start=start, burst_limit=1)


@pytest.mark.parametrize("after", [0, 1])
def test_an_instant_holds_the_burst_limit_beyond_what_was_pending(after):
    assert run(burst(3, after)).snapshot.events == 4
    assert violation_of(burst(4, after)).contract == TIME_ADVANCES


def test_the_allowance_is_renewed_only_when_the_clock_moves():
    model = burst(3, 0)
    assert run(model, until=0).snapshot.allowance == 0
    assert run(model, until=1).snapshot.allowance == 2
    assert vd.Model(initial=0).plan.burst_limit == 100_000


def test_a_priority_and_a_sequence_number_share_a_word():
    assert [check_priority(p) for p in (-65_535, 65_535)] == [-65_535, 65_535]
    for priority in (-65_536, 65_536):
        with pytest.raises(vd.ModelError, match="a priority"):
            check_priority(priority)
    assert 2 * PRIORITY_LIMIT * SEQUENCE_SPAN == 2**63


def test_a_calendar_is_a_value_that_keeps_its_index_up():
    first, second, other = Entry(1, 0, 0, 0, (7,)), Entry(2, 0, 1, 0, (7,)), Entry(3, 0, 2, 1, ())
    calendar = Calendar.of([other, first, *(Entry(4, 0, 3 + k, 1, ()) for k in range(9))])
    assert calendar.matching(0, (7,)) == (first,)
    grown = calendar.adding(second)
    assert grown._indexes and grown.matching(0, (7,)) == (first, second)
    assert {grown.removing(second)} == {calendar} == {pickle.loads(pickle.dumps(calendar))}
    assert grown != calendar != "a calendar"


def test_an_increment_is_at_least_one_tick():
    model = vd.Model(initial=0, resolution=1)
    assert [s.time for s in vd.increments(model, vd.start(model), 1, times=2)] == [1, 2]
    with pytest.raises(vd.ModelError, match="less than one tick"):
        next(vd.increments(model, vd.start(model), 0.4))


def test_a_run_begins_with_nothing_counted():
    model = vd.Model(initial=0, averages={"level": float}, start_time=2)
    first = vd.start(model)
    assert (first.seed, first.replication, first.events, first.scheduled, first.blurred) == (0,) * 5
    assert (first.time, first.statistics.sketches) == (2, None)
    assert first == evolve(blank(model), allowance=100_000) and blank(model).allowance == 0
    assert first.statistics.levels[0].value == 0
    for options in ({"seed": -1}, {"replication": 0.5}):
        with pytest.raises(vd.ModelError, match="whole number"):
            vd.start(model, **options)


def test_the_tenth_misstated_delay_is_refused():
    def tiny(count):
        return scripted(*[vd.schedule(note, 0, after=1.5e-9)] * count, resolution=1e-9)

    assert vd.start(tiny(9)).blurred == 9
    with pytest.raises(vd.LimitError, match=r"takes about 1\.5e-09"):
        vd.start(tiny(10))


def test_a_delay_must_be_a_number_and_an_entry_never_overdue():
    assert "TypeError: a delay" in violation_of(scripted(vd.schedule(note, 0, after="1"))).detail
    model = scripted(vd.schedule(note, 0, after=1))
    with pytest.raises(vd.Violation) as caught:
        vd.step(model, evolve(vd.start(model), ticks=10**9 + 1))
    assert caught.value.contract == CLOCK


def test_an_instant_has_settled_once_nothing_is_due():
    model = scripted(vd.schedule(note, 0), vd.schedule(note, 1, after=1))
    first = vd.start(model)
    made = transition(model, first)
    assert made.effects == ()
    assert (made.before, made.args, made.rule.name) == (first, (0,), "note")
    assert not is_settled(model, first) and is_settled(model, made.after)


@pytest.mark.parametrize(("u", "chosen"), [(0, 0), (0.24, 0), (0.25, 1), (0.74, 1), (0.75, 2)])
def test_a_choice_cuts_the_unit_interval_by_weight(u, chosen):
    model = vd.Model(initial=0)
    draft = Draft(model.plan, vd.start(model), None)
    draft.take = lambda variates: u
    assert draft.choose([Option(None, k, w) for k, w in enumerate([1, 2, 1])]).args == chosen


def test_choices_have_a_stream_of_their_own_which_a_lone_event_leaves_alone():
    def fires(s, now, member):
        return s + 1, []

    for members, positions in ((1, {}), (2, {("choice", "uniform"): 1})):
        model = vd.Model(initial=0, events=[vd.when(lambda s, k: not s, fires, over=members)])
        assert dict(run(model).snapshot.positions.items()) == positions


def test_a_sequence_takes_its_turns():
    turns = vd.Sequence(values=[3, 1, 2])
    model = scripted(*[vd.schedule(note, label, after=turns) for label in "abc"])
    assert final_state(model) == ((1, "b"), (2, "c"), (3, "a"))


def test_a_delay_that_can_be_negative_is_refused_whatever_it_draws():
    violation = violation_of(scripted(vd.schedule(note, 0, after=vd.Normal(mean=99, sd=1))))
    assert violation.contract == CLOCK and "can be negative" in violation.detail


def test_given_delays_are_judged_one_by_one_and_drawn_ones_by_their_scale():
    values = [1.5e-9, 1.0]
    for after in (vd.Sequence(values=values), vd.Exponential(mean=1e-7)):
        first = vd.start(scripted(vd.schedule(note, 0, after=after)))
        assert (first.blurred, first.scheduled) == (1, 1)


def test_the_oldest_paused_timer_resumes_first():
    def staff(s, now, to):
        return (to, s[1]), []

    def done(s, now):
        return (0, now), []

    delays = vd.Sequence(values=[10, 5])
    timer = vd.when(lambda s: s[0], done, after=delays, degree=lambda s: s[0], memory="age")
    start = [vd.schedule(staff, 0, after=1), vd.schedule(staff, 1, after=3)]
    assert final_state(vd.Model(initial=(2, None), events=[staff, timer], start=start)) == (0, 12)


def test_a_choice_after_a_draw_still_comes_from_its_own_stream():
    model = vd.Model(initial=0)
    draft = Draft(model.plan, vd.start(model), None)
    draft.draw("coin", vd.Bernoulli(p=0.5))
    draft.choose([Option(None, (), 1)] * 2)
    assert set(draft.snapshot().positions) == {("coin", "uniform"), ("choice", "uniform")}


def test_a_chance_is_of_use_only_within_its_event():
    kept = []

    def keeps(s, now, *, chance=vd.draws()):
        kept.append(chance)
        return chance, []

    def misuses(s, now, *, chance=vd.draws()):
        return chance(3), []

    for event, complaint in ((keeps, "holds a `chance`"), (misuses, "takes a distribution")):
        model = vd.Model(initial=0, events=[event], start=[vd.schedule(event)])
        assert complaint in violation_of(model).detail
    assert repr(kept[0]) == "<chance keeps.chance>"
    with pytest.raises(RuntimeError, match="kept beyond its event"):
        kept[0](vd.Bernoulli(p=1))
    with pytest.raises(TypeError, match="only the kernel fills"):
        misuses(0, 0)


def test_weights_degrees_and_families_may_be_zero():
    assert weight_of(vd.when(bool, idle, weight=0), 1, ()) == 0
    assert weight_of(vd.when(bool, idle), 1, ()) == 1
    assert timers_wanted(vd.when(bool, idle, after=1, degree=0), 1, ()) == 0
    assert vd.when(bool, idle, over=0).members == [] and vd.each(0, idle)(None)
    for value in (-1, math.inf):
        with pytest.raises(ValueError, match="a weight"):
            weight_of(vd.when(bool, idle, weight=float), value, ())
        with pytest.raises(ValueError, match="a degree"):
            timers_wanted(vd.when(bool, idle, after=1, degree=operator.pos), value, ())


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("vd.when(bool, idle, weight=math.inf)", "a weight"),
        ("vd.when(bool, idle, after=1, degree=-1)", "a degree"),
        ("vd.when(bool, idle, over=-1)", "over is"),
        ("vd.when(bool, idle, memory='age')", "belong to timers"),
        ("vd.when(bool, idle, after=1, weight=2)", "belong to immediate"),
        ("vd.draw(3)", "draw takes"),
        ("vd.Queue(capacity=-1)", "a capacity"),
        ("vd.Model(initial=0, counts='lost')", "counts is a list"),
        ("vd.Model(initial=0, counts=[1])", "counts is a list"),
        ("vd.Model(initial=0, invariants={1: bool})", "expected a dict"),
        ("vd.Model(initial=0, invariants={'x': lambda: 0})", "must take the state"),
        ("vd.Model(initial=0, invariants={'x': lambda a, b, c: 0})", "must take the state"),
        ("vd.Model(initial=0, invariants={'x': vd.each(1, lambda s: 0)})", "a member"),
        ("vd.Model(initial=0, sometimes={'x': vd.each(1, idle)})", "takes no family"),
        ("vd.Model(initial=0, always={'a': bool, 'x': bool}, at_end={'x': bool})", "named 'x'"),
        ("vd.Model(initial=0, events=[idle, vd.when(bool, idle)])", "listed twice"),
        ("vd.Model(initial=0, events=[vd.when(bool, idle), idle])", "listed twice"),
        ("vd.Model(initial=0, events=[lambda *, s=0: 0])", "the time first"),
        ("vd.Names(['a', 1])", "a list of strings"),
        ("vd.Model(initial=0, counts=3)", "counts is a list"),
        ("vd.Names(['a', 'b', 'b'])", "named 'b'"),
        ("run(scripted(vd.count(3)))", "is a string"),
        ("run(scripted(vd.cancel([])))", "list is not among"),
        ("run(scripted(vd.cancel(vd.part('east', idle))))", "east.idle is not among"),
        (
            "vd.compose(a=vd.Model(initial=0, start_time=1), b=vd.Model(initial=0, start_time=2))",
            "the part 'a' starts at 1",
        ),
    ],
)
def test_a_mistake_is_refused(call, complaint):
    with pytest.raises(vd.ModelError, match=complaint):
        eval(call)


def test_claims_may_have_any_signature_that_takes_the_state():
    claims = {"a": lambda s=0, t=0: 1, "b": lambda *s: 1, "c": lambda s, **more: 1, "d": bool}
    family = {"e": vd.each(1, lambda s, k: 1)}
    model = vd.Model(
        initial=1, events=[lambda s, *args: 0, lambda *a, b=0: 0], invariants=claims, at_end=family
    )
    assert not any(claim.asks_pending for kind in model.plan.claims.values() for claim in kind)


def test_an_always_claim_is_sought_as_its_denial():
    always = {"on": bool, "calm": lambda s, pending: s > pending(idle)}
    for state in (0, 1):
        model = vd.Model(initial=state, events=[idle], always=always, sometimes={"s": bool})
        claims = model.plan.claims["sometimes"]
        assert [holds(claim, vd.start(model)) for claim in claims] == [not state, not state, state]
        assert [claim.is_denial for claim in claims] == [True, True, False]
        assert claims[0].function.denied is bool


def test_the_events_of_a_whole_go_before_those_of_its_parts():
    start = [vd.schedule(idle, priority=1)]
    part = vd.Model(initial=0, events=[chain, idle], start=start, resolution=2, burst_limit=5)
    other = evolve(part, resolution=0.5, burst_limit=7)
    whole = evolve(vd.compose(a=part, b=other), events=[note])
    assert [rule.priority for rule in whole.plan.rules] == [0, 1, 2, 3, 4]
    assert [entry.priority for entry in vd.start(whole).calendar] == [2, 4]
    assert (whole.plan.per_unit, whole.plan.burst_limit, vd.compose().start_time) == (2, 7, 0)


def test_a_model_knows_whether_it_is_as_its_notation_made_it():
    made = vd.Model(initial=0, origin="a net")
    assert made.is_as_made and not evolve(made, name="changed").is_as_made
    assert made != evolve(made) and len({made, made.plan, made.plan.root}) == 3


def test_sets_of_mixed_values_have_one_order():
    ordered = [2, 10, "a", None, (), (2,), (10,), frozenset({2}), frozenset({10})]
    state = as_kept((frozenset(ordered), frozenset()))
    assert list(state[0]) == ordered
    assert repr((SortedSet({10, 2}), state[1])) == "(frozenset({2, 10}), frozenset())"
    assert type(vd.start(vd.Model(initial=frozenset({1}))).state) is SortedSet
    assert as_kept(state) is state and not vd.Model(initial=(1,)).plan.needs_keeping


def test_declarations_are_told_apart_by_identity():
    assert vd.when(bool, idle) != vd.when(bool, idle) and vd.each(1, idle) != vd.each(1, idle)
    one, other = (
        vd.Model(initial=0, events=[idle], invariants={"x": bool}, averages={"x": float}).plan
        for _ in range(2)
    )
    for part in (one, one.root, *one.rules, *one.averages, *one.claims["invariants"]):
        assert part == part != evolve(part) and part != other
    with pytest.raises(TypeError):
        vd.Model(0)


def test_immediate_events_are_grouped_by_whether_they_go_first():
    events = [vd.when(bool, idle, first=True), vd.when(bool, chain)]
    plan = vd.Model(initial=0, events=events, start_time=1).plan
    assert (plan.early, plan.late) == (((plan.rules[0],),), ((plan.rules[1],),))
    assert vd.compose(a=vd.Model(initial=0), b=vd.Model(initial=0, start_time=1)).start_time == 1


def test_a_part_of_a_named_tuple_is_replaced_in_place():
    whole = namedtuple("Whole", "a b")
    part = vd.Model(initial=2, events=[chain], start=[vd.schedule(chain)])
    state = final_state(vd.Model(initial=whole(2, 7), parts={"a": part}))
    assert (type(state), state) == (whole, (0, 7))


def test_what_engines_keep_belongs_to_one_model():
    model = vd.Model(initial=0)
    model.kept["code"] = 1
    assert (model.kept, evolve(model).kept) == ({"code": 1}, {})


@pytest.mark.parametrize("use", [vd.start, lambda given: vd.compose(part=given)])
def test_what_is_not_a_model_is_named(use):
    with pytest.raises(vd.ModelError, match=r"a vd\.Model is needed here, not a str\."):
        use("cell.py")
