"""Each step, on runs short enough to work out on paper."""

import math

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.flow.rig import at, ends, jobs, own, run
from tests.native.twins import agree
from verides.flow import (
    Flow,
    Pool,
    Source,
    Stock,
    Variable,
    assign,
    batch,
    choose,
    combine,
    delay,
    either,
    emit,
    leave,
    record,
    repeat,
    route,
    spawn,
    split,
    together,
    use,
    wait_until,
    when,
)


def test_use_is_seize_delay_and_release():
    pool = Pool("pool")
    apart = run(jobs(0, 1, 2).then(pool.seize(), delay(3), pool.release(), delay(1), at("end")))
    assert apart == run(jobs(0, 1, 2).then(pool.use(3), delay(1), at("end")))
    assert apart("end") == {"A": 4, "B": 7, "C": 10}


def test_a_release_may_give_back_part():
    pool = Pool("pool", 3)
    steps = pool.seize(own("size")), delay(2), pool.release(1), delay(3), pool.release(5)
    assert ends(jobs(0, 0, 0, size=[3, 1, 2]), steps) == {"A": 5, "B": 7, "C": 10}


def test_a_use_gives_back_only_its_own_units():
    pool = Pool("pool", 3)
    seen = run(jobs(0).then(pool.seize(), pool.use(2, units=2), delay(5)))
    assert seen["pool.busy"].total == 3 * 2 + 5


def test_leaving_releases_what_is_held():
    assert ends(jobs(0, 0), Pool("pool").seize(), delay(2)) == {"A": 2, "B": 4}


def test_several_pools_are_taken_at_one_moment_and_none_is_held_meanwhile():
    nurse, bed = Pool("nurse", 2), Pool("bed")
    beside = [
        jobs(0, name="sleeper", ids="S").then(bed.use(5)),
        jobs(2, name="visitor", ids="V").then(nurse.use(1, units=2), at("end")),
    ]
    assert ends(jobs(1), use({nurse: 2, bed: 1}, 3), beside=beside) == {"V": 3, "A": 8}


def test_one_who_waits_for_several_pools_holds_up_others_where_it_is_short():
    nurse, bed = Pool("nurse", 2), Pool("bed")
    singles = jobs(0, 2, name="single", ids="ST").then(nurse.use(5), at("end"))
    found = ends(jobs(1), use({nurse: 2, bed: 1}, 3), beside=[singles])
    assert found == {"S": 5, "A": 8, "T": 13}


def test_a_stock_gives_the_whole_amount_or_nothing():
    fuel = Stock("fuel", 2)
    tanker = Source("tanker", times=[3, 6]).then(fuel.put(2))
    seen = run(jobs(0, 1, need=[5, 1]).then(fuel.take(own("need")), at("end")), tanker, until=10)
    assert seen("end") == {"A": 6, "B": 6}
    assert seen.means("fuel.level", "fuel.wait", "fuel.queue") == (1.8, 5.5, 1.1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"overtaking": True}, {"A": 6, "B": 1}), ({"order": "lifo"}, {"A": 6, "B": 1})],
)
def test_a_stock_has_a_queue_s_rules(settings, expected):
    fuel = Stock("fuel", 2, **settings)
    tanker = Source("tanker", times=[3, 6]).then(fuel.put(2))
    assert ends(jobs(0, 1, need=[5, 1]), fuel.take(own("need")), beside=[tanker]) == expected


def test_a_full_stock_holds_up_those_who_fill_it():
    bin_ = Stock("bin", capacity=3)
    takers = Source("taker", times=[4, 7]).then(bin_.take(1.5))
    seen = run(jobs(0, 0, 0).then(bin_.put(2), at("end")), takers, until=10)
    assert seen("end") == {"A": 0, "B": 4, "C": 7}
    assert seen.means("bin.put.wait", "bin.put.queue") == pytest.approx((11 / 3, 1.1))


def test_giving_up_on_a_stock_lets_the_next_draw():
    take = Stock("fuel", 2).take(own("need"), patience=4)
    assert ends(jobs(0, 1, need=[5, 1]), take) == {"B": 4}


def test_wait_until_lets_each_go_when_its_own_test_holds():
    level = Variable("level", 0)
    tide = Source("tide", gap=2).then(level.add(1))
    gate = wait_until(lambda e, w: w[level] >= e.draft, name="gate")
    seen = run(jobs(1, 1, 5, draft=[3, 1, 2]).then(gate, at("end")), tide, until=10)
    assert seen("end") == {"A": 6, "B": 2, "C": 5}
    assert seen.means("gate.wait", "gate.queue", "level") == (2, 0.6, 2)


def test_a_test_is_asked_again_after_each_one_passes():
    inside = Variable("taken", False)
    steps = wait_until(lambda e, w: not w[inside]), inside.set(True), delay(2), inside.set(False)
    assert ends(jobs(0, 0, 0), steps) == {"A": 2, "B": 4, "C": 6}


def test_assign_sets_attributes_in_order():
    change = assign(a=lambda e, w: e.a + 1, b=lambda e, w: 10 * e.a)
    assert ends(jobs(0, a=[1], b=[0]), change, delay(own("b"))) == {"A": 20}


def test_a_variable_may_hold_any_value():
    light = Variable("light", "red")
    switch = Source("switch", times=[3]).then(light.set("green"))
    assert ends(jobs(0), wait_until(lambda e, w: w[light] == "green"), beside=[switch]) == {"A": 3}


def test_when_takes_one_branch_and_goes_on():
    branch = when(own("big"), delay(5), otherwise=delay(2))
    assert ends(jobs(0, 0, big=[True, False]), branch, delay(1)) == {"A": 6, "B": 3}


def test_choose_takes_the_branch_of_its_key():
    branch = choose(own("kind"), {"x": delay(1), "y": [delay(1), delay(1)]}, otherwise=delay(9))
    assert ends(jobs(0, 0, 0, kind=["y", "x", "z"]), branch) == {"A": 2, "B": 1, "C": 9}


def test_a_key_with_no_branch_is_a_violation():
    with pytest.raises(vd.Violation, match="'z'"):
        ends(jobs(0, kind=["z"]), choose(own("kind"), {"x": delay(1)}))


def test_either_follows_its_chances():
    ways = either((0.2, leave("a")), (0.5, leave("b")), (0.3, leave("c")), (0, leave("d")))
    seen = run(Source("job", gap=1).then(ways), until=1000)
    assert seen.means("a", "b", "c") == pytest.approx((200, 500, 300), abs=55)
    assert seen["d"].total == 0


@pytest.mark.parametrize(
    ("loop", "end"),
    [
        ({"times": 3}, 6),
        ({"times": 0}, 0),
        ({"times": own("turns")}, 4),
        ({"until": lambda e, w: True}, 2),
        ({"until": lambda e, w: w.now > 5}, 6),
        ({"until": lambda e, w: w.turn == 2}, 4),
        ({"until": lambda e, w: w.now > 5, "times": 2}, 4),
    ],
)
def test_repeat(loop, end):
    assert ends(jobs(0, turns=[2]), repeat(delay(2), **loop)) == {"A": end}


def test_an_endless_loop_is_left_by_leaving():
    loop = repeat(delay(2), when(lambda e, w: w.age > 5, leave("out")))
    assert run(jobs(1).then(loop))["out.time"].mean == 6


def test_each_loop_has_its_own_turn():
    inner = repeat(delay(lambda e, w: w.turn), times=3)
    assert ends(jobs(0), repeat(inner, delay(lambda e, w: 10 * w.turn), times=2)) == {"A": 16}


def test_a_long_loop_needs_no_delay():
    total = Variable("total", 0)
    seen = run(jobs(0).then(repeat(total.add(lambda e, w: w.turn), times=2000)))
    assert seen["total"].last == 1999 * 1000


def test_a_route_is_data():
    stops = {"x": Pool("x").use(2), "y": Pool("y").use(3)}
    source = jobs(0, 0, 0, plan=[("x", "y", "x"), ("y",), ()])
    assert ends(source, route(own("plan"), stops)) == {"A": 8, "B": 3, "C": 0}


def test_a_route_is_read_afresh_before_each_stop():
    stops = {"x": [delay(1), assign(plan=("x", "z"))], "y": delay(10), "z": delay(5)}
    assert ends(jobs(0, plan=[("x", "y", "y")]), route(own("plan"), stops)) == {"A": 6}


def test_a_batch_takes_its_steps_as_one_and_parts_again():
    seen = run(jobs(0, 1, 2, 3, 4).then(batch(2, Pool("oven").use(5), name="tray"), at("end")))
    assert seen("end") == {"A": 6, "B": 6, "C": 11, "D": 11}
    assert (seen["oven.wait"].count, seen["tray.wait"].count) == (2, 4)
    assert seen.means("tray.wait", "tray.size", "throughput", "unfinished") == (0.5, 2, 4, 1)


def test_a_batch_sets_off_part_full_when_its_first_member_has_waited_enough():
    found = ends(jobs(0, 1, 2, 3, 6, 20), batch(3, delay(1), patience=4))
    assert found == {"A": 3, "B": 3, "C": 3, "D": 8, "E": 8, "F": 25}


def test_a_batch_has_the_attributes_of_its_last_member_or_those_of_into():
    def summed(members, w):
        return evolve(members[0], size=sum(each.size for each in members))

    source, then = jobs(0, 0, size=[1, 2]), delay(own("size"))
    assert ends(source, batch(2, then), then) == {"A": 3, "B": 4}
    assert ends(source, batch(2, then, into=summed), then) == {"A": 4, "B": 5}


def test_members_keep_what_they_hold_and_leave_with_their_batch():
    seen = run(jobs(0, 1).then(Pool("seat", 2).seize(), batch(2, delay(3), leave("gone"))))
    assert (seen["seat.busy"].total, seen["gone"].total, seen["gone.time"].mean) == (7, 2, 3.5)


def test_a_batch_with_several_ways_out_compiles():
    ways = when(own("big"), leave("big")), delay(1), when(lambda e, w: w.now > 2, leave("late"))
    agree(Flow(jobs(0, 0, 1, 2, big=[True, True, False, False]).then(batch(2, ways))), until=9)


def test_batches_nest():
    found = ends(jobs(0, 1, 2, 3), batch(2, batch(2, delay(5)), delay(1)))
    assert found == dict.fromkeys("ABCD", 9)


def test_combine_keeps_the_last_member_s_holdings_and_the_oldest_s_age():
    seen = run(jobs(0, 2).then(Pool("jig", 2).seize(), combine(2), delay(3), at("end")))
    assert seen("end") == {"B": 5}
    assert seen.means("throughput", "time_in_system", "unfinished") == (1, 5, 0)
    assert seen["jig.busy"].total == 2 + 3


def test_sources_that_share_a_step_share_its_batches():
    ferry = batch(2, delay(1))
    other = jobs(4, name="van", ids="V").then(ferry, delay(10), at("end"))
    assert ends(jobs(0), ferry, beside=[other]) == {"A": 5, "V": 15}


def test_split_goes_on_as_several_and_the_copies_hold_nothing():
    seen = run(jobs(1).then(Pool("box").seize(), split(3), Pool("saw").use(2)))
    assert seen.means("arrivals", "throughput", "time_in_system") == (1, 3, 4)
    assert seen["box.busy"].total == 2


def test_spawn_does_not_wait_for_its_copy():
    seen = run(jobs(0).then(spawn(delay(5), at("copy"), leave("form")), delay(1), at("end")))
    assert (seen("end"), seen("copy"), seen["form"].total) == ({"A": 1}, {"A": 5}, 1)


def test_together_goes_on_when_its_last_branch_is_done_and_keeps_what_it_holds():
    branches = together(Pool("lab").use(3), [assign(id="Z"), delay(own("scan"))])
    seen = run(jobs(0, 0, scan=[4, 1]).then(Pool("bed", 2).seize(), branches, at("end")))
    assert (seen("end"), seen["bed.busy"].total, seen["inside"].max) == ({"A": 4, "B": 6}, 10, 2)


def test_a_member_of_a_population_that_splits_comes_again_once():
    seen = run(Source("job", population=1).then(delay(2), split(2), delay(1)), until=10)
    assert seen["arrivals"].total == 4


def test_record_observes_or_counts():
    steps = record("n"), record("size", own("size")), record("of", key=own("size"))
    seen = run(jobs(0, 0, 0, size=[1, 1, 4]).then(steps))
    assert seen.means("n", "size", "of[1]", "of[4]") == (3, 2, 2, 1)


def test_an_endless_delay_never_ends():
    assert run(jobs(0).then(delay(math.inf)))["unfinished"].mean == 1


def test_what_the_world_shows():
    pool, fuel = Pool("pool", 3), Stock("fuel", 7)
    views = {
        "now": lambda e, w: w.now,
        "age": lambda e, w: w.age,
        "here": lambda e, w: w.inside,
        "waiting": lambda e, w: w.waiting(pool),
        "busy": lambda e, w: w.busy("pool"),
        "free": lambda e, w: w.free(pool),
        "capacity": lambda e, w: w.capacity(pool),
        "level": lambda e, w: w.level(fuel),
    }
    looker = Source("looker", times=[1]).then(delay(2), [record(*each) for each in views.items()])
    seen = run(jobs(0, 0, 0).then(pool.use(9, units=2)), looker, fuel)
    assert seen.means(*views) == (3, 2, 4, 2, 2, 1, 3, 7)


@frozen
class Sky:
    stormy: bool = False


def storm(s, now):
    return Sky(True), [vd.schedule(calm, after=4)]


def calm(s, now):
    return Sky(False), []


def test_a_model_of_your_own_runs_beside_the_flow():
    weather = vd.Model(initial=Sky(), events=[storm, calm])
    raising = emit(lambda e, w: [vd.schedule(vd.part("weather", storm), after=1)])
    sail = wait_until(lambda e, w: not w.part("weather").stormy)
    assert ends(jobs(0), raising, delay(2), sail, parts={"weather": weather}) == {"A": 5}
