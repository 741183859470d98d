import csv
import io
import json
import math
import statistics

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import verides as vd
from verides.cli.app import app
from verides.studies.grids import alternatives, typed_scenarios

SHORT = {"until": 1e4, "reps": 8, "engine": "reference"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2,5", ["1", "2", "5"]),
        ("3..1,9", ["3", "2", "1", "9"]),
        ("0.1..0.5:5", ["0.1", "0.2", "0.3", "0.4", "0.5"]),
        ("-1..1e0:3", ["-1", "0", "1"]),
        ("(1,2),(3,4)", ["(1,2)", "(3,4)"]),
        ("Uniform(low=1, high=2),3", ["Uniform(low=1, high=2)", "3"]),
        ("'a,b',it's,../x.csv", ["a,b", "it's", "../x.csv"]),
    ],
)
def test_values_are_read_as_typed(text, values):
    assert alternatives("x", text) == values


@pytest.mark.parametrize("text", ["1,,2", "0.5..0.9", "1..2:1", "1..", "1..9999999", "1/0..2:3"])
def test_a_faulty_list_is_refused(text):
    with pytest.raises(vd.SpecError):
        alternatives("x", text)


def test_a_scenario_is_a_name_and_settings():
    found = typed_scenarios(["as is", "two more: a=1,2 b=Uniform(low=1, high=2)"])
    assert found == {"as is": {}, "two more": {"a": "1,2", "b": "Uniform(low=1, high=2)"}}


def test_differences_are_paired(one_draw):
    swept = vd.sweep(one_draw, {"mean": np.array([3.0, 1.0])}, baseline={"mean": 1}, **SHORT)
    waits, base = (point.measures["wait"].values for point in swept)
    assert waits == pytest.approx([3 * x for x in base], abs=1e-8)  # The same variates.
    expected = stats.ttest_rel(waits, base).confidence_interval()
    gap = swept.differences({"mean": 3})["wait"]
    assert (gap.low, gap.high) == pytest.approx(tuple(expected))
    assert gap.mean == pytest.approx(2 * statistics.mean(base))
    assert swept.differences(1) == {}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failed_point_loses_no_other(one_draw, jobs):
    swept = vd.sweep(one_draw, {"mean": [1.0, -1.0, 200.0, 2.0]}, jobs=jobs, **SHORT)
    assert [point.status for point in swept] == ["ok", "refused", "violated", "ok"]
    assert swept[2].violation["contract"] == "modest"
    assert swept[3].result == vd.run(one_draw(mean=2.0), **SHORT)
    assert swept.verdict == "violated"
    assert "Refused at mean=-1.0" in str(swept)
    json.dumps(swept.to_json(), allow_nan=False)


def test_a_mistake_common_to_all_points_is_raised(one_draw):
    with pytest.raises(vd.SpecError, match="Did you mean `mean`"):
        vd.sweep(one_draw, {"maen": [1, 2]}, **SHORT)
    with pytest.raises(vd.SpecError, match="brackets"):
        vd.sweep(one_draw, {"sizes": "3,4"}, **SHORT)
    swept = vd.sweep(one_draw, {"sizes": "(3,4),(5,)"}, **SHORT)
    assert [point.measures["size"].mean for point in swept] == [7, 5]


def test_tables_keep_text_as_text(one_draw):
    scenarios = {"=1+1": {"label": "@x,\n"}, "slow": {"mean": 2.0}, "bad": {"mean": -1.0}}
    swept = vd.compare(one_draw, scenarios, baseline="slow", **SHORT)
    rows = list(csv.DictReader(io.StringIO(swept.to_csv("point"), newline="")))
    assert [row["scenario"] for row in rows] == ["'=1+1", "slow", "bad"]
    assert rows[0]["label"] == "'@x,\n"
    assert float(rows[0]["wait difference"]) == swept.differences("=1+1")["wait"].mean < 0
    assert rows[2]["error"] == swept["bad"].error
    frame = swept.to_frame("replication")
    assert list(frame["scenario"]) == ["=1+1"] * 8 + ["slow"] * 8 + ["bad"]
    assert tuple(frame["wait"][:8]) == swept[0].measures["wait"].values
    assert len(swept.to_frame()) == 2 + 2 + 1


def test_a_replication_alone_is_as_in_a_batch(one_draw):
    batch, alone = (vd.run(one_draw(), replication=k, **SHORT) for k in (None, 7))
    assert alone.replications == batch.replications[7:]
    assert list(alone.to_frame("replication")["replication"]) == [7]
    with pytest.raises(vd.ModelError, match="given length"):
        vd.run(one_draw(), replication=7, engine="reference")


def test_the_command_writes_a_file_or_nothing(tmp_path):
    def command(*words):
        common = "M/M/1 service_rate=1 --events 50 --reps 2 --engine reference"
        return CliRunner().invoke(app, [words[0], *common.split(), *map(str, words[1:])])

    file = tmp_path / "out.csv"
    done = command("sweep", "arrival_rate=0.5..0.7:3,-1", "-o", file, "--per", "point", "--json")
    assert done.exit_code == 3
    assert [p["parameters"]["arrival_rate"] for p in json.loads(done.stdout)["points"]] == [
        *(0.5, 0.6, 0.7, -1)
    ]
    before = file.read_bytes()
    assert len(list(csv.reader(io.StringIO(before.decode(), newline="")))) == 5
    assert command("sweep", "nothing=1,2", "-o", file).exit_code == 2
    assert command("run", "arrival_rate=0.5", "-o", tmp_path / "out.xls").exit_code == 2
    assert file.read_bytes() == before
    assert command("run", "arrival_rate=0.5", "-o", file).exit_code == 0
    assert file.read_text().startswith("measure,mean,low,high\n")


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_a_probability_has_an_exact_interval(one_draw, engine):
    found = vd.probability(one_draw(), "state == 1", until=0.5, reps=600, engine=engine)
    exact = stats.binomtest(found.hits, 600).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact))
    assert found.low < 1 - math.exp(-0.5) < found.high
    never = vd.probability(one_draw(), "state > 1", until=9, reps=100, engine=engine)
    assert (never.hits, never.low, never.high) == (0, 0, pytest.approx(1 - 0.025**0.01))
    assert "at most" in str(never)


def test_a_condition_counts_at_the_start_and_as_the_model_stops():
    def end(s, now):
        return s + 1, [vd.stop("done")]

    model = vd.Model(initial=0, events=[end], start=[vd.schedule(end, after=1)])
    asked = [("state == 0", 0), ("state == 1", 1), ("state == 1", 0.9), ("state == 2", 5)]
    assert [vd.probability(model, c, until=t, reps=3).hits for c, t in asked] == [3, 3, 0, 0]


def test_a_probability_needs_a_horizon_and_a_sound_model(one_draw):
    with pytest.raises(vd.ModelError, match="horizon"):
        vd.probability(one_draw(), "state == 1")
    with pytest.raises(vd.Violation):
        vd.probability(one_draw(mean=200), "state == 2", until=1e5, engine="reference")


def test_a_summary_gives_one_of_the_notes_that_differ_only_in_figures():
    fixed = {"service_rate": [4], "arrival_rate": [1, 3]}
    swept = vd.sweep("M/M/1/3", fixed, budget=20_000, engine="reference", jobs=1)
    assert " ".join(swept.text().split()).count("No length was given") == 1
    assert " ".join(swept.text(full=True).split()).count("No length was given") == 2
