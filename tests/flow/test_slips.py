"""What someone who comes from another tool first writes is refused with the words used here."""

import re

import pytest

import verides as vd
from verides.flow import Timetable
from verides.kernel.errors import VeridesError

HEAD = """
from verides.flow import *
from verides.nets import Net, Place, Transition
desk, fuel, job = Pool("desk", 2), Stock("fuel", 5, capacity=9), Source("job", rate=1)
"""
PYTHON = {
    "Pool('a', capacity=2)": "Did you mean `units`?",
    "Source('a', interarrival=2)": "Did you mean `gap`?",
    "Place('a', marking=2)": "Did you mean `tokens`?",
    "desk.request()": "Did you mean `seize`?",
    "fuel.get(2)": "Did you mean `take`?",
    "desk.use(1, timeout=2)": "Did you mean `patience`?",
    "desk.use(1, preempted=True)": '"resume"',
    "desk.use(1, patience=2, reneged='gone')": "leave('gone')",
    "job.then(5)": "delay(...)",
    "repeat(3, delay(1))": "times=3",
    "Pool('a', {0: 1, 8: 2})": "Timetable({0: 1, 8: 2}",
    "Pool('a', order='priority')": "priority=",
    "Flow(job, desk.use(1))": ".then(steps)",
    "job.then(desk.use(1)); Flow(job)": "`then` gives a new source",
    "Flow(job.then(when(lambda e, w: fuel.level < 2, fuel.put())))": "world.level(fuel)",
    "Flow(job.then(desk.use(1, balk=lambda e, w: len(desk.queue) > 3)))": "world.waiting(desk)",
    "Flow(job.then(desk.use(1)), invariants={'a': lambda w: w.busy <= 2})": "w.busy(...)",
    "Transition('t', [('a', 2)])": '{"p": 2',
}
SOURCE = "units = { desk = 1 }\n[source.job]\nrate = 1\n"
TOML = {
    SOURCE + "then = { use = 'desk', time = 'exp(2)' }": "Exponential(mean=",
    SOURCE + "then = { use = 'desk', time = 'exp(mean=2)' }": "Did you mean `Exponential`?",
    SOURCE + "then = { request = 'desk' }": "Did you mean `seize`?",
    SOURCE + "then = { use = 'desk', time = 1, balk = 'queue(desk) > 2' }": "`waiting`?",
    SOURCE + "steps = []": "Did you mean `then`?",
    SOURCE + "[resource.a]": "Did you mean `pool`?",
}


def refusal(path, text, **given):
    path.write_text(text)
    with pytest.raises(VeridesError, match=re.escape(path.name)) as caught:
        vd.load(path, **given)
    return str(caught.value)


@pytest.mark.parametrize("slip", PYTHON)
def test_in_python(tmp_path, slip):
    assert PYTHON[slip] in refusal(tmp_path / "slip.py", HEAD + slip)


@pytest.mark.parametrize("slip", TOML)
def test_in_toml(tmp_path, slip):
    assert TOML[slip] in refusal(tmp_path / "slip.toml", slip)


def test_a_function_cannot_go_on_reading_a_setting_that_was_changed_by_address(tmp_path):
    path = tmp_path / "stale.py"
    text = HEAD + "model = Flow(job.then(fuel.put(lambda e, w: fuel.capacity - w.level(fuel))))"
    assert "`fuel.capacity` is the value" in refusal(path, text, **{"fuel.capacity": 20})
    assert vd.load(path, **{"fuel.level": 2}).model.initial.fuel == 2


def test_a_timetable_that_ends_closed_begins_closed():
    assert Timetable({8: 2, 17: 0}, period=24) == Timetable({0: 0, 8: 2, 17: 0}, period=24)
    with pytest.raises(VeridesError, match="from time 0"):
        Timetable({8: 2, 17: 1}, period=24)
