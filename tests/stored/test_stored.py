"""Files that an earlier release wrote still open, and mean what they meant.

Never write these samples again. A new version of a format adds its own.
"""

import json
from pathlib import Path

import pytest

import verides as vd

HERE = Path(__file__).parent


def resumed(source, sample, until):
    return vd.run(source, resume=HERE / sample, until=until, engine="reference").measures


def test_a_checkpoint_of_a_python_model_goes_on():
    # Batch k comes at 3k and leaves at 4(k + 1), so it stays k + 4.
    stay = resumed(HERE / "kiln.py", "checkpoint-1.json", 36)["stay"]
    assert (stay.count, stay.mean, stay.max, stay.quantiles[0.5].mean) == (9, 8, 12, 8)
    snapshot = vd.load_snapshot(
        HERE / "checkpoint-1.json", vd.load(HERE / "kiln.py", gap=3.0).model
    )
    assert (snapshot.time, snapshot.seed) == (20, 1)
    assert [batch.came for batch in snapshot.state.waiting] == [18]


def test_a_checkpoint_of_a_flow_goes_on():
    # Part k comes at 2k and starts at 3k. Parts 0 to 7 have started by 22.
    wait = resumed(HERE / "lathes.toml", "checkpoint-1-flow.json", 22)["lathe.wait"]
    assert (wait.count, wait.mean, wait.max) == (8, 3.5, 7)


def test_a_checkpoint_of_a_queue_goes_on():
    # Customer k comes at 2(k + 1) and waits 2k. Customers 0 to 5 have started by 22.
    wait = resumed("D/D/1", "checkpoint-1-kendall.json", 22)["Wq"]
    assert (wait.count, wait.mean, wait.max) == (6, 5, 10)


@pytest.mark.parametrize(
    ("old", "new"), [("waiting(", "busy("), ("turning = 3", "turning = 4"), ("gap = 2", "gap = 1")]
)
def test_a_flow_that_is_worded_otherwise_is_another_model(tmp_path, old, new):
    spec = tmp_path / "lathes.toml"
    spec.write_text((HERE / "lathes.toml").read_text().replace(old, new))
    with pytest.raises(vd.ModelError, match="another model"):
        resumed(spec, "checkpoint-1-flow.json", 22)


def test_a_counterexample_replays():
    # With one an hour, the sixth to wait comes at 7: batches 0 and 1 have gone in.
    (run,) = vd.replay(HERE / "counterexamples-1.json", HERE / "kiln.py").to_json()["properties"]
    assert (run["name"], run["trace"]["time"]) == ("Shop.waiting is within capacity", 7)


def test_a_result_opens():
    result = vd.load_result(HERE / "result-1.json")
    stay = result.measures["stay"]
    assert (result.stop, result.time, result.events) == ("time", 20, 7 + 5)
    assert (stay.count, stay.mean, stay.low, stay.quantiles[0.5].mean) == (5, 6, None, 6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer verides"),
        ({"format": "verides report"}, "not a result"),
        ({"measures": {"stay": {"mean": "six"}}}, 'damaged: "mean"'),
    ],
)
def test_a_result_that_cannot_be_trusted_is_refused(tmp_path, change, cause):
    file = tmp_path / "result.json"
    file.write_text(json.dumps(json.loads((HERE / "result-1.json").read_text()) | change))
    with pytest.raises(vd.ModelError, match=cause):
        vd.load_result(file)
