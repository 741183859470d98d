"""A mistake is refused before the run, with its place and the likely mend."""

import re
import subprocess
import sys

import pytest

import verides as vd
from tests.generated import load
from verides.flow import NotationError

HEAD = """\
from attrs import frozen
import verides as vd
from verides.flow import *
@frozen
class Job:
    size: int = 1
nurse, fuel, level = Pool("nurse", 2), Stock("fuel", capacity=5), Variable("level", 0)
model = Flow(Source(Job, rate=1).then(
    fuel.put(1), level.add(1), nurse.use(1),
"""
STEPS = {
    "nurse.release()": "Seize it first",
    "nurse.seize(), nurse.release(), nurse.release()": "Seize it first",
    "Pool('nurce').release()": "nurse",
    "nurse.use(1, units=3)": "2",
    "use({nurse: 3}, 1)": "2",
    "nurse.use(1, units=vd.DiscreteUniform(low=1, high=3))": "2",
    "nurse.seize(2), nurse.seize()": "2",
    "nurse.use(1, units=0)": "1 or more",
    "nurse.use(1, units=1.5)": "whole",
    "fuel.take(6)": "5",
    "fuel.put(6)": "5",
    "nurse.use(1, patiense=3)": "patience",
    "nurse.use(1, reneged=leave())": "give both",
    "nurse.use(1, preempted='resumed')": '"resume"',
    "use('nurse', 1)": 'Pool("name"',
    "use([nurse, nurse], 1)": "{nurse: 2",
    "nurse.release": "Call it",
    "nurse": ".use(",
    "delay(-1)": "0 or more",
    "delay('3')": "a number",
    "delay(vd.Normal(mean=5, sd=1))": ".truncated(low=0)",
    "delay(lambda job: 1)": "lambda entity, world",
    "delay(lambda job, w: job.sise)": "size",
    "delay(lambda job, w: w.waiting('nurce'))": "nurse",
    "delay(lambda job, w: w['levle'])": "level",
    "delay(lambda job, w: w.noww)": "now",
    "wait_until(lambda job, w: w.now > 3)": "Use a delay",
    "assign(sise=2)": "size",
    "when(0.3, leave())": "Bernoulli",
    "either((0.5, delay(1)), (0.6, delay(2)))": "sum to 1",
    "choose(vd.Discrete(chances={1: 0.5, 2: 0.5}), {1: delay(1)})": "key 2",
    "route(['x', 'z'], {'x': delay(1)})": "key 'z'",
    "repeat(level.add(1))": "ever",
    "leave(), delay(1)": "after a leave",
    "batch(2)": "combine",
    "split(0)": "1 or more",
    "record('nurse.wait', 1)": "name",
    "Pool('nurse', 3).use(1)": "Define it once",
    "Pool('bed', -1).use(1)": "0 or more",
    "Pool('bed', 0).use(1)": "0",
    "Pool('bed', order='FIFO').use(1)": '"fifo"',
    "Pool('bed', Timetable([2, 1], every=8)).use(1)": "off_shift",
    "Pool('bed', Timetable({8: 1})).use(1)": "time 0",
    "Pool('bed', Timetable([1, 2])).use(1)": "every=",
    "Pool('bed', fails=3).use(1)": "Failure(",
    "Pool('bed', 2, overtaking=True).use(1, units=2, priority=1, preempted='resume')": "overtaking",
    "Pool('bed', 3, order='random').use(1, units=lambda job, w: job.size)": "andom order",
}
SOURCES = {
    "Source('van')": "rate=",
    "Source('van', rate=1, gap=1)": "one of",
    "Source('van', rate=vd.Exponential(mean=1))": "gap",
    "Source('van', times=[2, 1])": "1 follows 2",
    "Source('van', population=2, batch=2)": "one by one",
    "Source(Job, rate=1, name='van', attributes={'sise': 1})": "size",
    "Source(dict, rate=1)": "@frozen",
    "Source('job', rate=2)": "name",
}


def refusal(source, line):
    with pytest.raises(NotationError) as caught:
        load(source)
    assert re.search(rf"generated_\w+\.py:({line})$", caught.value.place)
    return caught.value.problem


@pytest.mark.parametrize(("steps", "mend"), STEPS.items())
def test_a_wrong_step(steps, mend):
    is_no_step = steps in ("nurse", "nurse.release")  # Only `then` can see those.
    assert mend in refusal(f"{HEAD}    {steps},\n))\n", 8 if is_no_step else 10)


@pytest.mark.parametrize(("source", "mend"), SOURCES.items())
def test_a_wrong_source(source, mend):
    assert mend in refusal(f"{HEAD}), {source})\n", 10)


def test_a_release_on_only_the_branch_that_seized_is_no_mistake():
    big = "lambda job, w: job.size > 1"
    steps = f"when({big}, nurse.seize()), delay(1), when({big}, nurse.release())"
    model = load(f"{HEAD}    {steps},\n))\n").model
    assert vd.run(model, until=5, engine="reference").measures["throughput"].mean > 0


@pytest.mark.parametrize(
    "steps",
    [
        "nurse.use(1, units=lambda job, w: job.size + 2)",
        "nurse.use(1, units=lambda job, w: -job.size)",
        "fuel.take(lambda job, w: -job.size)",
        "delay(lambda job, w: -job.size)",
        "split(lambda job, w: -job.size)",
    ],
)
def test_a_wrong_value_that_a_function_gives_stops_the_run(steps):
    with pytest.raises(vd.Violation):
        vd.run(load(f"{HEAD}    {steps},\n))\n").model, until=20, engine="reference")


TYPED = """\
from attrs import frozen
import verides as vd
from verides.flow import *

@frozen
class Patient:
    acuity: int = 1

bed = Pool("bed")
named = Source("call", rate=1).then(bed.use(vd.Exponential(mean=1)))
patients = Source(Patient, rate=1).then(
    bed.use(lambda p, w: vd.Exponential(mean=p.acuity), priority=lambda p, w: p.acuity),
    bed.use(1, priority=lambda p, w: p.acuty),  # wrong
    when(
        lambda p, w: p.acuity > w.waiting(bed),
        repeat([delay(lambda p, w: p.acuty)], times=2),  # wrong
        otherwise=bed.seize(patience=1, reneged=delay(lambda p, w: p.acuty)),  # wrong
    ),
    choose(lambda p, w: p.acuity, {1: delay(lambda p, w: p.acuty)}),  # wrong
    delay(lambda p, w: w.noww),  # wrong
    bed.use(1, patiense=3),  # wrong
)
"""


@pytest.mark.slow
def test_mypy_finds_exactly_the_misspellings_and_accepts_the_specs(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    (tmp_path / "user.py").write_text(TYPED)
    flows = [p for p in root.glob("specs/*.py") if "verides.flow" in p.read_text(encoding="utf-8")]
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *flows]
    told = subprocess.run(
        [*command, tmp_path / "user.py"], cwd=root, capture_output=True, text=True
    )
    refused = set(re.findall(r"(\w+)\.py:(\d+): error", told.stdout))
    lines = enumerate(TYPED.splitlines(), 1)
    wrong = {("user", str(n)) for n, line in lines if line.endswith("# wrong")}
    assert refused == wrong, told.stdout + told.stderr
