"""Check the Model Checking Contest's formulas and deadlock answers against the published ones.

python benchmarks/contest.py [--budget SECONDS] [--nets FOLDER] [NAME ...]
"""

import argparse
import csv
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

NETS = Path(__file__).parents[2] / "shared" / "nets" / "contest"
TRUTH = {"proved": "true", "violated": "false"}


def checked(net: Path, budget: float, *options: str) -> tuple[dict[str, dict[str, str]], float]:
    """Each property by name, and the seconds that the whole process took."""
    command = [sys.executable, "-m", "verides", "check", str(net), "--budget", str(budget)]
    began = time.perf_counter()
    done = subprocess.run([*command, "--json", *options], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if not done.stdout:
        sys.exit(f"{net.name}: {done.stderr}")
    return {each["name"]: each for each in json.loads(done.stdout)["properties"]}, seconds


def score(title: str, found: dict[str, dict[str, str]], answers: dict[str, str]) -> Counter[str]:
    """Every property without a published answer is a built-in contract, and holds."""
    tally: Counter[str] = Counter()
    for name in {**found, **answers}:
        given = TRUTH.get(found[name]["verdict"])
        outcome = (
            "undecided" if not given else "right" if given == answers.get(name, "true") else "wrong"
        )
        tally[outcome] += name in answers or outcome != "right"
        if outcome != "right":
            print(f"{title}: {name} is {outcome}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the nets whose names contain one of these")
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--nets", type=Path, default=NETS)
    given = parser.parse_args()
    if not given.nets.is_dir():
        sys.exit(f"{given.nets} is not there. Name the contest's folder with --nets.")
    nets, formulas = (
        list(csv.DictReader((given.nets / name).read_text(encoding="utf-8").splitlines()))
        for name in ("expected.csv", "expected_properties.csv")
    )
    totals: dict[str, Counter[str]] = {"formulas": Counter(), "deadlock": Counter()}
    for row in nets:
        net = given.nets / row["file"]
        if given.names and not any(name in net.name for name in given.names):
            continue
        runs = [("deadlock", {"no deadlock": str(row["deadlock"] == "false").lower()}, [])]
        if row["properties"]:
            answers = {f["id"]: f["verdict"] for f in formulas if f["net"] == net.name}
            runs.append(
                ("formulas", answers, ["--properties", str(given.nets / row["properties"])])
            )
        for kind, answers, options in runs:
            found, seconds = checked(net, given.budget, *options)
            totals[kind] += (tally := score(net.stem, found, answers))
            methods = Counter(found[name]["method"] for name in answers)
            how = ", ".join(f"{count} {method}" for method, count in methods.most_common())
            share = f"{tally['right']}/{len(answers)}"
            print(f"{net.stem:30} {kind} {share:>5} {seconds:5.1f} s  {how}", flush=True)
    for kind, tally in totals.items():
        if tally:
            share = 1 - tally["undecided"] / tally.total()
            print(f"{kind}: {share:.1%} of {tally.total()} decided, {tally['wrong']} wrong")
    sys.exit(any(tally["wrong"] for tally in totals.values()))


if __name__ == "__main__":
    main()
