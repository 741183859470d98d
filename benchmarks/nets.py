"""How soon a large net is simulating, what a firing costs, and how fast markings are explored.

    python benchmarks/nets.py [--sizes 50 500 5000] [--cards 5]

The simulated net is a ring of infinite-server stages, written as TOML. Each answer is checked.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from attrs import evolve

import verides as vd

START_WITHIN = 5.0
FIRINGS = 5_000_000
KANBAN = Path(__file__).parents[1] / "specs" / "kanban_net.py"


def ring(transitions: int) -> str:
    """Each stage serves at rate 1 and holds one token on average, so each fires at rate 1."""
    stages = transitions // 2
    lines = ["[place]", *(f"at{k} = 1\npast{k} = 0" for k in range(stages))]
    for k in range(stages):
        lines += [f'[transition.serve{k}]\ninputs = "at{k}"\noutputs = "past{k}"']
        lines += ["rate = 1\nservers = inf"]
        lines += [f'[transition.move{k}]\ninputs = "past{k}"\noutputs = "at{(k + 1) % stages}"']
    return "\n".join(lines)


def simulate(size: int, folder: Path) -> bool:
    path = folder / f"ring{size}.toml"
    path.write_text(ring(size))
    began, earlier = time.perf_counter(), sum(os.times()[2:4])
    command = ["run", str(path), "--events", "100000", "--engine", "native", "--json"]
    done = subprocess.run([sys.executable, "-m", "verides", *command], capture_output=True)
    whole, busy = time.perf_counter() - began, sum(os.times()[2:4]) - earlier
    assert json.loads(done.stdout)["events"] == 100_000, done.stderr

    spec, seconds = vd.load(path), {}
    for events in (1, 1, FIRINGS):
        began = time.process_time()
        measures = vd.run(spec, events=events, engine="native").measures
        seconds[events] = time.process_time() - began
    rates = [measures[f"throughput.serve{k}"].mean for k in range(size // 2)]
    assert abs(sum(rates) / len(rates) - 1) < 0.01
    each = (seconds[FIRINGS] - seconds[1]) / FIRINGS * 1e9
    print(f"{size:>6,} transitions: {whole:.2f} s ({busy:.2f} s busy), {each:.0f} ns a firing")
    return whole < START_WITHIN


def explore(cards: int) -> None:
    model = evolve(vd.load(KANBAN, cards=cards).model.origin, invariants={}).lowered()
    vd.explore(model, max_states=10_000)
    began = time.process_time()
    found = vd.explore(model)
    seconds = time.process_time() - began
    # Cells 1 and 4 hold their cards in any way, and cells 2 and 3 hold equally many free ones.
    inner = sum(math.comb(taken + 2, 2) ** 2 for taken in range(cards + 1))
    assert found.states == math.comb(cards + 3, 3) ** 2 * inner
    print(f"Kanban-{cards}: {found.states:,} markings, {found.edges:,} edges, {seconds:.2f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[50, 500, 5000])
    parser.add_argument("--cards", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        in_time = [simulate(size, Path(folder)) for size in options.sizes]
    explore(options.cards)
    return 0 if all(in_time) else 1


if __name__ == "__main__":
    sys.exit(main())
