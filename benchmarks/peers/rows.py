"""What is compared: each row's two sides, its floor and goal, and the answer to expect."""

import csv
import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import spin
from .processes import PROJECT, Failed, Meter, RanOut

PROGRAMS = Path(__file__).with_name("programs")
VERIDES = (sys.executable, "-m", "verides")
NO_BUDGET = ("--budget", 1e6)
"""The meter keeps the time, for both sides alike."""
WORST_ERROR, STORM_PRECISION = 1e-8, 1e-6
LARGE_NET, TOO_LARGE = 10**6, 10**8
KANBAN_PARTS = 3.64640733886427
"""In cell 1, with four cards. By power iteration on a generator built from Kronecker products."""


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    peer: str
    floor: float
    goal: float
    ours: Callable[[Meter], float]
    """Makes one run, checks its answer and gives the seconds that count."""
    theirs: Callable[[Meter, str], float]
    """Likewise, given the peer's program."""
    count: int = 0
    """The customers or events, where a rate is shown and start-up is left out."""
    memory: tuple[float, float] | None = None
    """The floor and the goal for the peer's peak memory over ours."""
    always_repeats: bool = False
    """Since much of a first turn may go to writing Python's bytecode."""


def require(what: str, found: float, expected: float, within: float = 0) -> None:
    if not abs(found - expected) <= within:
        raise Failed(f"wrong answer: {what} is {found}, not {expected} within {within:.2g}")


def stay(family: str, width: int) -> float:
    """The mean time in the system, or the mean life of a timer."""
    if family in ("tandem", "hold"):
        return width / (1 - 0.8) if family == "tandem" else 1.0
    load, blocking = 0.9 * width, 1.0
    for servers in range(1, width + 1):  # Erlang's B formula, then his C
        blocking = load * blocking / (servers + load * blocking)
    return 1 + blocking / (1 - 0.9 * (1 - blocking)) / (width - load)


def require_stay(found: float, family: str, width: int, size: int) -> None:
    """Within four standard errors for M/M/1 at load 0.9, which is the noisiest of the models."""
    expected = stay(family, width)
    require("the mean stay", found, expected, expected * 4 * 20 / math.sqrt(size))


def simulation(
    name: str, title: str, peer: str, bars: tuple[float, float], family: str, width: int, size: int
) -> Row:
    def timed(meter: Meter, python: str, program: str, *options: str) -> float:
        printed = meter.run(python, PROGRAMS / program, family, width, size, *options)
        found = json.loads(printed)
        require("the number done", found["done"], size, size / 100)
        require_stay(found["stay"], family, width, size)
        return found["seconds"] * size / found["done"]

    engine = "reference" if peer == "SimPy" else "native"
    return Row(
        name,
        title,
        peer,
        *bars,
        ours=lambda meter: timed(meter, sys.executable, "in_verides.py", engine),
        theirs=lambda meter, python: timed(meter, python, f"in_{peer.lower()}.py"),
        count=size,
    )


def first_result(size: int) -> Row:
    def ours(meter: Meter) -> float:
        queue = ("M/M/1", "arrival_rate=0.9", "service_rate=1")
        printed = meter.run(*VERIDES, "run", *queue, "--until", size / 0.9, "--reps", 1, "--json")
        require_stay(json.loads(printed)["measures"]["W"]["mean"], "station", 1, size)
        return meter.seconds

    def theirs(meter: Meter, python: str) -> float:
        printed = meter.run(python, PROGRAMS / "in_cimba.py", "station", 1, size, "cold")
        require_stay(json.loads(printed)["stay"], "station", 1, size)
        return meter.seconds

    title = f"A first result: M/M/1, {size:,} customers"
    return Row("first", title, "Cimba", 2, 4, ours, theirs, always_repeats=True)


def steady_state(
    name: str,
    title: str,
    spec: tuple[object, ...],
    constants: str,
    states: int,
    free: tuple[str, int],
    expected: tuple[float, float],
) -> Row:
    """The measure is how many of a place's `free` tokens are away. `expected` has its own error."""
    (place, tokens), (value, rounding) = free, expected

    def ours(meter: Meter) -> float:
        found = json.loads(meter.run(*VERIDES, "solve", *spec, *NO_BUDGET, "--json"))
        measure = found["measures"][f"tokens.{place}"]
        require("the number of states", found["states"], states)
        require("the stated error", found["error"], 0, WORST_ERROR)
        require("the mean", tokens - measure["mean"], value, measure["error"] + rounding)
        return meter.seconds

    def theirs(meter: Meter, python: str) -> float:
        printed = meter.run(python, PROGRAMS / "in_storm.py", PROGRAMS / f"{name}.sm", constants)
        found = json.loads(printed.splitlines()[-1])  # Storm's warnings come first.
        require("the number of states", found["states"], states)
        require("the mean", found["mean"], value, value * STORM_PRECISION + rounding)
        return meter.seconds

    return Row(name, f"Steady state: {title}", "Storm", 2, 5, ours, theirs)


def jobs_in_tandem(load: float, faster: float, room: int) -> float:
    """By the product form."""
    weights = [
        math.fsum(load**jobs / faster**second for second in range(jobs + 1))
        for jobs in range(room + 1)
    ]
    return math.fsum(jobs * weight for jobs, weight in enumerate(weights)) / math.fsum(weights)


def state_space(folder: Path, published: dict[str, Any]) -> Row:
    net, states = folder / published["file"], int(published["states"])
    edges = int(published["edges"])

    def ours(meter: Meter) -> float:
        printed = meter.run(*VERIDES, "explore", net, *NO_BUDGET, "--json", passing=(0, 3))
        if not (found := json.loads(printed))["complete"]:
            raise RanOut(f"room ({found['stopped_by']})")
        require("the number of states", found["states"], states)
        require("the number of edges", found["edges"], edges)
        return meter.seconds

    def theirs(meter: Meter, _: str) -> float:
        found = spin.count(meter, net, int(published["max_tokens_place"]), states)
        require("the number of states", found[0], states)
        require("the number of edges", found[1], edges, edges // 10**7)  # It prints eight digits.
        return meter.seconds

    return Row(net.stem, f"{net.stem}, {states:,} states", "SPIN", 4, 10, ours, theirs, 0, (1, 2))


def nets(folder: Path, least: int = LARGE_NET) -> list[Row]:
    """The contest's nets with more states than `least`, those with the fewest edges first."""
    published = csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines())
    chosen = [each for each in published if least < float(each["states"]) < TOO_LARGE]
    return [state_space(folder, each) for each in sorted(chosen, key=lambda e: int(e["edges"]))]


MILLION = 10**6
QUICK = [
    first_result(100_000),
    simulation("mm1", "M/M/1, customers", "Cimba", (4, 6), "station", 1, 10 * MILLION),
    simulation("mm100", "M/M/100, customers", "Cimba", (2.5, 4), "station", 100, 5 * MILLION),
    simulation("line", "Ten stations in line, customers", "Cimba", (2.5, 4), "tandem", 10, MILLION),
    simulation("timers", "10,000 timers, events", "Cimba", (3, 6), "hold", 10_000, 10 * MILLION),
    simulation(
        "million", "1,000,000 timers, events", "Cimba", (3, 6), "hold", MILLION, 10 * MILLION
    ),
    *(
        simulation(name, f"Reference kernel: M/M/1 {how}", "SimPy", (0.5, 1), family, 1, 100_000)
        for name, how, family in (
            ("reference", "as plain events, customers", "events"),
            ("reference-string", "from its string, customers", "station"),
        )
    ),
    steady_state(
        "kanban",
        "Kanban, 4 cards",
        (PROJECT / "specs" / "kanban_net.py", "cards=4"),
        "t=4",
        states=454_475,
        free=("cell1.cards", 4),
        expected=(KANBAN_PARTS, 1e-13),
    ),
]
SLOW = [
    steady_state(
        "tandem",
        "tandem queue at load 0.99",
        (PROGRAMS / "tandem.toml",),
        "c=400,lam=0.99",
        states=401 * 402 // 2,
        free=("room", 400),
        expected=(jobs_in_tandem(0.99, 1.25, 400), 1e-12),
    )
]
