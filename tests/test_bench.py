"""`make bench` passes a row only if it was measured, is right and meets its floor."""

import sys
import time

import pytest

from benchmarks.peers import rows, table
from benchmarks.peers.__main__ import PAGE, turn
from benchmarks.peers.processes import Failed
from benchmarks.peers.table import Measured

ROW = rows.Row("row", "A row", "SPIN", 4, 10, None, None, memory=(1, 2))


@pytest.mark.parametrize(
    ("theirs", "passed", "verdict"),
    [
        (Measured(10, 200), [True, True], "goal met"),
        (Measured(4, 99), [True, False], "floor met"),
        (Measured(3.99, 100), [False, True], "floor missed"),
        (Measured(5, 100, ran_out="time"), [True, True], "floor met; SPIN ran out of time"),
        (Measured(3, 100, ran_out="time"), [False, True], "undecided; SPIN ran out of time"),
        (Measured(failure="wrong answer"), [False], "SPIN: wrong answer"),
    ],
)
def test_verdicts(theirs, passed, verdict):
    lines = table.judged(ROW, Measured(1, 100), theirs)
    assert [line.passed for line in lines] == passed
    assert lines[0].cells[-1] == verdict


def test_running_out_is_no_win_for_verides():
    (line,) = table.judged(ROW, Measured(1, 1, ran_out="memory"), Measured(100, 100))
    assert not line.passed


@pytest.mark.parametrize("found", [10.3, float("nan")])
def test_a_wrong_mean_fails(found):
    rows.require_stay(10.2, "station", 1, 10**7)
    with pytest.raises(Failed, match="wrong answer"):
        rows.require_stay(found, "station", 1, 10**7)


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are kept through Linux's /proc")
@pytest.mark.parametrize(("seconds", "gigabytes", "what"), [(0, 8, "time"), (30, 0, "memory")])
def test_a_side_is_stopped_at_its_limits(seconds, gigabytes, what):
    found = turn(lambda meter: meter.run("sleep", 20), time.monotonic() + seconds, gigabytes)
    assert found.ran_out == what


def test_writing_replaces_the_table_and_nothing_else(tmp_path):
    before = PAGE.read_text(encoding="utf-8")
    (page := tmp_path / "page.md").write_text(before, encoding="utf-8")
    table.fill(page, "an earlier table\n")
    table.fill(page, "a later table\n")
    head, tail = before.partition(table.BEGIN)[0], before.partition(table.END)[2]
    middle = f"{table.BEGIN}\n\na later table\n\n{table.END}"
    assert page.read_text(encoding="utf-8") == head + middle + tail
