"""A model of many leaves is one table, and is still proved."""

import verides as vd
from verides.idef0 import Box, Idef0


def chain(name, first, last, depth):
    sides = {"inputs": first, "controls": "plan", "outputs": last, "mechanisms": "crew"}
    if depth == 0:
        return Box(name, **sides, time=vd.Exponential(mean=1))
    labels = [first, f"{name} a", f"{name} b", last]
    children = [chain(f"{name}{k}", *labels[k : k + 2], depth - 1) for k in range(3)]
    return Box(name, **sides, children=children)


def test_many_leaves_are_a_few_events_and_are_proved():
    model = Idef0(chain("step", "in", "out", 3), units={"crew": 20}, arrivals={"in": 0.5})
    assert len(model.events) == 4
    assert vd.check(model, budget=120).verdict == "proved"


def test_a_file_derives_measures_from_those_of_its_leaves(tmp_path):
    spec = tmp_path / "one.toml"
    spec.write_text(
        """
        stocks = { job = 1 }
        box.A0 = { name = "Work", inputs = "job", controls = "plan", outputs = "done", time = 1 }
        derived = { inside = "mean(Work.active) + mean(job.queue)" }
        """
    )
    assert vd.run(spec, until=4).to_json()["measures"]["inside"]["mean"] == 0.25
