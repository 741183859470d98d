"""Every file in specs/ passes its own validation, and agrees with independent reference values."""

import json
from pathlib import Path

import pytest
from attrs import evolve

import verides as vd
from tests.campaigns import slow_only
from tests.checking.proof.rig import BUDGET, assert_proved_and_certified
from verides.experiments import trace
from verides.validation import validate

ROOT = Path(__file__).parent.parent
SPECS = ROOT / "specs"
CELL = SPECS / "milling_cell.py"
EVENTS = {"arrive": "arrival", "depart": "departure", "(end)": "end"}
LARGE = {
    *("call_centre", "computer_network", "hold", "job_shop", "machine_shop", "tandem"),
    "treatment_centre",
}


@pytest.fixture(scope="module")
def reference():
    path = ROOT.parent / "shared" / "reference" / "traces.json"
    if not path.exists():
        pytest.skip("the reference traces in ../shared are not here")
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    "path", slow_only(sorted(SPECS.glob("*.py")), LARGE), ids=lambda path: path.stem
)
def test_spec_passes_and_cvc5_agrees(path):
    result = validate(path, budget=BUDGET, sensitivity=False)
    assert result.verdict == "pass", str(result)
    assert any(c.target.is_stated for c in result.comparisons), "a spec states what it expects"
    assert any(each.kind == "invariant" for each in result.properties)
    assert_proved_and_certified(result.check)


@pytest.mark.parametrize("name", ["three_jobs", "drill_press", "law_single_server"])
def test_trace_matches_the_reference_with_its_calendar(reference, name):
    (wanted,) = (each["events"] for each in reference["traces"] if each["id"] == name)
    spec = vd.load(SPECS / f"{name}.py")
    _, *rows = trace(spec.model, spec.experiment())
    for row, expected in zip(rows, wanted, strict=True):
        sums = row.accumulators()
        found = {
            "time": row.time,
            "in_queue": len(row.state.waiting),
            "busy": row.state.busy,
            "completed": row.state.done,
            "waits_recorded": sums["n(wait)"],
            "sum_wait": sums["sum(wait)"],
            "sum_time_in_system": sums.get("sum(time_in_system)", 0),
            "area_queue": sums["area(queue)"],
            "area_busy": sums["area(utilization)"],
        }
        assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-12)
        assert EVENTS[row.event] == expected["event"]
        # The horizon is no event here, so it is not in the calendar.
        calendar = [entry for entry in expected["calendar"] if not entry.startswith("end")]
        assert [f"{EVENTS[each.event]}@{each.time:g}" for each in row.calendar] == calendar


def expected_values(experiment, **parameters):
    listed = vd.load(CELL, **parameters).experiments[experiment].expect
    return {name: expect.value for name, (expect,) in listed.items()}


def test_the_cell_expects_what_the_mm1_formulas_give():
    assert expected_values("long run") == pytest.approx(
        {
            "wait": 4.5,
            "time_in_system": 6,
            "queue": 2.25,
            "in_system": 3,
            "utilization": 0.75,
            "throughput": 0.5,
        }
    )


def test_the_cell_expects_what_the_matrix_exponential_gives_for_80_hours(reference):
    cell = reference["milling_cell"]["as_an_open_queue"]
    wanted = cell["exponential_expected_time_averages_80_hours"]
    found = expected_values("80 hours")
    assert found["utilization"] == pytest.approx(wanted["utilization"], abs=1e-9)
    assert found["queue"] == pytest.approx(wanted["mean_queue"], abs=1e-9)
    assert found["in_system"] == pytest.approx(wanted["mean_in_system"], abs=1e-9)


def test_the_expectations_follow_the_parameters():
    load = 0.75
    found = expected_values("long run", machines=2, mean_gap=1.0)
    assert found["queue"] == pytest.approx(2 * load**3 / (1 - load**2))  # M/M/2
    assert validate(vd.load(CELL, machines=2, mean_gap=1.0), sensitivity=False).verdict == "pass"


def test_an_overloaded_cell_has_no_long_run():
    assert list(vd.load(CELL, mean_milling=2.0).experiments) == ["80 hours"]


def test_a_cell_that_calls_its_next_job_on_finishing_is_caught(tmp_path):
    """It keeps every invariant, but never queues: only theory shows that it is the wrong model."""
    text = CELL.read_text().replace("[again, *begin(now, now)]", "begin(now, now)")
    closed = text.replace(
        'vd.count("parts")]', 'vd.count("parts"), vd.schedule(arrive, after=gap)]'
    )
    (tmp_path / "closed.py").write_text(closed)
    result = validate(tmp_path / "closed.py", sensitivity=False)
    assert (result.verdict, result.check.verdict) == ("fail", "proved")
    assert result.measures["utilization"].mean == pytest.approx(3 / 7, abs=0.005)


def test_the_report_says_why_a_fast_or_overloaded_cell_has_fewer_expectations():
    spec = vd.load(CELL, mean_gap=0.02, mean_milling=0.03)
    brief = evolve(spec.experiments["80 hours"], until=1, reps=2)
    result = validate(evolve(spec, experiments={"80 hours": brief}), budget=0.1, sensitivity=False)
    for shown in (str(result), " ".join(result.to_json()["notes"])):
        assert "too long to solve" in shown
        assert "no long run" in shown
