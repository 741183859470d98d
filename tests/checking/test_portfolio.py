"""The real prover and the real native engine in their places."""

import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

import verides as vd
from tests.checking.models import counting, queue
from verides.checking import check, long_runs, replay, sampling
from verides.checking.evidence import Findings
from verides.checking.inquiry import Inquiry
from verides.checking.properties import examined
from verides.kernel import stopwatch


def test_the_milling_cell_is_proved_without_loading_hypothesis():
    code = (
        "import sys; from specs.milling_cell import model; from verides.checking import check;"
        "outcome = check(model() if callable(model) else model);"
        "print(outcome.verdict, 'hypothesis' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert output.split() == [b"proved", b"False"]


def test_a_claim_that_a_violation_hides_is_not_proved():
    claims = {"under 3": lambda s: s.waiting < 3, "under 9": lambda s: s.waiting < 9}
    outcome = check(queue(invariants={**claims, "one server": lambda s: s.busy <= 1}))
    assert [r.verdict for r in outcome.properties[:3]] == ["violated", "undecided", "proved"]


@pytest.mark.parametrize(("limit", "lead_in"), [(1500, 0), (3000, 2000)])
def test_a_native_violation_is_replayed(native_only, monkeypatch, limit, lead_in):
    monkeypatch.setattr(long_runs, "_REPLAYED_WHOLE", 2000)
    model = counting(lambda s: s + 1, invariants={"young": lambda s: s < limit})
    result = check(model)["young"]
    trace = result.counterexample
    assert (result.method, trace.events, trace.time) == ("native simulation", limit, limit)
    assert trace.script.lead_in == lead_in
    assert replay(model, trace.to_json()).steps == trace.steps


def test_the_draws_after_a_native_lead_in_are_those_of_its_seed(native_only, monkeypatch):
    monkeypatch.setattr(long_runs, "_REPLAYED_WHOLE", 2000)
    overloaded = queue(vd.Exponential(mean=0.5), invariants={"short": lambda s: s.waiting < 1500})
    trace = check(overloaded, seed=3)["short"].counterexample
    with pytest.raises(vd.Violation) as raised:
        vd.advance(overloaded, vd.start(overloaded, 3), events=10**5)
    assert trace.time == raised.value.time == replay(overloaded, trace).time


def test_a_finite_burst_that_the_kernel_stops_is_violated():
    def drain(s, now):
        return s - 1, [vd.schedule(drain)] if s > 0 else []

    model = vd.Model(initial=3000, events=[drain], start=[vd.schedule(drain)], burst_limit=2000)
    assert check(model)["time advances"].verdict == "violated"


def test_a_model_that_does_not_compile_is_searched_and_told_why():
    outcome = check(counting(lambda s: eval("s + 1"), invariants={"young": lambda s: s < 5}))
    assert outcome["young"].verdict == "violated"
    assert "does not compile" in outcome["time advances"].detail


@pytest.mark.parametrize("has_time", [True, False])
def test_a_run_is_replayed_whole_or_says_what_was(native_only, monkeypatch, has_time):
    monkeypatch.setattr(long_runs, "_REPLAYED_WHOLE", 2000)
    if not has_time:
        monkeypatch.setattr(Inquiry, "_halfway", lambda self: 0.0)
    result = check(counting(lambda s: s + 1, invariants={"young": lambda s: s < 7000}))["young"]
    caveat = "replayed only the last 1,000 events, from the native engine's snapshot after 6,000"
    assert (caveat in result.detail) != has_time


def test_searches_share_the_time_by_weight_and_one_that_is_spent_drops_out(only, monkeypatch):
    now, used = [0.0], Counter()
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def search(name, seconds, turns=10**6):
        def take_turn(inquiry, depth):
            used[f"calls of {name}"] += 1
            if depth < turns:
                inquiry.begin(name)
                now[0] += seconds
                used[name] += seconds

        return partial(partial, take_turn)

    only(search("slow", 4), search("quick", 0.5), search("spent", 1, turns=2))
    check(queue(), budget=102)
    assert used["slow"] == pytest.approx(50, abs=4) == used["quick"]
    assert used["calls of spent"] == 3


def test_a_violation_ends_the_search_after_one_turn_each(only):
    depths = []
    only(lambda inquiry: lambda depth: (inquiry.begin("endless"), depths.append(depth)))
    outcome = check(queue(invariants={"short": lambda s: s.waiting < 1}), budget=1000)
    assert (outcome.verdict, depths) == ("violated", [0])


@pytest.mark.parametrize(
    ("budget", "share", "seconds"), [(None, 1 / 5, 150), (None, 0, 240), (30, 1 / 5, 30)]
)
def test_only_the_default_budget_waits_for_a_busy_machine(
    only, monkeypatch, budget, share, seconds
):
    wall = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: wall[0])
    monkeypatch.setattr(time, "process_time", lambda: share * wall[0])

    def take_turn(inquiry, depth):
        inquiry.begin("endless")
        wall[0] += 1

    only(partial(partial, take_turn))
    assert check(queue(), budget=budget).seconds == pytest.approx(seconds, abs=1)


def test_after_a_violation_all_methods_share_one_short_allowance(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(stopwatch, "now", lambda *_: now[0])
    model = examined(counting(lambda s: s + 1, invariants={"young": lambda s: s < 3}))
    inquiry = Inquiry(model, 600, 0, None)
    with inquiry.share(100):
        sampling.glance(inquiry)
        assert inquiry.remaining == 3
    now[0] = 2.0
    with inquiry.share(100):
        inquiry.receive(Findings())
        assert inquiry.remaining == 1
