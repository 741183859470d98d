import csv
import io
import itertools
import json
import random
import runpy
import tracemalloc
from pathlib import Path

import pytest
from attrs import evolve, frozen
from click.testing import CliRunner

import verides as vd
from tests.campaigns import slow_only
from verides.auditing import firing, logs, matching, walking
from verides.cli.app import app
from verides.flow import Flow, Pool, Source, delay, split

ROOT = Path(__file__).parents[2]
BEDS, CELL = ROOT / "examples/audit/beds.py", ROOT / "specs/milling_cell.py"
NET = ROOT / "specs/repair_net.toml"
SPECS = sorted([*ROOT.glob("specs/*.*"), *ROOT.glob("specs/one_system/*.[pt]*")])
simulate = runpy.run_path(str(ROOT / "examples/audit/simpy_beds.py"))["simulate"]


def table(text):
    return list(csv.reader(io.StringIO(text.replace(" | ", "\n"))))


def outcome(source, text, **options):
    found = vd.audit(source, table(text), **options)
    return found.verdict, found.finding and found.finding.row.number


def many_patients(number):
    gaps = random.Random(1)
    times = itertools.accumulate(gaps.expovariate(1 / 6) for _ in range(number))
    return {f"P{n}": time for n, time in enumerate(times)}


def test_the_leaked_bed_is_caught_in_a_simpy_log():
    arrivals = {"A": 0, "B": 1, "C": 12}
    found = vd.audit(BEDS, simulate(arrivals, repaired=False))
    assert found.verdict == "broken"
    assert found.finding.row[::2] == (10, "15,C,gives up")
    assert "at time 12 the model has `C starts at bed`" in found.finding.detail
    assert vd.audit(BEDS, simulate(arrivals, repaired=True)).kept


@pytest.mark.parametrize("digits", [12, 1, 0])
@pytest.mark.parametrize("left_out", [(), ("ends",), ("leaves",), ("gives up",)])
def test_rounded_times_and_fewer_kinds_of_row_accuse_nobody(digits, left_out):
    def log(repaired):
        head, *rows = simulate(many_patients(80), repaired)
        return [head, *((round(t, digits), *rest) for t, *rest in rows if rest[1] not in left_out)]

    assert vd.audit(BEDS, log(True)).kept
    assert vd.audit(BEDS, log(False)).verdict == "broken"


@pytest.mark.parametrize(
    "path", slow_only(SPECS, {"hold"}), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_models_own_trace_and_log_are_kept(path):
    spec = vd.load(path)
    trace = vd.trace(spec)
    assert vd.audit(spec, table(trace.only("steps").to_csv())).kept
    found = vd.audit(spec, vd.event_log(spec, events=len(trace.rows)))
    assert found.kept
    assert found.rows >= len(trace.rows) // 2


def spoilt(rows, time):
    for at in range(3, len(rows) - 8, 3):
        yield rows[:at] + rows[at + 1 :]
        yield rows[: at + 1] + rows[at:]
        if rows[at][time] != rows[at + 1][time]:
            yield [*rows[:at], rows[at + 1], rows[at], *rows[at + 2 :]]


@pytest.mark.parametrize("name", ["milling_cell.py", "repair_net.toml", "event_graph.py"])
def test_a_spoilt_trace_is_caught(name):
    spec = vd.load(ROOT / "specs" / name)
    rows = table(vd.trace(spec, events=30).to_csv())
    assert {vd.audit(spec, each).verdict for each in spoilt(rows, 0)} == {"broken"}


def test_a_spoilt_flow_log_is_caught():
    spec = vd.load(BEDS)
    rows = table("".join(vd.event_log(spec, events=25).csv()))
    assert {vd.audit(spec, each).verdict for each in spoilt(rows, 1)} == {"broken"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("time,event | 5,arrive | 6,arrive | 9,finish | 9.5,finish", ("kept", None)),
        ("time,event | 5,arrive | 6,finish | 7,finish", ("broken", 4)),
        ("time,event | 5,arrive | 4,finish", ("broken", 3)),
        ("time,event | 5,finish | 5,arrive", ("kept", None)),
        ("time,event,since | 5,arrive, | 6,arrive, | 9,finish,6", ("broken", 4)),
        ("time,event,job | 5,arrive,x | 6,finish,x", ("kept", None)),
        ("time,event,Busy,waiting | 5,arrive,1,0 | 6,arrive,1,1", ("kept", None)),
        ("time,event,Busy,waiting | 5,arrive,1,0 | 6,arrive,2,0", ("broken", 3)),
    ],
)
def test_rows_of_a_plain_model(text, expected):
    assert outcome(CELL, text, recorded="finish") == expected


def test_rows_need_not_say_which_of_many_servers_finished():
    spec = vd.load(CELL, machines=12, mean_gap=0.15)
    rows = [(row.time, row.event) for row in vd.trace(spec, events=300).rows]
    assert vd.audit(spec, [("time", "event"), *rows]).kept


def test_a_rounded_time_fits_a_finer_timestamp():
    assert outcome(CELL, "time,event,since | 0.5,arrive, | 1.2,finish,0.496")[0] == "kept"
    assert outcome(CELL, "time,event,since | 0.5,arrive, | 1.2,finish,0.396") == ("broken", 3)


def test_copies_share_an_id_and_a_kendall_queue_has_entities():
    pool = Pool("desk")
    model = Flow(Source("job", rate=0.3).then(split(2), pool.use(vd.Exponential(mean=1))))
    assert vd.audit(model, vd.event_log(model, events=60)).kept
    text = "time,id,event | 1,A,arrives | 1,A,starts | 2,B,arrives | 2,B,starts | 3,A,leaves"
    for servers, verdict in ((1, "broken"), (2, "kept")):
        queue = vd.load(f"M/M/{servers}", arrival_rate=1, service_rate=2)
        assert outcome(queue, text)[0] == verdict


def test_a_nets_immediate_transition_is_in_the_log_always_or_never():
    assert outcome(NET, "time,transition | 1,fail | 2,fail | 3,mend | 4,mend")[0] == "kept"
    assert outcome(NET, "time,transition | 1,fail | 3,mend | 4,mend") == ("broken", 4)
    late = "time,transition | 1,fail | 1.2,begin | 3,mend"
    assert outcome(NET, late) == ("broken", 3)
    assert outcome(NET, late, tolerance=0.5)[0] == "kept"


def test_an_unrecorded_event_at_a_random_time_leaves_doubt():
    text = "time,transition | 1,mend | 2,mend"
    found = vd.audit(NET, table(text))
    assert found.kept
    assert "fail" in " ".join(found.unchecked)
    assert outcome(NET, text, recorded="fail") == ("broken", 2)


@frozen
class Shop:
    stock: vd.Count = 3


def shop(law):
    def order(s, now, *, size=vd.draw(law)):
        return evolve(s, stock=s.stock - size), [vd.schedule(order, after=1)]

    def deliver(s, now, amount):
        return evolve(s, stock=s.stock + amount), []

    return vd.Model(initial=Shop(), events=[order, deliver], start=[vd.schedule(order)])


def test_draws_are_read_or_followed_and_never_invented():
    few = shop(vd.DiscreteUniform(low=1, high=3))
    assert outcome(few, "time,event | 1,order | 2,order | 3,order")[0] == "kept"
    assert outcome(few, "time,event | 1,order | 2,order | 3,order | 4,order") == ("broken", 5)
    assert outcome(few, "time,event,size | 1,order,2 | 2,order,2") == ("broken", 3)
    assert outcome(few, "time,event,size | 1,order,0") == ("broken", 2)
    found = vd.audit(shop(vd.Poisson(mean=1)), table("time,event | 1,order"))
    assert found.verdict == "undecided"
    assert "`size`" in found.doubt


def test_an_outside_event_must_be_declared():
    model = shop(vd.Poisson(mean=1))
    text = "time,event,amount,size | 1,deliver,4, | 2,order,,7"
    assert outcome(model, text) == ("broken", 2)
    assert outcome(model, text, outside=["deliver"])[0] == "kept"


def test_a_queue_is_served_in_its_order():
    text = "time,id,event | 0,A,arrives | 0,A,starts | 1,B,arrives | 2,C,arrives | 3,A,ends | "
    assert outcome(BEDS, text + "3,B,starts | 4,B,ends")[0] == "kept"
    assert outcome(BEDS, text + "3,C,starts | 4,C,ends") == ("broken", 7)


def test_a_delay_with_no_rows_is_followed():
    walk = delay(vd.Exponential(mean=1))
    model = Flow(Source("job", rate=1).then(walk, Pool("desk").use(vd.Exponential(mean=1))))
    text = "time,id,event | 0,A,arrives | 1,B,arrives | 2,B,starts | 3,B,ends | 3,A,starts"
    assert outcome(model, text + " | 4,A,ends")[0] == "kept"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffWard 3\r\n\r\n Time ;EVENT\r\n0,5;Arrive\r\n;\r\n1,25;finish\r\n2;finish\r\n",
        "Ward 3\n\ntime,event\n8:30,arrive\n\n9:15 am,finish\n1:00 pm,finish\n",
        "a\n\ntimestamp\tactivity\n2024-03-01 23:30\tarrive\n\n2024-03-02\tfinish\n"
        "2024-03-02 01:00\tfinish",
    ],
    ids=["semicolons", "clock", "dates"],
)
def test_logs_as_people_save_them(text, tmp_path):
    (path := tmp_path / "log.csv").write_bytes(text.encode())
    assert vd.audit(CELL, path).finding.row.number == 7


@pytest.mark.parametrize(
    "text",
    [
        "time,event,busy,before_window\n1,arrive,NA,False\n2,finish,0,False\n",
        'time,event,since\n"1,200.5",arrive,\n"1,300",finish,"1,200.5"\n',
        "Date;Time;Event\n29.02.2024;23:50;arrive\n01.03.2024;0:10;finish\n",
    ],
    ids=["missing", "thousands", "two columns"],
)
def test_a_way_of_saving_accuses_nobody(text, tmp_path):
    (path := tmp_path / "log.csv").write_text(text)
    assert vd.audit(CELL, path, recorded="all").kept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,event,busy,busy | 1,arrive,0,1", "two columns are named `busy`"),
        ("Time (s),event | 1,arrive", "in seconds, but the model counts in hours"),
        ("time,event | 45352.354,arrive", "number for a date"),
        ("time,event | 1/2/2024,arrive", '--format "%d/%m/%Y"'),
        ("time,event | 23:00,arrive | 23:50,arrive | 0:10,finish", "row 4: .*the next day"),
    ],
)
def test_a_log_in_doubt_is_refused(text, message, monkeypatch):
    monkeypatch.setattr(logs, "CHUNK", 2)
    with pytest.raises(vd.ModelError, match=message):
        outcome(CELL, text)


def test_memory_is_flat(monkeypatch):
    monkeypatch.setattr(walking, "LOOK_AHEAD", 50)
    monkeypatch.setattr(logs, "CHUNK", 50)
    spec = vd.load(BEDS)

    def peak(number):
        words = ("arrives", "starts", "ends", "leaves")
        rows = ((2 * n + at // 2, n, w) for n in range(number) for at, w in enumerate(words))
        tracemalloc.start()
        assert vd.audit(spec, itertools.chain([("time", "id", "event")], rows)).rows == 4 * number
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(100) + 250_000 > peak(1000)


def test_the_log_includes_entities_present_when_the_window_opens():
    model = Flow(Source("job", times=[0, 1, 2, 3]).then(Pool("desk").use(4)))
    rows = list(vd.event_log(model, since=5, until=9))
    told = [(r["entity_id"], r["time"], r["event"], bool(r["before_window"])) for r in rows]
    assert told[:6] == [
        (2, 1, "arrival", True),
        (3, 2, "arrival", True),
        (3, 2, "queues desk", True),
        (4, 3, "arrival", True),
        (4, 3, "queues desk", True),
        (2, 4, "starts desk", True),
    ]
    assert sorted(told[6:]) == [
        (2, 8, "depart", False),
        (2, 8, "ends desk", False),
        (3, 8, "starts desk", False),
    ]
    with pytest.raises(vd.ModelError, match="mid-run"):
        vd.audit(model, rows)


def test_a_flows_log_is_of_the_same_run_as_its_trace():
    spec = vd.load(ROOT / "specs/ward.toml")
    traced = [row.time for row in vd.trace(spec, until=9).rows if row.event == "patient.arrive"]
    assert [r["time"] for r in vd.event_log(spec, until=9) if r["event"] == "arrival"] == traced


def test_the_commands(tmp_path):
    def run(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    path = tmp_path / "log.csv"
    assert run("log", CELL, "machines=3", "mean_gap=0.5", "--until", 20, "-o", path).exit_code == 0
    kept = run("audit", CELL, path, "machines=3")
    assert kept.exit_code == 0
    assert "Not checked" in kept.stdout
    path.write_text("when,event\n1,in\n2,finish\n3,finish\n")
    assert run("audit", CELL, path, "--column", "time=when").exit_code == 2
    broken = run("audit", CELL, path, "--column", "time=when", "--event", "in=arrive", "--json")
    data = json.loads(broken.stdout)
    assert (broken.exit_code, data["row"], data["text"]) == (1, 4, "3,finish")
    assert (data["state"]["busy"], len(data["recent"])) == (0, 2)
    assert run("log", CELL, "--events", 3).stdout.count("\n") == 5


def test_a_row_looks_only_at_its_own_entitys_events(monkeypatch):
    def asked(entry):
        looks.append(entry)
        return firing.owner_of(entry)

    model, looks = Flow(Source("job", rate=1).then(delay(vd.Exponential(mean=50), name="stay"))), []
    monkeypatch.setattr(matching, "owner_of", asked)
    arrivals = [(n, n, "arrives") for n in range(100)]
    leavings = [(200 - n, n, "leaves") for n in reversed(range(100))]
    assert vd.audit(model, [("time", "entity", "event"), *arrivals, *leavings]).kept
    assert len(looks) == len(leavings)


@pytest.mark.parametrize("first", [0, 0.5, "zero"])
def test_a_row_finds_its_event_among_many_by_the_first_argument(first):
    def ring(rung, now, bell):
        return rung + 1, []

    bells = [vd.schedule(ring, k, after=vd.Exponential(mean=1)) for k in (first, *range(1, 40))]
    model = vd.Model(initial=0, events=[ring], start=bells)
    calls = [("time", "event"), (1, "ring(17)"), (2, f"ring({first})"), (3, "ring(3.0)")]
    assert vd.audit(model, calls).verdict == "kept"
    assert vd.audit(model, [*calls, (4, "ring(17)")]).finding.row.number == 5
    columns = [("time", "event", "bell"), (1, "ring", 17), (2, "ring", first), (3, "ring", 40)]
    assert vd.audit(model, columns).finding.row.number == 4
