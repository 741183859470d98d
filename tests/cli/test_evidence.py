"""`check --save`, `check --certificate` and `replay`."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from tests.checking.proof.rig import recheck
from tests.sample_specs import written
from verides.cli.app import app

SPEC = """
import enum, pathlib
pathlib.Path("loaded").touch()

class Mode(enum.Enum):
    UP = 1
    DOWN = 2

def model(most=9, stop=5, mode=Mode.UP, gap=vd.Uniform(low=1, high=2), label="a"):
    def tick(s, now):
        return s + 1, [vd.schedule(tick, after=gap)] if s < stop else []

    claims = {"small": lambda s: s <= most}
    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], invariants=claims)
"""


def verides(line, status):
    outcome = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, SPEC)


@pytest.fixture
def saved():
    told = verides("check spec.py most=2 --save out/run.json", 1).stdout
    assert "verides replay out/run.json spec.py" in told
    return Path("out/run.json")


def test_a_saved_run_replays_with_its_parameters(saved):
    data = json.loads(verides(f"replay {saved} spec.py --json", 1).stdout)
    assert data["properties"][0]["trace"] == json.loads(saved.read_text())["traces"][0]
    assert "state: 2 -> 3" in verides(f"replay spec.py {saved}", 1).stdout


def test_the_status_tells_a_repair_from_a_run_that_no_longer_fits(saved):
    verides(f"replay {saved} spec.py most=3", 0)
    verides(f"replay {saved} spec.py most=1", 1)
    told = verides(f"replay {saved} spec.py most=3 'gap=Uniform(low=7, high=8)'", 3).stdout
    assert "cannot give" in told


def test_parameters_of_every_kind_come_back():
    mode = type(vd.load("spec.py").parameters["mode"]).DOWN
    spec = vd.load("spec.py", most=2, mode=mode, gap=vd.Exponential(mean=40.0), label="007")
    assert vd.check(spec).save("run.json")
    again = vd.replay("run.json", "spec.py")
    assert (again.verdict, again.title) == ("violated", spec.title)
    assert vd.replay("run.json", spec.model).verdict == "violated"


def test_a_file_alone_runs_no_code(saved):
    Path("loaded").unlink()
    assert f"verides replay {saved} spec.py" in verides(f"replay {saved}", 2).stderr
    assert not Path("loaded").exists()


def test_the_wrong_spec_is_refused():
    vd.check(vd.load("spec.py", most=2).model).save("run.json")
    written(Path(), "model = vd.Model(initial=0)", name="other.py")
    assert 'no property "small"' in verides("replay run.json other.py", 2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_replays(saved, encoding):
    saved.write_text(saved.read_text(), encoding=encoding, newline="\r\n")
    verides(f"replay {saved} spec.py", 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[1, 2]", "not a file of counterexamples"),
        (lambda text: '{"verdict": "violated"}', "not a file of counterexamples"),
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "newer verides"),
        (lambda text: text.replace('"traces"', '"races"'), '"traces" is missing'),
        (lambda text: text.replace('"most": "2"', '"most": [2]'), '"most" is [2]'),
    ],
)
def test_a_torn_foreign_or_newer_file_gets_one_message(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    outcome = verides(f"replay {saved} spec.py --json", 2)
    (line,) = outcome.stderr.splitlines()
    assert (outcome.stdout, message in line, str(saved) in line) == ("", True, True)


def test_a_certificate_is_saved_and_nothing_is_overwritten_without_evidence():
    Path("run.json").write_text("kept")
    outcome = verides("check spec.py --certificate proof.smt2 --save run.json --json", 0)
    data = json.loads(outcome.stdout)
    assert (data["certificate"], data["saved"]) == ("proof.smt2", None)
    assert Path("run.json").read_text() == "kept"
    assert set(recheck(Path("proof.smt2").read_text())) == {"unsat"}


def test_a_violated_property_is_not_certified():
    text = vd.check(vd.load("spec.py", most=2)).certificate
    assert "; Not certified here: small (violated" in text


@pytest.mark.parametrize("option", ["--save", "--certificate"])
def test_the_spec_cannot_be_overwritten_by_a_slip(option):
    before = Path("spec.py").read_text()
    verides(f"check spec.py most=2 {option} spec.py", 2)
    assert Path("spec.py").read_text() == before
