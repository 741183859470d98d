"""The frame, with a stand-in for the prover that says whatever the test needs."""

import json
import subprocess
import sys

import pytest

import verides as vd
from tests.checking.models import counting, drawing, queue
from verides.checking import Findings, Proof, Script, check, portfolio, properties_of, steering
from verides.compiler import Unsupported
from verides.kernel.violation import Drawn

ALONE = Proof(method="induction", relies_on=frozenset())


def relying(*names):
    return Proof(method="induction", relies_on=frozenset(names))


@pytest.fixture
def checked(monkeypatch):
    monkeypatch.setattr(portfolio, "searches_of", lambda inquiry: [])
    monkeypatch.setattr(steering, "steer", lambda inquiry: None)

    def run(model, findings, **options):
        def prove(model, program, names, deadline, meanwhile):
            if isinstance(findings, Exception):
                raise findings
            return findings

        monkeypatch.setattr("verides.checking.proof.prove", prove)
        return check(model, **options)

    return run


def everything(model, proof=ALONE):
    return {name: proof for name, kind in properties_of(model) if kind.is_safety}


def test_all_proved_is_proved_and_tells_its_invariant_and_assumptions(checked):
    model = queue(invariants={"one server": lambda s: s.busy <= 1})
    proof = Proof(method="induction", invariant=("busy <= 1",), assumptions=("a premise",))
    outcome = checked(model, Findings(proofs=everything(model, proof)))
    assert outcome.verdict == "proved"
    assert outcome["one server"].invariant == ("busy <= 1",)
    assert "busy <= 1" in str(outcome) and "a premise" in str(outcome)
    stored = json.loads(json.dumps(outcome.to_json()))
    assert stored["verdict"] == "proved"
    assert stored["properties"][0]["method"] == "induction"


def test_what_holds_only_because_a_violation_ends_the_run_is_not_proved(checked):
    claims = {"under 3": lambda s: s < 3, "under 9": lambda s: s < 9, "under 20": lambda s: s < 20}
    model = counting(lambda s: s + 1, invariants={**claims, "positive": lambda s: s >= 0})
    proofs = {"under 9": relying("under 3"), "under 20": relying("under 9"), "positive": ALONE}
    outcome = checked(model, Findings(proofs=proofs))
    verdicts = [result.verdict for result in outcome.properties[:4]]
    assert verdicts == ["violated", "undecided", "undecided", "proved"]
    assert '"under 3"' in outcome["under 9"].detail


def test_proofs_may_rely_on_each_other(checked):
    model = queue(invariants={"a": lambda s: True, "b": lambda s: True})
    outcome = checked(model, Findings(proofs={"a": relying("b"), "b": relying("a")}))
    assert outcome["a"].verdict == outcome["b"].verdict == "proved"
    assert outcome.verdict == "undecided"


def test_a_proof_that_names_no_premises_relies_on_everything(checked):
    model = queue(invariants={"a": lambda s: True})
    outcome = checked(model, Findings(proofs={"a": Proof(method="induction")}))
    assert outcome["a"].verdict == "undecided"


@pytest.mark.parametrize("as_premise", [False, True])
def test_a_contract_that_only_the_prover_knows_keeps_the_whole_undecided(checked, as_premise):
    model, name = queue(), "Job.size is never negative"
    findings = Findings(proofs=everything(model), obstacles={name: "induction broke"})
    if as_premise:
        findings = Findings(proofs=everything(model, relying(name)))
    outcome = checked(model, findings)
    assert outcome.verdict == outcome[name].verdict == "undecided"


def test_sometimes_is_proved_only_by_a_witness_and_violated_only_by_a_proof(checked):
    model = queue(sometimes={"busy": lambda s: s.busy, "two": lambda s: s.busy == 2})
    outcome = checked(model, Findings(proofs={"two": ALONE}))
    assert (outcome["busy"].verdict, outcome["busy"].witness.events) == ("proved", 1)
    assert outcome["two"].verdict == "undecided"
    assert checked(model, Findings(unreachable={"two": ALONE}))["two"].verdict == "violated"
    leaning = Findings(unreachable={"two": relying("time advances")})
    assert checked(model, leaning)["two"].verdict == "undecided"


@pytest.mark.parametrize(("value", "verdict"), [(0.123456, "violated"), (7.0, "undecided")])
def test_a_solvers_script_counts_only_if_it_can_happen(checked, value, verdict):
    claims = {"not that": lambda s: s not in (0.123456, 7.0)}
    model = drawing(vd.Uniform(low=0, high=1), invariants=claims)
    outcome = checked(model, Findings(scripts=[Script((Drawn("tick.x", value),), 1)]))
    assert outcome["not that"].verdict == verdict


def test_a_run_that_contradicts_a_proof_withdraws_every_proof(checked):
    model = drawing(vd.Uniform(low=0, high=1), invariants={"not half": lambda s: s != 0.5})
    script = Script((Drawn("tick.x", 0.5),), 1)
    outcome = checked(model, Findings(proofs=everything(model), scripts=[script]))
    assert {result.verdict for result in outcome.properties} == {"violated", "undecided"}
    assert "fault in verides" in outcome.notes[0]


def test_undecided_says_why_and_how_far(checked):
    outcome = checked(queue(), Unsupported("a dict", "use a tuple"))
    detail = outcome["time advances"].detail
    assert "cannot compile a dict; use a tuple" in detail
    assert "400 events in 1 run" in detail


def test_a_crash_of_the_prover_is_told_and_loses_no_counterexample(checked):
    outcome = checked(queue(invariants={"idle": lambda s: not s.busy}), KeyError("oops"))
    assert outcome.verdict == "violated"
    assert "oops" in outcome["time advances"].detail


def test_the_only_run_of_a_pure_model_decides_everything(checked):
    model = vd.Model(
        initial=0,
        events=[vd.when(lambda s: s < 3, lambda s, now: (s + 1, []), after=1)],
        invariants={"small": lambda s: s < 4},
        sometimes={"four": lambda s: s == 4},
        recoverable={"three": lambda s: s == 3},
    )
    outcome = checked(model, Findings(proofs={"events are pure": ALONE}))
    assert [r.verdict for r in outcome.properties[:3]] == ["proved", "violated", "proved"]
    assert checked(model, Findings()).verdict == "undecided"


def test_progress_counts_what_is_decided(checked):
    model, seen = queue(), []
    checked(model, Findings(proofs=everything(model)), progress=seen.append, budget=9)
    assert (seen[0].method, seen[0].decided, seen[0].budget) == ("simulation", 0, 9)
    assert seen[-1].decided == seen[-1].total == len(properties_of(model))


@pytest.mark.parametrize(
    "options", [{"budget": 0}, {"budget": float("nan")}, {"budget": "5"}, {"seed": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(vd.ModelError, match=next(iter(options))):
        check(queue(), **options)


def test_importing_loads_no_heavy_library():
    heavy = "{'z3', 'hypothesis', 'llvmlite', 'scipy'}"
    code = f"import sys, verides.checking; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
