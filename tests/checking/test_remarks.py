"""Events that never fire, ties that matter, and progress."""

import html
import json
import re
import time

import pytest

import verides as vd
from tests.checking.models import queue
from verides.checking import check, proving
from verides.checking.support import EDGE, support_of

RARELY_TWO = vd.Discrete(chances={1.5: 1 - 1e-6, 2.0: 1e-6})


def bed(order, gap=2, stay=RARELY_TWO):
    """One stay in a million ends just as the next patient comes, so no plain run meets a tie."""

    def arrive(taken, now):
        again = vd.schedule(arrive, after=gap)
        if taken:
            return True, [again, vd.count("lost")]
        return True, [again, vd.schedule(leave, after=stay)]

    def leave(taken, now):
        return False, []

    def sweep(taken, now):
        return taken, []

    return vd.Model(
        initial=False,
        events=[arrive, leave, sweep][::order],
        start=[vd.schedule(arrive, after=vd.Exponential(mean=1))],
    )


@pytest.mark.parametrize(("order", "first"), [(1, "arrive"), (-1, "leave")])
def test_a_proved_model_lists_its_rare_tie_and_its_idle_event(order, first):
    data = json.loads(json.dumps(check(bed(order)).to_json()))
    (race,) = data["races"]
    assert (data["verdict"], data["never_fired"]) == ("proved", ["sweep"])
    assert (race["events"][0], set(race["events"])) == (first, {"arrive", "leave"})


@pytest.mark.parametrize("stay", [1, vd.Exponential(mean=1)])
def test_a_tie_that_needs_a_continuous_draw_to_land_on_a_tick_is_not_listed(stay):
    assert not check(bed(1, vd.Exponential(mean=2), stay)).remarks.races


def test_the_report_lists_them_too(tmp_path):
    result = vd.report(bed(1), tmp_path / "bed.html", experiment=vd.Experiment(until=10))
    for text in (str(result), (tmp_path / "bed.html").read_text()):
        assert result.check.remarks.races[0].otherwise in html.unescape(" ".join(text.split()))
        assert re.search(r"never (saw these )?fire.{0,400}sweep", text, re.I | re.S)
    assert result.to_json()["never_fired"] == ["sweep"]


def test_a_queue_whose_ties_commute_gets_no_remark():
    assert check(queue()).notes == ()


def test_two_events_that_share_a_stream_keep_their_own_draws():
    def roll(s, now, die, *, face=vd.draw(vd.DiscreteUniform(low=1, high=6))):
        return s.set(die, face), [vd.schedule(roll, die, after=1)]

    start = [vd.schedule(roll, die) for die in (0, 1)]
    assert check(vd.Model(initial=vd.Array([0, 0]), events=[roll], start=start)).notes == ()


@pytest.mark.parametrize("by_choice", [False, True])
def test_rivals_for_a_resource_are_listed_unless_the_model_leaves_them_to_chance(by_choice):
    def ann(owner, now):
        return 1, []

    def bo(owner, now):
        return 2, []

    rivals = tuple(vd.when(lambda owner: owner == 0, who) for who in (ann, bo))
    outcome = check(vd.Model(initial=0, events=[rivals] if by_choice else rivals))
    told = [(race.events, race.otherwise) for race in outcome.remarks.races]
    assert told == ([] if by_choice else [(("ann", "bo"), "state would be 2 and not 1")])


def test_a_rare_event_is_not_called_idle():
    def tick(s, now, *, rare=vd.draw(vd.Bernoulli(p=1e-9))):
        return s, [vd.schedule(alarm if rare else tick, after=1)]

    def alarm(s, now):
        return s, []

    assert check(vd.Model(initial=0, events=[tick, alarm], start=[vd.schedule(tick)])).notes == ()


@pytest.mark.parametrize(
    ("distribution", "expected"),
    [(vd.Exponential(mean=1), 25.33), (vd.Normal(mean=0, sd=1), 6.706)],
)
def test_the_search_reaches_the_far_upper_tail(distribution, expected):
    assert support_of(distribution).at(1 - EDGE) == pytest.approx(expected, rel=0.03)


def test_progress_goes_on_while_a_method_is_busy(monkeypatch):
    seen, prove = [], proving.prove

    def busy(inquiry, *rest):
        inquiry.begin("waiting")
        patience = time.monotonic() + 20
        while sum(at.method == "waiting" for at in seen) < 2 and time.monotonic() < patience:
            time.sleep(0.05)
        prove(inquiry, *rest)

    monkeypatch.setattr(proving, "prove", busy)
    check(queue(), budget=60, progress=seen.append)
    assert sum(at.method == "waiting" for at in seen) >= 2


def test_an_event_far_down_a_line_is_not_called_idle():
    def stage(number):
        def work(s, now, left):
            if left:
                return s, [vd.schedule(work, left - 1, after=vd.Exponential(mean=1))]
            return s, [vd.schedule(stages[(number + 1) % 6], 500, after=1)]

        work.__name__ = f"stage_{number}"
        return work

    stages = tuple(map(stage, range(6)))
    model = vd.Model(initial=0, events=stages, start=[vd.schedule(stages[0], 500)])
    assert check(model).remarks.never_fired == ()


def test_a_claim_that_says_nothing_is_remarked_on():
    claims = {
        "either": lambda s: s.busy == 0 or 1,
        "text": lambda s: s.busy != "2",
        "one server": lambda s: s.busy <= 1,
    }
    outcome = check(queue(invariants=claims, always={"quoted": lambda s: "s.waiting < 3"}))
    (remark,) = outcome.remarks
    assert outcome.verdict == "proved"
    assert re.findall(r'"(.+?)"', remark) == ["either", "text", "quoted"]
