"""Rows a second and peak memory of `verides audit`: python benchmarks/audit.py [ROWS]."""

import heapq
import os
import random
import subprocess
import sys
import tempfile
from itertools import count, islice
from pathlib import Path

ROOT = Path(__file__).parents[1]
FLOW = """
import verides as vd
from verides.flow import Flow, Pool, Source

model = Flow(Source("job", rate=0.5).then(Pool("mill").use(vd.Exponential(mean=1.5))))
"""


def queue():
    """One server, by Lindley's recursion: (time, job, what happens)."""
    chance, now, free, coming = random.Random(0), 0.0, 0.0, []
    for job in count():
        now += chance.expovariate(1 / 2)
        while coming and coming[0][0] <= now:
            yield heapq.heappop(coming)
        begins = max(now, free)
        free = begins + chance.expovariate(1 / 1.5)
        yield now, job, "arrives"
        heapq.heappush(coming, (begins, job, "starts"))
        heapq.heappush(coming, (free, job, "ends"))


def events():
    yield "time,event\n"
    names = {"arrives": "arrive", "ends": "finish"}
    yield from (f"{time:.6f},{names[word]}\n" for time, _, word in queue() if word in names)


def entities():
    yield "time,entity,event\n"
    yield from (f"{time:.6f},{job},{word}\n" for time, job, word in queue())


def main(rows):
    with tempfile.TemporaryDirectory() as folder:
        (flow := Path(folder, "flow.py")).write_text(FLOW)
        for spec, lines in ((ROOT / "specs/milling_cell.py", events), (flow, entities)):
            with (log := Path(folder, "log.csv")).open("w") as file:
                file.writelines(islice(lines(), rows + 1))
            command = [sys.executable, "-m", "verides", "audit", spec, log]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(child.pid, 0)
            assert status == 0, f"{spec} did not keep its log"
            rate = rows / (used.ru_utime + used.ru_stime)
            print(
                f"{spec.name}: {rate:,.0f} rows a CPU second, {used.ru_maxrss / 1024:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 1_000_000)
