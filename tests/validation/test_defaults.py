"""With no options, a correct model does not fail, and nothing passes unexamined."""

import numpy as np
import pytest

import verides as vd
from verides.experiments import Estimate, interval
from verides.validation import validate
from verides.validation.comparison import judged
from verides.validation.targets import Kind, Target

BARE = """import verides as vd

def tick(n, now):
    return n, [vd.observe("x", 1.0), vd.schedule(tick, after=1)]

model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])
"""


def spec_with(tmp_path, text):
    (tmp_path / "spec.py").write_text(BARE + text)
    return tmp_path / "spec.py"


def test_a_model_that_claims_nothing_does_not_pass(tmp_path):
    spec = spec_with(tmp_path, "experiment = vd.Experiment(until=9)")
    found = validate(spec, engine="reference", sensitivity=False)
    assert found.verdict == "inconclusive" and "claims nothing" in found.reasons[0]


@pytest.mark.parametrize(
    "text",
    [
        "experimnet = vd.Experiment(until=9)",
        "def experimnets(): return {}",
        "study = vd.Experiment(expect={'x': vd.Expect(2, 0)})",
        "expect = {'x': vd.Expect(2, 0)}\nexperiment = vd.Experiment(until=9)",
    ],
)
def test_an_expectation_under_another_name_is_refused(tmp_path, text):
    with pytest.raises(vd.SpecError, match="would be ignored"):
        vd.load(spec_with(tmp_path, text))


def test_an_expectation_may_have_a_name_of_its_own(tmp_path):
    text = "one = vd.Expect(1, 0)\nexperiment = vd.Experiment(until=9, expect={'x': one})"
    assert vd.load(spec_with(tmp_path, text)).experiment().expect["x"][0].value == 1


def verdict_on(values, truth):
    values = tuple(values.tolist())
    found = Estimate("derived", np.mean(values), *interval(values, 0.975), values)
    return judged(Target("x", vd.Expect(truth, 0.05 * truth), Kind.SPEC), found, 0.975).verdict


def test_a_heavy_tail_seldom_fails_its_true_mean():
    """A lognormal's mean is exp(sigma^2 / 2). The t interval alone fails it far more often."""
    samples = np.random.default_rng(0).lognormal(0, 2, size=(400, 40))
    assert sum(verdict_on(each, np.exp(2)) == "fail" for each in samples) <= 10


def test_a_skewed_measure_still_fails_a_false_mean():
    random = np.random.default_rng(0)
    assert verdict_on(random.exponential(size=2000), 1.3) == "fail"
    assert verdict_on(random.exponential(size=10), 20) == "fail"


def test_a_model_does_not_fail_its_own_chain_for_an_event_too_rare_to_simulate():
    """It is down for half of all time, in spells that no run of 100 million events reaches."""
    rare = vd.Exponential(mean=1e12)

    def work(is_up, now, *, fails: bool = vd.draw(vd.Bernoulli(p=1e-12))):
        after = rare if fails else vd.Exponential(mean=1)
        return int(not fails), [vd.schedule(work, after=after)]

    model = vd.Model(
        initial=1, events=[work], start=[vd.schedule(work)], averages={"up": lambda n: n}
    )
    found = validate(model, sensitivity=False, jobs=1)
    assert found.comparisons[0].expect.value == pytest.approx(0.5)
    assert found.verdict == "inconclusive"


def test_automatic_comparisons_take_nothing_from_the_stated_ones():
    queue = vd.load("M/M/1", arrival_rate=0.5, service_rate=1)
    stated = vd.Expect(1, 0.5, error=0.1)
    design = vd.Experiment(budget=300_000, expect={"Wq": stated})
    compared = vd.report(queue, experiment=design, jobs=1).comparisons
    (own,) = (each for each in compared if each.target.is_stated)
    # Alone it is judged at 97.5%, where z is 2.24. Among ten it would be 3.02.
    assert len(compared) >= 10 and own.estimate.half_width < 0.1 * 2.6 / 1.96
