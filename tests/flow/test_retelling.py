"""A flow's counterexamples, in the words of the one who wrote it."""

import pytest

import verides as vd
from verides.checking.deciders import seeded
from verides.checking.replaying import reproduce
from verides.checking.runs import Play
from verides.flow import Failure, Flow, Pool, Source, Stock, batch, delay, leave
from verides.kernel.places import nearby


def counterexample(model):
    play = Play(model, seeded(model, 0)).run(200)
    return reproduce(model, play.violation.contract, play.script())


def told(trace):
    return [sentence.split(" (test_")[0] for step in trace.steps for sentence in step.told]


def harbour():
    berth, tug = Pool("berth"), Pool("tug")
    steps = tug.seize(), berth.seize(), tug.release(), delay(5, name="unload"), tug.seize()
    return Flow(Source("ship", times=[1, 2], attributes={"size": 3}).then(steps))


def test_a_deadlock_is_told_by_entity():
    trace = counterexample(harbour())
    assert told(trace) == [
        "ship 1 (size=3) arrives, takes tug, takes berth, releases tug and starts unload",
        "ship 2 (size=3) arrives, takes tug and waits for berth",
        "ship 1 ends unload and waits for tug",
    ]
    assert "queue" not in trace.text(full=True)
    assert trace.to_json()["steps"][3]["told"] == ["ship 1 ends unload and waits for tug"]


def test_a_run_says_who_holds_what_and_waits_where():
    with pytest.raises(vd.Violation) as caught:
        vd.run(harbour(), until=10, engine="reference")
    assert f"ship holds tug, and waits for berth, at {nearby(__file__)}:" in caught.value.detail
    assert f"ship holds berth, and waits for tug, at {nearby(__file__)}:" in caught.value.detail


def test_a_long_run_is_cut_to_those_whom_its_end_concerns():
    ships = harbour().origin.sources
    trace = counterexample(Flow(ships, Source("gull", gap=0.2).then(delay(9))))
    assert "ship 2 (size=3)" in trace.text()
    assert "gull 9 " not in trace.text()
    assert "gull 9 " in trace.text(full=True)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["report.html", "report.md"])
def test_a_report_tells_it_too(tmp_path, page):
    vd.report(harbour(), tmp_path / page)
    assert "ship 1 ends unload and waits for tug" in (tmp_path / page).read_text()


def riders(claim):
    park, town = Stock("park", 1), Stock("town", 0)
    ride = Source("rider", times=[1]).then(park.take(), delay(2), town.put(), leave("home"))
    return Flow(ride, invariants={"claim": claim})


def test_a_claim_that_is_false_only_between_steps_is_pointed_to_settled():
    trace = counterexample(riders(lambda w: w.level("park") + w.level("town") + w.inside == 1))
    assert told(trace)[-1] == "rider 1 ends delay and adds to town"
    assert trace.detail.startswith("it is false with 1 inside:\n  park = 0\n  town = 1\n")
    assert "`settled`" in trace.detail
    assert "`settled`" not in counterexample(riders(lambda w: w.level("town") == 0)).detail


def test_batches_and_repairs_are_named_as_such():
    fitter = Pool("fitter")
    oven = Pool("oven", fails=Failure(gap=3, repair=fitter.use(9)))
    loaves = Source("loaf", times=[1, 2]).then(batch(2, oven.use(5)))
    trace = counterexample(Flow(loaves, invariants={"idle": lambda w: w.busy(fitter) == 0}))
    assert told(trace) == [
        "loaf 1 arrives and waits for batch",
        "loaf 2 arrives and waits for batch",
        "a batch takes oven",
        "a batch is interrupted and loses oven",
        "a repair takes fitter",
    ]
