import json
import os
from xml.etree import ElementTree

import pytest

import verides as vd
from tests.report.reading import rendered
from tests.validation.rigs import checker_says, sampler, spec_of
from verides.report import vet

NOISE = sampler(vd.Normal(mean=5, sd=1))


def reported(model, checked=None, **experiment):
    with pytest.MonkeyPatch.context() as patch:
        if checked:
            checker_says(patch, checked)
        return vd.report(spec_of(model, **experiment), engine="reference", budget=120, jobs=1)


@pytest.fixture(scope="module")
def mixed():
    """Its comparisons pass, fail and stay open, and no property is decided."""
    expect = {
        "x": vd.Expect(5, 0.5, "the definition"),
        "seen": vd.Expect(1000, 1),
        "lost": vd.Expect(0, 1, error=5),
    }
    return reported(NOISE, "undecided", events=50, reps=10, expect=expect)


@pytest.fixture(scope="module")
def violated():
    return reported(sampler(vd.Constant(value=1.0), invariants={"few": lambda s: s.seen < 3}))


def outcomes(result):
    cases = ElementTree.fromstring(result.to_junit()).iter("testcase")
    return {case.get("name"): next(iter(case), None) for case in cases}


def test_junit_has_a_case_for_everything_and_passes_nothing_open(mixed):
    tags = {name: getattr(found, "tag", None) for name, found in outcomes(mixed).items()}
    assert tags == {
        **{each.name: "skipped" for each in mixed.properties},
        "x (spec)": None,
        "seen (spec)": "failure",
        "lost (spec)": "skipped",
        "verdict": "failure",
    }


def test_junit_totals_are_those_of_its_cases(mixed):
    root = ElementTree.fromstring(mixed.to_junit())
    (suite,) = root
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        assert root.get(total) == suite.get(total) == str(len(list(root.iter(tag))))
    assert suite.get("skipped") == str(len(mixed.properties) + 1)


def test_a_junit_failure_carries_the_counterexample(violated):
    found = outcomes(violated)
    assert ["seen", "2", "3"] in [line.split()[-3:] for line in found["few"].text.splitlines()]
    assert "s.seen < 3" in found["few"].text
    assert found["keeps its contracts"].tag == "failure"


def test_markdown_opens_with_the_verdict_and_holds_every_property_and_comparison(mixed):
    found = rendered(mixed.to_markdown())
    opening = found.text[: found.text.index("Properties")]
    assert all(words in opening for words in ("Verdict: fail", mixed.headline, "Not validated"))
    assert all(each.name in found.text for each in mixed.properties)
    judged = {row[1]: row[0].split()[-1] for row in found.rows if row[0][:1] in "✓✕?" and row[0]}
    assert [judged[name] for name in ("x", "seen", "lost")] == ["pass", "fail", "inconclusive"]
    assert not found.tags & {"img", "a"}


def test_markdown_leaves_open_what_only_a_person_can_answer(mixed):
    text, items = mixed.to_markdown(), mixed.to_json()["checklist"]["stress"]
    unfilled = [each for each in items if each["status"] != "filled"]
    assert text.count("\n- [ ] ") == len(unfilled) > 0
    assert text.count("\n- [x] ") == len(items) - len(unfilled)
    assert all(each["needed"] in rendered(text).text for each in unfilled[:2])


def test_markdown_gives_the_counterexample_with_its_source(violated):
    found = rendered(violated.to_markdown())
    changes = [row[-3:] for row in found.rows if row[-3:-2] == ["seen"]]
    assert changes[:3] == [["seen", "0", "1"], ["seen", "1", "2"], ["seen", "2", "3"]]
    assert "lambda s: s.seen < 3" in found.text


def test_a_model_with_nothing_in_it_has_every_form():
    result = reported(vd.Model(initial=0), "proved")
    assert "recorded no measures" in result.to_markdown()
    assert [each.tag for each in outcomes(result).values() if each is not None] == ["skipped"]


def test_the_ending_chooses_the_form(mixed, tmp_path):
    paths = [tmp_path / "new" / f"r.{ending}" for ending in ("JSON", "html", "md", "xml")]
    mixed.save(*paths)
    data, *texts = (path.read_text("utf-8") for path in paths)
    assert json.loads(data) == mixed.to_json()
    assert texts == [mixed.to_html(), mixed.to_markdown(), mixed.to_junit()]
    assert [vet(path, sparing=True) for path in paths] == paths


@pytest.mark.parametrize(
    ("name", "fault"), [("spec.py", "ends in"), (".", "is a folder"), ("spec.py/r.html", "not a")]
)
def test_a_bad_place_is_refused(tmp_path, name, fault):
    (tmp_path / "spec.py").write_text("kept")
    with pytest.raises(vd.ModelError, match=fault):
        vet(tmp_path / name)


def test_a_failed_write_leaves_the_old_report(mixed, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("no space left")

    (path := tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        mixed.save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("r.html", "old")]
