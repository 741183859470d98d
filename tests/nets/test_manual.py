"""The nets of docs/nets.md are right, and a net in TOML is the net in Python."""

from pathlib import Path

import pytest

import verides as vd
from tests.manual import Page
from tests.native.twins import agree
from verides.notations.spec import SpecError

ROOT = Path(__file__).parents[2]
MANUAL = Page("nets.md")


@pytest.fixture(scope="module")
def page():
    return MANUAL.module


def test_the_toml_example(tmp_path):
    (tmp_path / "net.toml").write_text(MANUAL.text("toml"))
    model = vd.load(tmp_path / "net.toml").model
    assert agree(model, until=300)["stop"] is vd.Stop.TIME
    assert vd.explore(model).bounds["queue"] == 5


def test_toml_and_python_give_the_same_run(page):
    runs = (
        vd.run(net, until=500, warmup=0, reps=1)
        for net in (page.shop, ROOT / "specs/repair_net.toml")
    )
    first, second = ({name: m.mean for name, m in run.measures.items()} for run in runs)
    assert first == second


def test_numbers_are_set_by_address():
    spec = vd.load(ROOT / "specs/kanban_net.py", **{"cell1.retry.rate": 0})
    assert vd.explore(spec).never_fire == ("cell1.retry",)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('inputs = "idel"', "2: .*not a place.*idle"),
        ('rate = "idel"', "3: .*idel.*idle"),
        ('rate = "Exponential(mean=1)"', "3: .*Only a delay"),
        ('servers = "idle"', "3: .*fixed before the run"),
        ("input = 1", "3: .*inputs"),
        ("inputs = { idle = -1 }", "2: .*0 or more"),
    ],
)
def test_mistakes_in_toml(line, words, tmp_path):
    (tmp_path / "net.toml").write_text(f"place.idle = 1\n[transition.t]\n{line}\n")
    with pytest.raises(SpecError, match=f"net.toml:{words}"):
        vd.load(tmp_path / "net.toml")
