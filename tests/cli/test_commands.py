import csv
import json
import shlex

import pytest
from click.testing import CliRunner

from tests.sample_specs import COIN, TICKER, written
from verides.cli.app import app

EXPECTING = "experiment = vd.Experiment(until=4, expect={{'now': vd.Expect({}, tolerance=0.01)}})"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, TICKER)
    return tmp_path


def verides(line, status=0):
    outcome = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def as_json(line, status=0):
    return json.loads(verides(f"{line} --json", status).stdout, parse_constant=pytest.fail)


def test_run_has_the_fixed_keys():
    data = as_json("run spec.py period=2 --until 8 --warmup 4 --reps 2 --seed 3 --jobs 2")
    assert [data[key] for key in ("engine", "stop", "events", "time")] == ["native", "time", 8, 8]
    assert set(data["seconds"]) == {"compile", "run"}
    assert [data["measures"]["now"][key] for key in ("mean", "low", "high", "count")] == [
        7,
        7,
        7,
        4,
    ]


def test_run_prints_an_aligned_summary():
    outcome = verides("run spec.py --events 1e1 --engine reference")
    assert outcome.stdout.splitlines()[-7:-3] == [
        "measure  mean  max  observations",
        "now       5.5   10            10",
        "ticks      10",
        "level     4.5   10",
    ]
    assert outcome.stderr == ""


@pytest.mark.parametrize("command", ["run", "trace"])
@pytest.mark.parametrize(("limit", "event"), [(3, "tick"), (0, None)])
def test_a_broken_contract_is_status_1(command, limit, event):
    broken = as_json(f"{command} spec.py limit={limit} --until 9", 1)["violation"]
    assert (broken["contract"], broken["time"], broken["event"]) == (
        "below the limit",
        limit,
        event,
    )
    assert "below the limit" in verides(f"{command} spec.py limit={limit} --until 9", 1).stdout


def test_the_command_offered_after_a_violation_replays_it(folder):
    written(folder, COIN, name="a coin.py")
    told = verides("run 'a coin.py' p=0.05 allowed=no --reps 500 --seed 2", 1).stdout
    assert "tails only" in verides(told.rpartition("verides ")[2], 1).stdout


def test_what_a_spec_prints_stays_out_of_the_json(folder):
    written(folder, TICKER.replace("        effects =", "        print('hi')\n        effects ="))
    outcome = verides("run spec.py --until 2 --json")
    assert json.loads(outcome.stdout)["events"] == 2
    assert outcome.stderr.count("hi\n") == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.py", "no file absent.py"),
        ("run spec.py perod=2", "Did you mean `period`"),
        ("run spec.py period=soon", "period must be a number"),
        ("run spec.py --until nan", "until"),
        ("run spec.py --until 1e30", "resolution"),
        ("run spec.py --events 2.5", "whole number"),
        ("run spec.py --engine fast", "fast"),
        ("run spec.py --experiment long", "no experiment `long`"),
        ("check spec.py --budget 0", "budget"),
        ("trace spec.py --csv --json", "one of"),
        ("trace spec.py -o spec.py", ".csv"),
        ("trace spec.py -o spec.py/t.csv", "spec.py"),
        ("report spec.py -o spec.py", ".html"),
    ],
)
def test_bad_input_is_status_2_and_one_message(folder, line, message):
    before = (folder / "spec.py").read_bytes()
    outcome = verides(line, 2)
    assert message in outcome.stderr
    assert "TRACEBACK" not in outcome.stderr.upper()
    assert outcome.stdout == ""
    assert (folder / "spec.py").read_bytes() == before


def test_an_error_in_a_stopping_condition_names_its_line(folder):
    written(folder, "experiment = vd.Experiment(condition=lambda s: s.tocks)", TICKER)
    assert "spec.py:7: AttributeError" in verides("run spec.py --engine reference", 2).stderr


def test_names_cannot_drive_the_terminal(folder):
    written(folder, TICKER.replace('"level"', r'"[bold]\x1b[2J"'))
    assert r"[bold]\x1b[2J" in verides("run spec.py --until 1 --engine reference").stdout


def test_trace_prints_and_writes_the_same_csv(folder):
    printed = verides("trace spec.py --events 3 --csv").stdout_bytes
    verides("trace spec.py --events 3 -o out/t.csv")
    assert (folder / "out/t.csv").read_bytes() == printed
    rows = csv.DictReader(printed.decode().splitlines())
    assert [float(row["sum(now)"]) for row in rows] == [0, 1, 3, 6]


def test_check_maps_verdicts_to_statuses(folder, pytestconfig):
    cell = shlex.quote(str(pytestconfig.rootpath / "specs/milling_cell.py"))
    assert as_json(f"check {cell}")["verdict"] == "proved"
    broken = as_json("check spec.py limit=3 --budget 120", 1)["properties"]
    assert {p["name"]: p["verdict"] for p in broken}["below the limit"] == "violated"
    written(folder, TICKER.replace("s.ticks < limit", "len(repr(s)) < 99"))
    assert as_json("check spec.py --budget 0.3", 3)["verdict"] == "undecided"


@pytest.mark.parametrize(("value", "verdict", "status"), [(2.5, "pass", 0), (3, "fail", 1)])
def test_report_maps_verdicts_to_statuses(folder, value, verdict, status):
    written(folder, TICKER.replace("s.ticks < limit", "s.ticks >= 0"), EXPECTING.format(value))
    data = as_json("report spec.py --seed 5", status)
    assert data["verdict"] == verdict
    assert {"properties", "measures"} <= set(data)
    assert "<html" in (folder / "reports/spec.html").read_text(encoding="utf-8")
