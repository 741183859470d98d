"""Against a real scheduler and workers, which these tests start on loopback and end."""

import json
import os
import subprocess
import sys
import time

import pytest

import verides as vd

distributed = pytest.importorskip("distributed")

SCHEDULER = """
import asyncio, sys, distributed
async def main():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(port=0, scheduler_file=sys.argv[1], **local) as scheduler:
        await scheduler.finished()
asyncio.run(main())
"""
WORKER = """
import asyncio, sys, distributed, numpy
numpy.__version__ += sys.argv[2]
def guard(event, args):  # The client's folder is not there for this worker.
    if event == "open" and str(args[0]).startswith(sys.argv[3]):
        raise FileNotFoundError(args[0])
sys.addaudithook(guard)
async def main():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=1, **local) as worker:
        await worker.finished()
asyncio.run(main())
"""
SPEC = """
from pathlib import Path
import verides as vd
from helper import SCALE

def model(mean=1.0):
    gap = vd.Exponential(mean=mean * float((Path(__file__).parent / "data/gap.txt").read_text()))
    size = SCALE * float(Path("size.txt").read_text())

    def tick(s, now):
        return s + 1, [vd.observe("x", now * size), vd.schedule(tick, after=gap)]

    slow = {"slow": lambda s: mean < 50 or s < 3}
    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], invariants=slow)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path, written, monkeypatch):
    for name, text in (("helper.py", "SCALE = 3"), ("data/gap.txt", "2")):
        written(text, f"client/specs/{name}")
    written("5", "client/size.txt")
    written(SPEC, "client/specs/spec.py")
    monkeypatch.chdir(tmp_path / "client")
    started, note = [], written("", "elsewhere/empty").with_name("scheduler.json")

    def launch(program, *words):
        environment = os.environ | {"TMPDIR": str(note.parent)}
        command = [sys.executable, "-c", program, *map(str, words)]
        quiet = subprocess.DEVNULL
        started.append(subprocess.Popen(command, cwd=note.parent, env=environment, stderr=quiet))
        return started[-1]

    try:
        launch(SCHEDULER, note)
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        yield address, lambda suffix="": launch(WORKER, address, suffix, tmp_path / "client")
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results(cluster):
    """In a process of its own: Dask leaves threads behind, after which nothing here would fork."""
    address, add_worker = cluster
    workers = [add_worker(), add_worker()]
    command = [sys.executable, __file__, address, str(workers[0].pid)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdout.readline() == "equal\n"
            assert workers[0].wait(120) == -9
            add_worker(".other")
            assert client.wait(120) == 0
        finally:
            client.kill()


@pytest.mark.parametrize("address", ["", 8786, "no-port", ":8786"])
def test_there_is_no_default_address(address):
    queue = vd.load("M/M/1", arrival_rate=1, service_rate=2)
    with pytest.raises(vd.VeridesError, match="a scheduler is an address"):
        vd.run(queue, until=1, scheduler=address)


def as_client(address, victim):
    spec, killed = "specs/spec.py", []

    def kill_midway(share):
        if 0.1 < share < 1 and not killed:
            os.kill(victim, 9)
            killed.append(share)

    with distributed.Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2, timeout=120)
        length = {"events": 300, "reps": 64, "engine": "reference"}
        there = vd.run(spec, scheduler=address, progress=kill_midway, **length)
        assert killed
        assert there == vd.run(spec, jobs=1, **length)
        over = {"mean": [1.0, -1.0, 99.0, 2.0]}
        there = vd.sweep(spec, over, events=1000, reps=3, scheduler=watcher)
        assert [point.status for point in there] == ["ok", "refused", "violated", "ok"]
        assert there == vd.sweep(spec, over, events=1000, reps=3)
        assert there[0].result.engine == "native"
        print("equal", flush=True)
        watcher.wait_for_workers(2, timeout=120)
        with pytest.raises(vd.VeridesError, match=r"has verides \S+ and NumPy \S+\.other"):
            vd.run(spec, scheduler=address, **length)


if __name__ == "__main__":
    as_client(sys.argv[1], int(sys.argv[2]))
