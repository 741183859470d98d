import json

import numpy as np
import pytest
from attrs import evolve

import verides as vd
from tests.validation.rigs import sampler, spec_of, validated
from verides.experiments import Replication, Result
from verides.experiments.estimates import estimates
from verides.validation import validate
from verides.validation.agenda import Agenda
from verides.validation.targets import stated
from verides.validation.trials import DOUBLINGS, confidence_at, try_out
from verides.validation.verdicts import judge

NOISE = sampler(vd.Normal(mean=5, sd=1))
STEADY = sampler(vd.Sequence(values=[0.1, 0.2], repeat=True))


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (4, 6, "pass"),
        (4.5, 4.6, "pass"),
        (3.9, 5, "inconclusive"),
        (5, 6.1, "inconclusive"),
        (0, 10, "inconclusive"),
        (6, 7, "inconclusive"),
        (6.1, 7, "fail"),
        (2, 3.9, "fail"),
        (float("nan"), float("nan"), "inconclusive"),
    ],
)
def test_an_interval_passes_inside_and_fails_wholly_outside(low, high, verdict):
    assert judge(low, high, 4, 6) == verdict


@pytest.mark.parametrize(("value", "verdict"), [(5, "pass"), (7, "fail"), (3, "fail")])
def test_a_mean_against_its_expected_value(value, verdict):
    result = validated(NOISE, events=50, reps=10, expect={"x": vd.Expect(value, 0.5)})
    assert result.verdict == verdict
    assert len(result.experiments[0].result.replications) == 10


def test_a_wide_interval_does_not_pass_for_holding_the_expected_value():
    result = validated(NOISE, 0, events=1, reps=5, expect={"x": vd.Expect(5, 0.1)})
    (found,) = result.comparisons
    assert found.estimate.low < 5 < found.estimate.high
    assert result.verdict == "inconclusive"
    assert "budget of 0 added events" in result.reasons[-1]


def test_replications_are_added_until_a_comparison_is_decided():
    result = validated(NOISE, events=1, reps=10, expect={"x": vd.Expect(5, 0.4)})
    (trial,) = result.experiments
    reps = len(trial.result.replications)
    assert (result.verdict, trial.planned, trial.exhausted) == ("pass", 10, None)
    assert reps in (20, 40, 80, 160, 320)
    assert trial.result.measures == vd.run(NOISE, events=1, reps=reps, engine="reference").measures


def test_the_doublings_come_to_an_end(monkeypatch):
    monkeypatch.setattr("verides.validation.trials.DOUBLINGS", 3)
    result = validated(NOISE, 10**12, events=1, reps=10, expect={"x": vd.Expect(5, 0.01)})
    (trial,) = result.experiments
    assert (result.verdict, trial.exhausted) == ("inconclusive", "3 doublings")
    assert len(trial.result.replications) == 80


def test_nothing_is_spent_on_a_comparison_that_the_budget_cannot_decide():
    spread = sampler(vd.Normal(mean=0, sd=1))
    design = {"events": 1, "reps": 10}
    mean = vd.run(spread, **design, engine="reference").measures["x"].mean
    (trial,) = validated(spread, **design, expect={"x": vd.Expect(mean, 1e-4)}).experiments
    assert (trial.exhausted, len(trial.result.replications)) == ("1,000,000 added events", 10)


def test_one_random_run_is_never_taken_as_exact():
    result = validated(NOISE, 0, events=1, expect={"x": vd.Expect(5, 100)})
    assert result.verdict == "inconclusive"


def test_no_replications_are_spent_on_a_tolerance_of_zero():
    result = validated(NOISE, events=1, reps=10, expect={"x": vd.Expect(5, 0)})
    assert result.verdict == "inconclusive"
    assert len(result.experiments[0].result.replications) == 10


def test_the_errors_of_all_looks_and_comparisons_add_up_to_what_was_allowed():
    spent = sum(7 * (1 - confidence_at(look, 0.95, 7)) for look in range(DOUBLINGS + 1))
    assert spent == pytest.approx(0.05)


def test_comparisons_are_counted_over_all_experiments():
    design = vd.Experiment(events=9, reps=10, expect={"x": [vd.Expect(5, 3), vd.Expect(5, 4)]})
    spec = evolve(spec_of(NOISE), experiments={"a": design, "b": design})
    trials = validate(spec, engine="reference", sensitivity=False).experiments
    assert [trial.confidence for trial in trials] == pytest.approx([1 - 0.025 / 4] * 2)


@pytest.mark.slow
def test_adding_replications_does_not_inflate_false_passes():
    """The true mean is just outside the tolerance, so every pass is false.

    A rate of 2.5% is allowed, which gives over 42 in 1,000 with a chance below 0.001. Stopping at
    the first good 95% interval passes about 10%.
    """
    random = np.random.default_rng(0)
    design = vd.Experiment(events=1, reps=10, expect={"x": vd.Expect(-10.0001, 10)})

    def extend(so_far, reps):
        done = so_far.replications
        done += tuple(
            Replication(n, vd.Stop.EVENTS, 0, 1, {"x": vd.Measure("derived", x)}, random=True)
            for n, x in enumerate(random.normal(size=reps - len(done)).tolist(), len(done))
        )
        return evolve(so_far, replications=done, measures=estimates(done[:2], 0.95))

    nothing = Result(experiment=design, engine="reference", measures={}, replications=())
    agendas = (Agenda("main", extend(nothing, 10), tuple(stated(design))) for _ in range(1000))
    trials = [try_out(NOISE, each, each.sampled, extend, extra_events=8000) for each in agendas]
    assert sum(trial.verdicts == ["pass"] for trial in trials) <= 42


@pytest.mark.parametrize("seed", range(5))
def test_an_event_too_rare_to_be_seen_gives_no_false_verdict(seed):
    rare = sampler(vd.Uniform(low=0, high=100 / 0.998))  # 0.002 are lost
    wrong, right = vd.Expect(0, 0.001), vd.Expect(0.002, 0.001)
    result = validated(rare, 10_000, events=1, reps=10, seed=seed, expect={"lost": [wrong, right]})
    assert [each.verdict for each in result.comparisons] == ["inconclusive"] * 2


def test_a_count_that_never_happens_is_zero():
    result = validated(NOISE, events=1, reps=10, expect={"lost": vd.Expect(0, 0.05)})
    assert result.verdict == "pass"
    assert "160 of 160 replications gave the same value" in result.comparisons[0].detail


def test_sampling_does_not_show_that_something_never_happens():
    result = validated(NOISE, events=1, reps=10, expect={"lost": vd.Expect(0, 0)})
    assert result.verdict == "inconclusive"
    assert "claim it as an invariant" in result.reasons[0]


@pytest.mark.parametrize(("value", "verdict"), [(0.15, "pass"), (0.15 + 1e-11, "fail")])
def test_a_deterministic_run_is_compared_exactly(value, verdict):
    result = validated(STEADY, events=2, expect={"x": vd.Expect(value, 0)})
    assert (result.verdict, result.experiments[0].exact) == (verdict, True)


def test_other_statistics_and_relative_tolerances():
    listed = [vd.Expect(0.2, 0, statistic="max"), vd.Expect(0.1, 0.4, relative=True)]
    result = validated(STEADY, events=2, expect={"x": listed})
    assert [(c.label, c.verdict) for c in result.comparisons] == [
        ("max of x", "pass"),
        ("x", "fail"),
    ]


def test_a_figure_that_no_run_has_is_inconclusive():
    result = validated(STEADY, events=1, expect={"x": vd.Expect(0, 1, statistic="variance")})
    assert result.verdict == "inconclusive"
    json.dumps(result.to_json(), allow_nan=False)


def test_an_expectation_of_no_measure_is_an_error_with_a_hint():
    with pytest.raises(vd.ModelError, match="Did you mean `seen`"):
        validated(STEADY, events=2, expect={"sen": vd.Expect(0, 1)})


def test_a_statistic_that_the_measure_cannot_have_is_an_error():
    with pytest.raises(vd.ModelError, match="only these statistics: mean, max, total"):
        validated(STEADY, events=2, expect={"seen": vd.Expect(0, 1, statistic="count")})
