"""The real prover and the real native engine in their places."""

import subprocess
import sys
from pathlib import Path

import pytest

import verides as vd
from tests.checking.models import counting, queue
from verides.checking import check, hunting, long_runs, proving, replay, sampling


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


@pytest.fixture
def native_only(monkeypatch):
    monkeypatch.setattr(proving, "prove", lambda inquiry: None)
    monkeypatch.setattr(hunting, "hunt", lambda inquiry, depth: None)
    monkeypatch.setattr(sampling, "sample", lambda inquiry, depth: None)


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
