import json
import math
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from tests.campaigns import one_in, slow
from verides.cli.app import app
from verides.notations import assignments, kendall

RATES = {"arrival_rate": 1, "service_rate": 2}
CASES = "k001 k009 k026 k042 k049 k052 k053 k058 k062 k067 k070 k073 k075 k081"
CONFIDENCE = 1 - 1e-5  # There are some 250 comparisons.


@pytest.fixture(scope="module")
def reference():
    path = Path(__file__).parents[3] / "shared" / "reference" / "kendall.json"
    if not path.exists():
        pytest.skip("the reference values in ../shared are not here")
    data = json.loads(path.read_text())
    return {case["id"]: case for case in data["cases"] + data["priority"]}


def typed(line):
    text, *words = line.split()
    return vd.load(text, **assignments(words))


def assert_agrees(spec, expected):
    """Each interval holds the exact value, and is narrow enough for that to mean something."""
    gap = 1 / spec.model.origin.classes[0].service_rate
    found = vd.run(spec, events=200_000, warmup=300 * gap, reps=12, confidence=CONFIDENCE).measures
    for name, exact in expected.items():
        assert abs(found[name].mean - exact) <= (found[name].half_width or 0) + 1e-6, name
        assert (found[name].half_width or 0) <= 0.15 * exact + 1e-3, name
    return found


@pytest.mark.parametrize("name", one_in(3, CASES.split()))
def test_measures_agree_with_the_reference(reference, name):
    case = reference[name]
    keys = ("arrival_rate", "service_rate", "abandonment_rate", "arrival_scv", "service_scv")
    parameters = {key: case[key] for key in keys if key in case}
    if name == "k075":
        parameters["service"] = vd.Uniform(low=1, high=3)
    expected = {key: value for key, value in case["expected"].items() if value is not None}
    found = assert_agrees(vd.load(case["notation"], **parameters), expected)
    assert found.keys() == expected.keys()


@pytest.mark.parametrize("name", ["p1", slow("p2"), slow("p4")])
def test_classes_agree_with_the_reference(reference, name):
    case = reference[name]
    rates = {key: [each[key] for each in case["classes"]] for key in RATES}
    expected = {
        f"{key}[{rank}]": value
        for rank, each in enumerate(case["classes"], 1)
        for key, value in each["expected"].items()
    }
    assert_agrees(vd.load(case["notation"], discipline=case["discipline"], **rates), expected)


def test_order_changes_the_spread_of_waits_but_not_their_mean():
    spreads = [
        assert_agrees(vd.load(f"M/M/1/{order}", **RATES), {"Wq": 0.5})["Wq"].variance
        for order in ("FIFO", "SIRO", "LIFO")
    ]
    # The second moment under FIFO is 1. SIRO divides it by 1 - load / 2, and LIFO by 1 - load.
    assert spreads == pytest.approx([1 - 0.25, 4 / 3 - 0.25, 2 - 0.25], rel=0.08)


def test_h2_meets_pollaczek_and_khinchine():
    assert_agrees(vd.load("M/H2/1", service_scv=3, **RATES), {"Wq": 0.5 * (1 + 3) / 2})


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_clock_suits_any_unit_of_time(scale):
    found = vd.run(
        vd.load("D/D/1", arrival_rate=scale, service_rate=4 * scale), engine="reference", events=300
    )
    assert found.measures["W"].mean == pytest.approx(0.25 / scale, rel=1e-6)


@pytest.mark.parametrize(
    "line",
    [
        slow("M/M/3/20/1500/FIFO arrival_rate=0.002 service_rate=1"),
        "E2/G/2+M/LIFO arrival_rate=1 service_rate=1 service_scv=2 abandonment_rate=1",
        "M/M/2/5/PRIORITY arrival_rate=0.3,0.2 service_rate=1",
    ],
)
def test_check_proves_a_queue(line):
    result = vd.check(typed(line), budget=120)
    assert result.verdict == "proved", str(result)


@pytest.mark.parametrize(
    ("text", "notation", "counts", "discipline"),
    [
        (" m / m / 3 ", "M/M/3", (3, math.inf, math.inf), "fifo"),
        ("M/M/∞", "M/M/inf", (math.inf,) * 3, "fifo"),
        ("M/M/1/lcfs", "M/M/1/LCFS", (1, math.inf, math.inf), "lifo"),
        ("M/E_3/2/5/SIRO", "M/E3/2/5/SIRO", (2, 5, math.inf), "random"),
        ("(M/D/2):(FCFS/Inf/9)", "M/D/2/inf/9/FCFS", (2, math.inf, 9), "fifo"),
        ("[M/M/2] : [∞/LCFS]", "M/M/2/inf/LCFS", (2, math.inf, math.inf), "lifo"),
        ("M|E₂|1|oo", "M/E2/1/inf", (1, math.inf, math.inf), "fifo"),
        (r"$M/M/\infty$ queue", "M/M/inf", (math.inf,) * 3, "fifo"),
        ("M/M/2/10 ros", "M/M/2/10/ROS", (2, 10, math.inf), "random"),
        ("M/M/1/∞-FCFS", "M/M/1/inf/FCFS", (1, math.inf, math.inf), "fifo"),
        ("M/M/1//5", "M/M/1/inf/5", (1, math.inf, 5), "fifo"),
    ],
)
def test_spellings(text, notation, counts, discipline):
    queue = vd.load(text, **RATES).model.origin
    assert (queue.servers, queue.capacity, queue.population) == counts
    assert (queue.notation, queue.discipline) == (notation, discipline)


def test_letters_are_parameters():
    queue = typed("M/Ek/c/K c=2 K=5 k=3 arrival_rate=1/3 service_rate=1").model.origin
    assert (queue.servers, queue.capacity, queue.classes[0].arrival_rate) == (2, 5, 1 / 3)
    assert queue.classes[0].service == vd.Erlang(k=3, mean=1)
    assert vd.load("M/M/c/c", servers=4, **RATES).model.origin.capacity == 4


def test_letters_that_differ_in_case_are_different_numbers():
    queue = typed("M/M/m/K/M m=2 K=∞ M=9 λ=1 mu=2").model.origin
    assert (queue.servers, queue.capacity, queue.population) == (2, math.inf, 9)
    assert (queue.classes[0].arrival_rate, queue.classes[0].service_rate) == (1, 2)
    with pytest.raises(vd.SpecError, match="M needs a value"):
        vd.load("M/M/m/K/M", m=2, K=5, **RATES)


def test_numbers_with_a_space_between_are_not_one():
    with pytest.raises(vd.SpecError, match="not '1 20'"):
        vd.load("M/M/1 20", **RATES)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("M/M", "A/S/c is needed"),
        ("M/X/1", "'X' is not one of M, D"),
        ("M/M/0", "servers is a whole number from 1"),
        ("M/M/1.5", "servers is a whole number"),
        ("M/M/3/2", "counts those in service"),
        ("M/M/1/2/3/4", "at most three numbers"),
        ("M/M/1/FIFFO", "Did you mean `FIFO`"),
        ("M/M/1/PR", "PRIORITY or PREEMPTIVE"),
        ("M/M/1/LCFS-PR", "does not offer"),
        ("PH/PH/1", "For another distribution write G"),
        ("M/M/1 arrival_rate=0,5", "Decimals take a point"),
        ("M/M/1/PRIORITY", "needs classes"),
        ("M/M/c", "give servers="),
        ("M/M/2 servers=3", "the string makes servers 2"),
        ("M/M/1+M", "needs abandonment_rate"),
        ("M/M/1+G", r"as \+M"),
        ("M/M/1 abandonment_rate=1", r"goes with \+M"),
        ("M/G/1", "needs service_scv"),
        ("M/H2/1 service_scv=0.5", "write G"),
        ("M/D/1 service_scv=1", "service_scv is 1, but Constant"),
        ("M/M/1 service=Uniform(low=0,high=1)", "is not M"),
        ("M/G/1 service=Uniform(low=1,high=3)", "service_rate is 2, but"),
        ("M/G/1 service=Normal(mean=0.5,sd=1)", "no negative value"),
        ("M/M/1 arival_rate=1", "Did you mean `arrival_rate`"),
        ("M/M/1 arrival_rate=0", "above 0"),
        ("M/M/1 arrival_rate=1e308", "from 1e-100 to 1e100"),
        ("M/M/1 arrival_rate=fast", "above 0"),
        ("M/M/1 arrival_rate=1,5", "Decimals take a point"),
    ],
)
def test_a_mistake_is_refused(line, message):
    text, *words = line.split()
    with pytest.raises(vd.SpecError, match=message):
        vd.load(text, **RATES | assignments(words))


def test_commands_take_a_string(tmp_path, monkeypatch):
    def verides(line, status=0):
        outcome = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome

    monkeypatch.chdir(tmp_path)
    assert "give arrival_rate=RATE and service_rate=RATE" in verides("run M/M/1", 2).stderr
    assert "no steady state" in verides("trace M/M/1 arrival_rate=2 service_rate=2").stderr
    CliRunner().invoke(app, ["report", "M/M/1/3", "arrival_rate=1", "service_rate=2"])
    assert "verides report M/M/1/3 arrival_rate=1" in Path("reports/M-M-1-3.html").read_text()


@pytest.mark.parametrize(
    "name", ["m/queue.py", "specs/queue", "/m/m/1", "d/ward.toml", r"D:\specs"]
)
def test_a_path_is_no_queue(name):
    assert not kendall.is_kendall(name)


def test_what_needs_a_model_says_so_of_a_spec():
    spec = vd.load("M/M/1", arrival_rate=0.9, service_rate=1)
    first = vd.start(spec.model)
    stepping = (vd.step, vd.instant, vd.advance, vd.inject, vd.measures)
    calls = [vd.start, lambda given: vd.compose(queue=given)]
    calls += [lambda given: next(vd.increments(given, first, 1))]
    calls += [lambda given, function=each: function(given, first) for each in stepping]
    for call in calls:
        with pytest.raises(vd.ModelError, match=r"Pass its `\.model`"):
            call(spec)
    for call in calls[:2]:
        with pytest.raises(vd.ModelError, match=r"not a str\. `vd\.load` gives"):
            call("cell.py")
    assert not hasattr(spec, "plan")


def test_a_loaded_queue_is_changed_under_any_name_of_a_parameter():
    spec = vd.load("M/M/c", c=2, **RATES)
    queue = vd.Simulation(spec).fork({"c": 3}).fork({"servers": 4, "lambda": 0.5}).model.origin
    assert (queue.servers, queue.classes[0].arrival_rate) == (4, 0.5)
    with pytest.raises(vd.SpecError, match="servers is set twice"):
        vd.Simulation(spec).fork({"c": 3, "servers": 4})
