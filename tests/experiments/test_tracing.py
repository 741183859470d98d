import csv
import io
import json
import math

import pytest
from attrs import frozen

import verides as vd
from tests.sample_specs import COIN, TICKER, written


def test_the_table_is_the_hand_simulation(tmp_path):
    headings, lines = vd.trace(written(tmp_path, TICKER), until=2.5).table()
    assert headings == [
        *("time", "event", "ticks", "calendar"),
        *("n(now)", "sum(now)", "total(ticks)", "area(level)"),
    ]
    assert lines == [
        [0, "(start)", 0, "tick at 1", 0, 0, 0, 0],
        [1, "tick", 1, "tick at 2", 1, 1, 1, 0],
        [2, "tick", 2, "tick at 3", 2, 3, 2, 1],
        [2.5, "(end)", 2, "tick at 3", 2, 3, 2, 2],
    ]


def test_only_a_length_given_here_lifts_the_limit(tmp_path):
    spec = written(tmp_path, TICKER, "experiment = vd.Experiment(until=70)")
    assert len(vd.trace(spec).rows) == 50
    assert len(vd.trace(spec, until=60).rows) == 60
    assert [row.time for row in vd.trace(spec, events=90, last=2)] == [89, 90]


def test_a_violation_keeps_the_rows_before_it(tmp_path):
    trace = vd.trace(vd.load(written(tmp_path, TICKER), limit=3))
    assert ([row.time for row in trace.rows], trace.violation.time) == ([1, 2], 3)
    assert "below the limit" in str(trace)


def test_a_trace_is_the_same_run_as_its_replication(tmp_path):
    coin = written(tmp_path, COIN)
    wins = vd.run(coin, reps=12, seed=4, engine="reference").measures["wins"].values
    assert tuple(vd.trace(coin, seed=4, replication=k).rows[0].state for k in range(12)) == wins


def test_paused_and_endless_events_are_listed():
    def work(s, now, job):
        return s, []

    def rest(s, now):
        return math.inf, [vd.pause(work, 1)]

    start = [vd.schedule(work, 1, after=5), vd.schedule(work, 2, after=math.inf)]
    model = vd.Model(initial=0.0, events=[work, rest], start=[*start, vd.schedule(rest, after=2)])
    trace = vd.trace(model)
    assert trace.table()[1][-1][-1] == "work(2) at inf; work(1) paused with 3 left"
    assert json.loads(json.dumps(trace.to_json(), allow_nan=False))["rows"][-1]["state"] == "inf"


@frozen
class Labelled:
    label: str
    time: int = -3


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1", "@home", " =1")),
        *((text, text) for text in ('a,"b"\nc', "Größe 工場", "\x1b[2J")),
    ],
)
def test_text_stays_text(label, cell):
    trace = vd.trace(vd.Model(initial=Labelled(label)))
    (row,) = csv.DictReader(io.StringIO(trace.to_csv(), newline=""))
    assert (row["label"], row["state.time"], row["time"]) == (cell, "-3", "0.0")
    assert "\x1b" not in str(trace)
    assert len(str(trace).splitlines()) == 2
