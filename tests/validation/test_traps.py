"""The usual statistical traps. Queues are M/M/1, whose mean wait at load 0.9 is 9."""

import numpy as np
import pytest
from attrs import evolve

import verides as vd
from benchmarks.error_rates import CASES, verdict
from tests.validation.rigs import sampler, validated
from verides.experiments import Estimate, interval
from verides.flow import Flow, Pool, Source
from verides.validation import Kind, validate
from verides.validation.comparison import judged
from verides.validation.targets import Target
from verides.validation.trials import confidence_at

BUSY = vd.load("M/M/1", arrival_rate=0.9, service_rate=1)
NOISE = sampler(vd.Normal(mean=5, sd=1))


def of_the_queue(**design):
    return validate(
        evolve(BUSY, experiments={"main": vd.Experiment(**design)}),
        extra_events=0,
        sensitivity=False,
    )


def on(values, expect, confidence):
    found = Estimate("derived", values.mean(), *interval(values, confidence), tuple(values))
    return judged(Target("x", expect, Kind.SPEC), found, confidence).verdict


@pytest.mark.parametrize("case", CASES)
def test_both_error_rates(case):
    mean_service, right = CASES[case]
    assert [verdict(mean_service, seed) for seed in range(4)] == [right] * 4


def test_wide_intervals_do_not_pass_a_false_mean():
    (trial, _) = of_the_queue(events=2000, reps=5, expect={"Wq": vd.Expect(12, 0.6)}).experiments
    assert trial.comparisons[0].verdict != "pass"


def test_sixteen_comparisons_seldom_fail_a_correct_model():
    """Each true mean is on the edge of its tolerance. Uncorrected, a third of the trials fail."""
    draws = np.random.default_rng(0).normal(size=(100, 16, 10))
    confidence = confidence_at(0, 0.95, 16)
    failed = [any(on(xs, vd.Expect(1, 1), confidence) == "fail" for xs in each) for each in draws]
    assert sum(failed) <= 5


def test_a_short_run_is_not_held_against_the_steady_state():
    short, long = validate(
        evolve(BUSY, experiments={"main": vd.Experiment(until=110, reps=50)}), sensitivity=False
    ).experiments
    assert short.result.measures["Wq"].high < 6
    assert {each.kind for each in short.comparisons} == {"chain", "law"}
    assert {each.measure: each.expect.value for each in long.comparisons}["Wq"] == pytest.approx(9)
    assert set(short.verdicts + long.verdicts) == {"pass"}


def test_a_given_warm_up_is_not_trusted_to_reach_the_steady_state():
    given, own = of_the_queue(until=110, warmup=5, reps=50).experiments
    assert {each.kind for each in given.comparisons} <= {"law"}
    assert own.result.experiment.warmup > 380  # The relaxation time, 1 / (1 - sqrt(0.9)) ** 2.


def test_a_model_that_drifts_has_no_steady_state():
    """A patient every 5 hours and a stay of 6, so that patient n waits n hours."""
    ward = Flow(Source("patient", gap=5).then(Pool("bed").use(6)))
    design = vd.Experiment(budget=100_000, expect={"bed.wait": vd.Expect(0, 1e9)})
    result = validate(
        vd.Spec(model=ward, name="ward", experiments={"main": design}), sensitivity=False
    )
    assert (result.verdict, result.steady_state.finding) == ("inconclusive", "none")
    assert result.comparisons[0].verdict == "inconclusive"
    assert "no steady state" in str(result)


def test_an_overloaded_queue_is_told_its_load():
    result = validate(vd.load("M/M/1", arrival_rate=1.2, service_rate=1), sensitivity=False)
    assert result.verdict == "inconclusive"
    assert "1.2" in result.to_json()["steady_state"]["detail"]
    assert not any(each.kind == "formula" for each in result.comparisons)


def test_a_backlog_is_reported_and_breaks_no_law():
    ward = Flow(Source("patient", gap=5).then(Pool("bed").use(10)), until=1000)
    result = validate(ward, engine="reference", sensitivity=False)
    (trial,) = result.experiments
    assert result.verdict == "pass"
    assert "inside by time to leave" in [each.label for each in trial.untested]
    # They come at 5, 10, ... 1000, and leave at 15, 25, ... 995.
    assert "time_in_system leaves out 101 of 200" in str(result)


def test_a_noisy_reference_neither_fails_nor_passes_a_model():
    def against(**error):
        expect = {"x": vd.Expect(5.6, 0.3, **error)}
        return validated(NOISE, events=100, reps=10, expect=expect)

    assert against().verdict == "fail"
    noisy = against(error=0.5)
    assert (noisy.verdict, len(noisy.experiments[0].result.replications)) == ("inconclusive", 10)
    assert "reference's own error" in noisy.reasons[0]


def test_a_references_error_is_carried_to_the_joint_confidence():
    """With one comparison the level is 97.5%: z is 2.2414, and t with 4 degrees is 3.4954."""
    fixed = sampler(vd.Constant(value=1.0))
    listed = [vd.Expect(1, 9, error=1.96), vd.Expect(1, 9, error=2.7764, runs=5)]
    found = [validated(fixed, events=1, expect={"x": each}).comparisons[0] for each in listed]
    assert [each.estimate.half_width for each in found] == pytest.approx([2.2414, 3.4954], 1e-4)


def test_a_measure_near_zero_gets_an_absolute_tolerance():
    result = validate(vd.load("M/M/20", arrival_rate=5, service_rate=1), sensitivity=False)
    found = {each.measure: each.expect for each in result.comparisons}
    assert result.verdict == "pass"
    assert found["Wq"].value < 1e-7
    assert (found["Wq"].margin, found["Lq"].margin) == pytest.approx((0.005, 0.005))


def test_the_sides_of_a_law_are_paired():
    result = validate(BUSY, sensitivity=False)
    found = {each.measure: each.estimate.half_width for each in result.comparisons}
    assert found["L by W"] < found["L"] / 20


def test_a_quantile_is_compared_by_its_own_interval():
    listed = [vd.Expect(value, 0.3, statistic="p95") for value in (5 + 1.645, 5)]
    result = validated(NOISE, events=200, reps=10, expect={"x": listed})
    assert [each.verdict for each in result.comparisons] == ["pass", "fail"]
