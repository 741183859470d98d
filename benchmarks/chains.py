"""How long `verides solve` takes on two large chains, as a whole process.

    python benchmarks/chains.py [--cards 4] [--jobs 400]

The tandem queue has a product form, against which its answer and its stated error are checked.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

KANBAN = Path(__file__).parents[1] / "specs" / "kanban_net.py"
WORST_ERROR = 1e-8
STAGES = (("arrive", "room", "a", 0.99), ("move", "a", "b", 1.0), ("leave", "b", "room", 1.25))


def solve(*arguments: str) -> Any:
    earlier = sum(os.times()[2:4])
    command = [sys.executable, "-m", "verides", "solve", *arguments, "--budget", "600", "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    seconds, title = sum(os.times()[2:4]) - earlier, Path(arguments[0]).stem
    print(f"{title}: {found['states']:,} states, error {found['error']:.0e}, {seconds:.1f} s")
    assert found["error"] < WORST_ERROR
    return found["measures"]


def tandem(jobs: int) -> None:
    lines = [f"[place]\nroom = {jobs}\na = 0\nb = 0"]
    lines += [
        f'[transition.{name}]\ninputs = "{source}"\noutputs = "{target}"\nrate = {rate}'
        for name, source, target, rate in STAGES
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "tandem.toml").write_text("\n".join(lines))
        room = solve(str(path))["tokens.room"]
    present = np.arange(jobs + 1)
    shares = np.convolve(0.99**present, (0.99 / 1.25) ** present)[: jobs + 1]
    assert abs(jobs - room["mean"] - shares @ present / shares.sum()) <= room["error"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=400)
    options = parser.parse_args()
    solve(str(KANBAN), f"cards={options.cards}")
    tandem(options.jobs)
