"""A model that never returns, or grows without end, is stopped with a message."""

import inspect
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import verides as vd
from verides.kernel import limits, watchdog
from verides.kernel.places import nearby


def spin(n):
    while n >= 3: n = 3 + n * 7 % 11  # fmt: skip  # noqa: E701
    return n


LOOP = f"{nearby(__file__)}:{inspect.getsourcelines(spin)[1] + 1}"


def tick(n, now):
    return n + 1, [vd.schedule(tick, after=1)]


def hang(n, now):
    return spin(n) + 1, [vd.schedule(hang, after=1)]


def idle(n, now):
    return n, []


def started(event, *others, initial=0, **parts):
    return vd.Model(initial=initial, events=[event, *others], start=[vd.schedule(event)], **parts)


HANGING = started(hang)
PLACES = {
    "`hang`": HANGING,
    "`idle`": started(tick, vd.when(lambda n: spin(n) < 0, idle)),
    "`fine`": started(tick, invariants={"fine": lambda n: spin(n) >= 0}),
}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("VERIDES_STEP_SECONDS", "0.04")
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.01)


@pytest.fixture
def cramped(monkeypatch):
    """Each look finds that the process has grown by a megabyte."""
    sizes = iter(range(0, 2**40, 2**20))
    monkeypatch.setenv("VERIDES_RUN_MB", "4")
    monkeypatch.setattr(limits, "resident_bytes", lambda: next(sizes))
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.01)


def stopped(act):
    with pytest.raises(vd.LimitError) as caught:
        act()
    return str(caught.value)


@pytest.mark.parametrize("engine", ["native", "reference"])
@pytest.mark.parametrize("name", PLACES)
def test_an_endless_loop_is_named_with_its_line(impatient, name, engine):
    message = stopped(lambda: vd.run(PLACES[name], until=9, engine=engine))
    assert message.startswith(f"{LOOP}: {name} has not returned after 0.04 s")


@pytest.mark.parametrize(
    "act",
    [
        lambda: vd.run(HANGING, until=9, reps=4, jobs=2, engine="reference"),
        lambda: vd.check(HANGING),
        lambda: vd.trace(HANGING),
        lambda: list(vd.event_log(HANGING, until=9)),
        lambda: vd.audit(HANGING, [{"time": time, "event": "hang"} for time in range(9)]),
        lambda: vd.Simulation(HANGING).advance(9),
    ],
    ids=["workers", "check", "trace", "log", "audit", "Simulation"],
)
def test_whatever_runs_the_model_meets_the_limit(impatient, act):
    assert stopped(act).startswith(f"{LOOP}: `hang` has not returned")


def test_a_simulation_on_another_thread_is_stopped_and_can_still_be_read(impatient):
    simulation = vd.Simulation(HANGING, engine="reference")
    with ThreadPoolExecutor(1) as pool:
        assert "`hang`" in stopped(pool.submit(simulation.advance, 9).result)
    assert (simulation.state, simulation.time) == (3, 2)


def test_a_condition_is_watched_too(impatient):
    simulation = vd.Simulation(started(tick), engine="reference")
    assert "the condition" in stopped(lambda: simulation.advance(condition=lambda n: spin(n) < 0))


def test_a_model_that_swallows_the_interruption_gives_no_result(impatient):
    def stubborn(n, now):
        try:
            spin(3)
        except BaseException:
            n = -1
        return n, []

    assert "`stubborn`" in stopped(lambda: vd.trace(started(stubborn)))


def test_a_loop_at_the_top_of_a_spec_is_placed(impatient, tmp_path):
    (spec := tmp_path / "spec.py").write_text("n = 0\nwhile True: n += 1\n")
    message = stopped(lambda: vd.load(spec))
    assert message.startswith(f"{nearby(spec)}:2: loading {spec} has not returned")


def test_the_limit_is_on_each_step_and_not_on_the_run(monkeypatch):
    def slow(n, now):
        end = time.thread_time() + 0.02
        while time.thread_time() < end:
            pass
        return n + 1, [vd.schedule(slow, after=1)]

    monkeypatch.setenv("VERIDES_STEP_SECONDS", "0.1")
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.01)
    assert vd.run(started(slow), events=10, engine="reference").events == 10


def test_the_kernels_own_work_on_many_timers_does_not_count(impatient):
    timers = [vd.schedule(idle, after=vd.Uniform(low=1, high=2))] * 15_000
    simulation = vd.Simulation(vd.Model(initial=0, events=[idle], start=timers), engine="reference")
    assert len(simulation.snapshot.calendar) == 15_000


def test_a_growing_calendar_is_named_on_the_reference_kernel(cramped):
    def split(n, now):
        return n, [vd.schedule(split, after=1)] * 2

    model = vd.Model(initial=0, events=[split], start=[vd.schedule(split)] * 2000)
    message = stopped(lambda: vd.run(model, until=1e6, engine="reference"))
    assert "the run has outgrown 4 MB" in message
    assert "the calendar holds" in message


def test_a_loop_that_fills_the_memory_is_named(cramped):
    assert stopped(lambda: vd.trace(HANGING)).startswith(f"{LOOP}: `hang` has outgrown 4 MB")


def test_a_compiled_loop_that_fills_the_memory_is_named(monkeypatch):
    def hoard(n, now):
        items = []
        while n == 0:
            items.append(now)
        return len(items), []

    monkeypatch.setenv("VERIDES_RUN_MB", "100")
    message = stopped(lambda: vd.run(started(hoard), until=1, engine="native"))
    assert "`hoard` has outgrown 100 MB" in message


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_ever_new_measures_are_refused(monkeypatch, engine):
    def note(n, now):
        return n + 1, [vd.schedule(note, after=1), vd.observe(f"job {n}", 1.0)]

    monkeypatch.setattr(limits, "MOST_MEASURES", 50)
    message = stopped(lambda: vd.run(started(note), engine=engine))
    assert "over 50 measures, the newest being 'job 50'" in message


@pytest.mark.parametrize("where", ["the state", "an argument"])
def test_an_integer_that_squares_itself_is_refused(where):
    def square(n, now, x=2):
        n, x = (n * n, x) if where == "the state" else (n, x * x)
        return n, [vd.schedule(square, x, after=1)]

    message = stopped(lambda: vd.run(started(square, initial=2), until=99, engine="reference"))
    assert message.startswith(f"{where} holds an integer of over 1,048,576 bits")


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan"])
def test_a_bad_setting_is_refused(monkeypatch, text):
    monkeypatch.setenv("VERIDES_STEP_SECONDS", text)
    assert "set it to a positive number" in stopped(limits.step_seconds)
