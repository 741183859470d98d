"""Text stays text, layouts are bounded, and the bytes are always the same."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest

import verides as vd
from verides.drawing import Diagram, DrawingError, Edge, Node, graphviz, to_dot, to_svg, worded
from verides.drawing.layout import laid_out
from verides.nets import Net, Place, Transition

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = {
    'say "hi"': 'say "hi"',
    "back\\": "back\\",
    "\\N \\G \\l": "\\N \\G \\l",
    "<b>&amp;</b>": "<b>&amp;</b>",
    "]]> {a|b};": "]]> {a|b};",
    "待合室 Ünï": "待合室 Ünï",
    "\x1b[2J\x00": "\\x1b[2J\\x00",
    "a\nb\u202e": "a\\nb\\u202e",
    "\ud800\uffff": "\\ud800\\uffff",
}


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg.encode()).iter(f"{SVG}text")]


def everywhere(name):
    nodes = [Node(0, "circle", name), Node(1, "box", name)]
    return Diagram(name, nodes, [Edge(0, 1, name)])


@pytest.mark.parametrize(("name", "seen"), AWKWARD.items(), ids=range(len(AWKWARD)))
def test_text_stays_text(name, seen):
    assert texts(to_svg([everywhere(name)])) == [seen] * 4
    by_graphviz = pygraphviz.AGraph(string=to_dot([everywhere(name)])).draw(
        format="svg", prog="dot"
    )
    assert texts(by_graphviz.decode()) == [seen] * 4
    described = str(vd.show(Net({name: 1}, [Transition("t", name, name)], name=name)))
    assert described.startswith(f"{seen}\n")
    assert f"tokens.{seen}" in described
    assert all(line.isprintable() for line in described.split("\n"))


def test_a_very_long_name_is_cut_in_svg_and_whole_in_dot():
    name = 'x"' * 20_000
    assert len(texts(to_svg([Diagram("d", [Node(0, "box", name)], [])]))) == 6
    graph = pygraphviz.AGraph(string=to_dot([Diagram("d", [Node(0, "box", name)], [])]))
    assert graph.get_node("n0").attr["label"] == name


def test_a_picture_can_share_a_page():
    for element in ElementTree.fromstring(vd.show("specs/ward.toml").to_svg()).iter():
        assert element.tag not in {f"{SVG}{tag}" for tag in ("style", "script", "image", "use")}
        assert not {"id", "class", "href"} & element.attrib.keys()


def test_the_bytes_are_the_same_in_any_process_and_need_no_dot_program(capsysbinary):
    script = (
        "import verides as vd\n"
        "for spec in 'workshop_idef0.toml', 'milling_cell.py', 'dump_trucks.toml':\n"
        "    shown = vd.show(f'specs/{spec}'); print(ascii(shown.to_svg() + shown.to_dot()))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "random", "PATH": ""}
    first = subprocess.check_output([sys.executable, "-c", script], env=environment)
    exec(script, {})
    second = capsysbinary.readouterr().out
    assert first == second
    assert first.count(b"<svg") == 3


def ring(size):
    moves = [Transition(f"t{n}", f"p{n}", f"p{(n + 1) % size}") for n in range(size)]
    return Net({f"p{n}": int(n == 0) for n in range(size)}, moves)


def test_a_large_net_is_described_and_written_as_dot_but_not_laid_out(monkeypatch):
    monkeypatch.setattr(subprocess, "run", pytest.fail)
    shown = vd.show(ring(700))
    assert shown.to_json()["arcs"] == shown.to_dot().count(" -> ") == 1400
    assert "too large" in shown._repr_mimebundle_()["text/plain"]
    with pytest.raises(DrawingError, match=r"1,400 nodes.*\.dot"):
        shown.to_svg()


def test_a_middling_net_is_laid_out_by_springs():
    assert {"p0", "t159"} <= set(texts(vd.show(ring(160)).to_svg()))


def test_a_slow_layout_is_stopped_and_leaves_the_old_file(monkeypatch, tmp_path):
    monkeypatch.setattr(graphviz, "SECONDS", 0.001)
    (tmp_path / "net.svg").write_text("old")
    with pytest.raises(DrawingError, match="not laid out within"):
        vd.show(ring(3), tmp_path / "net.svg")
    assert (tmp_path / "net.svg").read_text() == "old"


def placed(*positions):
    p, q, t = positions
    places = [Place("p", position=p), Place("q", position=q)]
    (page,) = vd.show(Net(places, [Transition("t", "p", "q", position=t)])).pages
    return [node.position for node in laid_out(page).nodes]


def test_own_positions_keep_their_proportions():
    p, q, t = placed((10, 10), (50, 10), (10, 40))
    assert (t - p) / (q - p) == pytest.approx(0.75j)


@pytest.mark.parametrize("third", [None, (0, 0)])
def test_positions_that_are_missing_or_coincide_are_found_afresh(third):
    p, q, t = placed((0, 0), (50, 0), third)
    assert p.real + 20 < t.real < q.real - 20


def test_an_empty_diagram_has_its_title():
    assert texts(to_svg([Diagram("nothing", [], [])])) == ["nothing"]


def test_values_in_words():
    assert worded(vd.Exponential(rate=3)) == "Exponential(mean=0.33333)"
    assert worded(lambda m: m.p > 2) == "m.p > 2"
    assert worded({"b", "a"}) == "{a, b}"
    assert worded(object()) == "<object object>"
