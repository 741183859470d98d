"""Faults that users of other simulators report, each with the answer that theory gives."""

import gc
import json
import math
import os
import subprocess
import sys
import tracemalloc

import pytest
import scipy.stats

import verides as vd
from tests.kernel.rigs import (
    final_state,
    measured,
    note,
    python,
    queue,
    run,
    scripted,
    variate,
    violation_of,
)
from verides.experiments import Experiment, simulate
from verides.kernel import streams
from verides.kernel.contracts import CLOCK


def delays(distribution, size=4000):
    """How long events that were scheduled with this delay took."""

    def ends(s, now):
        return s, [vd.observe("delay", now)]

    model = vd.Model(initial=0, events=[ends], start=[vd.schedule(ends, after=distribution)] * size)
    return measured(model)["delay"]


def is_near(found, mean):
    return abs(found.mean - mean) < 4 * math.sqrt(found.variance / found.count)


@pytest.fixture
def command(tmp_path):
    """The command line that runs a spec with this source, for output as JSON."""

    def line(source, *options):
        (tmp_path / "spec.py").write_text(source)
        return ["-m", "verides", "run", str(tmp_path / "spec.py"), "--json", *map(str, options)]

    return line


def test_r11_a_cut_off_run_says_whose_waits_it_counts_and_shows_the_unfinished():
    model = queue(vd.Sequence(values=[2] * 5, then=1000), 3)
    cut = run(model, until=10.5).snapshot
    found = vd.measures(model, cut)
    assert (found["arrived"].mean, len(cut.state)) == (5, 3)
    assert (found["wait of finishers"].mean, found["wait of finishers"].count) == (0.5, 2)
    assert (found["wait"].mean, found["wait"].count) == (1.0, 3)
    followed = vd.measures(model, vd.advance(model, cut, until=100).snapshot)
    assert (followed["wait"].mean, followed["wait"].count) == (2.0, 5)


def test_r12_utilization_counts_the_job_in_service_up_to_the_end_and_no_further():
    model = queue(vd.Sequence(values=[2, 6, 100]), vd.Sequence(values=[3, 6]))
    assert measured(model, until=10)["busy"].mean == 0.5


def test_r17_all_events_at_the_stop_time_run_once_and_the_clock_ends_there():
    model = scripted(*[vd.schedule(note, n, after=t) for n, t in enumerate((10, 10, 10, 10.5))])
    first = run(model, until=10).snapshot
    assert (first.time, first.state) == (10, ((10, 0), (10, 1), (10, 2)))
    second = vd.advance(model, first, until=11).snapshot
    assert (second.time, second.state) == (11, (*first.state, (10.5, 3)))


def test_r18_a_run_never_passes_the_requested_time_and_takes_new_inputs_there():
    model = scripted(vd.schedule(note, "planned", after=30))
    paused = run(model, until=4).snapshot
    assert (paused.time, paused.state, len(paused.calendar)) == (4, (), 1)
    changed = vd.inject(model, paused, vd.schedule(note, "new"))
    assert vd.advance(model, changed).snapshot.state == ((4, "new"), (30, "planned"))


def test_r20_a_tie_has_the_same_winner_every_time():
    def claim(owner, now, sender):
        return owner or sender, []

    def ready(s, now):
        return "ready", []

    start = [vd.schedule(claim, sender, after=100) for sender in ("a", "b")]
    by_order = vd.Model(initial=None, events=[claim], start=start)
    assert {final_state(by_order, seed=7) for _ in range(50)} == {"a"}

    grab = vd.when(lambda s, k: s == "ready", lambda s, now, k: ("ab"[k], []), over=2)
    by_lot = vd.Model(initial=None, events=[ready, grab], start=[vd.schedule(ready, after=100)])
    assert len({run(by_lot, seed=7) for _ in range(50)}) == 1


def test_r21_ten_tenths_tie_with_one():
    def tick(log, now):
        return (*log, (now, "tick")), [vd.schedule(tick, after=0.1)]

    start = vd.schedule(tick, after=0.1), vd.schedule(note, "one", after=1)
    log = final_state(scripted(*start, events=[tick]), until=1)
    assert sum(time < 1 for time, _ in log) == 9
    assert log[9:] == ((1, "one"), (1, "tick"))


def test_r22_a_zero_delay_loop_stops_the_run_and_is_named():
    def work(s, now):
        items = 1 if now < 6 else 0
        return s, [vd.schedule(work, after=2 * items)]

    broken = violation_of(vd.Model(initial=0, events=[work], start=[vd.schedule(work)]), until=100)
    assert "no time progress at 6: work" in str(broken)


def test_r22_a_burst_of_ten_thousand_simultaneous_arrivals_runs():
    def arrive(n, now):
        return n + 1, []

    def coach(n, now):
        return n, [vd.schedule(arrive)] * 10_000

    model = vd.Model(initial=0, events=[coach, arrive], start=[vd.schedule(coach, after=6)])
    assert final_state(model, until=6) == 10_000


def counter(goal):
    def rise(n, now):
        return n + 1, [vd.schedule(rise, after=1)] if n < 4 else []

    claims = {"finished": lambda n: n == goal}
    return vd.Model(initial=0, events=[rise], start=[vd.schedule(rise, after=1)], at_end=claims)


def test_r25_a_terminal_state_ends_the_run_and_finished_differs_from_stuck():
    ended = run(counter(goal=5), until=50)
    assert (ended.snapshot.state, ended.snapshot.time, ended.stop) == (5, 50, vd.Stop.EMPTY)
    stuck = violation_of(counter(goal=6), until=50)
    assert (stuck.contract, stuck.time) == ("finished", 5)


def test_r26_gaps_and_services_are_independent_in_replication_0_of_seed_0():
    model = queue(vd.Exponential(rate=0.8), vd.Exponential(mean=1))
    # Wq = 4. Over n customers its standard error is about sqrt(1976 / n), by Daley's formula;
    # with one stream for both, the mean is near 1.4.
    wait = measured(model, seed=0, events=30_000)["wait"]
    assert wait.mean == pytest.approx(4, abs=4 * math.sqrt(1976 / wait.count))


def test_r26_no_two_streams_coincide_in_any_replication_of_any_seed():
    unit = vd.Exponential(mean=1)

    def look(s, now, *, gap=vd.draw(unit), service=vd.draw(unit)):
        return s, [vd.observe("gap", gap), vd.observe("service", service)]

    model = vd.Model(initial=0, events=[look], start=[vd.schedule(look)])
    firsts = {
        replication.measures[name].mean
        for seed in range(3)
        for replication in simulate(model, Experiment(until=1, reps=4, seed=seed)).replications
        for name in ("gap", "service")
    }
    assert len(firsts) == 3 * 4 * 2


FIRST_IDLE = """
from attrs import evolve, frozen
import verides as vd

@frozen
class Crew:
    idle: frozenset = frozenset({"ann", "bo", "cy", "di", "ed"})

def assign(s, now):
    worker = next(iter(s.idle))
    effects = [vd.observe(worker, now), vd.schedule(assign, after=1)]
    return evolve(s, idle=s.idle - {worker}), effects if len(s.idle) > 1 else effects[:1]

model = vd.Model(initial=Crew(), events=[assign], start=[vd.schedule(assign)])
"""


def test_r28_the_first_of_a_set_does_not_depend_on_the_hash_seed():
    shown = "for s in vd.increments(model, vd.start(model), 1, times=4): print(s.state)"
    traces = {python("-c", FIRST_IDLE + shown, PYTHONHASHSEED=seed) for seed in "123"}
    assert len(traces) == 1
    assert traces.pop().startswith("Crew(idle=frozenset({'cy', 'di', 'ed'}))")


def test_r28_nor_does_the_first_of_a_local_set_under_the_command(command):
    local = FIRST_IDLE.replace("iter(s.idle)", "iter({name for name in s.idle})")
    line = command(local, "--engine", "reference")
    first, *others = (json.loads(python(*line, PYTHONHASHSEED=seed))["measures"] for seed in "123")
    assert len(first) == 5
    assert others == [first, first]


def test_r30_a_lognormal_is_given_by_the_mean_and_sd_of_its_values():
    duration = vd.Lognormal(mean=10, sd=2)
    law = scipy.stats.lognorm(s=0.19804, scale=math.exp(2.28297))
    assert duration.ppf(0.9) == pytest.approx(law.ppf(0.9), rel=1e-4)
    found = delays(duration)
    assert is_near(found, 10)
    assert math.sqrt(found.variance) == pytest.approx(2, rel=0.06)


def test_r31_a_rate_cannot_be_taken_for_a_mean():
    with pytest.raises(vd.ModelError, match="mean=, rate="):
        vd.Exponential(4)
    assert vd.Exponential(mean=4) == vd.Exponential(rate=0.25)
    assert is_near(delays(vd.Exponential(rate=0.25)), 4)


@pytest.mark.parametrize("mean", [2, 200])
def test_r32_a_delay_that_can_be_negative_is_refused_at_its_first_use(mean):
    broken = violation_of(scripted(vd.schedule(note, 0, after=vd.Normal(mean=mean, sd=2))))
    assert (broken.contract, broken.time) == (CLOCK, 0)
    assert ".truncated(low=0)" in broken.detail


@pytest.mark.parametrize(("rule", "mean"), [("clipped", 2.167), ("truncated", 2.575)])
def test_r32_each_rule_for_negative_draws_has_its_own_mean(rule, mean):
    delay = getattr(vd.Normal(mean=2, sd=2), rule)(low=0)
    assert delay.mean == pytest.approx(mean, abs=5e-4)
    assert is_near(delays(delay), mean)


def test_r33_an_infinite_delay_is_unfinished_at_the_horizon():
    ended = run(scripted(vd.schedule(note, 0, after=math.inf)), until=50).snapshot
    assert (ended.time, ended.state, len(ended.calendar)) == (50, (), 1)


def test_r33_a_delay_of_nan_is_an_error():
    broken = violation_of(scripted(at={3: [vd.schedule(note, 0, after=math.nan)]}), until=50)
    assert (broken.contract, broken.time) == (CLOCK, 3)


def test_r35_memory_is_flat_in_the_number_of_customers(small_heap):
    model = queue(vd.Exponential(rate=0.8), vd.Exponential(mean=1))
    snapshot, objects = vd.start(model), []
    for events in (1000, 10_000):
        snapshot = vd.advance(model, snapshot, events=events).snapshot
        gc.collect()
        objects.append(sys.getallocatedblocks())
    assert objects[1] - objects[0] < 500  # One float kept for each customer would make 5,000.


MM1 = """
import verides as vd

def serve(now, since):
    return [vd.observe("wait", now - since), vd.schedule(finish, after=vd.Exponential(mean=1.0))]

def arrive(line, now):
    again = [vd.schedule(arrive, after=vd.Exponential(rate=0.8))]
    return line.push(now), again if line else again + serve(now, now)

def finish(line, now):
    _, rest = line.pop()
    return rest, serve(now, rest.peek()) if rest else []

model = vd.Model(initial=vd.Queue(), events=[finish, arrive], start=[vd.schedule(arrive)])
"""


@pytest.mark.skipif(not hasattr(os, "wait4"), reason="needs the peak memory of a child process")
@pytest.mark.slow
def test_r35_ten_million_customers_take_the_memory_of_a_hundred_thousand(command):
    def peak(customers):
        line = command(MM1, "--events", 2 * customers, "--engine", "native")
        with subprocess.Popen([sys.executable, *line], stdout=subprocess.PIPE) as child:
            wait = json.load(child.stdout)["measures"]["wait"]
            usage = os.wait4(child.pid, 0)[2]
        assert wait["mean"] == pytest.approx(4, abs=4 * math.sqrt(1976 / customers))
        return usage.ru_maxrss

    assert peak(10_000_000) < 1.15 * peak(100_000)


def test_r35_a_long_stream_keeps_no_old_draws():
    tracemalloc.start()
    for k in range(0, 10_000_000, streams.FULL_BLOCK):
        variate(0, 0, "gaps", streams.EXPONENTIAL, k)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 100_000  # the size of 100,000 draws


@pytest.mark.parametrize(
    "build",
    [
        lambda: vd.Discrete(chances={"a": 0.6, "b": 0.4, "c": 0.5}),
        lambda: vd.Discrete(values=["a", "b", "c"], chances=[0.6, 0.4, 0.5]),
        lambda: vd.Hyperexponential(chances=[0.6, 0.4, 0.5], means=[1, 2, 3]),
    ],
)
def test_r37_probabilities_that_sum_to_one_and_a_half_are_refused(build):
    with pytest.raises(vd.ModelError, match=r"1\.5"):
        build()


def test_r37_so_are_probabilities_computed_during_a_run():
    def branches(s):
        return vd.Discrete(chances={0: 0.6, 1: 0.4, 2: s})

    def route(s, now, *, to=vd.draw(branches)):
        return 0.5, [vd.schedule(route, after=1)]

    broken = violation_of(vd.Model(initial=0.0, events=[route], start=[vd.schedule(route)]))
    assert (broken.time, "1.5" in broken.detail) == (1, True)


def test_r37_the_command_refuses_them_as_bad_input(command):
    line = command("import verides as vd\nroute = vd.Discrete(chances={0: 0.6, 1: 0.4, 2: 0.5})")
    done = subprocess.run([sys.executable, *line], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "sum to 1.5" in done.stderr
