"""What the report says of its experiments, against queueing theory and hand simulation."""

import json
import math

import pytest
from attrs import evolve

import verides as vd
from tests.validation.rigs import checker_says, sampler, spec_of, validated
from verides.studies.results import paired
from verides.validation import validate
from verides.validation.diagnostics.factors import scaled

PARTS = ("warmup", "convergence", "path", "histograms", "unfinished")
SHOP = """
import verides as vd

def model(room: int = 3, jobs: int = 3, gap: float = 2.0):
    def arrive(s, now):
        return s + 1, [vd.schedule(arrive, after=gap)] if s + 1 < jobs else []

    def jam(s, now):
        return s, []

    return vd.Model(
        initial=0, events=[arrive, jam], start=[vd.schedule(arrive, after=gap)],
        invariants={"fits": lambda s: s <= room}, averages={"queue": lambda s: s},
    )

experiment = vd.Experiment(until=10)
"""


def by_measure(rows):
    return {row["measure"]: row for row in rows}


@pytest.fixture(scope="module")
def queue():
    """M/M/1 at load 0.5."""
    with pytest.MonkeyPatch.context() as patch:
        checker_says(patch, "proved")
        spec = vd.load("M/M/1", arrival_rate=0.5, service_rate=1.0)
        design = vd.Experiment(until=20_000, warmup=100, reps=20)
        return validate(evolve(spec, experiments={"main": design})).to_json()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Jobs come at 2, 4 and 6 and stay, so the area up to 10 is 8 + 6 + 4."""
    (file := tmp_path_factory.mktemp("shop") / "shop.py").write_text(SHOP)
    with pytest.MonkeyPatch.context() as patch:
        checker_says(patch, "proved")
        return validate(file, engine="reference").to_json()


def test_the_key_measures_of_a_queue_are_of_each_sort(queue):
    names = [row["measure"] for row in queue["key_measures"]["measures"]]
    assert names == ["W", "L", "utilization", "throughput", "Wq", "Lq"]
    assert queue["experiments"][0]["design"]["kind"] == "steady state"


def test_histograms_follow_theory(queue):
    found = by_measure(queue["experiments"][0]["histograms"]["series"])
    assert found["W"]["quantiles"]["0.9"] == pytest.approx(2 * math.log(10), rel=0.05)
    assert found["Lq"]["edges"][:3] == [-0.5, 0.5, 1.5]
    assert found["Lq"]["shares"][:3] == pytest.approx([0.75, 0.125, 0.0625], abs=0.01)
    for each in found.values():
        assert sum(each["shares"]) + each["beyond"] == pytest.approx(1)


def test_sensitivity_follows_theory(queue):
    rows = {row["name"]: row["points"] for row in queue["sensitivity"]["parameters"]}
    stays = {"arrival_rate": (1 / 0.55, 1 / 0.45), "service_rate": (1 / 0.4, 1 / 0.6)}
    for name, points in rows.items():
        for point, stay in zip(points, stays.pop(name), strict=True):
            effect = point["effects"]["W"]
            assert effect["clear"]
            assert abs(effect["difference"] - (stay - 2)) < effect["high"] - effect["low"] < 0.1
    assert not stays


def test_the_warmup_series_rises_from_empty_to_the_level_of_theory(queue):
    busy = by_measure(queue["experiments"][0]["warmup"]["series"])["utilization"]["values"]
    assert busy[0] < sum(busy[10:]) / len(busy[10:]) == pytest.approx(0.5, abs=0.03)


def test_convergence_ends_at_the_estimate(queue):
    run = queue["experiments"][0]
    size, *figures = by_measure(run["convergence"]["series"])["W"]["points"][-1]
    assert size == run["reps"]
    assert figures == pytest.approx([run["measures"]["W"][key] for key in ("mean", "low", "high")])


def test_a_nudge_into_overload_is_a_finding():
    spec = vd.load("M/M/1", arrival_rate=0.95, service_rate=1.0)
    design = vd.Experiment(until=2000, warmup=1000, reps=2, expect={"W": vd.Expect(20, 1e6)})
    spec = evolve(spec, experiments={"main": design})
    found = validate(spec, extra_events=0).to_json()["sensitivity"]
    assert found["findings"][0].startswith("With arrival_rate at 1.045 (+10%), there is no steady")


def test_a_deterministic_run_is_shown_as_by_hand(shop):
    run = shop["experiments"][0]
    assert run["path"]["series"][0]["points"] == [[0, 0], [2, 1], [4, 2], [6, 3]]
    assert run["histograms"]["series"][0]["shares"] == pytest.approx([0.2, 0.2, 0.2, 0.4])
    assert "nothing at random" in run["convergence"]["absent"]
    assert shop["firing"]["counts"] == [
        {"event": "arrive", "fired": 3},
        {"event": "jam", "fired": 0},
    ]
    assert [each["event"] for each in shop["firing"]["never"]] == ["jam"]


def test_a_nudge_that_breaks_a_contract_is_a_finding_and_no_failure(shop):
    assert shop["verdict"] == "pass"
    assert set(shop["sensitivity"]["findings"][:2]) == {
        'With room at 2 (-1), "fits" breaks at time 6.',
        'With jobs at 4 (+1), "fits" breaks at time 8.',
    }
    (gap,) = (row for row in shop["sensitivity"]["parameters"] if row["name"] == "gap")
    means = [point["effects"]["queue"]["mean"] for point in gap["points"]]
    assert means == pytest.approx([(30 - 6 * 1.8) / 10, (30 - 6 * 2.2) / 10])


def test_without_parameters_the_inputs_are_scaled_and_the_verdict_is_untouched():
    spec = spec_of(sampler(vd.Exponential(mean=5)), events=20, reps=5)
    nudged, plain = (
        validate(spec, engine="reference", sensitivity=each).to_json() for each in (True, False)
    )
    (row,) = nudged.pop("sensitivity")["parameters"]
    assert [p["effects"]["x"]["relative"] for p in row["points"]] == pytest.approx([-0.1, 0.1])
    assert plain.pop("sensitivity")["absent"]
    assert nudged["experiments"] == plain["experiments"]


def test_a_broken_run_says_why_parts_are_absent_and_shows_the_path_to_the_fault():
    model = sampler(vd.Exponential(mean=5), invariants={"few": lambda s: s.seen < 4})
    data = validated(model, until=10, reps=2).to_json()
    run = data["experiments"][0]
    assert run["path"]["series"][0]["points"] == [[0, 1], [1, 2], [2, 3]]
    absent = [run[part] for part in PARTS if part != "path"] + [data["key_measures"]]
    assert all('"few"' in part["absent"] for part in absent)
    json.dumps(data, allow_nan=False)


@pytest.mark.parametrize(
    "law",
    [
        vd.Exponential(rate=2),
        vd.Triangular(low=1, mode=2, high=5),
        vd.Lognormal(mean=3, sd=2),
        vd.Erlang(k=3, mean=2),
        vd.Gamma(mean=3, sd=2),
        vd.Weibull(shape=2, mean=3),
        vd.Normal(mean=3, sd=2).truncated(low=0),
        vd.Empirical(values=[1.5, 2, 7]),
    ],
    ids=lambda law: type(law).__name__,
)
def test_a_scaled_law_has_scaled_moments(law):
    larger = scaled(law, 1.1)
    assert (larger.mean, larger.variance) == pytest.approx((1.1 * law.mean, 1.21 * law.variance))


def test_what_chance_left_at_zero_is_not_taken_for_zero():
    """M/M/1/40 at load 0.5 turns away about 0.5^41 of its arrivals."""
    specs = [vd.load("M/M/1/40", arrival_rate=rate, service_rate=1) for rate in (0.5, 0.4)]
    gaps = paired(*(vd.run(spec, until=100, reps=4, engine="reference") for spec in specs))
    assert (gaps["p_block"].mean, gaps["p_block"].low, gaps["p_block"].high) == (0, None, None)
    assert gaps["W"].low < gaps["W"].high
    (trial,) = validate(specs[0], sensitivity=False).experiments
    assert [each.label for each in trial.untested] == ["p_block"]
    assert "p_block" not in [each.label for each in trial.comparisons]
