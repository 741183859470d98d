"""The options of queues, and the order of one instant."""

import math
from collections import Counter

import pytest

from tests.flow.rig import at, ends, jobs, own, run
from verides.flow import Pool, Source, Timetable, assign, delay, leave, repeat, use, when


def order(found):
    return "".join(sorted(found, key=found.get))


@pytest.mark.parametrize(
    ("rule", "ranks", "served"),
    [
        ("fifo", [0, 0, 0, 0], "ABCD"),
        ("lifo", [0, 0, 0, 0], "ADCB"),
        ("fifo", [9, 2, -1.5, 2], "ACBD"),
        ("lifo", [9, 2, -1.5, 2], "ACDB"),
        ("random", [9, 3, 1, 2], "ACDB"),
    ],
)
def test_priority_comes_first_and_then_the_pool_s_order(rule, ranks, served):
    step = Pool("pool", order=rule).use(10, priority=own("rank"))
    assert order(ends(jobs(0, 1, 2, 3, rank=ranks), step)) == served


def test_random_order_makes_every_order_as_likely():
    step = Pool("pool", order="random").use(10)
    orders = Counter(order(ends(jobs(0, 1, 2, 3), step, seed=seed)) for seed in range(120))
    assert len(orders) == 6
    assert sum((n - 20) ** 2 / 20 for n in orders.values()) < 20.5  # Chi-squared, 5 degrees, 0.1%.


def test_priority_holds_between_steps_that_share_a_pool():
    pool = Pool("pool")
    urgent = jobs(2, name="urgent", ids="U").then(pool.use(5, priority=-1), at("end"))
    assert order(ends(jobs(0, 1), pool.use(5), beside=[urgent])) == "AUB"


def test_an_urgent_request_that_fits_passes_a_large_one():
    step = Pool("pool", 3).use(5, units=own("size"), priority=own("rank"))
    assert ends(jobs(0, 1, 2, size=[2, 3, 1], rank=[1, 1, 0]), step) == {"A": 5, "C": 7, "B": 12}


def test_endless_units_make_nobody_wait():
    assert ends(jobs(0, 0, 0), Pool("pool", math.inf).use(2)) == dict.fromkeys("ABC", 2)


def test_patience_may_be_endless_for_some():
    step = Pool("pool").use(5, patience=lambda e, w: None if e.id == "C" else 2)
    assert ends(jobs(0, 0, 0), step) == {"A": 5, "C": 10}


def test_patience_ends_with_the_grant():
    assert ends(jobs(0, 0), Pool("pool").use(5, patience=6)) == {"A": 5, "B": 10}


def test_an_old_patience_does_not_strike_a_later_wait():
    twice = repeat(Pool("pool").use(2, patience=3), times=2)
    assert ends(jobs(0, 0), twice) == {"A": 6, "B": 8}


def test_one_who_gives_up_lets_a_smaller_request_through():
    step = Pool("pool", 2).use(10, units=own("size"), patience=3)
    assert ends(jobs(0, 1, 2, size=[1, 2, 1]), step) == {"A": 10, "C": 14}


@pytest.mark.parametrize(
    ("pool", "options", "end"),
    [
        (Pool("pool"), {"patience": 1, "reneged": delay(2)}, 3),
        (Pool("pool"), {"balk": True, "balked": delay(2)}, 2),
        (Pool("pool", room=0), {"lost": delay(2)}, 2),
    ],
)
def test_a_way_out_that_does_not_leave_goes_on_after_the_step(pool, options, end):
    seen = run(jobs(0, 0).then(pool.use(9, **options), at("end")))
    assert seen("end") == {"A": 9, "B": end}
    assert seen.means("throughput", "losses") == (2, 0)


def test_only_one_who_would_wait_balks_and_it_does_not_count_itself():
    step = Pool("pool").use(5, balk=lambda e, w: w.waiting("pool") >= 1)
    assert ends(jobs(0, 1, 2), step) == {"A": 5, "B": 10}


@pytest.mark.parametrize(("room", "served"), [(0, "AD"), (1, "ABD"), (2, "ABCD")])
def test_room_does_not_count_those_in_service(room, served):
    assert order(ends(jobs(0, 1, 2, 6), Pool("pool", room=room).use(5))) == served


def line(room, between=(), **options):
    second = Pool("second", room=room, full="block")
    return [Pool("first").use(1), between, second.use(5, **options), at("end")]


@pytest.mark.parametrize(("room", "held", "blocked"), [(0, 11, 8), (1, 6, 3), (2, 3, 0)])
def test_a_blocked_entity_keeps_the_units_that_it_has_finished_with(room, held, blocked):
    seen = run(jobs(0, 0, 0).then(line(room)))
    assert seen("end") == {"A": 6, "B": 11, "C": 16}
    assert (seen["first.busy"].total, seen["second.blocked"].total) == (held, blocked)


def test_blocking_reaches_across_steps_that_take_no_time():
    between = assign(id=own("id")), when(lambda e, w: e.id == "Z", leave())
    assert run(jobs(0, 0, 0).then(line(0, between)))["first.busy"].total == 11


def test_blocking_does_not_reach_across_a_delay():
    assert run(jobs(0, 0, 0).then(line(0, delay(1))))["first.busy"].total == 3


def test_blocking_spreads_up_a_line_and_clears_in_one_instant():
    steps = [Pool(name, room=0, full="block").use(t) for name, t in (("x", 1), ("y", 1), ("z", 9))]
    seen = run(jobs(0, 0, 0, 0).then(steps, at("end")))
    assert seen("end") == {"A": 11, "B": 20, "C": 29, "D": 38}
    assert (seen["x.busy"].total, seen["y.busy"].total) == (20, 28)


def test_the_longest_blocked_goes_first_whatever_its_priority():
    step = Pool("pool", room=0, full="block").use(5, priority=own("rank"))
    assert order(ends(jobs(0, 1, 2, rank=[0, 2, 1]), step)) == "ABC"


def test_patience_starts_on_joining_the_queue():
    steps = line(1, patience=own("patience"), reneged=[at("gave up"), leave()])
    assert run(jobs(0, 0, 0, patience=[9, 9, 2]).then(steps))("gave up") == {"C": 8}


def test_giving_up_makes_room_for_one_who_is_blocked():
    seen = run(jobs(0, 0, 0, patience=[9, 2, 9]).then(line(1, patience=own("patience"))))
    assert (seen("end"), seen["first.busy"].total) == ({"A": 6, "C": 11}, 4)


def test_a_joint_request_needs_room_at_each_pool():
    both = use([Pool("x"), Pool("y", room=1)], 5)
    assert ends(jobs(0, 1, 2), both) == {"A": 5, "B": 10}


def test_released_units_go_to_those_waiting_before_the_entity_s_next_step():
    pool = Pool("pool")
    assert ends(jobs(0, 1), pool.use(2), pool.use(2, priority=-1)) == {"A": 6, "B": 8}


def test_a_departure_comes_before_an_arrival_however_its_delay_was_made_up():
    bed = Pool("bed", room=0)
    for stay in (delay(5), [delay(2), delay(3)]):
        assert ends(jobs(0, 5), bed.seize(), stay) == {"A": 5, "B": 10}


def test_a_grant_comes_before_the_end_of_patience():
    assert ends(jobs(0, 1), Pool("pool").use(5, patience=4)) == {"A": 5, "B": 10}


def test_the_end_of_patience_comes_before_an_arrival():
    assert ends(jobs(0, 1, 4), Pool("pool", room=1).use(5, patience=3)) == {"A": 5, "C": 10}


def test_a_shift_ends_before_a_delay_does():
    pool = Pool("pool", Timetable({0: 1, 5: 0, 20: 1}), off_shift="finish")
    assert ends(jobs(0, 1), pool.use(5)) == {"A": 5, "B": 25}


def test_delays_end_in_the_order_in_which_they_began_whatever_their_steps():
    pool = Pool("pool")
    late = Source("late", times=[2], attributes={"id": "L"}).then(delay(3), pool.use(1), at("end"))
    early = jobs(1).then(delay(4), pool.use(1), at("end"))
    assert run(late, early)("end") == run(early, late)("end") == {"A": 6, "L": 7}


def test_arrivals_at_one_instant_come_in_the_order_of_their_sources():
    step = Pool("pool").use(1)
    second = jobs(5, name="second", ids="Z").then(step, at("end"))
    assert ends(jobs(1, 5, 5), step, beside=[second]) == {"A": 2, "B": 6, "C": 7, "Z": 8}


@pytest.mark.parametrize("room", [math.inf, 5])
def test_released_units_go_to_those_waiting_at_a_pool_that_could_block_too(room):
    pool = Pool("pool", 2, room=room, full="block")
    steps = pool.use(2, units=2), pool.use(2, units=2, priority=-1)
    assert ends(jobs(0, 1), steps) == {"A": 6, "B": 8}


@pytest.mark.parametrize("every", [2, 4])
def test_timetables_that_change_at_one_instant_change_together(every):
    day = Pool("day", Timetable({0: 1, every: 1, 8: 0}), off_shift="finish")
    night = Pool("night", Timetable({0: 0, 3: 0, 8: 1}))
    assert ends(jobs(0), use([day, night], 1)) == {}


@pytest.mark.parametrize("every", [2, 4])
def test_timetables_that_rise_together_serve_the_first_in_line(every):
    x, y = Pool("x", Timetable({0: 0, every: 0, 8: 1})), Pool("y", Timetable({0: 0, 3: 0, 8: 1}))
    single = jobs(1, name="single", ids="S").then(x.use(1), at("end"))
    assert ends(jobs(0), use([x, y], 1), beside=[single]) == {"A": 9, "S": 10}
