"""`verides new`, and the starters that it writes."""

import shlex

import pytest
from click.testing import CliRunner

import verides as vd
from verides.cli.app import app
from verides.cli.new import Notation

STARTERS = [f"{each.value}{ending}" for each in Notation for ending in (".py", ".toml")]
STARTERS.remove("events.toml")


@pytest.fixture
def new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, ["new", *words])


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_loads_and_runs_near_its_theory(new, name):
    assert new(name, "--notation", name.partition(".")[0]).exit_code == 0
    spec = vd.load(name)
    (experiment,) = spec.experiments.values()
    ((measure, (theory,)),) = experiment.expect.items()
    result = vd.run(spec, until=600, warmup=0, reps=1, engine="reference")
    assert result.violation is None
    assert result.measures[measure].mean == pytest.approx(theory.value, abs=0.12)


@pytest.mark.parametrize("name", ["events.py", "net.toml", "acd.toml", "cyclone.toml", "idef0.py"])
def test_a_starter_is_proved(new, name):
    """`make starters` reports on all of them."""
    new(name, "--notation", name.partition(".")[0])
    assert vd.check(name).verdict == "proved"


def test_the_default_is_a_flow_in_python(new, tmp_path):
    assert new().stdout.splitlines()[-1] == "Next: verides report model.py"
    assert "Flow(" in (tmp_path / "model.py").read_text()


def test_a_files_name_does_not_choose_the_notation(new, tmp_path):
    last = new("my specs/cyclone.TOML").stdout.splitlines()[-1]
    assert shlex.split(last) == ["Next:", "verides", "report", "my specs/cyclone.TOML"]
    assert "[pool.clerk]" in (tmp_path / "my specs/cyclone.TOML").read_text()


def test_nothing_is_overwritten(new, tmp_path):
    (tmp_path / "model.py").write_text("mine")
    (tmp_path / "link.py").symlink_to("elsewhere.py")
    for name in ("model.py", "link.py"):
        done = new(name)
        assert (done.exit_code, "exists" in done.stderr) == (2, True)
    assert (tmp_path / "model.py").read_text() == "mine"
    assert not (tmp_path / "elsewhere.py").exists()


@pytest.mark.parametrize(
    ("words", "told"),
    [("flow", ".py or .toml"), ("a.toml -n events", "no TOML form"), ("a.py -n petri", "cyclone")],
)
def test_a_bad_request_writes_nothing(new, tmp_path, words, told):
    done = new(*words.split())
    assert (done.exit_code, told in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
