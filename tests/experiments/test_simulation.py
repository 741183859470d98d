import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import evolve
from scipy import stats

import verides as vd
from tests.sample_specs import COIN, TICKER, written
from verides.experiments import estimate, interval, simulate

CELL = "specs/milling_cell.py"
both_engines = pytest.mark.parametrize("engine", ["reference", "native"])


@pytest.fixture
def ticker(tmp_path):
    return written(tmp_path, TICKER)


@pytest.fixture
def coin(tmp_path):
    return written(tmp_path, COIN, name="coin.py")


@pytest.fixture(scope="module")
def cell(pytestconfig):
    return vd.load(pytestconfig.rootpath / CELL).model


@both_engines
def test_one_run_has_no_interval(ticker, engine):
    result = vd.run(ticker, until=4.5, engine=engine)
    assert (result.engine, result.stop, result.events, result.time) == (engine, "time", 4, 4.5)
    now = result.measures["now"]
    assert (now.mean, now.count, now.min, now.max, now.low) == (2.5, 4, 1, 4, None)
    assert result.measures["level"].mean == pytest.approx((1 + 2 + 3 + 4 * 0.5) / 4.5)
    assert not result.replications[0].random


@both_engines
def test_a_warm_up_clears_statistics_and_keeps_state(ticker, engine):
    measures = vd.run(ticker, until=4, warmup=2, engine=engine).measures
    assert [measures[name].mean for name in ("now", "ticks", "level")] == [3.5, 2, 2.5]


def test_a_warm_up_counts_from_the_start_time(ticker):
    model = evolve(vd.load(ticker).model, start_time=8)
    assert vd.run(model, until=12, warmup=2, engine="reference").measures["now"].mean == 11.5


@pytest.mark.parametrize(
    "length", [{"until": 5}, {"until": 3}, {"events": 4}, {"condition": lambda s: s.ticks == 2}]
)
def test_a_run_that_would_measure_nothing_is_refused(ticker, length):
    with pytest.raises(vd.ModelError, match="warm-up"):
        vd.run(ticker, warmup=5, engine="reference", **length)


@both_engines
def test_a_condition_stops_the_run(ticker, engine):
    result = vd.run(ticker, condition=lambda s: s.ticks == 6, engine=engine)
    assert (result.stop, result.time) == ("condition", 6)


def test_the_interval_is_students():
    # t(0.975, 4) = 2.776 in every table; the sd of 1..5 is sqrt(2.5).
    low, high = interval([1, 2, 3, 4, 5], 0.95)
    assert (3 - low, high - 3) == pytest.approx((2.776 * math.sqrt(0.5),) * 2, abs=1e-3)
    assert interval([0.1] * 7, 0.95) == (0.1, 0.1)
    assert interval([1.0], 0.95) is None


def test_the_estimate_is_over_replications(cell):
    found = vd.run(cell, until=50, reps=6, confidence=0.9, engine="reference").measures["queue"]
    assert len(set(found.values)) == 6
    wanted = stats.ttest_1samp(found.values, 0).confidence_interval(0.9)
    assert (found.low, found.high) == pytest.approx(wanted)


def test_a_missing_count_is_zero_and_a_missing_observation_is_not(coin):
    result = vd.run(coin, reps=200, engine="reference")
    wins, prize, ratio = (result.measures[name] for name in ("wins", "prize", "per win"))
    heads = wins.values.count(1)
    assert 70 < heads < 130
    assert (wins.mean, wins.missing) == (heads / 200, 0)
    assert (prize.mean, prize.count, prize.missing) == (7, heads, 200 - heads)
    assert (ratio.mean, ratio.missing) == (1, 200 - heads)
    assert any(f"prize has no value in {200 - heads} of 200" in note for note in result.notes)
    assert estimate(result.replications, "prize", statistic="total").mean == 7 * heads / 200


def test_a_measure_with_no_value_is_null_in_json(coin):
    result = vd.run(vd.load(coin, p=0.0), reps=2, engine="reference")
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert data["measures"]["per win"]["mean"] is None


@both_engines
def test_jobs_do_not_change_results(cell, engine):
    def replications(jobs, reps=5):
        return vd.run(cell, until=40, warmup=5, reps=reps, jobs=jobs, engine=engine).replications

    alone = replications(1)
    assert replications(2) == alone
    assert replications(9, reps=3) == alone[:3]
    with ThreadPoolExecutor(1) as pool:  # With another thread about, the workers are threads.
        assert pool.submit(replications, 2).result() == alone


def test_the_engines_agree_and_seeds_differ(cell):
    def measures(engine, seed):
        return vd.run(cell, until=200, warmup=20, reps=2, seed=seed, engine=engine).measures

    assert measures("native", 1) == measures("reference", 1) != measures("reference", 2)


def test_replications_can_be_added(cell):
    few, many = (vd.Experiment(until=20, reps=reps) for reps in (2, 5))
    done = simulate(cell, few, engine="reference").replications
    added = simulate(cell, many, engine="reference", done=done, jobs=2)
    assert added == simulate(cell, many, engine="reference")


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_first_violation_ends_the_experiment(coin, jobs):
    wins = vd.run(vd.load(coin, p=0.1), reps=99, engine="reference").measures["wins"].values
    strict = vd.load(coin, p=0.1, allowed=False).model
    result = simulate(strict, vd.Experiment(reps=99), engine="reference", jobs=jobs)
    assert (result.stop, result.measures) == ("violation", {})
    assert result.to_json()["violation"]["replication"] == wins.index(1)
    with pytest.raises(vd.Violation, match="tails only"):
        vd.run(strict, reps=99, engine="reference", jobs=jobs)


def test_progress_rises_to_one(ticker):
    shares = []
    vd.run(ticker, until=2100, reps=2, engine="reference", progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.5
    assert shares[-1] == 1


def test_an_interrupt_stops_the_workers(ticker):
    def interrupt(share):
        raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        vd.run(ticker, until=1e8, reps=4, jobs=2, engine="reference", progress=interrupt)
    assert threading.active_count() == threads


def test_auto_goes_native_or_says_why_not(ticker):
    assert vd.run(ticker, until=1).engine == "native"

    def tick(s, now):
        return len(json.dumps(s)), []

    model = vd.Model(initial=100, events=[tick], start=[vd.schedule(tick)])
    result = vd.run(model, until=1)
    assert result.engine == "reference"
    assert "test_simulation.py:" in result.notes[0]
    with pytest.raises(vd.ModelError, match="cannot compile"):
        vd.run(model, until=1, engine="native")


def test_auto_goes_on_past_64_bits():
    def double(s, now):
        return 2 * s, [vd.schedule(double, after=1), vd.observe("size", s)]

    model = vd.Model(initial=1, events=[double], start=[vd.schedule(double)])
    result = vd.run(model, events=101, warmup=3)
    assert (result.measures["size"].max, result.measures["size"].count) == (2.0**100, 97)
    assert "reference kernel finished 1 of 1" in result.notes[0]
    with pytest.raises(vd.LimitError, match="cannot go on"):
        vd.run(model, events=101, engine="native")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("until", bad) for bad in (-1, math.nan, math.inf, "10")),
        *(("reps", bad) for bad in (0, 2.5, True)),
        ("events", -1),
        ("seed", -1),
        ("jobs", 0),
        ("warmup", -1),
        ("confidence", 95),
        ("engine", "fast"),
        ("condition", 3),
    ],
)
def test_bad_settings_are_named(ticker, name, value):
    with pytest.raises(vd.ModelError, match=name):
        vd.run(ticker, **{name: value})
