"""Any XML file is a net or its formulas, or is refused with its line."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.fuzz.mangling import damaged, often, spliced
from tests.notations.pnml.samples import PQ, arc, document, loaded, text
from tests.notations.pnml.test_reading import REFUSED, TOKEN, gspn
from verides.notations.pnml import elements, properties

PIPE = document(TOKEN + PQ + gspn("#(p)") + arc("p", "t") + arc("t", "q", text("inscription", 2)))
TAGS = re.findall(r'<[^>]*>|"[^"]*"|[^<]+', "".join(body for body, _ in REFUSED))
VALUES = ["-1", "0", "1e999", "NaN", "9" * 30, "2,5", "1/0", "p", "t", "None", "'a'", "(1, 2)", " "]
VALUE = r'((?<==")[^"]*|(?<=>)[^<\s][^<]*)'
FORMULAS = """<property-set>
<property><id>a</id><formula><all-paths><globally><disjunction>
  <integer-le><tokens-count><place>p</place></tokens-count>
    <integer-constant>2</integer-constant></integer-le>
  <negation><is-fireable><transition>t</transition></is-fireable></negation>
</disjunction></globally></all-paths></formula></property>
<property><id>b</id><formula><exists-path><finally><deadlock/></finally></exists-path></formula>
</property></property-set>"""
OURS = """<pnml><net id="n">
<toolspecific tool="verides" version="1"><settings name="n" until="10" reps="2" resolution="1e-6"/>
  <claim kind="invariants" name="few" value="p &lt;= 3"/></toolspecific>
<place id="p"><initialMarking><text>1</text></initialMarking>
  <toolspecific tool="verides" version="1"><settings capacity="3"/></toolspecific></place>
<page id="g"><referencePlace id="r" ref="p"/></page>
<transition id="t"><toolspecific tool="verides" version="1">
  <settings rate="2 * p" servers="inf" guard="p > 0" memory="age"/></toolspecific></transition>
<transition id="u"><toolspecific tool="verides" version="1">
  <settings weight="2" priority="1"/></toolspecific></transition>
<transition id="v"><toolspecific tool="StochasticPetriNet" version="0.2">
  <property key="distributionType">LOGNORMAL</property>
  <property key="distributionParameters">1;2</property></toolspecific></transition>
<arc id="a" source="r" target="t"/><arc id="b" source="t" target="p"/>
<arc id="c" source="p" target="u"/><arc id="d" source="p" target="v"/>
<finalmarkings><marking><place idref="p"><text>1</text></place></marking></finalmarkings>
</net></pnml>"""


def retagged(sample, tags):
    return spliced(re.findall(r"<[^>]*>|[^<]+", sample), st.sampled_from(tags))


@st.composite
def revalued(draw, sample):
    """Still well formed, so that the change reaches what reads the value."""
    pieces = re.split(VALUE, sample)
    for at in draw(st.lists(st.sampled_from(range(1, len(pieces), 2)), min_size=1, max_size=2)):
        pieces[at] = draw(st.sampled_from([*VALUES, *pieces[1::2]]))
    return "".join(pieces)


@often
@given(retagged(PIPE, TAGS) | revalued(PIPE) | revalued(OURS) | damaged(OURS.encode()))
def test_any_net(tmp_path_factory, content):
    try:
        net = loaded(tmp_path_factory.getbasetemp(), content).model.origin
    except vd.SpecError as error:
        assert re.search(r"net\.pnml(:\d+: | is empty)", str(error))
    else:
        assert isinstance(content, bytes) or len(net.places) == content.count("<place id=")


@often
@given(retagged(FORMULAS, re.findall("<[^>]*>", FORMULAS)) | revalued(FORMULAS))
def test_any_formulas(net, content):
    try:
        formulas = properties.formulas_in(elements.parsed(content.encode(), "f.xml"), net)
    except vd.SpecError as error:
        assert re.match(r"f\.xml:\d+: ", str(error))
    else:
        assert len(formulas) == content.count("<property>")


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    return loaded(tmp_path_factory.getbasetemp(), PIPE).model.origin


def test_the_samples_are_good_before_they_are_changed(tmp_path, net):
    assert len(loaded(tmp_path, OURS).model.origin.transitions) == 3
    assert len(properties.formulas_in(elements.parsed(FORMULAS.encode(), "f.xml"), net)) == 2
