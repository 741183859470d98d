"""Every mistake in specs/faulty/ is found, and every repair is proved and certified."""

from functools import cache
from pathlib import Path

import pytest

import verides as vd
from tests.campaigns import slow_only
from tests.checking.proof.rig import BUDGET, assert_proved_and_certified, recheck

FAULTY = Path(__file__).parent.parent / "specs" / "faulty"
BROKEN = {
    "blocking_deadlock": "the cell empties",
    "circular_wait": "all the work is done",
    "double_release": "Loop.free_pallets is within capacity",
    "doubled_arrivals": "one stream of arrivals",
    "empty_pop": "no run-time error in sail",
    "float_drift": "never overflows",
    "idle_model": "somebody is served",
    "impure_event": "events are pure",
    "last_batch": "everything is baked",
    "late_delivery": "Store.stock is within capacity",
    "lost_remainder": "postcondition of crate",
    "lost_wakeup": "never idle while people wait",
    "milling_starts_twice": "precondition of begin",
    "mutable_argument": "state is immutable",
    "negative_delay": "the clock never goes back",
    "never_resumed": "a sound press works",
    "one_too_many": "CarPark.parked is within capacity",
    "oversold": "Warehouse.stock is never negative",
    "quiet_shift": "no run-time error in hand_over",
    "reneging_leak": "no chair goes missing",
    "rounded_shares": "no run-time error in arrive",
    "shift_change": "precondition of treat",
    "sixty_waiting": "no call is lost",
    "stale_timer": "precondition of time_out",
    "tie_race": "nobody is turned away",
    "wrong_cancel": "precondition of finish",
    "zero_delay_loop": "time advances",
}
HARD_TO_FIND = {"never_resumed", "reneging_leak", "zero_delay_loop"}
HARD_TO_PROVE = {"circular_wait", "late_delivery", "reneging_leak", "rounded_shares"}


@cache
def faulty(name):
    return vd.check(FAULTY / f"{name}.py", budget=BUDGET)


def test_every_file_is_paired_tested_and_in_the_index():
    names = {*BROKEN, "milling_never_queues"}
    assert {path.stem for path in FAULTY.glob("*.py")} == names | {f"{n}_repaired" for n in names}
    index = (FAULTY / "README.md").read_text()
    assert all(f"`{name}`" in index for name in names)
    assert all(broken in index for broken in BROKEN.values())


@pytest.mark.parametrize("name", slow_only(BROKEN, HARD_TO_FIND))
def test_the_fault_is_found_and_its_saved_run_replays(name, tmp_path):
    outcome, file = faulty(name), tmp_path / "found.json"
    assert outcome[BROKEN[name]].verdict == "violated", str(outcome)
    assert outcome.save(file) == (name != "idle_model")
    if file.exists():
        assert vd.replay(file, FAULTY / f"{name}.py").verdict == "violated"
        assert vd.replay(file, FAULTY / f"{name}_repaired.py").verdict != "violated"


@pytest.mark.parametrize("name", slow_only([*BROKEN, "milling_never_queues"], HARD_TO_PROVE))
def test_the_repair_is_proved_and_cvc5_agrees(name):
    assert_proved_and_certified(faulty(f"{name}_repaired"))


@pytest.mark.slow
def test_the_cell_that_never_queues_falls_to_the_report_alone():
    wrong = vd.report(FAULTY / "milling_never_queues.py")
    assert (wrong.check.verdict, wrong.verdict) == ("proved", "fail")
    # Each cycle is one gap of 2 and one job of 1.5.
    assert wrong.measures["utilization"].mean == pytest.approx(3 / 7, abs=0.01)
    assert vd.report(FAULTY / "milling_never_queues_repaired.py").verdict == "pass"


def test_the_deep_faults_are_where_the_specs_put_them():
    last = faulty("sixty_waiting")["no call is lost"].counterexample.steps[-1]
    assert ("waiting", 60, 51) in last.changes
    last = faulty("rounded_shares")["no run-time error in arrive"].counterexample.steps[-1]
    assert 0.999999 < last.draws[0].value < 1


def test_an_idle_model_is_refuted_by_a_certified_proof_and_names_what_never_fires():
    outcome = faulty("idle_model")
    assert outcome.remarks.never_fired == ("open_up", "pay")
    assert set(recheck(outcome.certificate)) == {"unsat"}


def test_r19_the_order_of_a_tie_decides_who_is_lost_and_is_flagged():
    lost = faulty("tie_race")["nobody is turned away"].counterexample
    assert (lost.time, lost.steps[-1].event) == (5, "arrive")
    admitted = faulty("tie_race_repaired")
    (race,) = admitted.remarks.races
    assert (admitted.verdict, race.events, race.time) == ("proved", ("leave", "arrive"), 5)


def test_r23_a_deadlock_is_found_although_other_events_go_on():
    path = FAULTY / "blocking_deadlock.py"
    assert vd.run(path, until=100_000, engine="reference").stop == "time"
    trace = faulty("blocking_deadlock")["the cell empties"].counterexample
    stations = {field: new.name for step in trace.steps for field, _, new in step.changes}
    # Once both hold a part on its first step, neither can ever leave.
    assert set(stations) == {"stations[0]", "stations[1]"}
    assert set(stations.values()) <= {"FIRST_STEP", "BLOCKED"}


def test_r38_a_net_that_grows_for_ever_is_incomplete_at_its_budget():
    loop = vd.when(lambda tokens: tokens >= 1, lambda tokens, now: (tokens + 1, []))
    net = vd.Model(initial=1, events=[loop], invariants={"bounded": lambda s: s < 10**12})
    found = vd.explore(net, max_states=1000)
    assert (found.complete, found.states, found.status) == (False, 1000, 3)
    assert "Incomplete: 1,000 states" in str(found)
    assert vd.check(net, budget=1)["bounded"].verdict == "undecided"
