"""CYCLONE networks as people write them: mistakes, TOML, the manual and the spec."""

import subprocess
import sys
from pathlib import Path

import pytest

import verides as vd
from tests.manual import Page
from verides.cyclone import Combi, Con, Counter, Cyclone, Normal, Queue

ROOT = Path(__file__).parents[2]
MANUAL = Page("cyclone.md")
TOML = MANUAL.blocks("toml")[0]


def crew(*more, to="crew", **keywords):
    return Cyclone(Queue("crew", 1), Combi("work", 1, needs="crew", to=to), *more, **keywords)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: crew(to="crw"), "no such element. Did you mean `crew`"),
        (lambda: crew(to="work"), "a COMBI follows only QUEUEs"),
        (lambda: crew(Queue("q", 1, to="n"), Normal("n", 1)), "a QUEUE feeds only COMBIs"),
        (lambda: crew(Combi("c", 1)), "has no QUEUE before it"),
        (lambda: crew(Normal("n", 1)), "no arc leads to NORMAL n"),
        (lambda: crew(Queue("q", 1)), "has no arcs"),
        (lambda: crew(Queue("q", to="work")), "is empty, and no arc leads"),
        (lambda: crew(Queue("q", 2, gen=3, to="work")), "give it 6 units"),
        (lambda: crew(to=["crew", 1]), "two arcs from work to crew"),
        (lambda: crew(to={"crew": 0.9}), "add up to 0.9"),
        (lambda: crew(Queue("crew")), "two elements are named crew"),
        (lambda: crew(Queue("q", number=2)), "both have the number 2"),
        (lambda: crew(Con("a", 2, to="b"), Counter("b", to="a"), to="a"), "takes no time"),
        (lambda: crew(cycles=3), "needs a COUNTER"),
        (lambda: crew(Counter("a"), Counter("b"), to=["a", "b"], cycles=3), "say which"),
        (lambda: crew(Counter("a"), to="a", cycles=0), "cycles is a whole number"),
        (lambda: crew(cycle=3), "Did you mean `cycles`"),
        (lambda: Normal("n", [1, 2]), r"Sequence\(values=\[1, 2\]"),
        (lambda: Normal("n", vd.Normal(mean=1, sd=1)), "truncated"),
        (lambda: Queue("q", to={"a": 1}), "have no chances"),
        (lambda: Queue("q", 1.5), "a whole number"),
    ],
)
def test_a_mistake_is_refused_with_its_place(mistake, message):
    with pytest.raises(vd.ModelError, match=rf"test_writing.py:\d+: .*{message}"):
        mistake()


@pytest.fixture
def written(tmp_path):
    def write(text=TOML):
        (tmp_path / "site.toml").write_text(text, encoding="utf-8")
        return tmp_path / "site.toml"

    return write


def test_the_two_forms_in_the_manual_are_one_model(written):
    one, other = (vd.trace(each, until=200).to_json() for each in (MANUAL.module.model, written()))
    assert one["tables"] == other["tables"] and len(one["tables"]["production"]) > 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('to = "haul"', 'to = "hall"', "Did you mean `haul`"),
        ("gen = 3", "gens = 3", "Did you mean `gen`"),
        ("n = 3,", "n = 2.5,", "whole number"),
        ("repair = 0.05", "repair = 0.5", "add up to 1.45"),
        ("cycles = 30", "cycles = -1", "whole number"),
    ],
)
def test_a_mistake_in_a_file_has_its_line(written, old, new, message):
    line = TOML[: TOML.rindex(old)].count("\n") + 1
    with pytest.raises(vd.SpecError, match=rf"site.toml:{line}: .*{message}"):
        vd.load(written(new.join(TOML.rsplit(old, 1))))


def test_settings_have_addresses(written):
    spec = vd.load(written(), **{"cycles": 2, "loader.units": 3})
    tables = vd.trace(spec).tables
    assert [row["tnow"] for row in tables["events"]][:4] == [0, 0, 0, 1.5]
    assert len(tables["production"].lines) == 2


def test_the_command_prints_a_chosen_table(written):
    words = ["trace", str(written()), "--table", "chronological", "--csv", "--until", "3"]
    done = subprocess.run([sys.executable, "-m", "verides", *words], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["tnow,activity,name,entry", "1.5,3,load,1", "3.0,3,load,2"]


def test_the_spec_meets_its_expectations():
    spec = vd.load(ROOT / "specs" / "earthmoving.toml")
    found = vd.run(spec, "long run", engine="native").measures
    for name, (expected,) in spec.experiments["long run"].expect.items():
        assert found[name].mean == pytest.approx(expected.value, abs=expected.margin)
