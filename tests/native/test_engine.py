"""The engine as its callers meet it: caching, threads, progress and Ctrl-C."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import evolve

import verides as vd
from specs import milling_cell
from tests.native.twins import agree, natively
from verides import native
from verides.compiler import Unsupported
from verides.kernel.step import inject
from verides.native import passage

CELL = milling_cell.model()


def spin(n, now):
    while n >= 0:
        n = (n + 1) % 1000
    return n, []


SPINNING = vd.Model(initial=0, events=[spin], start=[vd.schedule(spin)])


@pytest.mark.parametrize("model", [CELL, SPINNING], ids=["between events", "inside an event"])
def test_ctrl_c_ends_an_endless_run(model):
    native.load(model)
    main = threading.main_thread().ident
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.pthread_kill, (main, signal.SIGINT)).start()
            natively(model)
    finally:
        signal.signal(signal.SIGINT, previous)
    agree(CELL, until=50)


def test_progress_is_told_the_time_and_the_events(monkeypatch):
    monkeypatch.setattr(passage, "_REPORT_EVERY", 0)
    reports = []
    run = natively(CELL, events=200_000, progress=lambda *report: reports.append(report))
    assert len(set(reports)) > 3 and reports == sorted(reports)
    assert reports[-1] == (run.snapshot.time, 200_000)
    assert run == natively(CELL, events=200_000)


def test_an_error_in_progress_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        natively(SPINNING, progress=lambda time, events: 1 / time)


def test_threads_share_an_engine():
    def replicate(number):
        return natively(CELL, vd.start(CELL, 1, number), until=100_000)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(replicate, range(8))) == list(map(replicate, range(8)))


def test_a_sweep_over_a_distribution_shares_machine_code():
    models = [milling_cell.model(mean_gap=gap) for gap in (2.0, 3.25)]
    assert len({native.load(model)._simulator.entry for model in models}) == 1
    assert agree(models[0], until=100) != agree(models[1], until=100)


def test_an_engine_is_kept_until_what_the_model_captured_changes():
    steps = [1]

    def grow(n, now):
        return n + steps[0], [vd.schedule(grow, after=1)]

    model = vd.Model(initial=0, events=[grow], start=[vd.schedule(grow)])
    assert native.load(model) is native.load(model)
    steps[0] = 5
    assert natively(model, events=3).snapshot.state == 15


def test_a_snapshot_that_the_model_alone_could_not_reach():
    def keep(held, now, *given):
        return (given[0] if given else held), []

    model = vd.Model(initial=0, events=[keep])
    assert agree(model, inject(model, vd.start(model), vd.schedule(keep, 2.5)))["state"] == "2.5"
    assert agree(model, evolve(vd.start(model), state=None), until=1)["state"] == "None"


def test_a_model_outside_the_subset_is_refused():
    def chat(n, now):
        return len(open(__file__).name), []

    with pytest.raises(Unsupported):
        native.load(vd.Model(initial=0, events=[chat], start=[vd.schedule(chat)]))
