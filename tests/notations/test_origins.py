"""What a model's own notation says of its run and its parameters."""

import pytest

import verides as vd
from tests.sample_specs import written
from verides.flow import Flow, Pool, Source
from verides.notations import assignments

DESK = """
from verides.flow import *

def desk(work=3, **settings):
    return Flow(Source("job", gap=2).then(Pool("desk").use(work)), **settings)
"""


def typed(folder, text, *words):
    return vd.load(written(folder, DESK, text), **assignments(words))


def test_a_flow_carries_its_run():
    model = Flow(Source("job", gap=2).then(Pool("desk").use(1)), until=20, warmup=10, reps=2)
    for arguments, wanted in [((), 2), ((vd.Experiment(reps=3),), 3)]:
        design = vd.run(model, *arguments, engine="reference").experiment
        assert (design.until, design.warmup, design.reps) == (20, 10, wanted)
    design = vd.run(model, events=30, warmup=0, engine="reference").experiment
    assert (design.until, design.events, design.warmup, design.reps) == (None, 30, 0, 2)


def test_only_an_experiment_with_no_length_is_filled_in(tmp_path):
    text = """
        model = desk(until=20, warmup=10)
        experiments = {"usual": vd.Experiment(seed=4), "short": vd.Experiment(until=5)}
    """
    found = typed(tmp_path, text).experiments
    assert found["usual"] == vd.Experiment(until=20, warmup=10, seed=4)
    assert found["short"] == vd.Experiment(until=5)


def test_addresses_go_beside_parameters(tmp_path):
    text = "def model(work=3): return desk(work, until=21)"
    spec = typed(
        tmp_path, text, "work=4", "desk.units=2", "desk.room=5", "job.gap=Constant(value=2)"
    )
    assert list(spec.changed) == ["work", "desk.units", "desk.room", "job.gap"]
    found = vd.run(spec, engine="reference").measures
    assert (found["desk.wait"].max, found["throughput"].mean) == (0, 8)


@pytest.mark.parametrize(
    ("text", "word", "message"),
    [
        ("model = desk()", "desk.unit=2", "Did you mean `desk.units`"),
        ("model = desk()", "desk.units=1.5", "^desk.units=1.5: .*whole number"),
        ("model = desk()", "desk.units=two", "desk.units must be a number"),
        ("model = evolve(desk(), sometimes={'x': lambda s: True})", "desk.units=2", "changes its"),
        ("model = desk(-1)", "a=1", r"^[^:]*spec.py:11: a time is a number[^:]*\n  return Flow"),
    ],
)
def test_a_mistake_is_refused(tmp_path, text, word, message):
    with pytest.raises(vd.SpecError, match=message):
        typed(tmp_path, text, word)
