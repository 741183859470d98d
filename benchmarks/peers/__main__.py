"""Time verides beside its peers on one core, and check every answer.

Exits with 1 on a wrong answer, a floor that is not met, or a row that could not be measured.
"""

import argparse
import math
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from . import rows, table, tools
from .processes import PROJECT, Failed, Meter, RanOut, keep_to_one_core
from .rows import Row
from .table import Measured

PAGE = PROJECT / "docs" / "performance.md"
NETS = PROJECT.parent / "shared" / "nets" / "contest"
LONG_TURN = 8
"""Seconds. A side that takes longer runs once, as chance moves its time by little."""
GOALS, LEAST_PATIENCE = 10, 120
"""A peer is stopped once the ratio is so many times the goal, if it has had so many seconds."""


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add, names = made.add_argument, ", ".join(row.name for row in rows.QUICK + rows.SLOW)
    add("names", nargs="*", metavar="ROW", help=f"{names}; a net's name; or all of one peer's rows")
    add("--runs", type=int, default=3, help="turns for each side, of which the best counts")
    add("--seconds", type=float, default=900, help="the most that a side may take in one turn")
    add("--minutes", type=float, default=math.inf, help="the most that the whole run may take")
    add("--gigabytes", type=float, default=tools.memory_bytes() * 0.7 / 2**30, help="for a side")
    add("--nets", type=Path, default=NETS, help="the Model Checking Contest's, with expected.csv")
    add("--markdown", action="store_true", help="end with the table, hardware and versions")
    add("--write", action="store_true", help="put that in docs/performance.md")
    for peer in tools.PINNED:
        add(
            f"--{peer.lower()}", metavar="PYTHON", help=f"one that has {peer}; else it is installed"
        )
    return made


def chosen(names: list[str], folder: Path) -> list[Row]:
    """Cheap rows first. Smaller nets are run only by name."""
    has_nets = (folder / "expected.csv").is_file()
    usual = [*rows.QUICK, *(rows.nets(folder) if has_nets else []), *rows.SLOW]
    known = [*rows.QUICK, *(rows.nets(folder, 0) if has_nets else []), *rows.SLOW]
    no_nets = f"{folder} has no expected.csv. Name the contest's folder with --nets."
    if not names and not has_nets:
        print(f"SPIN's rows are left out: {no_nets}")
    wanted = set() if names else {row.name for row in usual}
    for name in names:
        found = {row.name for row in known if row.name.lower() == name.lower()}
        found |= {row.name for row in usual if row.peer.lower() == name.lower()}
        if not found:
            listed = ", ".join(row.name for row in usual)
            parser().error(
                f"no row is named {name}: choose from {listed}. {no_nets * (not has_nets)}"
            )
        wanted |= found
    return [row for row in known if row.name in wanted]


def turn(side: Callable[[Meter], float], deadline: float, gigabytes: float) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        meter = Meter(Path(folder), deadline, gigabytes * 2**30)
        try:
            return Measured(side(meter), meter.peak_bytes)
        except RanOut as what:
            return Measured(meter.seconds, meter.peak_bytes, ran_out=str(what))
        except Failed as why:
            return Measured(failure=str(why))


def measure(row: Row, program: str, deadline: float, given: argparse.Namespace) -> list[Measured]:
    """The sides take turns, so that a slow spell of the machine falls on both."""
    sides = [row.ours, lambda meter: row.theirs(meter, program)]
    best: dict[int, Measured] = {}
    longest = math.inf if row.always_repeats else LONG_TURN
    for _ in range(max(1, given.runs)):
        for index, side in enumerate(sides):
            earlier = best.get(index)
            if earlier and (earlier.failure or earlier.ran_out or earlier.seconds > longest):
                continue
            seconds = given.seconds
            if index:
                seconds = min(seconds, max(LEAST_PATIENCE, GOALS * row.goal * best[0].seconds))
            found = turn(side, min(deadline, time.monotonic() + seconds), given.gigabytes)
            if (
                not earlier
                or found.failure
                or (found.seconds < earlier.seconds and not found.ran_out)
            ):
                best[index] = found
    return [best[0], best[1]]


def main() -> int:
    given = parser().parse_args()
    if sys.platform != "linux":
        parser().error("this needs Linux, to hold each side to one core and watch its memory")
    selected = chosen(given.names, given.nets.absolute())
    programs, versions = {}, {}
    for peer in dict.fromkeys(row.peer for row in selected):
        try:
            programs[peer], versions[peer] = tools.find(peer, vars(given).get(peer.lower()))
        except tools.Missing as what:
            print(f"{peer} is missing: {what}")

    keep_to_one_core()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a side is stopped too.
    end, lines = time.monotonic() + 60 * given.minutes, []
    print(table.as_text(table.HEADINGS), flush=True)
    for place, row in enumerate(selected):
        # Later rows cost more, but earlier ones seldom need all of this share.
        share = (end - time.monotonic()) * 2 / (len(selected) - place + 1)
        if row.peer in programs:
            sides = measure(row, programs[row.peer], time.monotonic() + share, given)
            found = table.judged(row, *sides)
        else:
            found = [table.unmeasured(row, f"{row.peer} is missing")]
        print(*(table.as_text(line.cells) for line in found), sep="\n", flush=True)
        lines += found

    if given.markdown or given.write:
        markdown = table.as_markdown(lines, tools.setting(versions))
        print(f"\n{markdown}")
        if given.write:
            table.fill(PAGE, markdown)
    return int(not all(line.passed for line in lines))


if __name__ == "__main__":
    sys.exit(main())
