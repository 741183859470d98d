"""Time verides against Cimba on one core, with every contract on, and check both answers.

    pip install cimba==0.9.6
    python benchmarks/simulate.py [WORKLOAD ...] [--peer-python PATH]

Each side compiles first. They then take turns, and each is given its least processor time.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import workloads

import verides as vd
from verides import native
from verides.kernel.advance import Limits


class Workload(NamedTuple):
    family: str
    width: int
    """Servers, stations or timers."""
    size: int
    """Customers, or events where there are none."""
    floor: float
    """The least ratio that passes."""


class Timing(NamedTuple):
    seconds: float
    answer: float


WORKLOADS = {
    "mm1": Workload("station", 1, 10_000_000, 3),
    "mm100": Workload("station", 100, 5_000_000, 2.5),
    "tandem": Workload("tandem", 10, 1_000_000, 2.5),
    "hold": Workload("hold", 10_000, 10_000_000, 3),
    "hold-million": Workload("hold", 1_000_000, 20_000_000, 3),
}
TOLERANCE = 0.03


def theory(family: str, width: int) -> float:
    """The mean time in the system, or the mean life of a timer."""
    if family != "station":
        return width / (1 - 0.8) if family == "tandem" else 1.0
    load, blocking = 0.9 * width, 1.0
    for servers in range(1, width + 1):  # Erlang's B formula, then his C
        blocking = load * blocking / (servers + load * blocking)
    return 1 + blocking / (1 - 0.9 * (1 - blocking)) / (width - load)


def verides_runs(workload: Workload) -> Iterator[Timing]:
    family, width, size, _ = workload
    if family == "hold":
        model, events = workloads.hold(width), size + width
    elif family == "tandem":
        model, events = workloads.tandem(0.8, width), size * (width + 1)
    else:
        model, events = workloads.station(0.9 * width, width), 2 * size

    def simulate(events: int) -> Timing:
        began = time.process_time()
        first = vd.start(model, seed=1)
        limits = Limits.of(model, first, None, events, None)
        last = native.load(model).advance(first, limits).snapshot
        if family == "hold":
            answer = last.time * width / size
        else:
            answer = vd.measures(model, last)["sojourn"].mean
        return Timing(time.process_time() - began, answer)

    simulate(100_000)  # compiles
    while True:
        yield simulate(events)


def cimba_runs(workload: Workload, python: str) -> Iterator[Timing]:
    script = Path(__file__).with_name("cimba_peer.py")
    command = [python, script, workload.family, str(workload.size), str(workload.width)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        while True:
            peer.stdin.write(b"\n")
            peer.stdin.flush()
            if not (line := peer.stdout.readline()):
                sys.exit(f"Cimba did not run. To install it: {python} -m pip install cimba==0.9.6")
            yield Timing(*json.loads(line))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has Cimba")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - WORKLOADS.keys():
        parser.error(f"no workload is named {min(unknown)}: choose from {', '.join(WORKLOADS)}")
    print(f"{'':13}{'millions a second':>18}{'':7}{'answer':>27}")
    print(
        f"{'workload':13}{'verides':>9}{'Cimba':>9}{'ratio':>7}{'verides':>9}{'Cimba':>9}   theory"
    )
    failed = False
    for name in options.names or WORKLOADS:
        workload = WORKLOADS[name]
        turns = zip(cimba_runs(workload, options.peer_python), verides_runs(workload), strict=True)
        sides = zip(*islice(turns, max(1, options.runs)), strict=True)
        (theirs, their_answer), (ours, our_answer) = map(min, sides)
        expected, millions = theory(workload.family, workload.width), workload.size / 1e6
        wrong = any(abs(found / expected - 1) > TOLERANCE for found in (our_answer, their_answer))
        slow = theirs / ours < workload.floor
        failed |= wrong or slow
        print(
            f"{name:13}{millions / ours:9.2f}{millions / theirs:9.2f}{theirs / ours:6.1f}x"
            f"{our_answer:9.3f}{their_answer:9.3f}{expected:9.3f}"
            + "  wrong answer" * wrong
            + f"  below {workload.floor}x" * slow,
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
