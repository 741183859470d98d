"""The watchdog's rules, with its thread, its clocks and the memory played by the test."""

import _thread
import ctypes
import inspect
import math
import os
import time
from types import SimpleNamespace

import pytest

import verides as vd
from verides.kernel import limits, stopwatch, watchdog

MB = 2**20
ME = _thread.get_ident
OVERDUE, OVERGROWN = "it has not returned after", "it has outgrown 100 MB"


class Host:
    """A step may take 2 s and a run 100 MB. The process holds 300 MB of the machine's 2,000."""

    def __init__(self):
        self.work, self.megabytes = 7.0, 300
        self.threads, self.sleeps, self.sent = [], [], []
        self.while_asleep = lambda: None

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        assert len(self.sleeps) < 100
        self.while_asleep()

    def look(self, seconds=0, megabytes=0):
        """One look, after so much more work and memory."""
        self.work += seconds
        self.megabytes += megabytes
        self.watch.look()
        if self.sent:
            thread, error = self.sent.pop()
            assert thread.value == ME()
            raise error.value

    def call(self, *looks, run=None, allowance=1):
        """How many of these looks a call passes after it is first seen, and what is said of it."""
        passed = 0

        def work(run):
            nonlocal passed
            self.look()
            for look in looks:
                if run:
                    run.scheduled += run.pace
                    run.events += run.firing
                self.look(*look)
                passed += 1

        try:
            watchdog.watched(lambda _: "it", allowance)(work)(run)
        except vd.LimitError as error:
            return passed, str(error)
        return passed, None


class Run(watchdog.Growing):
    def __init__(self, pace=0, firing=0):
        self.scheduled, self.pace = 0, pace
        self.events, self.firing = 0, firing

    def outgrown(self):
        return vd.LimitError("the whole run")


def let_the_real_thread_end():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watchdog, "_IDLE_LOOKS", 0)
        # A mutation campaign replaces this function, and then there is no thread.
        while watchdog._is_awake and inspect.isbuiltin(_thread.start_new_thread):
            time.sleep(0.01)


@pytest.fixture
def host(monkeypatch):
    let_the_real_thread_end()
    host = Host()
    threads = SimpleNamespace(get_ident=ME, start_new_thread=lambda *job: host.threads.append(job))
    interpreter = SimpleNamespace(PyThreadState_SetAsyncExc=lambda *sent: host.sent.append(sent))
    monkeypatch.setenv("VERIDES_STEP_SECONDS", "2")
    monkeypatch.setenv("VERIDES_RUN_MB", "100")
    monkeypatch.setattr(ctypes, "pythonapi", interpreter)
    monkeypatch.setattr(limits, "resident_bytes", lambda: host.megabytes * MB)
    monkeypatch.setattr(limits, "machine_bytes", lambda: 2000 * MB)
    monkeypatch.setattr(limits, "address_space", lambda: math.inf)
    monkeypatch.setattr(stopwatch, "now", lambda thread: 50.0)
    monkeypatch.setattr(watchdog, "_thread", threads)
    monkeypatch.setattr(watchdog, "time", host)
    monkeypatch.setattr(watchdog, "sys", SimpleNamespace(modules={}))
    monkeypatch.setattr(watchdog, "_processor_seconds", lambda thread: host.work)
    monkeypatch.setattr(watchdog, "_is_awake", False)
    monkeypatch.setattr(watchdog, "_calls", {})
    host.watch = watchdog._Watch()
    return host


def stopped_after(looks, words, outcome):
    return outcome[0] == looks and words in (outcome[1] or "")


def test_a_call_is_stopped_once_it_is_over_its_time(host):
    assert host.call([1], [0.9]) == (2, None)
    assert stopped_after(2, f"{OVERDUE} 2 s", host.call(*[[0.75]] * 9))
    assert stopped_after(7, f"{OVERDUE} 6 s", host.call(*[[0.75]] * 9, allowance=3))
    assert not watchdog._calls and not watchdog.complaints


def test_time_asleep_counts_an_eighth_unless_a_debugger_is_loaded(host, monkeypatch):
    monkeypatch.setenv("VERIDES_STEP_SECONDS", "0.13")  # The eleventh look comes after 1.1 s.
    assert stopped_after(9, OVERDUE, host.call(*[[]] * 20))
    watchdog.sys.modules["bdb"] = object()
    assert host.call(*[[]] * 20, [0.125]) == (21, None)


def test_all_of_the_time_may_be_used(host):
    watchdog.sys.modules["pydevd"] = object()
    assert stopped_after(2, OVERDUE, host.call([1], [1], [0.001]))


def test_each_event_of_one_call_has_its_own_time_and_memory(host):
    with watchdog.hurried(0):
        assert host.call(*[[3]] * 4, run=Run(firing=1)) == (4, None)
    assert stopped_after(1, "the whole run", host.call(*[[0, 60]] * 3, run=Run(firing=1)))


def test_the_time_starts_again_while_the_kernel_schedules(host):
    assert host.call(*[[3]] * 4, run=Run(pace=1)) == (4, None)
    assert stopped_after(1, OVERDUE, host.call([1.5], [1.5], run=Run()))
    stalled = Run()
    stalled.scheduled = 5
    assert stopped_after(1, OVERDUE, host.call([1.5], [1.5], run=stalled))


def test_once_a_budget_is_spent_a_call_has_only_a_moment(host):
    with watchdog.hurried(49):
        outcome = host.call(*[[0.2]] * 4, run=Run(pace=1))
    assert stopped_after(2, "it had not returned when the budget ran out", outcome)


def test_the_earliest_deadline_of_a_thread_holds(host):
    with watchdog.hurried(50):
        assert watchdog.patience(ME()) == 2
        with watchdog.hurried(49), watchdog.hurried(60):
            assert (watchdog.patience(ME()), watchdog.patience(ME() + 1)) == (0.5, 2)
        assert watchdog.patience(ME()) == 2
    assert ME() not in watchdog._deadlines


def test_a_call_that_fills_the_memory_is_blamed_itself(host):
    assert stopped_after(2, OVERGROWN, host.call((0, 50), (0, 50), (0, 1)))
    assert stopped_after(1, OVERGROWN, host.call((0, 200), (0, 1), allowance=2))
    assert stopped_after(0, OVERGROWN, host.call((0, 101), run=Run()))


def test_growth_over_many_calls_is_laid_to_their_run(host):
    run = Run()
    assert [host.call((0, 50), run=run)[1] for _ in range(3)] == [None, None, "the whole run"]
    assert stopped_after(0, OVERGROWN, host.call((0, 101), run=Run()))


def test_growth_between_runs_counts_only_once_half_the_memory_is_taken(host):
    host.megabytes = 1000
    assert host.call(run=Run()) == (0, None)
    host.megabytes = 1001
    assert host.call(run=Run()) == (0, "the whole run")
    assert host.call((0, 50)) == (1, None)
    assert stopped_after(0, OVERGROWN, host.call((0, 51)))
    host.watch = watchdog._Watch()  # What the process held before is not the model's.
    host.megabytes += 100
    assert host.call(run=Run()) == (0, None)


def test_the_complaint_names_the_line_that_was_reached(host):
    assert f"test_watchdog.py:{inspect.getsourcelines(Host.look)[1] + 8}: it" in host.call([3])[1]


@pytest.mark.parametrize("then", [lambda: "a result", lambda: 1 / 0])
def test_an_interruption_cannot_be_swallowed(host, then):
    @watchdog.watched(lambda name: name)
    def stubborn(name):
        host.look()
        with pytest.raises(watchdog.Stuck):
            host.look(3)
        return then()

    with pytest.raises(vd.LimitError, match="ann has not returned"):
        stubborn("ann")
    assert stubborn.__name__ == "stubborn"


def test_a_call_that_has_just_ended_is_left_alone(host):
    watchdog._calls["call"] = ME(), (None,), 1
    host.look()
    host.while_asleep = watchdog._calls.clear
    host.look(3)
    assert host.sleeps == [0] and not watchdog.complaints


def test_the_clock_of_a_thread_that_has_ended_is_not_read(host, monkeypatch):
    read = []

    def processor_seconds(thread):
        read.append(thread)
        watchdog._calls.pop("second", None)
        return 0

    monkeypatch.setattr(watchdog, "_processor_seconds", processor_seconds)
    watchdog._calls |= {"first": (1, (0,), 1), "second": (2, (0,), 1), "third": (3, (0,), 1)}
    host.look()
    assert read == [1, 3]


def test_one_thread_serves_every_call_and_leaves_after_an_idle_second(host):
    host.call(), host.call()
    ((watch, arguments),) = host.threads
    watch(*arguments)
    assert host.sleeps == [0.1] * 10
    host.call()
    assert len(host.threads) == 2


def test_the_thread_stays_while_there_are_calls_even_if_a_look_fails(host, monkeypatch):
    looks = []

    def look(self):
        looks.append(len(watchdog._calls))
        if len(looks) == 15:
            watchdog._calls.clear()
        raise MemoryError

    monkeypatch.setattr(watchdog._Watch, "look", look)
    watchdog._calls["call"] = ME(), (None,), 1
    watchdog._watch()
    assert looks == [1] * 15 + [0] * 10 and not host.threads


def test_a_call_that_comes_as_the_thread_leaves_gets_another(host, monkeypatch):
    class Late(dict):
        def __bool__(self):
            return not watchdog._is_awake

    host.call()
    monkeypatch.setattr(watchdog, "_calls", Late())
    watchdog._watch()
    assert len(host.threads) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_knows_that_the_thread_did_not_come_with_it(host):
    host.call()
    if not (child := os.fork()):
        os._exit(int(watchdog._is_awake))
    assert watchdog._is_awake and os.waitpid(child, 0)[1] == 0


def test_a_run_goes_on_where_no_thread_can_start(host):
    def refuse(*job):
        raise RuntimeError

    watchdog._thread.start_new_thread = refuse
    assert host.call([1]) == (1, None)


def test_a_bad_setting_is_told_to_the_caller_and_not_to_the_thread(host, monkeypatch):
    monkeypatch.setenv("VERIDES_RUN_MB", "plenty")
    with pytest.raises(vd.LimitError, match="VERIDES_RUN_MB is 'plenty'"):
        watchdog.watched(str)(abs)(1)


def test_a_forked_worker_keeps_its_own_call_and_starts_its_own_thread(host):
    host.call()
    watchdog._calls |= {"mine": (ME(), (None,), 1), "other": (ME() + 1, (None,), 1)}
    watchdog._forget_other_threads()
    host.call()
    assert list(watchdog._calls) == ["mine"] and len(host.threads) == 2


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_work_is_timed_by_thread_where_the_system_can(monkeypatch, platform):
    let_the_real_thread_end()
    clocks = SimpleNamespace(
        pthread_getcpuclockid={1: "clock"}.get,
        clock_gettime={"clock": 3}.get,
        process_time=lambda: 8,
    )
    monkeypatch.setattr(watchdog, "time", clocks)
    monkeypatch.setattr(watchdog, "sys", SimpleNamespace(platform=platform))
    assert watchdog._processor_seconds(1) == (3 if platform == "linux" else 8)
