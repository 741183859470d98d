"""What a report finds out by itself, in each notation, and the laws that a spec declares."""

import json
import random
from pathlib import Path

import pytest
from attrs import evolve

import verides as vd
from tests.flow.grammar import BEYOND_THE_ORACLE, FEATURES, UNTIL, write
from tests.generated import load
from verides.experiments import simulate
from verides.flow import Network, Station
from verides.nets import Activity, Net, Transition
from verides.validation import validate
from verides.validation.laws import compare_law
from verides.validation.pairings import implied

SPECS = Path(__file__).parents[2] / "specs"
CELL = vd.load(SPECS / "milling_cell.py")


def by_label(result):
    return {each.label: each for each in result.comparisons}


def cell(**design):
    return validate(evolve(CELL, experiments={"main": vd.Experiment(**design)}), sensitivity=False)


def tandem(second):
    stations = [Station("a", vd.Uniform(low=0, high=1), arrivals=1), Station("b", second)]
    return Network(stations, {"a": {"b": 0.5}})


def test_a_plain_model_with_no_experiment_meets_its_own_chain():
    result = validate(CELL.model, sensitivity=False)
    found = by_label(result)
    assert (result.verdict, result.validated_against_data) == ("pass", False)
    assert (found["queue"].kind, found["queue"].expect.value) == ("chain", pytest.approx(2.25))
    assert found["queue"].to_json()["evidence"] == "verification"
    assert json.dumps(result.to_json()) == json.dumps(
        validate(CELL.model, sensitivity=False).to_json()
    )


def test_a_net_from_pnml_meets_its_chain_and_its_balances(tmp_path):
    moves = [Transition("fail", "up", "down", rate=1), Transition("mend", "down", "up", rate=3)]
    vd.show(Net({"up": 1, "down": 0}, moves), tmp_path / "machine.pnml")
    result = validate(tmp_path / "machine.pnml", sensitivity=False)
    assert result.verdict == "pass"
    assert by_label(result)["tokens.up"].expect.value == pytest.approx(0.75)
    assert by_label(result)["into up by out of it"].kind == "law"


def test_a_model_that_ends_is_held_against_its_totals():
    moves = [Transition("retry", "on", "on", rate=3), Transition("end", "on", "off", rate=1)]
    result = validate(Net({"on": 1, "off": 0}, moves, may_deadlock=True), sensitivity=False)
    assert result.verdict == "pass"
    assert by_label(result)["firings.retry"].expect.value == pytest.approx(3)
    assert "tokens.off" not in by_label(result)


def test_a_network_with_no_exact_answer_is_held_to_laws_and_to_no_approximation():
    result = validate(tandem(1.2), sensitivity=False)
    assert (result.verdict, {each.kind for each in result.comparisons}) == ("pass", {"law"})
    slower = evolve(tandem(1.2 * 1.03), origin=tandem(1.2).origin)
    failed = [
        each.label
        for each in validate(slower, sensitivity=False).comparisons
        if each.verdict == "fail"
    ]
    assert failed == ["b busy by mean time"]


def test_a_net_that_breaks_its_balance_fails():
    def shop(given):
        work = Activity("work", "idle", {"done": given, "idle": 1}, duration=1)
        return Net({"idle": 1, "done": 0}, [work, Transition("ship", "done", delay=0.4)], until=20)

    assert validate(shop(1), engine="reference", sensitivity=False).verdict == "pass"
    doubled = validate(
        evolve(shop(2), origin=shop(1).origin), engine="reference", sensitivity=False
    )
    assert by_label(doubled)["into done by out of it"].verdict == "fail"


@pytest.mark.parametrize("name", ["activity_cycles", "cyclone", "idef0", "petri_net", "flow"])
def test_every_notation_implies_laws_that_hold_in_a_short_run(name):
    model = vd.load(SPECS / "one_system" / f"{name}.toml").model
    result = simulate(model, vd.Experiment(until=300, reps=3), engine="reference")
    verdicts = {
        compare_law(model, result, law, 0.95).verdict for law in implied(model, result, False)
    }
    assert "pass" in verdicts
    assert "fail" not in verdicts


def test_no_law_fails_a_generated_flow():
    verdicts = []
    for seed in range(40):
        model = load(write(random.Random(seed), (*FEATURES, *BEYOND_THE_ORACLE))).model
        design = vd.Experiment(until=UNTIL, warmup=seed % 2 * UNTIL / 3)
        result = simulate(model, design, engine="reference")
        laws = implied(model, result, False)
        verdicts += [compare_law(model, result, law, 0.95).verdict for law in laws]
    assert "fail" not in verdicts
    assert verdicts.count("pass") > 20


@pytest.mark.parametrize(
    "design", [{"until": 80, "reps": 30}, {"until": 9000, "warmup": 500, "reps": 20}]
)
def test_declared_laws(design):
    laws = [vd.Little("queue", "wait"), vd.Little("in_system", "wait")]
    laws += [vd.Little("queue", "time_in_system"), vd.Balance("wait", "parts", "utilization")]
    stated = [each for each in cell(**design, laws=laws).comparisons if each.target.is_stated]
    assert [each.verdict for each in stated] == ["pass", "fail", "fail", "pass"]


@pytest.mark.parametrize(
    ("law", "fault"),
    [
        (vd.Little("queu", "wait"), "Did you mean `queue`"),
        (vd.Little("wait", "queue"), "of the kind"),
    ],
)
def test_a_law_of_the_wrong_measures_is_refused(law, fault):
    with pytest.raises(vd.ModelError, match=fault):
        cell(until=9, laws=law)
