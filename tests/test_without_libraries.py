"""The core where no native solver or compiler can be installed, as in a browser."""

import json
import math
import subprocess
import sys

import pytest
from scipy import stats

from verides.experiments.student import critical_value

BARE = """
import sys
sys.modules.update(dict.fromkeys(["llvmlite", "z3", "pygraphviz", "scipy"]))
from verides.cli import main
main()
"""


@pytest.fixture
def bare(pytestconfig):
    def verides(*words):
        command = [sys.executable, "-c", BARE, *map(str, words)]
        return subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    return verides


def test_auto_simulates_in_the_reference_kernel_and_says_why(bare):
    done = bare(
        "run",
        "M/M/1",
        "arrival_rate=0.5",
        "service_rate=1",
        "--until=500",
        "--reps=8",
        "--jobs=1",
        "--json",
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["engine"] == "reference"
    assert "llvmlite, which is not installed" in done.stdout + done.stderr
    busy = result["measures"]["utilization"]
    assert busy["low"] < 0.5 < busy["high"] < 0.6


@pytest.mark.parametrize(
    ("words", "package"),
    [
        ("run specs/milling_cell.py --engine native", "llvmlite"),
        ("check specs/milling_cell.py", "z3-solver"),
        ("solve specs/repair_net.toml", "scipy"),
        ("show specs/repair_net.toml -o {}/net.svg", "pygraphviz"),
    ],
)
def test_a_command_that_needs_a_library_names_it(bare, tmp_path, words, package):
    done = bare(*(word.format(tmp_path) for word in words.split()))
    assert done.returncode == 2
    assert f"(pip install {package})" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("confidence", [0.01, 0.5, 0.95, 0.999, 1 - 1e-6])
def test_students_t_matches_scipy(confidence):
    for freedom in (*range(1, 40), 999, 1000, 1001, 10**6, math.inf):
        expected = stats.t.isf((1 - confidence) / 2, freedom)
        assert critical_value(freedom, confidence) == pytest.approx(expected, rel=1e-8)
