import numpy as np
import pytest

import verides as vd
from benchmarks.error_rates import waits
from tests.validation.rigs import sampler, validated
from verides.report.page import page
from verides.validation import validate

NOISE = sampler(vd.Normal(mean=5, sd=1))
DESK = """
units = { desk = 1 }
[source.caller]
gap = 2
then = [{ use = "desk", time = 1 }]
[experiment]
until = 100
little = { level = "inside", time = "time_in_system" }
balance = [{ inflow = "arrivals", outflow = ["throughput", "losses"], level = "inside" }]
expect.time_in_system = { observed = "data.csv", column = "Stay", by = "day", tolerance = 0.5 }
expect.inside = { value = 0.5, tolerance = 0.1, error = 0.01, runs = 30 }
"""


@pytest.fixture
def saved(tmp_path):
    def save(rows, header="x"):
        (tmp_path / "data.csv").write_text("\n".join(map(str, [header, *rows])))
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize(
    ("mean", "size", "verdict"), [(5, 2000, "pass"), (6, 2000, "fail"), (5, 12, "inconclusive")]
)
def test_only_observations_that_are_met_validate_a_model(saved, mean, size, verdict):
    data = vd.Observed(saved(np.random.default_rng(0).normal(mean, 1, size)), "x", 0.3)
    result = validated(NOISE, events=100, reps=10, expect={"x": data})
    report = result.to_json()
    assert (result.verdict, report["validated_against_data"]) == (verdict, verdict == "pass")
    assert report["experiments"][0]["comparisons"][0]["evidence"] == "validation"
    assert (">Validated against data<" in page(report)) == (verdict == "pass")


def test_the_error_of_correlated_waits_is_not_understated(saved):
    """Rows taken as independent would cover the true mean of 3 about a quarter of the time."""
    random = np.random.default_rng(0)
    found = [vd.Observed(saved(waits(random, 5000, 0.75).round(6)), "x", 1) for _ in range(100)]
    given = [each for each in found if each.runs]
    assert len(given) > 80
    # True 95% intervals miss more often than this with a chance of 0.0005.
    assert sum(abs(each.value - 3) > each.error for each in given) <= 13


@pytest.mark.parametrize("rows", [[5, 4, 6], np.linspace(4, 6, 500)], ids=["few", "sorted"])
def test_data_whose_error_is_unknown_decides_nothing(saved, rows):
    result = validated(NOISE, events=9, reps=10, expect={"x": vd.Observed(saved(rows), "x", 99)})
    assert result.verdict == "inconclusive"
    assert "error of the data is unknown" in result.reasons[0]


def test_periods_weigh_the_same_in_a_file_from_a_spreadsheet(saved):
    rows = ["Day;Wait (min)", "mon;1,5", "mon;2,5", ";", "tue;4", "wed;6"]
    data = vd.Observed(saved(rows, "Waits in March"), "wait (min)", 1, by="day")
    assert (data.value, data.runs, data.rows) == (4, 3, 4)
    assert data.error == pytest.approx(4.302653 * 2 / 3**0.5)


@pytest.mark.parametrize(
    ("rows", "options", "fault"),
    [
        (["a,1", "b,"], {}, "row 3: `x` is blank"),
        (["a,1", "b,n/a"], {}, "row 3: `x` is 'n/a'"),
        (["a,1", "b,2", "Grand total,3"], {}, "row 4: this row looks like a total"),
        (["a,1", "b,2", "c,4", "d,8", ",15"], {}, "row 6: this row looks like a total"),
        (["a,1e300"], {}, "too large"),
        (["a,1", "a,2"], {"by": "day"}, "same in every row"),
        (["a,1", ",2"], {"by": "day"}, "row 3: `day` is blank"),
        (["a,1"], {"by": "days"}, "no column is named `days`"),
    ],
)
def test_bad_data_is_refused_with_its_row(saved, rows, options, fault):
    with pytest.raises(vd.ModelError, match=fault):
        vd.Observed(saved(rows, "day,x"), "x", 1, **options)


def test_a_python_spec_finds_the_data_beside_it(saved, tmp_path):
    saved([1, 3])
    (tmp_path / "spec.py").write_text(
        "import verides as vd\nmodel = vd.Model(initial=0)\n"
        "experiment = vd.Experiment(expect={'x': vd.Observed('data.csv', 'x', 1)})"
    )
    assert vd.load(tmp_path / "spec.py").experiment().expect["x"][0].value == 2


def test_observations_errors_and_laws_in_toml(saved, tmp_path):
    saved([f"{day},{1 + (day % 3 - 1) / 10}" for day in range(30)], "day,stay")
    (tmp_path / "desk.toml").write_text(DESK)
    result = validate(tmp_path / "desk.toml", engine="reference")
    stated = [(each.kind, each.verdict) for each in result.comparisons if each.target.is_stated]
    assert stated == [("data", "pass"), ("spec", "pass"), ("law", "pass"), ("law", "pass")]
    assert result.validated_against_data


def test_lengths_of_time_are_in_the_specs_unit(saved, tmp_path):
    saved(["mon,0:01:30", "tue,0:02:30"], "day,Stay (h:mm:ss)")
    (tmp_path / "desk.toml").write_text(f'time_unit = "min"\n{DESK}')
    assert vd.load(tmp_path / "desk.toml").experiment().expect["time_in_system"][0].value == 2
    assert vd.Observed(saved(["1:30", "2:30"]), "x", 1, unit="second", kind="m:ss").value == 120
