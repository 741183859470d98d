"""What a report says of its own evidence is no more than it saw."""

import hashlib
import pickle

import pytest

import verides as vd
from tests.validation.rigs import checker_says
from verides.flow import Flow, Pool, Source, Variable
from verides.kernel.fields import leaves

CLINIC = """
until = 600
[pool.nurse]
units = 1
[source.patient]
gap = 1
then = [{ seize = "nurse", patience = 20 }, { delay = 50 }]
[invariants]
"short queue" = "waiting(nurse) <= 2"
"""
BANK = """
until = 100
reps = 70
[pool.teller]
units = 1
[source.customer]
rate = 0.5
then = [{ use = "teller", time = "Uniform(low=0.5, high=1.5)" }]
[experiment.expect]
teller.wait = { observed = "waits.csv", column = "wait", by = "day", tolerance = 5 }
"""
WAITS = b"day,wait\n1,0.4\n2,0.6\n3,0.5\n4,0.7\n"


def reported(folder, text):
    (folder / "waits.csv").write_bytes(WAITS)
    (folder / "spec.toml").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        checker_says(patch, "undecided")
        return vd.report(folder / "spec.toml", jobs=1)


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("clinic"), CLINIC)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("bank"), BANK)


@pytest.mark.parametrize("form", ["to_html", "to_markdown", "to_junit"])
def test_a_flows_counterexample_is_in_the_modellers_words(clinic, form):
    text = getattr(clinic, form)()
    assert "patient(arrived at 4)" in text and "waiting at nurse" in text
    assert [word for word in ("tickets", "ticket=", "Waiter(", "Token(") if word in text] == []


def test_a_variable_with_the_name_of_a_hidden_field_is_shown():
    sold = Variable("tickets", 7)
    state = Flow(Source("fan", gap=1).then(Pool("desk").seize(patience=1), sold.add(1))).initial
    assert [value for name, value in leaves(state).items() if "tickets" in name] == [7]
    assert pickle.loads(pickle.dumps(state)) == state


@pytest.mark.parametrize("form", ["to_html", "to_markdown"])
def test_a_broken_run_does_not_claim_that_every_event_fired(clinic, form):
    # The fourth arrival breaks it, long before anyone finishes or gives up.
    never = {each["event"] for each in clinic.to_json()["firing"]["never"]}
    assert never == {"delay.done", "nurse.renege"}
    assert "every event fired" not in getattr(clinic, form)()


@pytest.mark.parametrize("form", ["to_html", "to_markdown"])
def test_the_evidence_says_what_it_rests_on(bank, form):
    text = getattr(bank, form)()
    assert "The bars and quantiles are only from the first" in text
    assert hashlib.sha256(WAITS).hexdigest() in text
    assert "added to the simulated interval" in text


def test_every_experiment_has_its_seed(bank):
    assert bank.to_json()["reproduce"]["seeds"] == {"main": 0, "steady state": 0}


def test_a_key_measure_does_not_repeat_another(bank):
    names = [each["measure"] for each in bank.to_json()["key_measures"]["measures"]]
    assert "time_in_system" in names
    assert "customer.time" not in names


def test_the_opening_says_how_many_a_mean_leaves_out(tmp_path):
    # Jobs come at 2, 4, ... 100, and leave at 5, 8, ... 98.
    line = 'until = 100\n[pool.m]\n[source.job]\ngap = 2\nthen = [{ use = "m", time = 3 }]'
    opening = reported(tmp_path, line).to_markdown().partition("## The model")[0]
    assert "leaves out 18 of 50" in opening


def test_a_model_without_time_has_no_time_averages(tmp_path):
    net = '[place]\na = 1\nb = 0\n[transition.t]\ninputs = "a"\noutputs = "b"'
    found = reported(tmp_path, net)
    assert (found.measures["tokens.a"].mean, found.measures["tokens.b"].mean) == (0, 1)
    assert "final value" in found.to_html()
    assert "time average" not in found.to_markdown().replace("counts in time averages", "")
