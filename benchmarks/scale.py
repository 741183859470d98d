"""What a second core gives, and what a point of a long sweep costs.

    python benchmarks/scale.py [cores] [sweeps]

It fails if two cores give less than 1.8x, if a sweep compiles twice, or if any result differs.
"""

import sys
import time
from pathlib import Path

import verides as vd

SPECS = Path(__file__).parents[1] / "specs"
LEAST_GAIN, RUNS = 1.8, 3
POINTS, COMPARED = 1000, 10


def timed(work, **options):
    began = time.perf_counter()
    return work(**options), time.perf_counter() - began


def cores():
    queue = vd.load("M/M/1", arrival_rate=0.9, service_rate=1)
    rates = {"arrival_rate": "0.5..0.9:64"}
    works = {
        "128 replications": lambda jobs: vd.run(queue, events=1e6, reps=128, jobs=jobs),
        "64 points": lambda jobs: vd.sweep(queue, rates, events=1e6, reps=2, jobs=jobs),
    }
    vd.run(queue, events=1e6, reps=2, jobs=1)
    for name, work in works.items():
        runs = [(timed(work, jobs=1), timed(work, jobs=2)) for _ in range(RUNS)]
        one, two = (min(seconds for _, seconds in side) for side in zip(*runs, strict=True))
        print(f"{name}: {one:.2f} s on one core, {two:.2f} s on two, {one / two:.2f}x")
        yield all(alone == shared for (alone, _), (shared, _) in runs), f"{name} differ"
        yield one / two >= LEAST_GAIN, f"{name} gain less than {LEAST_GAIN}x"


def sweeps():
    length = {"events": 2000, "reps": 2, "jobs": 1}
    for source, fixed, name, values in (
        ("M/M/1", {"service_rate": 1}, "arrival_rate", "0.5..0.9"),
        (SPECS / "ward.toml", {}, "arrival_rate", "0.5..0.9"),
        (SPECS / "milling_cell.py", {}, "mean_gap", "2..4"),
    ):
        over = {name: f"{values}:{POINTS}", **{n: [value] for n, value in fixed.items()}}
        began = time.process_time()
        swept = vd.sweep(source, over, **length)
        each, began = (time.process_time() - began) / POINTS, time.process_time()
        chosen = swept.points[:: POINTS // COMPARED]
        alone = [vd.run(vd.load(source, **point.parameters), **length) for point in chosen]
        apart = (time.process_time() - began) / len(chosen)
        label = getattr(source, "name", source)
        print(
            f"{label}: {POINTS:,} points, {swept.compilations} compilation, {each * 1e3:.1f} ms a "
            f"point; {apart * 1e3:.0f} ms alone, {apart / each:.0f}x"
        )
        yield swept.compilations == 1 and not swept.failures, f"{label} did not compile once"
        yield [point.result for point in chosen] == alone, f"{label} differs from its points alone"


if __name__ == "__main__":
    parts = [{"cores": cores, "sweeps": sweeps}[name] for name in sys.argv[1:]] or [cores, sweeps]
    sys.exit("\n".join(fault for part in parts for holds, fault in part() if not holds) or None)
