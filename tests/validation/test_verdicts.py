import hashlib
import shlex

import pytest

import verides as vd
from tests.validation.rigs import checker_says, sampler, validated
from verides.validation import validate

ONE = vd.Constant(value=1.0)
SPEC = """
import verides as vd

def model(gap=1.0, label="a b"):
    def tick(s, now):
        return s, [vd.count("ticks"), vd.schedule(tick, after=gap)]
    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])

experiment = vd.Experiment(until=4, seed=7, expect={"ticks": vd.Expect(5, 0)})
"""


@pytest.mark.parametrize(
    ("checked", "expected", "verdict"),
    [
        ("proved", 1, "pass"),
        ("proved", 2, "fail"),
        ("undecided", 1, "inconclusive"),
        ("undecided", 2, "fail"),
        ("violated", 1, "fail"),
    ],
)
def test_the_verdict_is_the_worst_of_the_evidence(monkeypatch, checked, expected, verdict):
    checker_says(monkeypatch, checked)
    result = validated(sampler(ONE), events=3, expect={"x": vd.Expect(expected, 0)})
    assert result.verdict == result.to_json()["verdict"] == verdict
    assert bool(result.reasons) == (verdict != "pass")


def test_a_spec_without_expectations_says_that_nothing_was_compared():
    result = validated(sampler(ONE), events=3)
    assert result.comparisons == []
    assert "Nothing was compared" in result.headline
    assert result.to_json()["measures"]["x"]["mean"] == 1


@pytest.mark.parametrize("checked", ["undecided", "proved"])
def test_a_violation_in_simulation_fails_whatever_the_checker_said(monkeypatch, checked):
    checker_says(monkeypatch, checked)
    model = sampler(ONE, invariants={"few": lambda s: s.seen < 50})
    result = validated(model, events=99, expect={"x": vd.Expect(1, 0)})
    assert (result.verdict, result.check["few"].verdict) == ("fail", "violated")
    assert result.measures == {}
    assert [each.verdict for each in result.comparisons] == ["inconclusive"]
    assert result.to_json()["experiments"][0]["violation"]["time"] == 49


def test_expectations_that_a_parameter_sets_aside_give_no_pass(tmp_path):
    (path := tmp_path / "ticks.py").write_text(SPEC)
    assert validate(path, engine="reference", sensitivity=False).verdict == "pass"
    result = validate(vd.load(path, gap=2.0), engine="reference", sensitivity=False)
    assert result.verdict == "inconclusive"
    assert "set aside" in result.reasons[0]


def test_it_records_how_to_run_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "my ticks.py").write_text(SPEC)
    found = validate(vd.load(path, label="it's"), engine="reference", sensitivity=False).reproduce
    assert shlex.split(found["command"]) == [
        *("verides", "report", "my ticks.py", "label=it's", "--seed", "7", "--engine", "reference")
    ]
    assert found["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_summary_cannot_drive_a_terminal():
    name = "x\x1b[2J"
    text = str(validated(sampler(ONE, name), events=1, expect={name: vd.Expect(2, 0)}))
    assert "\x1b" not in text
    assert "x\\x1b[2J is 1, against 2" in text
