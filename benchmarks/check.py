"""Time `verides check` as a whole process, and require that it proves everything.

    python benchmarks/check.py [CASE ...] [--repeat N]

Each case is given its least wall time, beside the processor time of that run. One run comes
first, to cache the bytecode as an installation does.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
_IMPORTS = f"""import sys
sys.path.insert(0, {str(ROOT)!r})
import verides as vd
from tests.checking.proof import twins
"""


class Case(NamedTuple):
    model: str
    """An expression, or the path of a spec."""
    limit: float
    """The most seconds that pass."""


CASES = {
    "milling": Case("specs/milling_cell.py", 2),
    "mm1": Case("twins.milling()", 2),
    "mm1000": Case("twins.milling(machines=1000)", 2),
    "line-indexed": Case("twins.indexed_line(size=40)", 10),
    "line-parts": Case("twins.composed_line(size=40)", 10),
    "line-events": Case("twins.line(size=40)", 10),
    "shop": Case("twins.shop(size=12)", 10),
}


def timed(spec: Path, cache: str) -> tuple[float, float, str]:
    command = [sys.executable, "-m", "verides", "check", str(spec), "--json", "--budget=120"]
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
    began, used = time.perf_counter(), _processor_time()
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    seconds = time.perf_counter() - began
    verdict = json.loads(done.stdout)["verdict"] if done.stdout else done.stderr
    return seconds, _processor_time() - used, verdict


def _processor_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        timed(ROOT / CASES["milling"].model, folder)
        for name in options.cases or CASES:
            model, limit = CASES[name]
            spec = ROOT / model
            if not model.endswith(".py"):
                spec = Path(folder) / "case.py"
                spec.write_text(f"{_IMPORTS}model = {model}\n", encoding="utf-8")
            runs = [timed(spec, folder) for _ in range(options.repeat)]
            (seconds, used, _), verdicts = min(runs), {verdict for *_, verdict in runs}
            passed = verdicts == {"proved"} and seconds < limit
            failures += not passed
            row = f"{name:14}{seconds:6.2f} s  processor {used:5.2f} s  limit {limit:2g} s"
            print(row, *verdicts, "ok" if passed else "FAILED", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
