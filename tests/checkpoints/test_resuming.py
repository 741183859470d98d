"""A run that was saved and resumed equals the unbroken run."""

import json
import random
from pathlib import Path

import pytest
from attrs import evolve

import verides as vd
from tests.campaigns import one_in
from tests.generated import generate
from tests.native.twins import spelt_out
from verides.experiments import checkpointing, continuing

SPECS = Path(__file__).parents[2] / "specs"
SHORT = {"drill_press.py": 10, "law_single_server.py": 10}  # Their inputs run out.


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture(scope="module")
def cell():
    return vd.load(SPECS / "milling_cell.py", machines=2).model


def figures(result):
    data = result.to_json()
    return {key: data[key] for key in data.keys() - {"seconds", "engine", "notes"}}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"until": 3137.5}, {"until": 20_000}),
        ({"until": 10_000}, {"until": 20_000}),
        ({"events": 4321}, {"events": 20_000}),
        ({"events": 4321}, {"until": 20_000}),
        ({"until": 3000}, {"events": 20_000}),
        ({"until": 0}, {"until": 20_000}),
        ({"until": 20_000}, {"until": 20_000}),
        ({"until": 3000, "warmup": 500}, {"until": 20_000}),
        ({"until": 3000, "warmup": 500}, {"events": 20_000}),
        ({"until": 300, "warmup": 500}, {"until": 20_000}),
        ({"until": 500, "warmup": 500}, {"until": 20_000}),
        ({"events": 30, "warmup": 500}, {"events": 20_000}),
        ({"until": 300}, {"until": 20_000, "warmup": 500, "quantiles": 0.9}),
        ({"until": 700, "warmup": 50, "reps": 3, "quantiles": [0.5, 0.9]}, {"until": 2000}),
        ({"until": 700, "reps": 2}, {"until": 2000, "reps": 4, "jobs": 2}),
        ({"until": 700, "reps": 4, "replication": 2}, {"until": 2000}),
    ],
    ids=str,
)
def test_the_figures_do_not_depend_on_the_split(cell, file, first, second):
    whole = {k: v for k, v in first.items() if k not in ("until", "events")} | second
    expected = vd.run(cell, seed=5, **whole)
    vd.run(cell, seed=5, save=file, **first)
    found = vd.run(cell, resume=file, save=file, **second)
    assert figures(found) == figures(expected)
    assert (found.notes, found.series) == (expected.notes, expected.series)
    assert "replication" in first or any(each.low for each in found.measures.values())


def test_the_engines_take_turns(cell, file):
    vd.run(cell, until=100, quantiles=0.5, warmup=150, save=file)
    for until, engine in [(400, "reference"), (900, "native"), (1100, "reference")]:
        found = vd.run(cell, until=until, engine=engine, resume=file, save=file)
    assert figures(found) == figures(vd.run(cell, until=1100, quantiles=0.5, warmup=150))


def test_a_long_past_is_not_made_again(cell, file, monkeypatch):
    monkeypatch.setitem(continuing.MOST_REPEATED, "native", 0)
    vd.run(cell, until=10_000, save=file)
    assert figures(vd.run(cell, until=20_000, resume=file)) == figures(vd.run(cell, until=20_000))
    found, expected = vd.run(cell, until=17_000, resume=file), vd.run(cell, until=17_000)
    assert found.measures == {n: e.without_intervals() for n, e in expected.measures.items()}
    assert "no intervals" in found.notes[0]


def test_a_run_that_was_steered_gets_no_interval_from_another_past(cell, file):
    middle = vd.advance(cell, vd.start(cell), until=100).snapshot
    steered = vd.inject(cell, middle, vd.observe("time_in_system", 1e3))
    vd.save_snapshot(file, cell, steered)
    found = vd.run(cell, until=20_000, resume=file).measures["time_in_system"]
    assert (found.max, found.low) == (1e3, None)


def test_a_snapshot_that_was_saved_alone_is_resumed(cell, file):
    vd.save_snapshot(file, cell, vd.advance(cell, vd.start(cell, 4), until=333).snapshot)
    found = vd.run(cell, until=20_000, resume=file)
    assert figures(found) == figures(vd.run(cell, until=20_000, seed=4))


def test_an_experiment_that_chooses_its_length_is_saved(cell, file):
    chosen = vd.run(cell, precision=0.2, budget=200_000, save=file)
    assert vd.run(cell, resume=file).measures.keys() == chosen.measures.keys()
    assert len(json.loads(file.read_text())["runs"]) == len(chosen.replications)


@pytest.mark.parametrize("given", [{}, {"reps": 3}, {"reps": 1}, {"until": 500}])
def test_an_automatic_experiment_is_saved_as_it_runs(cell, file, tmp_path, monkeypatch, given):
    asked = vd.Experiment(precision=0.2, budget=200_000, **given)
    with monkeypatch.context() as patch:
        patch.delattr(checkpointing._Session, "result")  # It would run them all again.
        chosen = vd.run(cell, asked, save=file)
    assert figures(chosen) == figures(vd.run(cell, asked))
    fixed = evolve(chosen.experiment, precision=None, budget=None)
    vd.run(cell, fixed, save=tmp_path / "fixed.json")
    assert (
        json.loads(file.read_text())["runs"]
        == json.loads((tmp_path / "fixed.json").read_text())["runs"]
    )


@pytest.mark.parametrize("engine", ["native", "reference"])
@pytest.mark.parametrize("kind", ["drifting", "unsettled", "steady"])
def test_a_lone_run_is_saved_as_it_runs(file, tmp_path, monkeypatch, kind, engine):
    """A pilot that grows or awaits an event, and a model without chance."""
    gap = 1 if kind == "steady" else vd.Exponential(mean=1)
    step, late = int(kind == "drifting"), 1e9 if kind == "unsettled" else 1

    def tick(n, now):
        return n + step, [vd.schedule(tick, after=gap)]

    def once(n, now):
        return n, []

    start = [vd.schedule(tick), vd.schedule(once, after=late)]
    model = vd.Model(initial=1, events=[tick, once], start=start, averages={"n": lambda n: n})
    with monkeypatch.context() as patch:
        patch.delattr(checkpointing._Session, "result")
        chosen = vd.run(model, budget=6000, save=file, engine=engine)
    assert chosen.choice.verdict == kind
    assert figures(chosen) == figures(vd.run(model, budget=6000, engine=engine))
    longer = {"events": 2 * chosen.events, "engine": engine}
    unbroken = vd.run(model, warmup=chosen.experiment.warmup, **longer)
    assert figures(vd.run(model, resume=file, **longer)) == figures(unbroken)


def require_equal_when_split(model, again, file, chance, events, engines):
    first = vd.start(model, 3)
    split = vd.advance(model, first, events=chance.randrange(events)).snapshot.events
    vd.run(
        model, vd.Experiment(events=split, warmup=0, reps=1), seed=3, engine=engines[0], save=file
    )
    vd.run(again, events=events, engine=engines[1], resume=file, save=file)
    expected = vd.advance(model, first, events=events).snapshot
    assert spelt_out(vd.load_snapshot(file, model)) == spelt_out(expected)


@pytest.mark.parametrize("path", one_in(3, sorted(SPECS.glob("*.*"))), ids=lambda path: path.name)
def test_every_spec_goes_on_as_if_unbroken(path, file):
    models, events = (vd.load(path).model for _ in range(2)), SHORT.get(path.name, 60)
    require_equal_when_split(*models, file, random.Random(path.name), events, ["reference"] * 2)


@pytest.mark.parametrize("seed", one_in(3, range(8)))
def test_generated_models_go_on_as_if_unbroken(seed, file):
    model, chance = generate(seed, faulty=False).model, random.Random(seed)
    engines = ["reference", "reference" if seed % 7 else "auto"]
    chance.shuffle(engines)
    require_equal_when_split(model, model, file, chance, 60, engines)
