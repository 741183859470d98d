"""`run --save` and `run --resume`, and what they refuse."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from tests.checkpoints.forging import forged
from tests.sample_specs import COIN, TICKER, written
from verides.cli.app import app

MACHINE = """
def switch(working, now):
    return not working, [vd.schedule(switch, after=3 if working else 4), vd.observe("at", now)]


model = vd.Model(initial=True, events=[switch], start=[vd.schedule(switch, after=4)])
"""
SAVED = Path("saved")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, TICKER)
    run("spec.py period=2 --until 9 --seed 7 --save saved")
    return tmp_path


def run(line, status=0):
    words = ["run", *shlex.split(line), "--engine", "reference"]
    outcome = CliRunner().invoke(app, words, catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def refusal(line):
    return " ".join(run(line, 2).stderr.split())


def test_a_machine_saved_at_9_switches_at_11_14_and_18_in_another_process(folder):
    written(folder, MACHINE, name="machine.py")
    run("machine.py --until 9 --warmup 9 --save machine")
    line = "-m verides run machine.py --resume machine --until 20 --engine native --json"
    done = subprocess.run([sys.executable, *line.split()], capture_output=True, check=True)
    at = json.loads(done.stdout)["measures"]["at"]
    assert (at["count"], at["min"], at["max"], 3 * at["mean"]) == (3, 11, 18, pytest.approx(43))


def test_the_seed_and_the_parameters_are_restored():
    found = json.loads(run("spec.py --resume saved --until 20 --json").stdout)
    assert (found["experiment"]["seed"], found["events"]) == (7, 10)
    assert vd.run("spec.py", resume=SAVED, events=6, engine="reference").time == 12


def test_the_advice_goes_on_from_the_checkpoint():
    line = run("spec.py --resume saved --until 10 --save saved").stdout.splitlines()[-1]
    assert "10 events" in run(line.partition("verides run")[2]).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("period=3 --until 20", "other parameters: period was 2.0 and is now 3.0"),
        ("--until 8", "is at time 9"),
        ("--events 3", "counts from the start"),
        ("--events 4", "would have ended before"),
        ("--until 20 --seed 8", "its seed is 7"),
        ("--until 20 --warmup 5", "its warm-up was 0"),
        ("--until 20 --warmup auto", "cannot choose its warm-up"),
        ("--until 20 --quantiles 0.5", "kept no quantiles"),
        ("--until 20 --replication 1", "does not hold replication 1"),
        ("--until 20 --save spec.py", "would overwrite"),
        ("--until 20 --save .", "is a folder"),
    ],
)
def test_what_an_unbroken_run_would_not_give_is_refused(options, cause):
    assert cause in refusal(f"spec.py --resume saved {options}")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "is empty"),
        (lambda text: text.replace('"seed":7', '"seed":8'), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer verides"),
        (lambda text: "[1]", "not a checkpoint"),
        (lambda text: '{"format": "verides result"}', "Its format is 'verides result'"),
    ],
)
def test_a_damaged_file_is_refused(damage, cause):
    SAVED.write_text(damage(SAVED.read_text()))
    assert cause in refusal("spec.py --resume saved --until 20")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_passed_through_windows_reads(encoding):
    SAVED.write_text(SAVED.read_text(), encoding=encoding, newline="\r\n")
    assert "10 events" in run("spec.py --resume saved --until 20").stdout


def test_another_model_is_refused_and_a_comment_is_not(folder):
    written(folder, COIN, name="coin.py")
    assert "only that one has the events tick" in refusal("coin.py --resume saved --until 20")
    written(folder, TICKER.replace("s.ticks + 1", "s.ticks + 2"))
    assert "another model" in refusal("spec.py --resume saved --until 20")
    written(folder, "# A remark.", TICKER, name="moved.py")
    run("moved.py --resume saved --until 20")


def test_changed_streams_are_refused(folder, monkeypatch):
    from verides.kernel import streams

    written(folder, COIN, name="coin.py")
    run("coin.py --until 1 --save coin")
    block = streams.block
    monkeypatch.setattr(streams, "block", lambda *address: block(*address)[::-1])
    assert "other uniform variates" in refusal("coin.py --resume coin --until 2")


@pytest.mark.parametrize(("ticks", "contract"), [(-1, "never negative"), (10**9, "the limit")])
def test_contracts_are_checked_on_loading(ticks, contract):
    forged(SAVED, lambda data: data["runs"][0]["rows"][0].__setitem__(1, ticks))
    with pytest.raises(vd.Violation, match=contract):
        vd.load_snapshot(SAVED, vd.load("spec.py", period=2.0).model)


def test_a_broken_run_leaves_the_checkpoint():
    run("spec.py limit=5 --until 2 --save saved")
    before = SAVED.read_bytes()
    run("spec.py --resume saved --save saved --until 9", 1)
    assert SAVED.read_bytes() == before


def test_the_figures_are_shown_though_the_checkpoint_fails(folder):
    written(folder, MACHINE.replace("not working,", "(lambda: 1),"), name="odd.py")
    outcome = run("odd.py --until 9 --save odd --json", 2)
    assert json.loads(outcome.stdout)["events"] == 2
    assert "odd was not written" in outcome.stderr
