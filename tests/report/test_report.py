import json
import os
from html.parser import HTMLParser

import pytest
from attrs import evolve

import verides as vd
from tests.validation.rigs import checker_says, sampler, spec_of, validated
from verides import checking
from verides.report import vet, write
from verides.report.numbers import figure, percent
from verides.report.page import page
from verides.validation import validate

NOISE = sampler(vd.Normal(mean=5, sd=1))
MARKUP = '</title></style><script>alert("&")</script><img src=x> {{ 7 * 7 }}'


class Page(HTMLParser):
    """The elements and the text of a page, whose tags must all be closed in order."""

    def __init__(self, result):
        super().__init__()
        self.elements, self.open, self.pieces = [], [], []
        self.feed(page(result.to_json()))
        assert self.open == []
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag not in ("meta", "link"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "style" not in self.open:
            self.pieces.append(data)

    def all(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]


@pytest.fixture
def proved(monkeypatch):
    checker_says(monkeypatch, "proved")


@pytest.fixture
def passed(proved):
    return validated(NOISE, events=50, reps=10, expect={"x": vd.Expect(5, 0.5, "the definition")})


def test_the_page_opens_with_the_verdict_and_says_what_is_not_known(passed):
    found = Page(passed)
    opening = found.text[: found.text.index("Experiment")]
    for words in ("Pass", passed.headline, "1 of 1 met", "Not validated against data", "95%"):
        assert words in opening
    assert "Source: the definition." in found.text
    assert all(each.name in found.text for each in passed.properties)
    assert len(found.all("svg")) == 1


def test_the_page_needs_nothing_from_outside(passed):
    found = Page(passed)
    ids = {f"#{attributes['id']}" for _, attributes in found.elements if "id" in attributes}
    assert {link["href"] for link in found.all("a")} <= ids
    assert [link["href"] for link in found.all("link")] == ["data:,"]
    assert not any("src" in attributes for _, attributes in found.elements)
    assert not any(word in page(passed.to_json()) for word in ("url(", "@import", "<script"))


def test_the_same_seed_gives_the_same_page(passed):
    assert page(validate(passed.spec, engine="reference").to_json()) == page(passed.to_json())


def test_a_proof_shows_its_method_invariant_and_assumptions(passed):
    proof = checking.Proof(method="m", invariant=("a < b",), assumptions=("ticks suffice",))
    first = evolve(passed.properties[0], method="induction", proof=proof)
    text = Page(evolve(passed, check=checking.Check((first,)))).text
    for words in ("induction", "Assumes (1)", "a < b", "ticks suffice"):
        assert words in text


def test_a_page_with_nothing_compared_says_so(proved):
    assert "Nothing was compared" in Page(validated(NOISE, events=5)).text


def test_a_model_with_no_events_or_measures_gets_a_page(proved):
    assert "recorded no measures" in Page(validate(vd.Model(initial=0), engine="reference")).text


def test_a_counterexample_and_a_violation_are_tables():
    model = sampler(vd.Constant(value=1.0), invariants={"few": lambda s: s.seen < 3})
    found = Page(validate(spec_of(model, events=9), engine="reference", budget=2))
    assert "Counterexample to “few”" in found.text
    assert "Replication 0 broke “few”" in found.text
    assert (found.text.count("seen: 1 → 2"), found.text.count("seen: 2 → 3")) == (1, 2)


def test_a_faulty_initial_state_gets_a_page():
    model = sampler(vd.Constant(value=1.0), invariants={"never": lambda s: False})
    assert "broke “never”" in Page(validate(model, engine="reference", budget=2)).text


def test_a_cell_that_differs_is_marked(proved):
    table = vd.ExpectTable(columns=("seen",), rows=[(1,), (5,)])
    found = Page(validated(sampler(vd.Constant(value=1.0)), events=2, table=table))
    assert sum("fail" in cell.get("class", "") for cell in found.all("td")) == 1
    assert "expected 5" in found.text


@pytest.mark.parametrize("limit", [2, 99])
def test_the_users_text_stays_text(limit):
    value = vd.Constant(value=1.0)
    model = sampler(value, MARKUP, invariants={MARKUP: lambda s: s.seen < limit})
    design = vd.Experiment(
        events=3,
        purpose=MARKUP,
        expect={MARKUP: vd.Expect(2, 0.5, MARKUP)},
        table=vd.ExpectTable(columns=(f"n({MARKUP})",), rows=[(MARKUP,)], source=MARKUP),
    )
    spec = vd.Spec(
        model=model,
        name=MARKUP,
        description=f"{MARKUP}\n\n{MARKUP}\x00",
        parameters={MARKUP: MARKUP},
        experiments={MARKUP: design},
        notes=(MARKUP,),
        time_unit=MARKUP,
    )
    found = Page(validate(spec, engine="reference", budget=1))
    assert found.all("script") == found.all("img") == []
    assert found.text.count("alert(") == found.text.count(MARKUP) > 8
    assert "\x00" not in found.text


def test_figures():
    assert [figure(1234567), figure(None), figure(0.75)] == ["1,234,567", "none", "0.75"]
    assert [percent(x) for x in (0.9, 0.95, 0.9995, 0.999999)] == [
        *("90%", "95%", "99.95%", "99.9999%")
    ]


def test_the_ending_chooses_the_format(passed, tmp_path):
    data = json.loads(write(passed, tmp_path / "new" / "r.JSON").read_text())
    assert data == passed.to_json()
    assert data.keys() >= {"version", "verdict", "properties", "measures"}
    assert write(passed, tmp_path / "r.html").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("name", "fault"), [("spec.py", "ends in"), (".", "is a folder"), ("spec.py/r.html", "not a")]
)
def test_a_bad_place_is_refused(tmp_path, name, fault):
    (tmp_path / "spec.py").write_text("kept")
    with pytest.raises(vd.ModelError, match=fault):
        vet(tmp_path / name)


def test_a_failed_write_leaves_the_old_report(passed, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("no space left")

    (path := tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        write(passed, path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("r.html", "old")]
