"""Time flows against the same models as bare events, and replications against SimPy.

    pip install simpy
    python benchmarks/flows.py [WORKLOAD ...]

The two sides take turns on one core, and each is given its least processor time.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import bare
import simpy_peer

import verides as vd
from verides.flow import Flow, Pool, Source

CENTRE = Path(__file__).parents[1] / "specs" / "treatment_centre.py"
MOST_OVER_BARE, LEAST_OVER_SIMPY = 1.5, 30
EVENTS, REPLICATIONS, DAY = 5_000_000, 1000, 1140


def line(rate, stations, units):
    names = [f"station{n + 1}" for n in range(stations)]
    steps = [Pool(name, units).use(vd.Exponential(mean=1)) for name in names]
    return Flow(Source("job", rate=rate).then(steps)), bare.line(rate, names, units)


def centre():
    model = vd.load(CENTRE).model
    return model, bare.treatment_centre(model.origin.sources[0].rate.values)


PAIRS = {
    "mm1": lambda: line(0.9, 1, 1),
    "mm100": lambda: line(90, 1, 100),
    "tandem": lambda: line(0.8, 10, 1),
    "centre": centre,
}


def timed(function):
    began = time.process_time()
    answer = function()
    return time.process_time() - began, answer


def best(runs, *functions):
    """The least time of each, with its answer."""
    turns = [[timed(function) for function in functions] for _ in range(runs)]
    return [min(side, key=lambda each: each[0]) for side in zip(*turns, strict=True)]


def against_bare(name, runs):
    """The two use the same streams, so every statistic must be equal."""

    def running(model):
        vd.run(model, events=1000, reps=1, engine="native")
        return lambda: vd.run(model, events=EVENTS, reps=1, engine="native").measures

    (ours, found), (theirs, expected) = best(runs, *map(running, PAIRS[name]()))
    wrong = any(found[measure] != expected[measure] for measure in expected)
    slow = ours / theirs > MOST_OVER_BARE
    print(
        f"{name}: {EVENTS / ours / 1e6:.1f} million events a second as a flow, "
        f"{EVENTS / theirs / 1e6:.1f} as bare events: {ours / theirs:.2f}x the time"
        + "; the answers differ" * wrong
        + f"; above {MOST_OVER_BARE}x" * slow
    )
    return wrong or slow


def against_simpy(runs):
    spec = vd.load(CENTRE)
    rates = spec.model.origin.sources[0].rate.values

    def in_verides():
        return vd.run(spec, reps=REPLICATIONS, until=DAY, engine="native", jobs=1).measures[
            "throughput"
        ]

    def in_simpy():
        return [
            simpy_peer.replicate(seed, rates, DAY)["throughput"] for seed in range(REPLICATIONS)
        ]

    first, _ = timed(in_verides)
    (ours, found), (theirs, values) = best(runs, in_verides, in_simpy)
    wrong = abs(found.mean - statistics.mean(values)) > 3 * found.half_width
    slow = theirs / ours < LEAST_OVER_SIMPY
    print(
        f"replications: {ours:.3f} s against SimPy's {theirs:.2f} s: {theirs / ours:.1f}x; "
        f"{first:.2f} s and {theirs / first:.1f}x with compiling; "
        f"throughput {found.mean:.1f} and {statistics.mean(values):.1f}"
        + "; the answers differ" * wrong
        + f"; below {LEAST_OVER_SIMPY}x" * slow
    )
    return wrong or slow


def main() -> int:
    known = ["replications", *PAIRS]  # That goes first, so that nothing is compiled before it.
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(known))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no workload is named {min(unknown)}: choose from {', '.join(known)}")
    runs = max(1, options.runs)
    failed = [
        against_bare(name, runs) if name in PAIRS else against_simpy(runs)
        for name in known
        if name in (options.names or known)
    ]
    return int(any(failed))


if __name__ == "__main__":
    sys.exit(main())
