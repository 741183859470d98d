"""The limits of docs/limits.md at their edges, and the stopwatch on which budgets are read."""

import io
import math
import mmap
import sys
from _thread import get_ident
from types import SimpleNamespace

import pytest
from attrs import frozen

import verides as vd
from tests.kernel.rigs import note, run, scripted
from verides.kernel import advance, limits, stopwatch
from verides.kernel.firing import Firing

MB, GB = 2**20, 2**30


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.delenv("VERIDES_STEP_SECONDS", raising=False)
    monkeypatch.delenv("VERIDES_RUN_MB", raising=False)


def test_a_step_has_fifteen_seconds_unless_the_setting_says_otherwise(monkeypatch):
    assert limits.step_seconds() == 15
    for text, seconds in [("", 15), ("0.5", 0.5), ("inf", math.inf)]:
        monkeypatch.setenv("VERIDES_STEP_SECONDS", text)
        assert limits.step_seconds() == seconds


@pytest.mark.parametrize(
    ("machine", "ulimit", "setting", "allowed"),
    [
        (32 * GB, math.inf, "", 2 * GB),
        (2 * GB, math.inf, "", 256 * MB),
        (32 * GB, 3 * GB, "", GB),
        (32 * GB, 3 * GB, "1.5", 1536 * 1024),
        (32 * GB, 3 * GB, "inf", sys.maxsize),
    ],
)
def test_the_memory_of_a_run(monkeypatch, machine, ulimit, setting, allowed):
    monkeypatch.setattr(limits, "machine_bytes", lambda: machine)
    monkeypatch.setattr(limits, "address_space", lambda: ulimit)
    monkeypatch.setenv("VERIDES_RUN_MB", setting)
    assert limits.run_bytes() == allowed


@pytest.mark.parametrize(
    ("pages", "container", "total"),
    [(GB, "max\n", 4096 * GB), (GB, f"{GB}\n", GB), (8, f"{GB}\n", 32768), (None, "max", 16 * GB)],
)
def test_the_machine_has_no_more_than_its_container(monkeypatch, pages, container, total):
    facts = {"sysconf": {"SC_PHYS_PAGES": pages, "SC_PAGE_SIZE": 4096}.get} if pages else {}
    monkeypatch.setattr(limits, "os", SimpleNamespace(environ={}, **facts))
    monkeypatch.setattr(limits, "Path", lambda _: SimpleNamespace(read_text=lambda: container))
    assert limits.machine_bytes.__wrapped__() == total


@pytest.mark.parametrize(
    ("platform", "soft", "space"),
    [("linux", GB, GB), ("linux", -1, math.inf), ("win32", 1, math.inf)],
)
def test_the_address_space_is_the_soft_ulimit(monkeypatch, platform, soft, space):
    resource = SimpleNamespace(RLIMIT_AS=9, RLIM_INFINITY=-1, getrlimit={9: (soft, 7 * GB)}.get)
    monkeypatch.setitem(sys.modules, "resource", resource)
    monkeypatch.setattr(limits, "sys", SimpleNamespace(platform=platform))
    assert limits.address_space.__wrapped__() == space


def test_what_a_process_holds_is_read_as_each_system_tells_it(monkeypatch):
    def opened(path, mode):
        if path != "/proc/12/statm":
            raise FileNotFoundError(path)
        return io.BytesIO(b"900 70 30 1 0 60 0\n")  # The size, and then the resident pages.

    monkeypatch.setattr(limits, "open", opened, raising=False)
    monkeypatch.setattr(limits, "sys", SimpleNamespace(platform="linux"))
    assert (limits.resident_bytes(12), limits.resident_bytes(13)) == (70 * mmap.PAGESIZE, 0)
    usage = SimpleNamespace(RUSAGE_SELF=0, getrusage=lambda _: SimpleNamespace(ru_maxrss=5))
    monkeypatch.setitem(sys.modules, "resource", usage)
    limits.sys.platform = "darwin"
    assert limits.resident_bytes() == 5


def test_only_a_step_that_had_its_whole_time_is_a_runaway(monkeypatch):
    cut_short, endless = limits.overdue("`e`", None, 0.5), limits.overdue("`e`", "m.py:3", 15)
    assert str(cut_short) == "`e` had not returned when the budget ran out."
    assert str(endless).startswith("m.py:3: `e` has not returned after 15 s.")
    assert (type(cut_short), type(endless)) == (vd.LimitError, limits.Runaway)
    monkeypatch.setenv("VERIDES_RUN_MB", "2000")
    assert str(limits.overgrown("`e`", None)).startswith("`e` has outgrown 2,000 MB")
    assert str(limits.overgrown("`e`", "m.py:3")).startswith("m.py:3: `e` has outgrown")


def test_a_run_may_name_a_hundred_thousand_measures():
    limits.vet_measures(100_000, "x")
    with pytest.raises(limits.Runaway, match="over 100,000 measures, the newest being 'x'"):
        limits.vet_measures(100_001, "x")


@pytest.mark.parametrize("last", [vd.count("c"), vd.observe("c", 1)])
def test_counts_and_observations_share_that_limit(monkeypatch, last):
    monkeypatch.setattr(limits, "MOST_MEASURES", 2)
    allowed = [vd.count("a"), vd.observe("b", 1)] * 2
    assert run(scripted(at={1: allowed})).snapshot.events == 1
    with pytest.raises(limits.Runaway, match="the newest being 'c'"):
        run(scripted(at={1: [*allowed, last]}))


def sizes_up_to(last, *rises):
    return [last - sum(rises[k:]) for k in range(len(rises) + 1)]


def test_only_a_large_calendar_that_still_grows_fast_is_refused(monkeypatch):
    limits.vet_calendar(1, sizes_up_to(500_000, 128, 128, 128, 128))
    limits.vet_calendar(1, sizes_up_to(600_000, 128, 128, 128))
    limits.vet_calendar(1, sizes_up_to(600_000, 128, 127, 128, 128, 128))
    for earlier in (0, 128):
        with pytest.raises(vd.LimitError, match=r"grown to 500,001 events by time 2\.5\."):
            limits.vet_calendar(2.5, sizes_up_to(500_001, earlier, 128, 128, 128, 128))
    monkeypatch.setenv("VERIDES_RUN_MB", "inf")
    limits.vet_calendar(1, sizes_up_to(600_000, 128, 128, 128, 128))


def test_a_run_looks_at_its_calendar_as_it_goes(monkeypatch):
    def split(n, now):
        return n, [vd.schedule(split, after=1)] * 2

    monkeypatch.setattr(limits, "MOST_PENDING", 10)
    monkeypatch.setattr(limits, "_STEEP_RISE", 4)
    monkeypatch.setattr(advance, "_EVENTS_PER_PULSE", 4)
    with pytest.raises(vd.LimitError, match="grown to 21 events"):  # At the fifth look.
        run(vd.Model(initial=0, events=[split], start=[vd.schedule(split)]), events=50)


def test_more_timers_than_the_memory_holds_are_refused_before_they_start(monkeypatch):
    monkeypatch.setenv("VERIDES_RUN_MB", "200")
    limits.vet_timers("e", MB)
    with pytest.raises(vd.LimitError, match=r"`e` would run 1,048,577 delays .* in 200 MB"):
        limits.vet_timers("e", MB + 1)
    monkeypatch.setenv("VERIDES_RUN_MB", "0.001")
    limits.vet_timers("e", 1000)
    timed = vd.when(lambda s: True, lambda s, now: (s, []), after=1, degree=1001)
    with pytest.raises(vd.LimitError, match="would run 1,001 delays"):
        vd.start(vd.Model(initial=0, events=[timed]))


@frozen
class Desk:
    line: vd.Queue
    served: int = 0


@frozen
class Bank:
    desk: Desk
    log: tuple


def test_a_run_that_outgrows_the_memory_names_what_is_longest(monkeypatch):
    monkeypatch.setenv("VERIDES_RUN_MB", "64")
    bank = Bank(Desk(vd.Queue([1, 2])), (0,) * 1001)
    assert list(limits.lengths(bank)) == [("desk.line", 2), ("log", 1001)]
    assert list(limits.lengths("abc")) == [("the state", 3)]
    model = vd.Model(initial=bank, events=[note], start_time=3)
    told = str(Firing(model.plan, vd.start(model), None).outgrown())
    assert told.startswith("the run has outgrown 64 MB at time 3, and `log` holds 1,001 items.")
    assert "3, and the calendar holds 2,000 events." in str(limits.outgrown(3, 2000, [("a", 1500)]))
    assert "at time 3. Something" in str(limits.outgrown(3, 1000, []))


@pytest.fixture
def clocks(monkeypatch):
    clocks = SimpleNamespace(wall=100, work=5)
    clocks.monotonic, clocks.process_time = lambda: clocks.wall, lambda: clocks.work
    monkeypatch.setattr(stopwatch, "time", clocks)
    return clocks


@pytest.mark.parametrize(("work", "counted"), [(4, 4), (0, 2), (30, 16)])
def test_work_counts_for_no_more_than_the_wall_and_no_less_than_an_eighth(clocks, work, counted):
    with stopwatch.counting_work():
        assert stopwatch.on_the_wall(3) == 3
        clocks.wall, clocks.work = 116, 5 + work
        with stopwatch.counting_work():
            assert stopwatch.now() == 100 + counted
        assert stopwatch.now(get_ident()) == 100 + counted
        assert stopwatch.now(get_ident() + 1) == 116
        assert stopwatch.on_the_wall(3) == 3 * 16 / counted
    assert (stopwatch.now(), stopwatch.on_the_wall(3)) == (116, 3)


def test_the_pace_is_known_from_the_first_fraction_of_a_second(clocks):
    with stopwatch.counting_work():
        clocks.wall, clocks.work = 101, 5.25
        assert stopwatch.on_the_wall(3) == 12
