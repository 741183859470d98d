"""Conditional events: guards, choice by weight, and timers."""

import math
from collections import Counter

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.kernel.rigs import final_state, measured, run, violation_of


def writes(letter):
    return lambda word, now, *member: (word + letter + "".join(map(str, member)), [])


@pytest.mark.parametrize(("first", "order"), [(False, "ssc"), (True, "scs")])
def test_a_conditional_event_waits_for_the_scheduled_ones_unless_it_goes_first(first, order):
    scheduled = writes("s")
    conditional = vd.when(lambda word: "s" in word and "c" not in word, writes("c"), first=first)
    start = [vd.schedule(scheduled, after=1)] * 2
    assert final_state(vd.Model(initial="", events=[conditional, scheduled], start=start)) == order


def test_guards_are_tried_again_from_the_top_until_none_is_enabled():
    events = [
        vd.when(lambda word: word.endswith("b"), writes("a")),
        vd.when(lambda word: len(word) < 4, writes("b")),
    ]
    assert final_state(vd.Model(initial="", events=events)) == "baba"


def test_what_a_conditional_event_schedules_for_now_goes_before_the_next_one():
    ends = writes("e")
    begins = vd.when(lambda word: len(word) < 4, lambda w, now: (w + "b", [vd.schedule(ends)]))
    assert final_state(vd.Model(initial="", events=[begins, ends])) == "bebe"


def test_a_given_priority_replaces_the_place_in_the_list():
    events = [vd.when(lambda word: not word, writes(x), priority=-n) for n, x in enumerate("ab")]
    assert final_state(vd.Model(initial="", events=events)) == "b"


def picks(s, now, member):
    return s, [vd.count("picked", key=member)]


def test_choice_follows_the_weights_and_never_takes_a_weight_of_zero():
    family = vd.when(lambda s, k: k < 4, picks, over=5, weight=lambda s, k: k)
    found = measured(vd.Model(initial=0, events=[family]), events=6000)
    assert set(found) == {"picked[1]", "picked[2]", "picked[3]"}
    for k in (1, 2, 3):
        assert abs(found[f"picked[{k}]"].mean - 1000 * k) < 4 * math.sqrt(1000 * k * (1 - k / 6))


def rivals():
    pair = tuple(vd.when(lambda w: not w, writes(x), weight=n) for x, n in (("a", 1), ("b", 3)))
    return vd.Model(initial="", events=[pair, vd.when(lambda w: not w, writes("c"), weight=1e9)])


def test_only_events_of_the_most_urgent_priority_compete():
    model = rivals()
    winners = Counter(final_state(model, seed) for seed in range(400))
    assert set(winners) == {"a", "b"}
    assert abs(winners["a"] - 100) < 4 * math.sqrt(75)


@pytest.mark.parametrize(("choice", "word"), [(0, "a"), (1, "b")])
def test_a_search_or_a_replay_can_make_the_choice(choice, word):
    class Recorded:
        def choose(self, options):
            assert [option.weight for option in options] == [1, 3]
            return options[choice]

    model = rivals()
    assert vd.step(model, vd.start(model), Recorded()).state == word


def test_an_untimed_model_need_not_advance_time_and_its_run_still_ends():
    forever = vd.when(lambda n: True, lambda n, now: (n + 1, []))
    model = vd.Model(initial=0, events=[forever], burst_limit=10)
    assert final_state(model, events=50) == 50
    assert run(model, until=5).stop is vd.Stop.EVENTS


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf])
def test_a_weight_must_be_finite_and_not_negative(weight):
    with pytest.raises(vd.ModelError, match="a weight"):
        vd.when(bool, picks, weight=weight)
    model = vd.Model(initial=1, events=[vd.when(bool, picks, weight=lambda s: weight)])
    assert "a weight" in violation_of(model).detail


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 2},
        {"memory": "age"},
        {"after": 1, "first": True},
        {"after": 1, "weight": 2},
        {"after": 1, "memory": "forget"},
        {"after": 1, "degree": -1},
        {"over": [0, 1]},
    ],
)
def test_options_that_do_not_belong_together_are_refused(options):
    with pytest.raises(vd.ModelError):
        vd.when(bool, picks, **options)


@frozen
class Switch:
    level: int = 1
    rang: tuple[float, ...] = ()


def turn(s, now, level):
    return evolve(s, level=level), []


def ring(s, now, *member):
    return evolve(s, rang=(*s.rang, (now, *member) if member else now)), []


def rings(turns, until, guard=lambda s, *_: s.level > 0, **options):
    start = [vd.schedule(turn, level, after=time) for time, level in turns]
    events = [turn, vd.when(guard, ring, **options)]
    return final_state(vd.Model(initial=Switch(), events=events, start=start), until=until).rang


@pytest.mark.parametrize(
    ("memory", "times"), [("age", (6, 11, 16)), ("enabling", (8, 13)), ("resample", (9, 14))]
)
def test_the_memory_policy_decides_what_an_interrupted_timer_keeps(memory, times):
    # Off on [2, 3), and an event at 4 that leaves the guard true.
    assert rings([(2, 0), (3, 1), (4, 1)], 16, after=5, memory=memory) == times


def test_a_guard_that_fails_within_an_instant_restarts_its_timer():
    assert rings([(2, 0), (2, 1)], 8, after=5) == (7,)


def test_a_timer_that_is_due_does_not_fire_once_its_guard_has_failed():
    assert rings([(5, 0)], 20, after=5) == ()


def test_the_degree_is_how_many_timers_run_and_the_newest_go_first():
    delays = vd.Sequence(values=[10, 5, 4], then=100)
    assert rings([(1, 3), (2, 2)], 20, after=delays, degree=lambda s: s.level) == (6, 10)


def test_each_member_of_a_family_has_its_own_timer():
    assert rings([], 4, over=2, after=lambda s, k: 2 + k) == ((2, 0), (3, 1), (4, 0))


def test_a_race_of_timers_gives_the_infinite_server_queue():
    events = [
        vd.when(lambda n: True, lambda n, now: (n + 1, []), after=vd.Exponential(rate=3)),
        vd.when(bool, lambda n, now: (n - 1, []), after=vd.Exponential(rate=1), degree=int),
    ]
    model = vd.Model(initial=3, events=events, averages={"present": float})
    # The time average over T has variance 2 * 3 / T.
    assert measured(model, until=1500)["present"].mean == pytest.approx(
        3, abs=4 * math.sqrt(6 / 1500)
    )
