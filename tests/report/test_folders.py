import json
import os
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import verides as vd
from tests.report.reading import Parsed, rendered
from tests.validation.rigs import checker_says
from verides.cli.app import app
from verides.notations.finding import candidates, is_spec

SPEC = """import verides as vd

def tick(s, now):
    return s, [vd.observe("x", 1.0)]

model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])
experiment = vd.Experiment(until=1, expect={{"x": vd.Expect({}, 0.1)}})
"""
GOOD, WRONG = SPEC.format(1), SPEC.format(2)
NET = """<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet">
<page id="g"><place id="p"/></page></net></pnml>"""
ODD = "a b#c%20(d)[e]&ü?"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checker_says(monkeypatch, "proved")


def made(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def read(name):
    return Path(name).read_text(encoding="utf-8")


def report(*words, status):
    outcome = CliRunner().invoke(app, ["report", *words, "--engine", "reference"])
    assert outcome.exit_code == status, outcome.output
    return outcome


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.py", "def model(): ...", True),
        ("a.py", "from b import model", True),
        ("a.py", "if True:\n    x, model = 1, 2", True),
        ("a.py", "from base import *", True),
        ("a.py", "from a import *\nfrom math import *", False),
        ("a.py", "def f():\n    model = 1\nraise SystemExit", False),
        ("a.py", "def broken(:", True),
        ("a.toml", "\ufeff[place]\np = 1", True),
        ("a.toml", "[Stations.desk]", True),
        ("a.toml", "[place", True),
        ("a.toml", 'source = "src"\n[lint]', False),
        ("pyproject.toml", "[project", False),
        ("a.XML", '<x:pnml xmlns:x="urn:x"/>', True),
        ("a.xml", "\n<?xml version='1.0'?><pnml>", True),
        ("a.xml", "<property-set>pnml</property-set>", False),
        ("a.xml", "", False),
        ("a.pnml", "", True),
    ],
)
def test_specs_are_told_from_other_files(name, text, expected):
    made({name: text, "base.py": "model = 1"})
    assert is_spec(Path(name)) is expected


def test_tools_folders_are_not_searched():
    others = (".git/a.py", "env/a.py", "env/pyvenv.cfg", "node_modules/a.py", "._a.py", "a.csv")
    made(dict.fromkeys(("a.py", "sub/b.toml", *others), ""))
    Path("sub/loop").symlink_to("..")
    assert list(candidates(Path())) == [Path("a.py"), Path("sub/b.toml")]
    assert list(candidates(Path(), subfolders=False)) == [Path("a.py")]


def test_every_spec_is_reported_worst_first_in_every_form():
    files = {f"{ODD}.py": GOOD, "broken.py": "model = 1 / 0", "sub/wrong.py": WRONG}
    made({f"s/{name}": text for name, text in files.items()})
    made({"s/helper.py": "open('ran', 'w')"})
    forms = [f"-oout/all.{ending}" for ending in ("html", "md", "json", "xml")]
    data = json.loads(report("s", *forms, "--json", status=1).stdout)
    order = [("sub/wrong.py", "fail"), ("broken.py", "error"), (f"{ODD}.py", "pass")]
    assert [(each["file"], each["verdict"]) for each in data["specs"]] == order
    assert (data["verdict"], data["errors"], data["passed_over"]) == ("fail", 1, ["helper.py"])
    assert not Path("ran").exists()
    for ending, parse in (("html", Parsed), ("md", rendered)):
        index = parse(read(f"out/all.{ending}"))
        names = [f"sub/wrong.{ending}", f"{ODD}.{ending}"]
        assert [unquote(link) for link in index.links] == names
        assert not set("".join(index.links)) & set("#? ")
        assert all("Not validated against data" in read(f"out/{name}") for name in names)
        assert "broken.py:1: ZeroDivisionError" in index.text
    linked = json.loads(read("out/all.json"))["specs"][0]["report"]
    assert json.loads(read(f"out/{linked}"))["verdict"] == "fail"
    suites = ElementTree.parse("out/all.xml").getroot()
    assert [(each.get("name"), each.get("errors")) for each in suites] == [
        (name, str(int(verdict == "error"))) for name, verdict in order
    ]
    assert list(Path("out").rglob("*.xml")) == [Path("out/all.xml")]


@pytest.mark.parametrize(
    ("other", "checked", "status"),
    [("", "proved", 0), ("", "undecided", 3), ("model = 1", "undecided", 2)],
)
def test_the_status_is_the_worst(other, checked, status, monkeypatch):
    checker_says(monkeypatch, checked)
    made({"a.py": GOOD, "b.py": other})
    assert "a.py" in report(".", status=status).stdout
    assert Parsed(read("reports/index.html")).links == ["a.html"]


def test_names_never_collide_and_a_second_run_changes_nothing():
    files = {"a.py": GOOD, "a.xml": NET, "index.py": GOOD, "b.py": GOOD, "b.md": "verides report"}
    made(files)
    found = vd.report(".", ["index.md", "all.xml"], engine="reference")
    assert sorted(rendered(read("index.md")).links) == [
        *("a.py.md", "a.xml.md", "b.py.md", "index.py.md")
    ]
    before = {name: read(name) for name in os.listdir()}
    assert before.items() >= files.items()
    assert vd.report(".", ["index.md", "all.xml"], engine="reference").headline == found.headline
    assert {name: read(name) for name in os.listdir()} == before


def test_a_spec_that_changes_folder_does_not_move_the_rest():
    made({"s/a.py": f"import os\nos.chdir('s')\n{GOOD}", "s/b.py": GOOD})
    found = vd.report("s", "out", engine="reference")
    assert {each.file.name: each.verdict for each in found.specs}["b.py"] == "pass"
    assert Path("out/b.html").exists()


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("empty", "no spec in"),
        (". n=1", "needs a single spec"),
        (". -o README.md", "is kept"),
        (". -o net.xml", "is kept"),
        ("net.xml -o fine.md -o net.xml", "is kept"),
        ("a.py -o link.html", "is kept"),
        ("a.py", "is kept"),
    ],
)
def test_what_is_refused_loses_nothing(words, fault):
    files = {"a.py": GOOD, "net.xml": NET, "README.md": "x", "reports/a.html": "x", "empty/x": ""}
    made(files)
    Path("link.html").symlink_to("a.py")
    assert fault in report(*words.split(), status=2).output
    assert {name: read(name) for name in files} == files
    assert not Path("fine.md").exists()
