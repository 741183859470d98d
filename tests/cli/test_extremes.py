"""Absurd numbers, endless growth and bad cells each end in a refusal that names the cause."""

import math
import subprocess
import sys

import pytest

import verides as vd
from verides.flow import Flow, Pool, Source, delay, read_arrivals, when
from verides.kernel import limits
from verides.nets import Net, Transition


def ticking(effects):
    def tick(s, now):
        return s + 1, [vd.schedule(tick, after=vd.Exponential(mean=1.0)), *effects(s, tick)]

    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])


@pytest.mark.parametrize("setting", [{"reps": 1e300}, {"reps": 10**9}, {"events": 1e300}])
def test_a_count_that_no_run_could_reach_is_refused(setting):
    with pytest.raises(vd.ModelError, match="is over the limit of"):
        vd.Experiment(**setting)


def test_a_rate_at_the_end_of_the_floats_is_refused():
    model = Flow(Source("job", rate=1.7e308).then(delay(1)))
    with pytest.raises(vd.LimitError, match="no clock can carry"):
        vd.run(model, until=1, engine="reference")


def test_a_billion_timers_are_refused_before_any_starts():
    net = Net({"a": 10**9}, [Transition("t", "a", rate=1, servers=math.inf)])
    with pytest.raises(vd.LimitError, match="1,000,000,000 delays at once"):
        vd.run(net, until=1, engine="reference")


def test_the_reference_kernel_stops_a_calendar_that_keeps_growing(monkeypatch):
    monkeypatch.setattr(limits, "MOST_PENDING", 100)
    monkeypatch.delenv("VERIDES_RUN_MB", raising=False)
    model = ticking(lambda s, tick: [vd.schedule(tick, after=1)])
    with pytest.raises(vd.LimitError, match="the calendar has grown"):
        vd.run(model, events=10_000, reps=2, engine="reference")


@pytest.fixture
def ward(tmp_path):
    """The second to come, in row 4, has a negative stay."""
    file = tmp_path / "ward.csv"
    file.write_text("time,stay,chill\n1,2,-5\n9,2,-5\n4,-3,-5\n")
    arrivals = read_arrivals(file)
    source = Source("patient", times=arrivals.times, attributes=arrivals.attributes)
    return lambda step: vd.run(Flow(source.then(step)), until=20, engine="reference")


@pytest.mark.parametrize(
    "time", [lambda e, w: e.stay * 1.5, lambda e, w: vd.Exponential(mean=e.stay)]
)
def test_a_negative_cell_that_becomes_a_time_is_bad_input(ward, time):
    with pytest.raises(vd.ModelError, match=r"ward\.csv, row 4: `stay` is '-3'"):
        ward(Pool("bed", 1).use(time))


def test_a_negative_cell_that_is_never_a_time_is_data(ward):
    assert ward(when(lambda e, w: e.stay > 0, delay(lambda e, w: e.stay))).violation is None


def test_a_negative_time_that_no_cell_caused_is_the_models_fault(ward):
    with pytest.raises(vd.Violation, match="the clock never goes back"):
        ward(delay(lambda e, w: -1 if e.stay > 0 else 1))


def test_ctrl_c_while_the_package_loads_shows_no_traceback():
    script = (
        "import os, signal, sys, verides_command\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'attrs'"
        " and os.kill(os.getpid(), signal.SIGINT))\n"
        "verides_command.main()"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (-2, b"")


def test_a_loop_that_fills_the_memory_in_few_turns_is_named(monkeypatch):
    def hoard(s, now):
        kept = s
        while len(s) < 5:
            kept = (*kept[::-1], len(kept))
        return kept, []

    monkeypatch.setenv("VERIDES_RUN_MB", "16")
    model = vd.Model(initial=(0,), events=[hoard], start=[vd.schedule(hoard)])
    with pytest.raises(vd.LimitError, match=r"test_extremes\.py:\d+: .* without returning"):
        vd.run(model, until=1, engine="native")
