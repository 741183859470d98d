"""Every feature at a usual size and at ten times that: CPU time, peak memory and their growth.

    python benchmarks/wide.py [PATTERN ...] [--through cli|python] [--seconds 15] [--keep FOLDER]

A pattern selects cases, as in 'check-*'. Each run is a process of its own, under a cap on time and
memory. The command line is timed whole, and Python from after `import verides`. It fails if a run
errs, meets a cap, leaves the native engine or ends without a pass, or if the time grows more than
twentyfold.
"""

import argparse
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import wide_inputs as inputs

MILLING = (Path(__file__).parents[1] / "specs" / "milling_cell.py").read_text()
MOST_GROWTH, MOST_BYTES = 20, 8 * 2**30
_SHORTFALLS = ("reference", "undecided", "inconclusive", "violated", "fail", "broken")
_IN_PYTHON = """import json, time, verides as vd
began = time.process_time()
result = {call}
told = {{key: str(getattr(result, key)) for key in ("engine", "verdict") if hasattr(result, key)}}
print(json.dumps(told | {{"cpu": time.process_time() - began}}))
"""


class Case(NamedTuple):
    name: str
    size: int
    unit: str
    files: dict[str, str | Callable[[int], str]]
    cli: str
    """The arguments, with `{n}` for the size. Empty where there is no such command."""
    python: str
    before: str = ""
    """A command that makes an input, and is not timed."""


class Timing(NamedTuple):
    cpu: float
    megabytes: float
    outcome: str
    is_sound: bool


def _notations() -> Iterator[Case]:
    for name, (write, suffix) in inputs.NOTATIONS.items():
        spec = f"model.{suffix}"
        for job, size, cli, python in (
            ("load", 100, "", "vd.load({})"),
            ("run", 5, "run {} --events 200000 --json", "vd.run({}, events=200000)"),
            ("check", 3, "check {} --budget 300 --json", "vd.check({}, budget=300)"),
            ("show", 10, "show {} -o out.svg --json", "vd.show({}, 'out.svg')"),
        ):
            cli, python = cli.format(spec), python.format(repr(spec))
            yield Case(f"{job}-{name}", size, "stations", {spec: write}, cli, python)


def _runs() -> Iterator[Case]:
    for name, size, unit, spec, write in (
        ("reneging", 1000, "waiting", "model.toml", inputs.reneging),
        ("preemption", 1000, "jobs", "model.toml", inputs.preemption),
        ("cancelling", 10_000, "timers", "model.py", inputs.cancelling),
        ("tables", 200, "names", "model.py", inputs.roads),
        ("sets", 30, "ids", "model.py", inputs.members),
    ):
        cli, python = f"run {spec} --events 1000000 --json", f"vd.run({spec!r}, events=1000000)"
        yield Case(name, size, unit, {spec: write}, cli, python)


def _others() -> Iterator[Case]:
    cell, timers = {"cell.py": MILLING}, {"model.py": inputs.cancelling}
    rates = "arrival_rate=0.8 service_rate=1"
    queue = "vd.load('M/M/{n}/{n}0', arrival_rate=0.8, service_rate=1)"
    for job, options, keywords in (
        ("run", " --events 200000", ", events=200000"),
        ("check", "", ""),
        ("solve", "", ""),
    ):
        cli = f"{job} M/M/{{n}}/{{n}}0 {rates}{options} --json"
        yield Case(f"{job}-kendall", 10, "servers", {}, cli, f"vd.{job}({queue}{keywords})")
    yield from (
        Case(
            "solve-flow", 20, "places",
            {"model.toml": lambda n: inputs.flow(2).replace("units = 2", f"units = 2\nroom = {n}")},
            "solve model.toml --json", "vd.solve('model.toml')",
        ),
        Case(
            "trace", 2000, "events", cell,
            "trace cell.py --events {n} -o out.csv",
            "vd.trace('cell.py', events={n}).save('out.csv')",
        ),
        Case(
            "log", 5000, "events", {"model.toml": inputs.flow(3)},
            "log model.toml --events {n} -o out.csv",
            "vd.event_log('model.toml', events={n}).save('out.csv')",
        ),
        Case(
            "audit", 2000, "rows", cell | {"log.csv": inputs.event_log},
            "audit cell.py log.csv --json", "vd.audit('cell.py', 'log.csv')",
        ),
        Case(
            "report-net", 25, "stations", {"model.toml": inputs.net},
            "report model.toml -o out.html --json", "vd.report('model.toml', 'out.html')",
        ),
        Case(
            "report-flow", 2, "stations", {"model.toml": inputs.flow},
            "report model.toml -o out.html --json", "vd.report('model.toml', 'out.html')",
        ),
        Case(
            "save", 10_000, "timers", timers,
            "run model.py --events 1000 --save out.json --json",
            "vd.run('model.py', events=1000, save='out.json')",
        ),
        Case(
            "resume", 10_000, "timers", timers,
            "run model.py --events 2000 --resume out.json --json",
            "vd.run('model.py', events=2000, resume='out.json')",
            before="run model.py --events 1000 --save out.json",
        ),
        Case(
            "arrivals", 100_000, "rows", {"model.toml": inputs.ARRIVALS, "data.csv": inputs.visits},
            "run model.toml --until {n}0 --json", "vd.run('model.toml', until={n}0)",
        ),
        Case(
            "observations", 100_000, "rows",
            {"model.toml": inputs.OBSERVATIONS, "data.csv": inputs.visits},
            "report model.toml -o out.html --json", "vd.report('model.toml', 'out.html')",
        ),
        Case(
            "sweep-rates", 20, "points", cell,
            "sweep cell.py mean_gap=2..3:{n} --until 1000 --reps 10 --json",
            "vd.sweep('cell.py', dict(mean_gap=[2 + k / {n} for k in range({n})]), "
            "until=1000, reps=10)",
        ),
        Case(
            "sweep-servers", 3, "points", cell,
            "sweep cell.py machines=1..{n} --until 1000 --reps 10 --json",
            "vd.sweep('cell.py', dict(machines=range(1, {n} + 1)), until=1000, reps=10)",
        ),
        Case(
            "replications", 2000, "runs", cell,
            "run cell.py --until 100 --warmup 0 --reps {n} --json",
            "vd.run('cell.py', until=100, warmup=0, reps={n})",
        ),
    )  # fmt: skip


CASES = [*_notations(), *_runs(), *_others()]


def _verides(arguments: str) -> list[str]:
    return [sys.executable, "-m", "verides", *shlex.split(arguments)]


def _timed(command: list[str], folder: Path, seconds: int) -> Timing:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as errors:
        child = subprocess.Popen(command, cwd=folder, stdout=out, stderr=errors, preexec_fn=cap)
        _, status, used = os.wait4(child.pid, 0)
    child.returncode = status = os.waitstatus_to_exitcode(status)
    cpu, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    printed, complaint = (folder / "stdout").read_text(), (folder / "stderr").read_text().strip()
    told = json.loads(printed) if printed.startswith("{") else {}
    if status < 0:
        return Timing(cpu, megabytes, "capped", False)
    if status and not told:
        return Timing(cpu, megabytes, complaint.rpartition("\n")[2][:100], False)
    outcome = told.get("verdict") or told.get("engine") or ""
    return Timing(told.get("cpu", cpu), megabytes, outcome, outcome not in _SHORTFALLS)


def _measured(case: Case, size: int, through: str, root: Path, seconds: int) -> Timing:
    (folder := root / f"{case.name}-{size}").mkdir(parents=True, exist_ok=True)
    for name, text in case.files.items():
        (folder / name).write_text(text if isinstance(text, str) else text(size))
    if case.before:
        _timed(_verides(case.before), folder, seconds)
    program = _IN_PYTHON.format(call=case.python.format(n=size))
    by_hand = _verides(case.cli.format(n=size))
    return _timed(by_hand if through == "cli" else [sys.executable, "-c", program], folder, seconds)


def _passes(case: Case, through: str, root: Path, seconds: int) -> bool:
    usual, large = (_measured(case, case.size * k, through, root, seconds) for k in (1, 10))
    growth = large.cpu / usual.cpu
    passed = usual.is_sound and large.is_sound and growth <= MOST_GROWTH
    cells = "".join(f"{each.cpu:7.2f} s{each.megabytes:6.0f} MB" for each in (usual, large))
    outcomes = ", ".join(dict.fromkeys([usual.outcome, large.outcome]))
    row = f"{case.name:22}{through:7}{case.size:7} {case.unit:9}{cells}{growth:7.1f}x  {outcomes}"
    print(row, "" if passed else "FAILED", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help=", ".join(case.name for case in CASES))
    parser.add_argument("--through", choices=["cli", "python"], help="by default both")
    parser.add_argument("--seconds", type=int, default=15, help="the cap on a process's CPU time")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs and outputs")
    options = parser.parse_args()
    cases = [c for c in CASES if any(fnmatch(c.name, p) for p in options.patterns or ["*"])]
    if not cases:
        parser.error("no case has such a name")
    print(f"{'case':22}{'through':8}{'usual size':16}{'usual':>18}{'ten times':>18}{'growth':>8}")
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [
            _passes(case, through, options.keep or Path(folder), options.seconds)
            for case in cases
            for through in ([options.through] if options.through else ["cli", "python"])
            if case.cli or through == "python"
        ]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
