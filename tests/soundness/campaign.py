"""The soundness campaign. Run it again to resume it, or to print its figures once more."""

import argparse
import math
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from tests.soundness.drafts import drafts
from tests.soundness.methods import METHODS
from tests.soundness.shards import records, run_shards
from tests.soundness.shrinking import shrunk
from tests.soundness.subjects import digest
from tests.soundness.traps import TRAPS
from tests.soundness.trials import try_draft, try_source

_DRAFTS_IN_A_SHARD = 500
_USUAL_YIELD = 0.8
"""The share of drafts that brute force decides and that are worth testing."""


def cases(size, every_method, shard):
    methods = METHODS if every_method else None
    for draft in drafts(shard, size):
        yield digest(draft.source), draft.source, partial(try_draft, draft, methods)


def run(folder, models, jobs, first, every_method):
    """Add shards until brute force has decided so many different models."""
    size = min(_DRAFTS_IN_A_SHARD, models)
    while (short := models - sum(each.get("complete", 0) for each in records(folder).values())) > 0:
        shards = range(first, first + math.ceil(short / _USUAL_YIELD / size))
        if all((folder / f"shard-{shard}.done").exists() for shard in shards):
            first = shards.stop
        else:
            run_shards(folder, partial(cases, size, every_method), shards, jobs)


def verdict_counts(tried):
    """For each method: its models, seconds, failures, and verdicts by evidence and by kind."""
    counts = defaultdict(Counter)
    for record in tried:
        for name, tally in record.get("methods", {}).items():
            counts[name].update(tally, models=1)
            for key in tally.keys() - {"seconds"}:
                counts[name][key.split()[0]] += tally[key]
        for failure in record.get("failures", ()):
            counts[failure["method"]][failure["kind"]] += 1
    return counts


def summary(logged):
    tried = [each for each in logged if "methods" in each]
    decided = [each for each in tried if each["complete"]]
    seconds, counts = sum(each.get("seconds", 0) for each in logged), verdict_counts(logged)
    yield (
        f"{len(decided):,} different models decided by brute force, with "
        f"{sum(each['states'] for each in decided):,} timed states, and "
        f"{len(tried) - len(decided):,} unbounded ones searched in part. "
        f"{seconds:,.0f} s of CPU, or {seconds / max(len(decided), 1):.3f} s a decided model.\n"
    )
    yield "| Method | Models | Proofs | Runs | Contradictions | Crashes | ms a model |"
    yield "|---" * 7 + "|"
    for name, count in counts.items():
        cells = [f"{count[key]:,}" for key in ("models", "proof", "run", "contradiction", "crash")]
        cost = 1000 * count["seconds"] / max(count["models"], 1)
        yield f"| {name} | {' | '.join(cells)} | {cost:.0f} |"
    total = sum(counts.values(), Counter())
    yield "\n| Kind | Proofs | Runs |\n|---|---|---|"
    for kind in sorted({key.split()[1] for key in total if " " in key}):
        yield f"| `{kind}` | {total[f'proof {kind}']:,} | {total[f'run {kind}']:,} |"
    yield "\n| Trap | Models |\n|---|---|"
    for trap in TRAPS:
        yield f"| {trap} | {sum(trap in each['tags'] for each in decided):,} |"


def shrink(path):
    """Print the least source that fails as this one does."""
    source = path.read_text(encoding="utf-8")
    if not (failures := try_source(source)["failures"]):
        raise SystemExit(f"{path} no longer fails")
    first = failures[0]

    def alike(source):
        found = try_source(source, {first["method"]: METHODS[first["method"]]})["failures"]
        return [each for each in found if each["name"] == first["name"]]

    source = shrunk(source, alike)
    print(f"{source}\n{first['method']}: {(alike(source) or failures)[0]['text']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20_000)
    parser.add_argument("--jobs", type=int, default=2, help="shards at a time")
    parser.add_argument("--first", type=int, default=0, help="the first shard, which is its seed")
    parser.add_argument("--every-method", action="store_true", help="on every model: far slower")
    parser.add_argument("--folder", type=Path, default=Path("build/soundness"))
    parser.add_argument("--shrink", type=Path, metavar="FAILURE", help="only shrink this file")
    options = parser.parse_args()
    if options.shrink:
        return shrink(options.shrink)
    run(options.folder, options.models, options.jobs, options.first, options.every_method)
    logged = list(records(options.folder).values())
    print(*summary(logged), sep="\n")
    if failed := sum(bool(each.get("failures")) for each in logged):
        raise SystemExit(f"{failed} models failed: see {options.folder}/failure-*.py")


if __name__ == "__main__":
    main()
