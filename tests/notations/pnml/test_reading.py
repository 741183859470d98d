import csv
import math
import re

import pytest

import verides as vd
from tests.notations.pnml.samples import (
    PQ,
    SHARED,
    P,
    T,
    arc,
    document,
    loaded,
    needs_shared,
    text,
    value,
)
from verides.notations import SpecError

TOKEN = '<token id="Default"/>'
COUNTED = ("places", "transitions", "arcs", "inhibitor_arcs", "initial_tokens")


def transition(inside, attributes=""):
    return f'<transition id="t" {attributes}>{inside}</transition>\n'


def gspn(rate, timed="true", more=""):
    return transition(value("rate", rate) + value("timed", timed) + more)


def stochastic(**properties):
    listed = "".join(f'<property key="{k}">{v}</property>' for k, v in properties.items())
    return f'<toolspecific tool="StochasticPetriNet" version="0.2">{listed}</toolspecific>'


def law(kind, numbers):
    return transition(stochastic(distributionType=kind, distributionParameters=numbers))


def only(tmp_path, body):
    (node,) = loaded(tmp_path, document(body)).model.origin.transitions
    return node


def counts(net):
    arcs = sum(len(list(node.arcs())) for node in net.transitions)
    inhibitors = sum(len(node.inhibitors) for node in net.transitions)
    return len(net.places), len(net.transitions), arcs, inhibitors, sum(net.initial)


@needs_shared
@pytest.mark.parametrize("folder", ["editors", "contest"])
def test_the_published_files_have_their_published_sizes(folder):
    refused = {"tapaal_timed_components.tapn": "timed arcs", "prom_data_net.pnml": "data guards"}
    # The table counts 4 places drawn twice, and 2 stand-ins with 2 arcs each.
    flattened = {"woped_subprocesses.pnml": (13 - 4, 10 - 2, 22 - 4, 0, 1)}
    for row in csv.DictReader((SHARED / folder / "expected.csv").read_text().splitlines()):
        path = SHARED / folder / row["file"]
        if path.name in refused:
            with pytest.raises(SpecError, match=refused[path.name]):
                vd.load(path)
        else:
            listed = tuple(int(row.get(key, 0)) for key in COUNTED)
            assert counts(vd.load(path).model.origin) == flattened.get(path.name, listed), path


@pytest.mark.parametrize(
    "spelling",
    [
        arc("q", "t", '<type value="inhibitor"/>' + value("inscription", "")),
        arc("q", "t", '<type value="inhibitor"/>' + value("inscription", "Default,0")) + TOKEN,
        arc("q", "t", '<type value="inhibition"/>' + value("inscription", "Default,1")),
        arc("q", "t", text("arctype", "inhibitor")),
        arc("t", "q", text("type", "inhibitor")),
        arc("q", "t", attributes='type="inhibitor"'),
        arc("q", "t", attributes='type="tapnInhibitor" inscription="[0,inf)" weight="1"'),
        '<inhibitorArc source="q" target="t" inscription="[0,inf)"/>',
    ],
)
def test_every_spelling_of_an_inhibitor(tmp_path, spelling):
    node = only(tmp_path, PQ + T + spelling)
    assert (node.inputs, node.outputs, node.inhibitors) == ({}, {}, {"q": 1})


@pytest.mark.parametrize(
    ("arcs", "inputs", "outputs"),
    [
        (arc("p", "t", text("inscription", " 2\n")), {"p": 2}, {}),
        (arc("p", "t", value("inscription", "Red,0,Default,2")), {"p": 2}, {}),
        (arc("t", "q", attributes='inscription="1" weight="4"'), {}, {"q": 4}),
        (arc("p", "t") + '<arc id="again" source="p" target="t"/>', {"p": 2}, {}),
        (arc("p", "t", text("type", "biflow")), {"p": 1}, {"p": 1}),
        (
            arc("p", "t") + arc("p", "t", '<type value="test"/>' + text("inscription", 3)),
            {"p": 3},
            {"p": 2},
        ),
    ],
)
def test_weights(tmp_path, arcs, inputs, outputs):
    node = only(tmp_path, PQ + T + arcs)
    assert (node.inputs, node.outputs) == (inputs, outputs)


def test_pipe_timing(tmp_path):
    many = value("infiniteServer", "true") + value("priority", 4)
    node = only(tmp_path, TOKEN + P + gspn("1.0E-2", more=many) + arc("p", "t"))
    assert (node.rate, node.servers, node.priority) == (0.01, math.inf, 0)
    assert only(tmp_path, P + gspn(2) + arc("p", "t")).servers == 1
    node = only(tmp_path, P + gspn(5, "false", many))
    assert (node.is_timed, node.weight, node.priority) == (False, 5, 4)


def test_a_rate_parameter_counts_only_where_a_transition_names_it(tmp_path):
    defined = TOKEN + P + '<definition id="r" expression="ceil(#(p, Default) / 2) * 5"/>'
    assert only(tmp_path, defined + gspn(1)).rate == 1
    named = gspn(1, more='<toolspecific tool="PIPE" version="5" rateDefinition="r"/>')
    model = loaded(tmp_path, document(defined + named)).model
    assert model.origin.transitions[0].rate(model.initial) == 10


def test_a_marking_dependent_rate_gives_the_poisson_mean(tmp_path):
    arrive = gspn(4).replace('"t"', '"in"') + arc("in", "p")
    spec = loaded(tmp_path, document(P + arrive + gspn("2 * #(p)") + arc("p", "t")))
    result = vd.run(spec, until=2000, engine="reference")
    assert result.measures["tokens.p"].mean == pytest.approx(4 / 2, rel=0.06)  # M/M/inf


def test_prom_and_pm4py_mean_different_things_by_the_same_numbers(tmp_path):
    def duration(kind, numbers):
        return only(tmp_path, P + law(kind, numbers) + arc("p", "t")).duration

    policy = stochastic(executionPolicy="race (age memory)", timeUnit="minutes")
    assert duration("EXPONENTIAL", 4) == vd.Exponential(rate=4)
    assert duration("UNIFORM", "2;3") == vd.Uniform(low=2, high=5)
    assert only(tmp_path, policy + law("EXPONENTIAL", 4)).delay == vd.Exponential(mean=4)
    node = only(tmp_path, policy + law("UNIFORM", "2;3"))
    assert (node.delay, node.memory) == (vd.Uniform(low=2, high=3), "age")
    assert duration("LOGNORMAL", "0.5;0;3").mean == pytest.approx(3 * 1.133148)
    assert duration("NORMAL", "1;2").low == 0


def test_pm4py_chooses_by_weight_before_it_takes_the_time(tmp_path):
    slow = stochastic(distributionType="DETERMINISTIC", distributionParameters=1, weight=0.75)
    skip = stochastic(distributionType="IMMEDIATE", priority=1, weight=0.25)
    body = P + transition(slow) + f'<transition id="skip">{skip}</transition>'
    body += "".join(arc("p", name) + arc(name, "p") for name in ("t", "skip"))
    measures = vd.run(loaded(tmp_path, document(body)), until=500, engine="reference").measures
    assert measures["throughput.t"].mean == pytest.approx(3, rel=0.01)
    assert measures["throughput.skip"].mean == pytest.approx(3 * 0.25 / 0.75, rel=0.15)


def test_several_nets(tmp_path):
    both = document(P).replace("</pnml>", f'<net id="m">{PQ}</net></pnml>')
    spec = loaded(tmp_path, both)
    assert spec.model.origin.rows == ("n.p", "m.p", "m.q")
    assert "net=ID" in spec.cautions[0]
    assert loaded(tmp_path, both, net="m").model.origin.rows == ("p", "q")
    with pytest.raises(SpecError, match="has no net `x`"):
        loaded(tmp_path, both, net="x")


def test_untimed_tapaal_components_share_their_nodes(tmp_path):
    shared = '<shared-transition name="t"/><constant name="k" value="2"/>'
    part = '<place id="p" initialMarking="k" invariant="&lt; inf"/><transition id="t" name="t"/>'
    part += arc("p", "t", attributes='type="timed" inscription="[0,inf)" weight="k"')
    others = f'<net id="m" active="true">{part}</net><net id="off" active="false">{part}</net>'
    net = loaded(tmp_path, document(part, before=shared + others)).model.origin
    assert [(t.name, t.inputs) for t in net.transitions] == [("t", {"m.p": 2, "n.p": 2})]


@pytest.mark.parametrize(("tokens", "verdict"), [(3, "proved"), (2, "violated")])
def test_a_final_marking_is_no_deadlock(tmp_path, tokens, verdict):
    final = f'<finalmarkings><marking><place idref="q"><text>{tokens}</text></place></marking>'
    body = PQ + T + arc("p", "t") + arc("t", "q") + final + "</finalmarkings>"
    check = vd.check(loaded(tmp_path, document(body)))
    assert check["ends only in a final marking"].verdict == check.verdict == verdict


def section(tool, inside):
    return f'<toolspecific tool="{tool}" version="1">{inside}</toolspecific>'


@pytest.mark.parametrize(
    ("tool", "more", "verdict"),
    [
        ("WoPeD", "", "proved"),
        (
            "WoPeD",
            '<place id="m"/><transition id="u"/>' + arc("t", "m") + arc("m", "u"),
            "violated",
        ),
        ("nupn", "", "violated"),
    ],
)
def test_a_workflow_tool_implies_the_final_marking(tmp_path, tool, more, verdict):
    """With `more`, a second branch also ends in o, and so the net is not sound."""
    places = '<place id="i"><initialMarking><text>1</text></initialMarking></place><place id="o"/>'
    body = places + transition(section(tool, "")) + arc("i", "t") + arc("t", "o")
    check = vd.check(loaded(tmp_path, document(body + (more and more + arc("u", "o")))))
    claim = "ends only in a final marking" if tool == "WoPeD" else "no deadlock"
    assert check[claim].verdict == check.verdict == verdict


@pytest.mark.parametrize(
    ("inside", "said"),
    [(section("x", "<zoom/>"), "the tool 'x'"), (section("WoPeD", "<time>5</time>"), "<time>")],
)
def test_what_is_passed_over_is_said(tmp_path, inside, said):
    (caution,) = loaded(tmp_path, document(transition(inside))).cautions
    assert "net.pnml:3:" in caution
    assert said in caution


EMITOR = transition(section("Yasper", text("emitor", "true")))
EMITOR += f'<place id="c">{section("Yasper", text("tokenCaseSensitive", "true"))}</place>'


def test_cases_that_never_meet_are_plain_tokens(tmp_path):
    assert only(tmp_path, EMITOR + arc("t", "c")).outputs == {"c": 1}


REFUSED = [
    (PQ + T + arc("p", "t", text("arctype", "flush")), "6: flush arcs"),
    (PQ + T + arc("p", "t", section("other", "<kind>inhibitor</kind>")), "sets `inhibitor`"),
    (PQ + T + arc("p", "t", section("other", '<is a="reset"/>')), "sets `reset`"),
    (PQ + T + arc("p", "t", attributes='inscription="[1,2]"'), "6: timed arcs"),
    (PQ + T + arc("p", "t", attributes='type="transport"'), "6: timed arcs"),
    (PQ + T + arc("p", "t", "<hlinscription/>"), "6: colours"),
    (PQ + T + arc("p", "t", value("inscription", "Default,1,Red,1")), "colours"),
    (PQ + T + arc("p", "t", value("tagged", "true")), "tagged tokens"),
    (PQ + T + arc("p", "t", text("inscription", 0)), "is 0"),
    (PQ + T + arc("p", "t", text("inscription", "1,000")), "whole number"),
    (PQ + T + arc("p", "t", text("inscription", "9" * 30)), "over the limit"),
    (PQ + T + arc("p", "t", text("inscription", 1) * 2), "repeats"),
    (PQ + T + arc("p", "t", attributes='flush="yes"'), "flush='yes', which is unknown"),
    (PQ + T + arc("p", "t") * 2, "7: arc 'p-t' repeats the arc of line 6"),
    (PQ + T + arc("p", "x"), "6: the target of arc 'p-x' is 'x'"),
    (PQ + arc("p", "q"), "joins place 'p' to place 'q'"),
    (P + P, "4: the id 'p' is already that of the place of line 3"),
    ("<place/>", "has no `id`"),
    (f'<place id="p">{text("initialMarking", -1)}</place>', "whole number"),
    (P.replace("</place>", value("capacity", 2) + "</place>"), "3: p starts with 3 tokens"),
    ('<referencePlace id="a" ref="b"/><referencePlace id="b" ref="a"/>', "refers to itself"),
    (T + '<referencePlace id="a" ref="t"/>', "refers to transition 't'"),
    (P + f'<page id="t"><net>{T}</net></page>', "no transition stands for"),
    (transition("", 'guard="x &gt; 1"'), "data guards"),
    (transition("<delay/>"), "time Petri nets"),
    (transition(text("type", "XOR")), "transitions of type 'XOR'"),
    (transition(text("priority", 2)), "programs differ"),
    (EMITOR + arc("c", "t", text("inscription", 2)), "Yasper's cases"),
    (transition(section("verides", '<settings rate="[1]"/>')), "neither a number nor"),
    (transition(section("verides", '<settings rate="true"/>')), "cannot be 'true'"),
    (transition(section("x", "<firingRate>2</firingRate>")), "sets `firingRate`"),
    (transition(section("verides", '<settings speed="2"/>')), "setting `speed`"),
    (transition(section("verides", "").replace('"1"', '"2"')), "Upgrade"),
    (gspn("1,5"), "a number such as 2.5"),
    (gspn("len([])"), "a number such as 2.5"),
    (gspn("#(nowhere)"), "the id of no place"),
    (gspn(-1), "3: the rate of t is a number, 0 or more"),
    (law("BETA", "1;2"), "BETA distributions"),
    (stochastic(executionPolicy="global (preselection)") + T, "execution policies"),
    ("", "no places and no transitions"),
]


@pytest.mark.parametrize(("body", "said"), REFUSED, ids=[said for _, said in REFUSED])
def test_refusals(tmp_path, body, said):
    with pytest.raises(SpecError, match=re.escape(said)):
        loaded(tmp_path, document(body))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (" \n", "is empty"),
        ("place p;", "1: this is not XML"),
        (document(PQ)[:-20], "4: the file is cut short"),
        (document("<page></pag>"), "does not match the <page> of line 3"),
        (document(P, 'type="http://www.pnml.org/version-2009/grammar/symmetricnet"'), "colours"),
        ("<project/>", "GreatSPN"),
        ("<property-set/>", "--properties"),
        ("<pnml/>", "no <net>"),
        ('<!DOCTYPE pnml [<!ENTITY a "aa">]><pnml>&a;</pnml>', "Entities are never expanded"),
        (document("<page>" * 300), "nested over 200 deep"),
        ('<?xml version="1.0" encoding="nonesuch"?><pnml/>', "Save it as UTF-8"),
        (document('<place id="é"/>').encode("latin-1"), "3: .*declared encoding"),
    ],
)
def test_files_that_are_not_pnml(tmp_path, content, said):
    with pytest.raises(SpecError, match=said):
        loaded(tmp_path, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1", "windows-1252"])
def test_encodings(tmp_path, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>' + document('<place id="é"/>')
    assert loaded(tmp_path, content.encode(encoding)).model.origin.rows == ("é",)


def test_another_editors_file_is_recognised_by_its_name(tmp_path):
    (tmp_path / "net.PNPRO").touch()
    with pytest.raises(SpecError, match="GreatSPN project"):
        vd.load(tmp_path / "net.PNPRO")


@pytest.mark.parametrize("ends", [("q", "t"), ("t", "q")])
def test_a_reset_arc_may_point_either_way(tmp_path, ends):
    node = only(tmp_path, PQ + T + arc(*ends, text("arctype", "reset")))
    assert (node.inputs, node.outputs, node.resets) == ({}, {}, ("q",))
