"""How often the default 95% intervals of `vd.run` cover the truth, over many seeds.

The truth comes from the formulas for M/M/1, for a Jackson network and for M/G/1. The cases with a
heavy tail are slow, and run only if they are named.
"""

import argparse
import sys
import time
from collections import Counter

import verides as vd
from verides.flow import Network, Station

LEAST_COVERAGE = 0.93


def queue(load):
    truth = {"Wq": load / (1 - load), "W": 1 / (1 - load), "L": load / (1 - load)}
    truth |= {"Lq": load**2 / (1 - load), "utilization": load}
    return vd.load("M/M/1", arrival_rate=load, service_rate=1), truth


def network():
    """Jobs come at rate 1 and a fifth go round again, so cut sees 1.25 and each branch half."""
    stations = [
        Station("cut", vd.Exponential(rate=1.6), arrivals=1),
        Station("mill", vd.Exponential(rate=1)),
        Station("drill", vd.Exponential(rate=0.75)),
    ]
    routes = {"cut": {"mill": 0.5, "drill": 0.5}, "mill": {"cut": 0.2}, "drill": {"cut": 0.2}}
    loads = {"cut": 1.25 / 1.6, "mill": 0.625, "drill": 0.625 / 0.75}
    present = {f"{name}.L": load / (1 - load) for name, load in loads.items()}
    return Network(stations, routes), present | {"W": sum(present.values())}


def general(load, service):
    """By Pollaczek and Khinchine, for a service whose mean is 1."""
    wait = load * (1 + service.variance) / (2 * (1 - load))
    return vd.load("M/G/1", arrival_rate=load, service=service), {
        "Wq": wait,
        "L": load * (wait + 1),
    }


def pareto(shape):
    from scipy import stats

    return vd.Scipy(stats.pareto(shape, scale=(shape - 1) / shape))


CASES = {
    "0.5": lambda: queue(0.5),
    "0.9": lambda: queue(0.9),
    "0.95": lambda: queue(0.95),
    "network": network,
}
HEAVY_CASES = {
    "lognormal2": lambda: general(0.5, vd.Lognormal(mean=1, sd=2)),
    "lognormal4": lambda: general(0.5, vd.Lognormal(mean=1, sd=4)),
    "lognormal8": lambda: general(0.3, vd.Lognormal(mean=1, sd=8)),
    "pareto3": lambda: general(0.5, pareto(3)),
    "pareto2.5": lambda: general(0.5, pareto(2.5)),
    "pareto2.2": lambda: general(0.5, pareto(2.2)),
}
EVERY_CASE = CASES | HEAVY_CASES


def coverage(case, seeds, **options):
    """By measure, the share of seeds that cover. No interval is a miss, but for a heavy tail."""
    source, truth = EVERY_CASE[case]()
    covered, reached, events, bare = Counter(), 0, 0, 0
    for seed in seeds:
        result = vd.run(source, seed=seed, jobs=1, **options)
        reached += result.choice.reached
        events += result.choice.spent
        bare += any(result.measures[name].low is None for name in truth)
        for name, value in truth.items():
            found = result.measures[name]
            is_given = found.low is not None
            covered[name] += found.low <= value <= found.high if is_given else case in HEAVY_CASES
    return {name: covered[name] / len(seeds) for name in truth}, reached, events, bare


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(EVERY_CASE))
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(EVERY_CASE):
        parser.error(f"no case is named {min(unknown)}: choose from {', '.join(EVERY_CASE)}")
    if options.seeds < 1 or options.first < 0:
        parser.error("give at least one seed, and none below 0")
    seeds, failed = range(options.first, options.first + options.seeds), False
    for case in options.cases or CASES:
        began = time.process_time()
        shares, reached, events, bare = coverage(case, seeds)
        seconds = (time.process_time() - began) / len(seeds)
        is_low = min(shares.values()) < LEAST_COVERAGE
        print(
            f"{case}: {', '.join(f'{name} {share:.1%}' for name, share in shares.items())}; "
            f"{reached:,} of {len(seeds):,} reached 5%, {bare:,} gave no interval; "
            f"{events / len(seeds) / 1e6:.1f} million events and {seconds:.2f} s a run"
            + f"; below {LEAST_COVERAGE:.0%}"
            * is_low,
            flush=True,
        )
        failed |= is_low
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
