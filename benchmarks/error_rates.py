"""How often validation is wrong, either way: `make error-rates`.

Each seed validates an M/M/1 queue at load 0.75 with nothing stated, as `verides report` does. The
wrong model serves 3% slower or faster than its description says, and keeps every contract.
"""

import argparse
import time
from collections import Counter
from functools import cache, partial

import numpy as np
from attrs import evolve

import verides as vd
from verides.experiments import choose, simulate
from verides.notations.observed import error_in_sequence
from verides.validation.agenda import draw_up
from verides.validation.trials import try_out
from verides.validation.verdicts import worst

LOAD = 0.75
SAMPLES = ((200, 0.5), (1000, 0.5), (500, 0.75), (5000, 0.75), (5000, 0.9), (50_000, 0.9))
CASES = {
    "correct": (1.0, "pass"),
    "service 3% longer": (1.03, "fail"),
    "service 3% shorter": (0.97, "fail"),
}


@cache
def prepared(mean_service):
    """A queue that runs with this mean, and is described as having a mean of 1."""
    spec = vd.load("M/M/1", arrival_rate=LOAD, service_rate=1.0)
    actual = vd.load("M/M/1", arrival_rate=LOAD, service_rate=1 / mean_service).model
    model = evolve(actual, origin=spec.model.origin)
    return evolve(spec, model=model), choose(model, "native", None)


def verdict(mean_service, seed):
    """That of the comparisons. The proofs are the same for every seed, so they are left out."""
    spec, engine = prepared(mean_service)
    run = partial(simulate, spec.model, engine=engine)

    def extend(so_far, reps):
        return run(evolve(so_far.experiment, reps=reps), done=so_far.replications)

    (agenda,), _ = draw_up(spec, {"main": vd.Experiment(seed=seed)}, lambda _, each: run(each))
    return worst(try_out(spec.model, agenda, agenda.sampled, extend).verdicts).value


def waits(random, size, load):
    """Lindley's recursion, in its steady state from the first."""
    first = random.exponential(1 / (1 - load)) * (random.random() < load)
    walk = first + np.cumsum(random.exponential(size=size) - random.exponential(1 / load, size))
    return walk - np.minimum(0, np.minimum.accumulate(walk))


def of_observations(files=1000):
    random = np.random.default_rng(1000)
    for rows, load in SAMPLES:
        given = missed = 0
        for _ in range(files):
            sample = waits(random, rows, load)
            error, runs, _ = error_in_sequence(sample)
            given += bool(runs)
            missed += bool(runs and abs(sample.mean() - load / (1 - load)) > error)
        print(f"{rows:,} waits at load {load}: {given} of {files} got an interval, {missed} missed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    options = parser.parse_args()
    seeds, is_met = range(options.first, options.first + options.seeds), True
    for name, (mean_service, right) in CASES.items():
        began = time.process_time()
        found = Counter(verdict(mean_service, seed) for seed in seeds)
        tally = ", ".join(f"{found[each]} {each}" for each in ("pass", "inconclusive", "fail"))
        print(f"{name}: {tally} ({time.process_time() - began:.0f} s of CPU)", flush=True)
        is_met &= 100 * found[right] >= 99 * len(seeds)
    of_observations()
    raise SystemExit(not is_met)


if __name__ == "__main__":
    main()
