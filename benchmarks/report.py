"""How long `verides report` takes as a whole process, and how large its page is.

    python benchmarks/report.py [--repeats 3]

It fails if a target is missed, or if the repeats do not give the same bytes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nets import ring

MILLING = Path(__file__).parents[1] / "specs" / "milling_cell.py"
MOST_BYTES = 2_000_000


def reported(spec: Path, page: Path, hash_seed: int) -> tuple[float, float, bytes]:
    """The seconds on the clock and on the processors, and the page."""
    command = [sys.executable, "-m", "verides", "report", str(spec), "-o", str(page)]
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    began, earlier = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    whole, busy = time.perf_counter() - began, sum(os.times()[2:4]) - earlier
    if done.returncode:
        sys.exit(f"{spec.name} did not pass:\n{done.stdout}{done.stderr}")
    return whole, busy, page.read_bytes()


def meets(title: str, spec: Path, within: float, repeats: int, folder: Path) -> bool:
    runs = [reported(spec, folder / "page.html", repeat + 1) for repeat in range(repeats)]
    whole, busy, page = min(runs)
    targets = {
        f"over {within:g} s": whole < within,
        f"over {MOST_BYTES / 1e6:g} MB": len(page) < MOST_BYTES,
        "the pages differ": len({each for _, _, each in runs}) == 1,
    }
    missed = [target for target, is_met in targets.items() if not is_met]
    figures = f"{whole:5.1f} s, {busy:5.1f} s of CPU, {len(page) / 1e6:.2f} MB"
    print(f"{title:16}{figures}  {'MISSED: ' + ', '.join(missed) if missed else 'met'}")
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest is shown")
    repeats = max(1, parser.parse_args().repeats)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (net := folder / "ring.toml").write_text(ring(500))
        cases = (("Milling cell", MILLING, 5.0), ("500-place net", net, 60.0))
        outcomes = [meets(*case, repeats, folder) for case in cases]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
