import json
import math
import shlex
from itertools import pairwise
from pathlib import Path

import pytest

import verides as vd
from verides.checking import check
from verides.flow import Flow, Pool, Source, Timetable
from verides.nets import Net, Place, Transition
from verides.notations import Spec, SpecError, load
from verides.validation import validate
from verides.validation.portrait.components import components
from verides.validation.portrait.curves import figures
from verides.validation.portrait.describing import described
from verides.validation.portrait.stepper import LAST_STEPS, MOST_FIELDS, with_steppers

SPECS = Path(__file__).parents[2] / "specs"
LATE = """import verides as vd

about = {"purpose": "How <b>long</b>?", "sources": {"tick": "The log", "tock": "Nothing"}}
time_unit = "hour"
experiment = vd.Experiment(events=400, reps=2)


def model(most=1000):
    def tick(n, now):
        rare = [vd.schedule(jam, after=vd.Uniform(low=1, high=2))] if n == 10**6 else []
        return n + 1, [vd.schedule(tick, after=vd.Exponential(mean=2)), vd.observe("n", n), *rare]

    def jam(n, now):
        return n, []

    return vd.Model(
        initial=0,
        events=[jam, tick],
        start=[vd.schedule(tick)],
        invariants={"few": lambda n: n < most},
    )
"""
NET = """[place.left]
tokens = 2
[place.right]

[transition.move]
inputs = "left"
outputs = "right"
rate = 2

[invariants]
"one stays" = "left >= 1"
"""


def spec_of(tmp_path, text, name="spec.py", **parameters):
    (tmp_path / name).write_text(text)
    return load(tmp_path / name, **parameters)


def steppers(spec):
    checked = check(spec.model, budget=30)
    found = with_steppers(spec, checked, (), checked.to_json()["properties"])
    return {p["name"]: p["counterexample"]["stepper"] for p in found if p["counterexample"]}


def marked(stepper, index):
    excerpt = stepper["excerpts"][index]
    return excerpt["lines"][excerpt["marked"][0] - excerpt["first_line"]].strip()


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    spec = spec_of(tmp_path_factory.mktemp("late"), LATE, most=300)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(spec.path.parent)
        return validate(spec, engine="reference", budget=0.001, jobs=1).to_json(), spec


def test_a_violation_in_a_long_run_has_its_last_steps(late):
    data, spec = late
    stepper = next(p for p in data["properties"] if p["name"] == "few")["counterexample"]["stepper"]
    steps = stepper["steps"]
    assert [step["step"] for step in steps[-LAST_STEPS:]] == list(range(301 - LAST_STEPS, 301))
    assert all(step["state"] == [str(step["step"])] for step in steps)
    assert len(steps) + sum(step["skipped"] for step in steps) == 301
    assert all(a["pending"][0]["time"] == b["time"] for a, b in pairwise(steps[-LAST_STEPS:]))
    assert steps[-1]["effects"][1] == "observe n = 299"
    assert marked(stepper, steps[-1]["excerpt"]) == "def tick(n, now):"
    assert marked(stepper, stepper["failure"]["excerpt"]).startswith('invariants={"few"')
    assert shlex.split(stepper["replay"])[:4] == ["verides", "trace", "spec.py", "most=300"]
    assert str(spec.path.parent) not in json.dumps(data, allow_nan=False)


def test_what_the_author_states_is_filled_and_the_rest_is_open(late):
    model, checklist = late[0]["model"], late[0]["checklist"]
    said = {each["key"]: each["answers"] for each in model["statements"]}
    assert said.pop("purpose") == ["How <b>long</b>?"]
    assert not any(said.values())
    items = {each["item"]: each for each in checklist["stress"]}
    assert len(items) == 20
    statuses = [items[number]["status"] for number in ("1.1", "3.1", "3.4", "5.2")]
    assert statuses == ["partial", "partial", "open", "filled"]
    assert all((each["needed"] is None) == (each["status"] == "filled") for each in items.values())
    assert [each["grade"] for each in checklist["nasa"]] == [None] * 8
    assert model["settings"] == [
        {"name": "most", "value": "300", "default": "1000", "changed": True}
    ]
    assert model["tie_rule"]["order"][0]["events"] == [["jam"], ["tick"]]


def test_an_input_that_no_run_draws_is_listed(late):
    model = late[0]["model"]
    found = {i["name"]: (i["law"], i["mean"], i["unit"], i["source"]) for i in model["inputs"]}
    assert found == {
        "tick.after": ("Exponential(mean=2.0)", 2, "hour", "The log"),
        "jam.after": ("Uniform(low=1.0, high=2.0)", 1.5, "hour", None),
    }
    assert "`tock`" in model["input_notes"][0]


def test_a_net_is_stepped_by_its_places_and_its_own_lines(tmp_path):
    stepper = steppers(spec_of(tmp_path, NET, "net.toml"))["one stays"]
    assert stepper["fields"] == ["left", "right"]
    assert [step["state"] for step in stepper["steps"]] == [["2", "0"], ["1", "1"], ["0", "2"]]
    assert marked(stepper, stepper["steps"][-1]["excerpt"]) == "[transition.move]"
    assert marked(stepper, stepper["failure"]["excerpt"]) == '"one stays" = "left >= 1"'


def ring(size, **claims):
    places = [Place(f"p{k}", int(k == 0)) for k in range(size)]
    moves = [Transition(f"t{k}", f"p{k}", f"p{(k + 1) % size}", rate=2) for k in range(size)]
    return Spec(model=Net(places, moves, **claims), name="ring")


def test_a_wide_state_keeps_the_fields_that_changed_last():
    stepper = steppers(ring(60, invariants={"early": lambda m: m.p55 == 0}))["early"]
    assert (len(stepper["fields"]), stepper["fields_omitted"]) == (MOST_FIELDS, 60 - MOST_FIELDS)
    assert [stepper["fields"][k] for k in stepper["steps"][-1]["changed"]] == ["p54", "p55"]


def test_a_large_net_stays_small():
    model = described(ring(500), {f"tokens.p{k}": "average" for k in range(500)})
    assert [(each["count"], each["mean"]) for each in model["inputs"]] == [(500, 0.5)]
    assert [(each["name"], each["count"]) for each in model["definitions"]] == [("tokens.*", 500)]
    assert ">p0<" in model["diagrams"][0]["svg"]
    assert "of 1,000 nodes" in model["diagram_notes"][0]
    assert len(json.dumps(model)) < 100_000


def test_a_flows_stepper_names_entities_where_its_events_carry_tickets():
    care = Pool("senior doctor").use(10, priority=lambda p, w: p.acuity, preempted="resume")
    patients = Source("patient", times=[1, 2], attributes={"acuity": 3}).then(care)
    model = Flow(patients, invariants={"no wait": lambda w: w.waiting("senior doctor") == 0})
    stepper = steppers(Spec(model=model, name="ward"))["no wait"]
    last, first = stepper["steps"][-1], "patient(acuity=3, arrived at 1)"
    state = dict(zip(stepper["fields"], last["state"], strict=True))
    assert state["senior doctor busy"] == "1"
    assert state["in service at senior doctor"] == f"[{first}]"
    assert state["waiting at senior doctor"] == "[patient(acuity=3, arrived at 2)]"
    assert last["pending"][0]["call"] == f"senior doctor.done({first})"


def test_a_flow_gives_inputs_that_are_functions_and_defines_its_measures():
    kinds = {"bay.wait": "observation", "balked": "count", "arrivals_per_hour": "derived"}
    model = described(load(SPECS / "ward.toml"), kinds)
    cases = [each for each in model["inputs"] if each["name"] == "doctor.time"]
    assert sorted(each["mean"] for each in cases) == [0.5, 0.75, 1.5]
    assert all(each["depends_on_state"] and "1.5 / acuity" in each["note"] for each in cases)
    assert any("patience" in each["name"] for each in model["inputs"])
    wait, balked, own = model["definitions"]
    assert "queue for bay" in wait["definition"]
    assert "left as balked" in balked["definition"]
    assert "arrivals" in own["formula"]


def test_a_model_that_does_not_compile_says_that_inputs_may_be_missing():
    def tick(n, now):
        return n + len(json.dumps(n)), [vd.schedule(tick, after=vd.Exponential(mean=3))]

    model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])
    found = described(Spec(model=model, name="odd"), {})
    assert [each["mean"] for each in found["inputs"]] == [3]
    assert "may be missing" in found["input_notes"][0]


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        (vd.Normal(mean=0, sd=1).truncated(low=0), math.sqrt(2 / math.pi), 1 - 2 / math.pi),
        (vd.Normal(mean=0, sd=1).clipped(low=0), (2 * math.pi) ** -0.5, 0.5 - 0.5 / math.pi),
        (vd.Exponential(mean=2).truncated(low=3), 5, 4),
        (vd.Uniform(low=0, high=4).clipped(high=1), 7 / 8, 5 / 6 - 49 / 64),
        (vd.Gamma(shape=3, scale=2), 6, 12),
        (vd.Poisson(mean=4), 4, 4),
        (vd.Poisson(mean=math.log(2)).clipped(high=0.5), 0.25, 0.0625),
        (vd.Poisson(mean=4000), 4000, 4000),
        (vd.Empirical(values=range(1000)), 499.5, (1000**2 - 1) / 12),
        (vd.Bernoulli(p=0.25), 0.25, 0.1875),
    ],
    ids=range(10),
)
def test_moments_follow_theory_and_the_plot_holds_all_the_probability(law, mean, variance):
    found = figures(law)
    assert (found["mean"], found["sd"] ** 2) == pytest.approx((mean, variance), rel=1e-5)
    points, atoms = found["plot"]["points"], found["plot"]["atoms"]
    if found["plot"]["kind"] == "density":
        mass = sum((b - a) * (p + q) / 2 for (a, p), (b, q) in pairwise(points))
    else:
        mass = sum(p for _, p in points)
    assert mass + sum(p for _, p in atoms) == pytest.approx(1, abs=0.01)


def test_about_in_toml_takes_dotted_keys(tmp_path):
    about = '[about]\nlimits = ["a", "b"]\n[about.sources]\ndelay.move = "Timed"\n'
    spec = spec_of(tmp_path, NET + about, "net.toml")
    assert spec.about.limits == ("a", "b")
    assert described(spec, {})["inputs"][0]["source"] == "Timed"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('purpos = "x"', "net.toml:13: .*Did you mean `?purpose"),
        ("limits = 3", "net.toml:13: `limits` in `about` is text"),
        ("sources = { move = 1 }", "the source of `move` is text"),
    ],
)
def test_a_mistake_in_about_is_refused_at_its_line(tmp_path, line, message):
    with pytest.raises(SpecError, match=message):
        spec_of(tmp_path, f"{NET}[about]\n{line}\n", "net.toml")


@pytest.mark.parametrize(("period", "ending"), [(None, "2 from 8"), (24, "; again every 24")])
def test_a_timetable_is_said_to_repeat_only_if_it_does(period, ending):
    desk = Pool("desk", Timetable({0: 1, 8: 2}, period=period), off_shift="finish")
    tables = components(Flow(Source("job", rate=1).then(desk.use(1))))
    (pools,) = (table for table in tables if table["title"] == "Resources")
    assert pools["rows"][0][1].endswith(ending)
