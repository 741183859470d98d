"""How compiling and the cost of an event grow with the size of a table-driven model.

    python benchmarks/networks.py [CASE ...] [--sizes 10 200 2000]

Each answer is checked against theory. A run's times are the least processor time of a few runs.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import verides as vd
from verides import native
from verides.flow import Network, Station
from verides.kernel.advance import Limits

LOAD, ONWARD = 0.7, 0.8
TOLERANCE = 0.03


class Case(NamedTuple):
    model: vd.Model[Any]
    measure: str
    theory: float


def jackson(size: int, fan_out: int) -> Case:
    """Stations of one load, since each is fed by as many as it feeds."""
    strides = random.Random(1).sample(range(size), fan_out)
    routing = {
        f"s{at}": {f"s{(at + stride) % size}": ONWARD / fan_out for stride in strides}
        for at in range(size)
    }
    service = vd.Exponential(mean=LOAD)
    stations = [Station(name, service, arrivals=1 - ONWARD) for name in routing]
    return Case(Network(stations, routing), "L", size * LOAD / (1 - LOAD))


def ring(size: int, is_timed: bool) -> Case:
    """A Petri net as tables. Each philosopher takes two forks, eats, and puts them back."""
    seats = size // 2
    places = list(range(3 * seats))
    random.Random(1).shuffle(places)
    fork, thinking, eating = places[:seats], places[seats : 2 * seats], places[2 * seats :]
    hungry = [(thinking[at], fork[at], fork[at - 1]) for at in range(seats)]
    fed = [(eating[at],) for at in range(seats)]
    inputs, outputs = (*hungry, *fed), (*fed, *hungry)

    def is_enabled(s: Marking, transition: int) -> bool:
        return all(s.tokens[place] > 0 for place in inputs[transition])

    def fire(s: Marking, now: float, transition: int) -> vd.Outcome[Marking]:
        tokens = s.tokens
        for place in inputs[transition]:
            tokens = tokens.set(place, tokens[place] - 1)
        for place in outputs[transition]:
            tokens = tokens.set(place, tokens[place] + 1)
        return Marking(tokens), [vd.observe("taking", transition < seats)]

    after = vd.Exponential(mean=1) if is_timed else None
    full = {*fork, *thinking}
    model = vd.Model(
        initial=Marking(vd.Array(int(place in full) for place in range(len(places)))),
        events=[vd.when(is_enabled, fire, over=len(inputs), after=after)],
        invariants={"safe": vd.each(len(places), lambda s, place: s.tokens[place] <= 1)},
        averages={"tokens": vd.each(len(places), lambda s, place: s.tokens[place])},
    )
    return Case(model, "taking", 0.5)


class Marking(NamedTuple):
    tokens: vd.Array[vd.Count]


CASES: dict[str, Callable[[int], Case]] = {
    "sparse": lambda size: jackson(size, 3),
    "dense": lambda size: jackson(size, min(size, 200)),
    "net-timed": lambda size: ring(size, is_timed=True),
    "net-untimed": lambda size: ring(size, is_timed=False),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def row(name: str, size: int, events: int, runs: int) -> bool:
    building, (model, measure, theory) = timed(lambda: CASES[name](size))
    compiling, engine = timed(lambda: native.load(model))

    def simulate(events: int) -> float:
        first = vd.start(model, seed=1)
        last = engine.advance(first, Limits.of(model, first, None, events, None)).snapshot
        return vd.measures(model, last)[measure].mean

    overhead, _ = min(timed(lambda: simulate(1)) for _ in range(runs + 1))
    seconds, answer = min(timed(lambda: simulate(events)) for _ in range(runs))
    is_right = abs(answer / theory - 1) <= TOLERANCE
    print(
        f"{name:12}{size:6}{building:8.2f}{compiling:10.2f}{overhead * 1e3:11.1f}"
        f"{seconds / events * 1e9:12.0f}{answer:10.3f}{theory:10.3f}"
        + "  wrong answer"
        * (not is_right),
        flush=True,
    )
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 200, 2000])
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - CASES.keys():
        parser.error(f"no case is named {min(unknown)}: choose from {', '.join(CASES)}")
    native.load(jackson(2, 1).model)  # The first model also pays for starting LLVM.
    print("case          size  build s compile s  set-up ms  ns an event   answer    theory")
    rows = [
        row(name, size, options.events, max(1, options.runs))
        for name in options.names or CASES
        for size in options.sizes
    ]
    return int(not all(rows))


if __name__ == "__main__":
    sys.exit(main())
