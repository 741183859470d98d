"""Runs that choose their own warm-up, length and replications. The truth is from theory."""

import json
import math
import runpy
from pathlib import Path

import pytest
from attrs import evolve
from click.testing import CliRunner

import verides as vd
from tests.campaigns import slow
from tests.experiments.models import NOISE, queue
from verides.cli.app import app
from verides.experiments import simulate


def covers(found, truth, slack=2):
    return abs(found.mean - truth) <= slack * found.half_width


def test_r14_the_default_run_is_free_of_its_empty_start():
    shares = []
    result = vd.run(queue(0.9), progress=shares.append)
    wait, choice = result.measures["Wq"], result.choice
    assert (choice.verdict, choice.reached, choice.budget) == ("steady", True, 100_000_000)
    assert covers(wait, 9)
    assert all(
        each.half_width <= 0.05 * each.mean for each in result.measures.values() if each.mean
    )
    assert result.experiment.warmup > 2 / (1 - 0.9) ** 2  # the queue's relaxation time
    assert "5% was reached" in str(result)
    assert shares == sorted(shares) and shares[-1] == 1
    assert len(result.series.times) == len(result.series.values["Wq"]) == 128
    reps, *last = result.convergence("Wq")[-1]
    assert (reps, last) == (len(wait.values), pytest.approx([wait.mean, wait.low, wait.high]))


def test_r14_a_hundred_customers_are_too_few_for_any_warm_up():
    result = vd.run(queue(0.9), until=111, warmup="auto", reps=50)
    assert result.choice.verdict == "unsettled"
    assert result.measures["Wq"].low is None


def test_an_automatic_warm_up_outlasts_a_long_start():
    def work(n, now, *, heads: bool = vd.draw(vd.Bernoulli(p=0.5))):
        return n - 1 if n > 1 else int(heads), [vd.schedule(work, after=1)]

    backlog = vd.Model(
        initial=5000, events=[work], start=[vd.schedule(work)], averages={"n": lambda n: n}
    )
    for result in vd.run(backlog), vd.run(backlog, until=50_000, warmup="auto"):
        assert 5000 < result.experiment.warmup <= 25_000
        assert covers(result.measures["n"], 0.5)


def test_the_choice_depends_on_the_seed_alone_and_can_be_repeated():
    options = {"budget": 20_000, "precision": 0.2, "seed": 3}
    result = vd.run(NOISE, jobs=1, **options)
    assert result == vd.run(NOISE, jobs=2, **options)
    assert result.measures == vd.run(NOISE, engine="reference", **options).measures
    assert simulate(NOISE, result.experiment).replications == result.replications


@pytest.mark.parametrize(
    "model", [queue(1.2, "D/D/1"), queue(1.02), queue(1)], ids=["R16", "1.02", "1"]
)
def test_a_drifting_model_has_no_steady_state(model):
    result = vd.run(model)
    assert result.choice.verdict == "drifting"
    assert set(result.drifting) == {"W", "Wq", "L", "Lq"}
    wait = json.loads(json.dumps(result.to_json(), allow_nan=False))["measures"]["Wq"]
    assert (wait["mean"], wait["drifting"], "low" in wait) == (None, True, False)
    assert "no steady state: W, Wq" in str(result)
    assert result.measures["utilization"].mean > 0.99


@pytest.mark.parametrize("options", [{}, {"warmup": 100, "reps": 3}])
def test_drift_is_noted_in_a_run_of_a_given_length(options):
    result = vd.run(queue(1.02), until=2e6, **options)
    assert "Lq" in result.drifting and "no steady state" in result.notes[-1]
    assert result.measures["Lq"].mean == pytest.approx(0.02 * 1e6, rel=0.2)


@pytest.mark.slow
def test_a_heavy_load_is_not_a_drift():
    result = vd.run(queue(0.99))
    assert (result.choice.verdict, result.drifting) == ("steady", ())
    assert covers(result.measures["Wq"], 99)
    assert "Wq" in result.choice.short and "not reached" in result.notes[-1]
    assert 0.8e8 < result.choice.spent < 1.05e8


def test_a_heavy_load_on_a_small_budget_is_unsettled_and_not_a_drift():
    for seed in range(5):
        hurried = vd.run(queue(0.99), budget=100_000, seed=seed)
        assert (hurried.choice.verdict, hurried.measures["Wq"].low) == ("unsettled", None)


def test_neither_a_zero_mean_nor_an_extreme_takes_the_budget():
    result = vd.run(NOISE, budget=10**7)
    assert (result.choice.reached, result.choice.near_zero) == (False, ("noise",))
    assert result.choice.spent < 0.5e7
    assert result.series.extremes == {"record", "last"}
    design = result.experiment
    assert covers(result.measures["tosses"], (design.until - design.warmup) / 2)


def test_given_replications_are_lengthened_and_a_given_warm_up_is_kept():
    result = vd.run(queue(0.9), reps=4, warmup=0)
    assert (len(result.replications), result.experiment.warmup) == (4, 0)
    assert result.choice.reached and covers(result.measures["Wq"], 9)


def shift(hour, now, *, coin: bool = vd.draw(vd.Bernoulli(p=0.5))):
    return (hour + 1) % 1001, [vd.schedule(shift, after=1)]


def tick(hour, now):
    return (hour + 1) % 1001, [vd.schedule(tick, after=1)]


def rota(event):
    on = {"on": lambda hour: 1.0 if hour < 300 else 0.0}
    return vd.Model(initial=0, events=[event], start=[vd.schedule(event)], averages=on)


def test_a_cycle_is_not_always_cut_at_one_phase():
    found = vd.run(rota(shift)).measures["on"]
    assert found.half_width > 0 and covers(found, 300 / 1001)


def test_a_deterministic_model_runs_once():
    result = vd.run(rota(tick))
    assert (result.choice.verdict, len(result.replications)) == ("steady", 1)
    assert result.measures["on"].mean == pytest.approx(300 / 1001, rel=0.005)


def try_again(n, now, *, wins: bool = vd.draw(vd.Bernoulli(p=0.25))):
    return n, [vd.count("tries")] + ([] if wins else [vd.schedule(try_again, after=1)])


def test_a_model_that_ends_is_replicated_whole():
    result = vd.run(vd.Model(initial=0, events=[try_again], start=[vd.schedule(try_again)]))
    tries = result.measures["tries"]
    assert (result.choice.verdict, result.stop, result.experiment.warmup) == ("ends", "empty", 0)
    assert covers(tries, 4) and tries.half_width <= 0.05 * tries.mean


def gamble(n, now, *, wins: bool = vd.draw(vd.Bernoulli(p=2 / 3))):
    left = min(40, n + 1 if wins else n - 1)
    return left, [vd.schedule(gamble, after=1)] if left else [vd.count("ruined")]


def test_a_model_that_sometimes_ends_has_no_steady_state():
    model = vd.Model(initial=1, events=[gamble], start=[vd.schedule(gamble)])
    for seed in range(4):
        result = vd.run(model, budget=10**6, seed=seed)
        assert (result.choice.verdict, result.stop) == ("ends", "mixed")
        assert "does not always end" in result.notes[-1]


def test_an_untimed_model_gets_a_number_of_events():
    def flip(n, now):
        return 1 - n, [vd.count("flips")]

    result = vd.run(vd.Model(initial=0, events=[vd.when(lambda n: True, flip)]))
    assert (result.choice.verdict, result.measures["flips"].mean) == ("untimed", 20_000)


def test_a_violation_in_the_pilot_is_replication_zeros():
    strict = evolve(NOISE, invariants={"never up": lambda n: n == 0})
    result = simulate(strict, engine="reference")
    assert (result.violation.contract, result.replications) == ("never up", ())


def test_a_precision_with_a_length_adds_replications():
    result = vd.run(NOISE, events=1, precision=0.02, budget=10**4)
    signal = result.measures["signal"]
    assert signal.half_width <= 0.02 * signal.mean
    assert len(signal.values) >= 0.8 * (1.96 / 3 / 0.02) ** 2
    assert len(vd.run(queue(0.9), until=1e4, precision=0.9).replications) == 20
    poor = vd.run(queue(0.9), until=1e3, precision=0.001, budget=10**5)
    assert not poor.choice.reached and poor.events < 1.1e5


def test_the_command_line():
    def run(options):
        line = f"run M/M/1 arrival_rate=0.5 service_rate=1 --json {options}"
        return CliRunner().invoke(app, line.split())

    data = json.loads(run("--precision 2% --budget 1e7 --quantiles 50%,0.9 --warmup auto").stdout)
    assert (data["choice"]["precision"], data["choice"]["budget"]) == (0.02, 10**7)
    assert data["measures"]["W"]["quantiles"]["0.5"]["value"] == pytest.approx(
        2 * math.log(2), rel=0.02
    )
    for bad in "--precision 5", "--budget 0", "--warmup soon", "--quantiles 95", "--quantiles a":
        assert run(bad).exit_code == 2


def test_a_toml_file_can_ask_for_the_same(tmp_path):
    source = (Path(__file__).parents[2] / "specs" / "tandem_event_graph.toml").read_text()
    asked = '[experiments.asked]\nuntil = 9\nwarmup = "auto"\nprecision = 0.1\nquantiles = [0.9]\n'
    (tmp_path / "line.toml").write_text(f"{source.partition('[experiment')[0]}\n{asked}")
    design = vd.load(tmp_path / "line.toml").experiment("asked")
    assert (design.chooses_warmup, design.precision, design.quantiles) == (True, 0.1, (0.9,))


@pytest.mark.parametrize("case", ["0.9", slow("network")])
def test_default_intervals_cover_the_truth(case):
    """`make coverage` in small. At 95%, over 4 misses in 12 come once in 5,000 tries."""
    script = Path(__file__).parents[2] / "benchmarks" / "coverage.py"
    shares, reached, *_ = runpy.run_path(str(script))["coverage"](case, range(5000, 5012))
    assert min(shares.values()) >= 8 / 12 and reached == 12
