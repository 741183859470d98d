"""Awkward names, descriptions and parameters, through every command and into every kind of file."""

import csv
import io
import json
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import pygraphviz
import pytest
from click.testing import CliRunner

from tests.report.reading import Parsed, rendered
from verides.cli.app import app

MARKUP = (
    '</text></title></style></script><evil onevil="1">&amp; ]]> --> | ``` `a` **b**'
    ' ![c](//evil.test) [red]d[/] {{ 7 * 7 }} $e$ http://evil.test \\N \\"]; evil -> evil; //'
)
IN_XML = f"={MARKUP}\nforged\r\t\x9b\u202e\u2066\u2028"
TEXT = f"{IN_XML}\x1b[31m\x1b]0;title\x07\x00\x08\uffff"
UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

PYTHON = f"""{TEXT.replace("forged", "")!r}
from attrs import evolve, frozen
import verides as vd

TEXT = time_unit = {TEXT!r}

@frozen
class Desk:
    busy: bool = False
    note: str = TEXT

def model(label="", rate=1.0, broken=False):
    def flip(s, now, why):
        again = vd.schedule(flip, why, after=vd.Exponential(rate=rate))
        return evolve(s, busy=not s.busy, note=why), [again, vd.observe("+" + TEXT, 1.0)]

    flip.__name__ = TEXT
    return vd.Model(
        name=TEXT,
        initial=Desk(),
        events=[flip],
        start=[vd.schedule(flip, "@" + label)],
        invariants={{TEXT: lambda s: not (broken and s.busy)}},  # {MARKUP}
        averages={{TEXT: lambda s: s.busy, "busy": lambda s: s.busy}},
    )

def experiments(**_):
    expect = {{TEXT: vd.Expect(5, 0.1, TEXT)}}
    return {{TEXT: vd.Experiment(until=20, reps=3, purpose=TEXT, expect=expect)}}
"""
QUOTED = json.dumps(TEXT)
TOML = f"""name = {QUOTED}
description = {QUOTED.replace("forged", "")}
time_unit = {QUOTED}
until = 20
reps = 3
[parameters]
rate = 1.0
[place]
{QUOTED} = 1
busy = 0
[transition]
"+{QUOTED[1:]} = {{ inputs = [{QUOTED}], outputs = "busy", delay = "Exponential(rate=rate)" }}
back = {{ inputs = "busy", outputs = [{QUOTED}], delay = "Exponential(mean=1)" }}
"""
NAME = f"<name><text>{escape(IN_XML)}</text></name>"
PNML = f"""<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet">{NAME}
<page id="g"><transition id="t">{NAME}</transition>
<place id={quoteattr(IN_XML)}>{NAME}<initialMarking><text>1</text></initialMarking></place>
<arc id="a" source={quoteattr(IN_XML)} target="t"/></page></net></pnml>"""
ODD_FILE = "=[a](b)<evil>`|\x1b[31m\u202e&.pnml"


@pytest.fixture(autouse=True)
def _specs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("a.py", PYTHON), ("a.toml", TOML), ("a.pnml", PNML)):
        Path(name).write_text(text, encoding="utf-8")


def verides(line, statuses=(0, 1, 3)):
    words = [word.replace("TEXT", TEXT) for word in line.split()]
    outcome = CliRunner().invoke(app, words, catch_exceptions=False)
    assert outcome.exit_code in statuses, outcome.output
    return outcome


def plain(text):
    assert not UNSAFE.search(text)
    assert not re.search(r"^forged", text, re.MULTILINE)


def as_html(text):
    assert not UNSAFE.search(text)
    found = Parsed(text)
    assert not any("evil" in name for tag, more in found.elements for name in (tag, *more))
    assert not any("evil.test" in link for link in found.links)
    assert "img" not in found.tags
    assert MARKUP in found.text


def as_markdown(text):
    assert not UNSAFE.search(text)
    found = rendered(text)
    assert found.tags <= {
        *("h1", "h2", "h3", "h4", "p", "ul", "ol", "li", "strong", "code", "pre", "a"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    assert found.comments == [" verides report "]
    assert not any("evil.test" in link for link in found.links)
    assert MARKUP in found.text
    assert "`a` b" not in found.text and "``` a" not in found.text


def as_xml(text):
    root = ElementTree.fromstring(text)
    assert not any("evil" in name for each in root.iter() for name in (each.tag, *each.attrib))
    values = (value for each in root.iter() for value in (each.text or "", *each.attrib.values()))
    assert any("</text>" in value for value in values)


def as_dot(text):
    assert not UNSAFE.search(text)
    graph = pygraphviz.AGraph(string=text)
    assert "evil" not in graph.nodes()
    assert any(
        "</text>" in value
        for each in (graph.graph_attr, *(n.attr for n in graph))
        for value in each.values()
    )


def as_csv(text):
    rows = list(csv.reader(io.StringIO(text, newline="")))
    cells = [cell for row in rows for cell in row]
    assert len(set(map(len, rows))) == 1
    assert not any(cell.lstrip().startswith(("=", "+", "@")) for cell in cells)
    assert any(MARKUP in cell for cell in cells)


def as_json(text):
    assert not UNSAFE.search(text)
    assert json.dumps(MARKUP[:12])[1:-1] in json.dumps(json.loads(text))


READERS = {
    ".html": as_html,
    ".md": as_markdown,
    ".xml": as_xml,
    ".svg": as_xml,
    ".pnml": as_xml,
    ".dot": as_dot,
    ".csv": as_csv,
    ".json": as_json,
    ".txt": plain,
    ".smt2": plain,
}
QUICK = "--engine reference --jobs 1"
FORMS = "--jobs 1 --budget 120 -o out.html -o out.md -o out.xml -o out.json"
LINES = [
    f"run a.py label=TEXT {QUICK}",
    f"run a.py label=TEXT broken=true {QUICK}",
    f"run a.py {QUICK} -o out.csv --per replication",
    f"run a.toml {QUICK} -o out.csv",
    f"run a.toml {QUICK} -o out.json",
    f"sweep a.py label=TEXT rate=1,2 {QUICK}",
    f"sweep a.toml rate=1,2 {QUICK} -o out.csv",
    f"sweep a.toml rate=1,2 {QUICK} -o out.csv --per point",
    f"probability a.py label=TEXT --of busy>0 --until 2 --reps 20 {QUICK}",
    "trace a.py label=TEXT --events 3",
    "trace a.py label=TEXT --events 3 -o out.csv",
    "trace a.py label=TEXT --events 3 -o out.txt",
    "trace a.toml --events 3 -o out.csv",
    "check a.py label=TEXT broken=true --budget 120 --save out.json",
    "check a.py --budget 120 --certificate out.smt2",
    "check a.toml --budget 120",
    "check a.pnml --budget 120",
    "explore a.pnml",
    "explore a.py label=TEXT",
    "solve a.toml",
    *(f"show {spec}" for spec in ("a.py label=TEXT", "a.toml", "a.pnml")),
    *(f"show a.{kind} -o out.{form}" for kind in ("py", "toml", "pnml") for form in ("svg", "dot")),
    "show a.pnml -o out.pnml",
    f"report a.py label=TEXT {FORMS}",
    f"report a.py label=TEXT broken=true {FORMS}",
    f"report a.toml {FORMS}",
]


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.replace(QUICK, "")[:60])
def test_a_commands_output_and_files(line):
    plain(verides(line).output)
    for name in re.findall(r"out\.\w+", line):
        READERS[Path(name).suffix](Path(name).read_bytes().decode())


@pytest.mark.parametrize("line", ["trace a.toml --events 2", "solve a.toml", "show a.py"])
def test_json_on_standard_output(line):
    as_json(verides(f"{line} --json").stdout)


def test_a_replay():
    verides("check a.py label=TEXT broken=true --budget 120 --save out.json")
    plain(verides("replay out.json a.py label=TEXT broken=true").output)


@pytest.mark.parametrize(
    "line",
    ["run a.py TEXT=1", "run a.py rate=TEXT", "run a.py --experiment xTEXT", "run a.py TEXT"],
)
def test_an_error(line):
    assert not UNSAFE.search(verides(line, statuses=[2]).output)


def test_a_folders_index():
    Path("s").mkdir()
    Path("a.pnml").rename(f"s/{ODD_FILE}")
    Path("s/b.py").write_text(f"model = 1\nraise ValueError({TEXT!r})", encoding="utf-8")
    plain(verides(f"report s {FORMS}", statuses=[1]).output)
    for name in ("out.html", "out.md", "out.xml", "out.json"):
        READERS[Path(name).suffix](Path(name).read_text(encoding="utf-8"))
    (link,) = rendered(Path("out.md").read_text(encoding="utf-8")).links
    as_markdown(Path(unquote(link)).read_text(encoding="utf-8"))
