"""One seed gives one report, whatever the machine's speed, its cores or the order of its sets."""

import os
import subprocess
import sys
from pathlib import Path

SPECS = Path(__file__).parents[2] / "specs"
SCRIPT = """
import json, sys, time
slowness, jobs, *files = sys.argv[1:]
for name in ("monotonic", "process_time"):
    setattr(time, name, lambda real=getattr(time, name): real() * float(slowness))
from attrs import evolve
from verides import Experiment, load
from verides.validation import validate
for spec in map(load, files):
    spec = evolve(spec, experiments={"main": Experiment(until=20, reps=4)})
    print(json.dumps(validate(spec, jobs=int(jobs), extra_events=0).to_json()))
"""


def reports(slowness, jobs):
    files = [SPECS / "milling_cell.py", SPECS / "faulty" / "tie_race.py"]
    command = [sys.executable, "-c", SCRIPT, str(slowness), str(jobs), *map(str, files)]
    environment = os.environ | {"PYTHONHASHSEED": str(jobs)}
    return subprocess.run(command, capture_output=True, check=True, env=environment).stdout


def test_a_clock_that_runs_ten_times_as_fast_changes_no_byte():
    assert reports(0.1, 1) == reports(1, 2) != b""
