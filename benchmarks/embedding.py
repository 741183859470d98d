"""What a host pays to embed verides. Exits with 1 if a figure misses its target.

    python benchmarks/embedding.py

Times are the processor's. Lines without a target show the costs that are paid once or deferred.
"""

import gc
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

from attrs import frozen

import verides as vd
from verides.flow import Flow, Pool, Source

SPECS = Path(__file__).parents[1] / "specs"
misses = []


def show(what, figure, unit, most=None):
    is_miss = most is not None and figure > most
    target = "" if most is None else f"at most {most:g}{'  MISSED' * is_miss}"
    print(f"{what:<68}{figure:>10.3f} {unit:<3} {target}", flush=True)
    misses.extend([what] * is_miss)


def seconds(call, times=1, rounds=1):
    def once():
        began = time.process_time()
        for _ in range(times):
            call()
        return (time.process_time() - began) / times

    return min(once() for _ in range(rounds))


@frozen
class Backlog:
    waiting: vd.Queue[int]


def backlog(rate: float = 1.0):
    def serve(s, now):
        job, rest = s.waiting.pop()
        return Backlog(rest.push(job)), [vd.schedule(serve, after=vd.Exponential(rate=rate))]

    return vd.Model(initial=Backlog(vd.Queue([0])), events=[serve], start=[vd.schedule(serve)])


def importing():
    script = "import time; t = time.process_time(); import verides; print(time.process_time() - t)"
    taken = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5)]
    show("import verides", min(taken), "s", 0.25)


def advancing():
    for name, by in (("one_system/events.py", 15), ("call_centre.py", 0.75), ("kanban_net.py", 3)):
        sim, calls = vd.Simulation(SPECS / name), 0

        def short(sim=sim, by=by):
            sim.advance(by=by)
            return sim.time

        began = time.process_time()
        show(f"{name}: a short advance, at first", seconds(short, 200) * 1e6, "µs")
        while sim.engine != "native":
            short()
            calls += 1
        show(
            f"  until it went native, after {calls + 200:,} calls", time.process_time() - began, "s"
        )
        events, each = sim.events, seconds(short, 2000, 3)
        show(
            f"  then, for {(sim.events - events) / 6000:.1f} events and the time",
            each * 1e6,
            "µs",
            100,
        )
        sim.reset()
        sim.advance(by=50 * by)
        each = seconds(lambda sim=sim, short=short: (short(), sim.state), 100, 3)
        show("  with the state read as well", each * 1e6, "µs", 100)


def forking():
    costs = []
    for size in (10, 1_000_000):
        state = Backlog(vd.Queue(range(size)))
        sim = vd.Simulation.observed(backlog, state, pending=[vd.Event(0, "serve")])
        sim.advance(events=10)
        other = seconds(lambda sim=sim: sim.fork({"rate": 2.0}), 20, 3)
        costs.append((seconds(sim.fork, 1000, 5), other))
        show(f"a fork, {size:,} queued", costs[-1][0] * 1e6, "µs")
        show("  with another parameter", other * 1e6, "µs")
        sim.advance(events=3_000_000)
        show(
            f"  the first after a {sim.engine} advance, making the snapshot",
            seconds(sim.fork) * 1e3,
            "ms",
        )
    show("a fork at a million over one at ten", costs[1][0] / costs[0][0], "x", 1.5)
    show("  with another parameter", costs[1][1] / costs[0][1], "x", 1.5)


def memory():
    centre = vd.load(SPECS / "call_centre.py").model

    def same(k):
        vd.Simulation(centre, seed=k, engine="native").advance(5)

    def different(k):
        jobs = Source(f"job{k}", rate=1).then(Pool(f"desk{k}", 2).use(1.0))
        vd.Simulation(Flow(jobs)).advance(events=3)

    for what, run in (("one model", same), ("as many models", different)):
        run(0)
        tracemalloc.start()
        held = []
        for numbers in (range(10), range(10, 1000)):
            for k in numbers:
                run(k)
            gc.collect()
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        show(
            f"memory after 1,000 runs less that after 10, of {what}",
            (held[1] - held[0]) / 1e6,
            "MB",
            1,
        )


if __name__ == "__main__":
    parts = (importing, advancing, forking, memory)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    sys.exit(bool(misses))
