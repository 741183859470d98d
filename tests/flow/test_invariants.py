"""The automatic invariants catch what they name, and raise no false alarm."""

import pytest

import verides as vd
from tests.flow.rig import at, ends, jobs, run
from verides.flow import Failure, Flow, Pool, Source, Stock, Timetable, delay, seize, use

A, B, C = Pool("a"), Pool("b"), Pool("c")
CLOCK = Source("tick", gap=0.25)


def grabbing(name, first, second, times=(0,), **options):
    steps = first.seize(), delay(1), second.seize(**options), delay(1), at("end")
    return jobs(*times, name=name, ids=name).then(steps)


def deadlock(*sources):
    with pytest.raises(vd.Violation, match="no deadlock over") as caught:
        run(*sources, CLOCK)
    return caught.value


def test_a_circular_wait_is_named_when_it_closes_while_other_events_go_on():
    found = deadlock(grabbing("x", A, B), grabbing("y", B, A, times=[0.5]))
    assert (found.contract, found.time) == ("no deadlock over a, b", 1.5)


def test_a_circle_of_three():
    found = deadlock(grabbing("x", A, B), grabbing("y", B, C), grabbing("z", C, A))
    assert found.contract == "no deadlock over a, b, c"


def test_a_circle_within_one_pool():
    pool = Pool("pool", 2)
    assert deadlock(grabbing("xy", pool, pool, times=[0, 0])).time == 1


def test_a_circle_of_blocking():
    x, y = (Pool(name, room=0, full="block") for name in "xy")
    east = jobs(0, name="east").then(x.use(1), y.use(1))
    assert deadlock(east, jobs(0, name="west").then(y.use(2), x.use(1))).time == 2


def test_a_circle_through_the_order_of_a_queue():
    """One unit of the pool is free for x, but y is ahead and wants both."""
    pool = Pool("pool", 2)
    greedy = jobs(0.5, name="y").then(pool.use(1, units=2))
    assert deadlock(grabbing("x", pool, pool), greedy).time == 1


def test_a_circle_through_a_repair():
    machine = Pool("machine", fails=Failure(gap=2, repair=A.use(1)))
    assert deadlock(jobs(0).then(A.seize(), machine.use(5))).time == 2


def test_one_that_is_blocked_at_the_pool_that_it_has_just_used_waits_for_itself():
    pool = Pool("pool", room=0, full="block")
    assert deadlock(jobs(0).then(pool.use(2), pool.use(2))).time == 2


def test_no_alarm_if_one_of_them_will_give_up():
    seen = run(grabbing("x", A, B), grabbing("y", B, A, patience=3))
    assert seen("end") == {"x": 5}


def test_no_alarm_if_one_outside_the_circle_will_release_a_unit():
    b = Pool("b", 2)
    outsider = jobs(0, name="outsider").then(b.use(7))
    assert run(grabbing("x", A, b), grabbing("y", b, A), outsider)("end") == {"x": 8, "y": 9}


def test_no_alarm_if_a_shift_will_bring_a_unit():
    b = Pool("b", Timetable({0: 1, 7: 2}))
    assert run(grabbing("x", A, b), grabbing("y", b, A))("end") == {"x": 8, "y": 9}


def test_no_alarm_if_a_repair_will_bring_a_unit():
    b = Pool("b", 2, fails=Failure(gap=vd.Sequence(values=[0], then=999), repair=7))
    assert run(grabbing("x", A, b), grabbing("y", b, A))("end") == {"x": 8, "y": 9}


def test_no_alarm_if_they_never_meet_or_take_both_at_once():
    assert run(grabbing("x", A, B), grabbing("y", B, A, times=[2]))("end") == {"x": 2, "y": 4}
    other = jobs(0, name="y", ids="y").then(seize([B, A]), delay(1), at("end"))
    assert ends(jobs(0), seize([A, B]), delay(1), beside=[other]) == {"A": 1, "y": 2}


def names(model):
    return {*model.invariants, *model.settled}


def test_there_is_no_deadlock_claim_where_pools_are_taken_in_one_order():
    assert not any("deadlock" in n for n in names(Flow(grabbing("x", A, B), grabbing("y", A, B))))


def test_the_documented_invariants_are_there():
    source = jobs(0).then(Pool("pool", room=1).use(1), Stock("bin", capacity=3).put(1))
    assert names(Flow(source)) >= {
        "every entity is accounted for",
        "pool: units in use are held",
        "pool: no grant while full",
        "pool: no unit idles while work waits",
        "pool: within its room",
        "bin: within its bounds",
    }


@pytest.mark.parametrize(("kind", "time"), [("invariants", 1), ("settled", 1), ("at_end", 11)])
def test_your_own_claims_are_checked(kind, time):
    claim = (lambda w: w.inside > 0) if kind == "at_end" else (lambda w: w.waiting(A) == 0)
    with pytest.raises(vd.Violation, match="mine") as caught:
        run(jobs(0, 1).then(A.use(5.5)), **{kind: {"mine": claim}})
    assert caught.value.time == time


def test_a_circle_through_a_room_that_is_full_of_those_who_lack_another_pool():
    """A keeps `a` until there is room at b, where B waits for `a`."""
    b = Pool("b", 3, room=1, full="block")
    assert deadlock(jobs(0, 0).then(use([A, b], 2), b.use(1))).time == 2
