"""Mutants of the correct specs. What a run can break must never be proved."""

import argparse
import re
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from attrs import evolve

import verides as vd
from tests.soundness.drafts import tags_of
from tests.soundness.methods import METHODS, hear
from tests.soundness.mutation import mutants
from tests.soundness.shards import records, run_shards
from tests.soundness.subjects import Subject, digest, imported
from tests.soundness.trials import trial
from verides.kernel.watchdog import hurried, watched

_SPECS = Path(__file__).parents[2] / "specs"
_BURST_LIMIT = 1000
"""A zero-delay loop shows sooner, and the prover still reasons as it does by default."""
_SEEDS, _EVENTS = 4, 300
_SECONDS_OF_RUNS = 5
_SEARCH_WORK = 3.0
PROVING = {name: METHODS[name] for name in ("simulation", "exploration", "induction, all attempts")}


def correct_specs():
    """Flows are left out: they spell out no events to mutate."""
    paths = [*_SPECS.glob("*.py"), *_SPECS.glob("faulty/*_repaired.py")]
    return {path.stem: path for path in sorted(paths) if "verides.flow" not in _whole(path)}


def mutants_of(name):
    """The source of each, with a first line that says where it comes from."""
    source = _whole(correct_specs()[name])
    with imported(source) as module:
        found = list(mutants(source, _built(module)))
    return [f"# {name}, {operator}, line {line}\n{text}" for operator, line, text in found]


def _whole(path):
    """A repair only imports its faulty spec and sets a switch, so the two become one text."""
    source = path.read_text(encoding="utf-8")
    if found := re.search(r"^import (\w+) as faulty$", source, re.MULTILINE):
        faulty = path.with_stem(found[1]).read_text(encoding="utf-8")
        return faulty + source[found.end() :].replace("faulty.", "")
    return source


def _built(module):
    model = module.model if isinstance(module.model, vd.Model) else module.model()
    return evolve(model, burst_limit=min(model.burst_limit, _BURST_LIMIT))


@watched(lambda *_: "a mutant")
def _subject(module, source):
    module.model = _built(module)
    return Subject(module, source, seeds=_SEEDS, events=_EVENTS)


def try_mutant(source, methods=PROVING):
    """Runs come first. Only if they break the mutant is there anything to ask of a proof."""
    with imported(source) as module:
        try:
            with hurried(time.monotonic() + _SECONDS_OF_RUNS):
                subject = _subject(module, source)
            search = hear(METHODS["Hypothesis search"], subject.model, _SEARCH_WORK)
        except vd.ModelError:
            return {"tags": tags_of(source), "fate": "no model"}
        subject.graph.violated |= {each.name for each in search.verdicts() if each.counterexample}
        if not (broken := subject.broken()):
            return {"tags": subject.tags, "fate": "unbroken"}
        return trial(subject, methods, runs=False) | {"fate": "broken", "broken": sorted(broken)}


def cases(name):
    for source in mutants_of(name):
        yield digest(source), source, partial(try_mutant, source)


def summary(logged):
    counts = defaultdict(Counter)
    for record in logged:
        for row in (record.get("tags", ["", "unknown"])[1], "all"):
            count = counts[row]
            count.update([record.get("fate"), "mutants"], properties=len(record.get("broken", ())))
            count.update(failure["kind"] for failure in record.get("failures", ()))
            for tally in record.get("methods", {}).values():
                count["proofs"] += sum(n for key, n in tally.items() if key.startswith("proof"))
    seconds = sum(each.get("seconds", 0) for each in logged)
    yield f"{len(logged):,} mutants in {seconds:,.0f} s of CPU.\n"
    yield "| Change | Mutants | Broken | Properties broken | Proofs | Contradictions | Crashes |"
    yield "|---" * 7 + "|"
    keys = ("mutants", "broken", "properties", "proofs", "contradiction", "crash")
    for row in sorted(counts, key=lambda row: (row == "all", row)):
        yield f"| {row} | {' | '.join(f'{counts[row][key]:,}' for key in keys)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", help="such as milling_cell; by default, all")
    parser.add_argument("--jobs", type=int, default=2, help="specs at a time")
    parser.add_argument("--folder", type=Path, default=Path("build/mutants"))
    options = parser.parse_args()
    if unknown := set(options.specs) - set(correct_specs()):
        parser.error(f"there is no correct spec named {', '.join(sorted(unknown))}")
    run_shards(options.folder, cases, options.specs or list(correct_specs()), options.jobs)
    logged = list(records(options.folder).values())
    print(*summary(logged), sep="\n")
    if failed := sum(bool(each.get("failures")) for each in logged):
        raise SystemExit(f"{failed} mutants failed: see {options.folder}/failure-*.py")


if __name__ == "__main__":
    main()
