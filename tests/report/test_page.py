from html.parser import HTMLParser

import pytest
from attrs import evolve

import verides as vd
from tests.validation.rigs import checker_says, sampler, spec_of, validated
from verides import checking
from verides.report import outline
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
        if tag not in ("meta", "link", "input", "wbr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if not {"style", "script"} & set(self.open):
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
    opening = found.text[: found.text.index("1 Model")]
    for words in ("Pass", passed.headline, "1 of 1 met", "Not validated against data", "95%"):
        assert words in opening
    assert "[1] the definition" in found.text
    assert all(each.name in found.text for each in passed.properties)
    assert "What went wrong" not in found.text


def test_a_miss_comes_before_the_model(proved):
    text = Page(validated(NOISE, events=50, reps=10, expect={"x": vd.Expect(9, 0.5)})).text
    assert text.index("do not rely") < text.index("Missed expectations") < text.index("2 Model")


def test_what_only_a_person_can_answer_is_left_open(passed):
    found, data = Page(passed), passed.to_json()
    needed = [each["needed"] for each in data["checklist"]["stress"] if each["needed"]]
    assert found.text.count("To answer:") == len(needed) > 0
    assert all(each in found.text for each in needed)
    assert f"whose digest begins {data['reproduce']['digest'][:16]}" in found.text


def test_observations_count_as_validation_and_nothing_else_does(passed):
    data = passed.to_json()
    data["evidence"]["data"] = {"pass": 0, "fail": 2, "inconclusive": 0}
    _, theory, observations = outline.questions(data)
    assert (theory.answer, theory.verdict) == ("1 of 1 met", "pass")
    assert (observations.answer, observations.verdict) == ("Not validated against data", "fail")


def test_the_page_needs_nothing_from_outside(passed):
    found = Page(passed)
    ids = {f"#{attributes['id']}" for _, attributes in found.elements if "id" in attributes}
    assert {link["href"] for link in found.all("a")} <= ids
    assert [link["href"] for link in found.all("link")] == ["data:,"]
    assert not any("src" in attributes for _, attributes in found.elements)
    assert not any(word in page(passed.to_json()) for word in ("url(", "@import"))
    policy = next(each["content"] for each in found.all("meta") if "http-equiv" in each)
    assert policy.startswith("default-src 'none'")
    assert "script-src 'sha256-" in policy


def test_the_same_seed_gives_the_same_page(passed):
    again = validated(NOISE, events=50, reps=10, expect={"x": vd.Expect(5, 0.5, "the definition")})
    assert page(again.to_json()) == page(passed.to_json())


def test_a_proof_shows_its_method_invariant_and_assumptions(passed):
    proof = checking.Proof(method="m", invariant=("a < b",), assumptions=("ticks suffice",))
    first = evolve(passed.properties[0], method="induction", proof=proof)
    text = Page(evolve(passed, check=checking.Check((first,)))).text
    for words in ("induction", "assumes A1", "a < b", "ticks suffice"):
        assert words in text


def test_a_page_with_nothing_compared_says_so(proved):
    assert "Nothing was compared" in Page(validated(NOISE, events=5)).text


def test_a_model_with_no_events_or_measures_gets_a_page(proved):
    assert "recorded no measures" in Page(validate(vd.Model(initial=0), engine="reference")).text


def test_a_counterexample_and_a_violation_are_tables():
    model = sampler(vd.Constant(value=1.0), invariants={"few": lambda s: s.seen < 3})
    found = Page(validate(spec_of(model, events=9), engine="reference", budget=120))
    assert "Counterexample to “few”" in found.text
    assert "Replication 0 broke “few”" in found.text
    assert [found.text.count(f"seen: {n} → {n + 1}") for n in range(4)] == [1, 1, 2, 0]


def test_a_faulty_initial_state_gets_a_page():
    model = sampler(vd.Constant(value=1.0), invariants={"never": lambda s: False})
    assert "broke “never”" in Page(validate(model, engine="reference", budget=120)).text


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
    assert (len(found.all("script")), found.all("img")) == (1, [])
    assert found.text.count(MARKUP) > 8
    assert "\x00" not in found.text


def test_figures():
    assert [figure(1234567), figure(None), figure(0.75)] == ["1,234,567", "none", "0.75"]
    assert [percent(x) for x in (0.9, 0.95, 0.9995, 0.999999)] == [
        *("90%", "95%", "99.95%", "99.9999%")
    ]
