"""What a host hands over must neither slip past a contract nor be lost."""

import pytest
from attrs import frozen

import verides as vd
from tests.embedding.models import SHOP, clinic, ward
from verides.flow import InService, Waiting
from verides.nets import Activity, Net, Place


@frozen
class Yard:
    line: vd.Queue[int] = vd.Queue(capacity=2)
    docks: vd.Array[vd.Queue[int]] = vd.Array([vd.Queue(capacity=1)])


def idle(s, now):
    return s, []


YARD = vd.Model(initial=Yard(), events=[idle])


@pytest.mark.parametrize(
    "state",
    [
        {"line": vd.Queue([1, 2, 3])},
        {"line": (1, 2, 3)},
        {"docks": [vd.Queue([1, 2])]},
        Yard(vd.Queue([1, 2, 3])),
    ],
)
def test_an_observed_queue_is_held_to_its_declared_capacity(state):
    with pytest.raises(vd.Violation, match="within capacity"):
        vd.Simulation.observed(YARD, state)


def test_a_queue_that_fits_keeps_its_capacity():
    assert vd.Simulation.observed(YARD, {"line": [1, 2]}).state.line.full
    assert vd.Simulation(YARD).fork(state={"line": vd.Queue([1, 2])}).state.line.full


def test_an_injected_end_takes_the_place_of_the_pending_one():
    bake = Activity("bake", "dough", "bread", duration=10)
    sim = vd.Simulation(Net([Place("dough", 1), Place("bread")], [bake], may_deadlock=True))
    sim.advance(4)
    sim.inject("end bake")
    assert sim.pending() == ()
    with pytest.raises(vd.ModelError, match="not pending"):
        sim.inject("end bake")
    sim.advance(20)
    assert sim.state["bread"] == 1


def test_a_snapshot_under_other_parameters_is_refused(tmp_path):
    kept = vd.Simulation(clinic(doctors=9)).snapshot
    sim = vd.Simulation(clinic(doctors=1))
    with pytest.raises(vd.ModelError, match="not one of"):
        sim.rollback(kept)
    with pytest.raises(vd.ModelError, match="not one of"):
        vd.save_snapshot(tmp_path / "run.json", sim.model, kept)
    assert vd.Simulation(clinic(doctors=9), snapshot=kept).snapshot == kept


def test_another_design_of_a_twin_keeps_the_observed_start():
    seen = [InService("bed"), Waiting("bed", since=70)]
    twin = vd.Simulation.observed(ward(1, vd.Exponential(mean=9)), time=100, entities=seen)
    design = twin.fork({"bed.units": 2})
    design.advance(500)
    design.reset(0, 1)
    assert (design.time, design.state.bed_busy) == (100, 2)
    assert design.snapshot == twin.fork({"bed.units": 2}, replication=1).snapshot
    assert design.fork({"bed.units": 3}).state.bed_busy == 2


def test_a_state_set_before_the_start_outlasts_a_reset():
    sim = vd.Simulation(SHOP).fork(state={"stock": 9})
    sim.advance(3)
    sim.reset(seed=4)
    assert sim.state.stock == 9 and not sim.proofs_apply
