import json
import math
import signal

import pytest
from attrs import evolve, frozen
from click.testing import CliRunner

import verides as vd
from tests.checking.exploration.systems import EXPONENTIAL, kanban, net, queue, race
from verides.checking import replay
from verides.cli.app import app

GROWING = net([1, 0], [([0], [0, 1])])


@pytest.mark.parametrize(("room", "servers"), [(1, 1), (5, 1), (300, 1), (9, 4)])
def test_a_markov_queue_has_a_state_for_each_population(room, servers):
    found = vd.explore(queue(room, servers))
    assert (found.complete, found.exact, found.deadlock) == (True, True, False)
    # An arrival in every state, and a departure in all but the empty one.
    assert (found.states, found.edges) == (room + 1, 2 * room + 1)
    assert {"arrived", "done", "late"} <= set(found.sliced)


def test_an_arrival_that_is_due_at_the_start_is_one_more_state():
    assert vd.explore(queue(5, first=0)).states == 7


# The Model Checking Contest's Kanban family, and PRISM's table for the same net with rates.
@pytest.mark.parametrize("after", [None, EXPONENTIAL])
@pytest.mark.parametrize(("cards", "states", "edges"), [(1, 160, 616), (3, 58_400, 446_400)])
def test_kanban_has_its_published_size(cards, states, edges, after):
    found = vd.explore(kanban(cards, after))
    assert (found.complete, found.states, found.edges) == (True, states, edges)


def test_items_that_control_reads_tell_queues_apart():
    def push(s, now, *, urgent=vd.draw(vd.Bernoulli(p=0.5)), never=vd.draw(vd.Bernoulli(p=0))):
        return s.push((urgent, never, now)), []

    def pop(s, now):
        return s.pop()[1], []

    events = [
        vd.when(lambda s: len(s) < 6, push, priority=0),
        vd.when(lambda s: bool(s) and s.pop()[0][0], pop, priority=0),
    ]
    found = vd.explore(vd.Model(initial=vd.Queue(), events=events))
    assert (found.states, found.deadlock) == (2**7 - 1, True)


def test_sequences_within_sequences_are_compared_whole():
    def grow(s, now, at):
        return s.set(at, s[at].push(len(s[1 - at]) % 2)), []

    model = vd.Model(
        initial=vd.Array([vd.Queue(), vd.Queue()]),
        events=[vd.when(lambda s, at: len(s[at]) < 3, grow, over=2)],
    )
    seen, waiting = set(), [((), ())]
    for a, b in waiting:
        if (a, b) not in seen:
            seen.add((a, b))
            waiting += [((*a, len(b) % 2), b)] * (len(a) < 3)
            waiting += [(a, (*b, len(a) % 2))] * (len(b) < 3)
    assert vd.explore(model).states == len(seen)


def test_fields_widen_for_negative_huge_and_fractional_values():
    @frozen
    class Walk:
        down: int = 0
        huge: int = 1
        part: float = 0.0

    events = [
        (lambda s: s.down > -70, lambda s, now: (evolve(s, down=s.down - 1), [])),
        (lambda s: abs(s.huge) < 2**62, lambda s, now: (evolve(s, huge=s.huge * -2), [])),
        (lambda s: s.part > -1, lambda s, now: (evolve(s, part=s.part - 0.25), [])),
    ]
    for number, (_, event) in enumerate(events):
        event.__name__ = f"step{number}"
    model = vd.Model(initial=Walk(), events=[vd.when(*each, priority=0) for each in events])
    assert vd.explore(model).states == 71 * 63 * 5


def test_constant_delays_give_the_one_cycle_that_they_make():
    def a(s, now):
        return s, [vd.schedule(a, after=0.3)]

    def b(s, now):
        return s, [vd.schedule(b, after=0.7)]

    start = [vd.schedule(a, after=0.3), vd.schedule(b, after=0.7)]
    found = vd.explore(vd.Model(initial=0, events=[a, b], start=start))
    assert (found.states, found.edges, found.exact) == (7 + 3, 7 + 3, True)


def test_a_deadlock_that_only_a_doubtful_path_reaches_is_not_claimed():
    assert vd.explore(race(1, 2)).deadlock is True
    assert vd.explore(race(1, math.inf)).never_fire == ("b",)
    overlapping = vd.explore(race(vd.Uniform(low=0, high=2), vd.Uniform(low=1, high=3)))
    assert (overlapping.exact, overlapping.deadlock) == (False, None)


def test_a_broken_contract_is_status_1():
    found = vd.explore(queue(5, invariants={"short": lambda s: len(s.waiting) < 3}))
    assert (found.broken, found.status) == (("short",), 1)


def test_a_net_that_grows_is_incomplete_after_the_states_allowed():
    found = vd.explore(GROWING, max_states=1000)
    assert (found.complete, found.states, found.deadlock, found.status) == (False, 1000, None, 3)
    assert str(found).splitlines()[-1].startswith("Incomplete: 1,000 states")


def test_a_limit_that_is_just_enough_is_complete():
    assert vd.explore(queue(5), max_states=6).complete
    assert not vd.explore(queue(5), max_states=5).complete


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_bytes": 2**22}, "memory"), ({"budget": 0.2}, "the time budget")]
)
def test_running_out_is_incomplete(limit, reason):
    found = vd.explore(GROWING, **limit)
    assert (found.complete, found.stopped_by, found.deadlock) == (False, reason, None)


def test_a_number_beyond_64_bits_is_incomplete():
    def double(s, now):
        return 2 * s, []

    found = vd.explore(vd.Model(initial=1, events=[vd.when(lambda s: s > 0, double)]))
    assert (found.complete, found.states) == (False, 63)


def test_an_event_that_never_returns_is_incomplete():
    def spin(s, now):
        while s != 5:
            s = (s + 2) % 4
        return s, []

    model = vd.Model(initial=0, events=[vd.when(lambda s: s < 9, spin)])
    assert vd.explore(model, budget=0.1).stopped_by == "the time budget"


def test_progress_is_told_and_ctrl_c_is_heard():
    told = []

    def interrupt(states, share):
        told.append(states)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        vd.explore(GROWING, progress=interrupt)
    assert told[0] > 0


@pytest.mark.parametrize("limit", [{"max_states": 0}, {"max_states": 1.5}, {"budget": math.nan}])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(vd.ModelError):
        vd.explore(GROWING, **limit)


def test_the_command(tmp_path):
    spec = tmp_path / "shop.py"
    spec.write_text(
        "from tests.checking.exploration.systems import queue\n"
        "def model(room: int = 3):\n    return queue(room)\n"
    )
    done = CliRunner().invoke(app, ["explore", str(spec), "room=8", "--json"])
    answer = json.loads(done.stdout)
    assert done.exit_code == 0
    assert [answer[key] for key in ("complete", "states", "edges", "deadlock")] == [
        True,
        9,
        17,
        False,
    ]
    cut = CliRunner().invoke(app, ["explore", str(spec), "--max-states", "2"])
    assert (cut.exit_code, "Incomplete: 2 states" in cut.stdout) == (3, True)


def test_timers_that_age_are_kept_in_a_calendar():
    def flip(s, now):
        return not s, []

    def work(s, now):
        return s, []

    # Work takes 3 and goes on half the time, so a cycle is six flips and one piece of work.
    events = [vd.when(bool, work, after=3, memory="age"), vd.when(lambda s: True, flip, after=1)]
    found = vd.explore(vd.Model(initial=True, events=events))
    assert (found.states, found.edges, found.exact) == (6 + 1, 6 + 1, True)


def test_to_cancel_one_of_two_that_never_fire_is_no_free_choice():
    def idle(s, now, number):
        return s, []

    def tidy(s, now):
        return s, [vd.cancel(idle)]  # The kernel takes the older.

    start = [vd.schedule(idle, number, after=math.inf) for number in (1, 2)]
    claims = {"the newer stays": lambda s, pending: pending(idle, 2) == 1}
    start.append(vd.schedule(tidy, after=EXPONENTIAL))
    assert not vd.explore(
        vd.Model(initial=0, events=[idle, tidy], start=start, invariants=claims)
    ).broken


@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.parametrize("is_delay", [False, True])
def test_nothing_is_sure_past_the_end_of_a_sequence(repeat, is_delay):
    given, endless = vd.Sequence(values=[1, 1], repeat=repeat), vd.Constant(value=1)
    gap, size = (given, endless) if is_delay else (endless, given)

    def tick(s, now, *, unread=vd.draw(size)):
        return min(s + 1, 9), [vd.schedule(tick, after=gap)]

    claims = {"few": lambda s: s < 5}
    found = vd.explore(
        vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], invariants=claims)
    )
    assert (found.broken, found.suspect) == ((("few",), ()) if repeat else ((), ("few",)))


def test_a_broken_contract_comes_with_its_shortest_run():
    model = queue(9, invariants={"short": lambda s: len(s.waiting) <= 3})
    found = vd.explore(model)
    (trace,) = found.counterexamples
    assert (found.broken, trace.events) == (("short",), 5)  # One is served and four wait.
    assert '"short" is violated' in str(found)
    (stored,) = json.loads(json.dumps(found.to_json()))["counterexamples"]
    assert replay(model, stored).events == 5


def test_a_step_that_compiled_code_cannot_take_is_not_sliced_away():
    def unlisted(s, now):
        return s, []

    def late(s, now):
        effects = [vd.schedule(late, after=EXPONENTIAL)]
        return s, [*effects, vd.schedule(unlisted)] if now > 1e6 else effects

    model = vd.Model(initial=0, events=[late], start=[vd.schedule(late)])
    found = vd.explore(model)
    assert (found.complete, found.deadlock, found.status) == (False, None, 3)
