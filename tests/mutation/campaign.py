"""Mutation testing of verides/kernel by tests/kernel: `make kernel-mutants`.

It works on a copy in build/, on one core. A mutant is killed only if a test that passes without it
fails or hangs with it. Kills are kept by function, so a rerun tries what changed and what survived.
"""

import argparse
import ast
import gc
import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import pytest

from tests.mutation import forks
from tests.mutation.operators import mutants

TARGET = 0.95
SLOWEST_TEST = 0.4
"""Seconds, while traced. Slower tests take no part."""
KILLS, SURVIVORS = Path("../kills.jsonl"), Path("../survivors.txt")
LIBRARIES = ("numpy.random", "scipy.stats", "scipy.integrate", "scipy.optimize")


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, options, on_import):
        self.options, self.on_import = options, on_import
        self.costs, self.covering = {}, defaultdict(set)
        self.killers = defaultdict(Counter)
        self.score = 0.0

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self):
        with forks.Tracing() as tracing:
            self.on_collection = tracing.lines
            return (yield)

    def pytest_runtestloop(self, session):
        assert not session.testsfailed, "the tests cannot be collected"
        self.session, self.functions = session, forks.live_functions()
        gc.freeze()
        files = sorted(Path(forks.KERNEL).rglob("*.py"))
        self.trees = {str(file): ast.parse(file.read_text(encoding="utf-8")) for file in files}
        everyone = [mutant for file, tree in self.trees.items() for mutant in mutants(file, tree)]
        self.survey()
        self.judge([mutant for mutant in everyone if self.options.only in mutant.file])
        self.control(next(mutant for mutant in everyone if mutant.lines))
        return True

    def survey(self):
        for item in self.session.items:
            if item.get_closest_marker("skip") or hasattr(item.obj, "hypothesis"):
                continue
            for cost, lines in forks.forked(forks.surveyed, item, SLOWEST_TEST):
                self.costs[item.nodeid] = cost
                for line in lines:
                    self.covering[line].add(item.nodeid)
        print(f"{len(self.costs)} of {len(self.session.items)} tests take part", flush=True)

    def control(self, mutant):
        """With a change that changes nothing, every test must pass, by either way of loading."""
        for afresh in (False, True):
            tests = sorted(self.costs, key=self.costs.get)
            failed = forks.forked(self.attempt, mutant, mutant.unit, tests, math.inf, afresh)[-1]
            if failed:
                self.score = 0.0
                KILLS.unlink()
                pytest.exit(f"{failed} fails with no mutant, so the figures are void")

    def attempt(self, mutant, unit, tests, budget, afresh):
        if afresh:
            forks.forget_the_package(mutant, unit)
        else:
            forks.patch(mutant, unit, self.functions)
        yield from forks.trial(self.session, tests, self.costs, budget, afresh)

    def tests_of(self, file, lines):
        return set().union(*(self.covering[file, line] for line in lines))

    def users_of(self, file):
        return self.tests_of(file, range(self.trees[file].body[-1].end_lineno + 1))

    def tests_near(self, mutant):
        """For what runs on import: the unit's tests, or else those of its names and its class."""
        unit, nodes = mutant.unit, list(ast.walk(self.trees[mutant.file]))
        names = {n.id for n in ast.walk(unit) if type(n) is ast.Name and type(n.ctx) is ast.Store}
        lines = [n.lineno for n in nodes if getattr(n, "id", getattr(n, "attr", 0)) in names]
        if mutant.owner:
            lines += range(mutant.owner.lineno, mutant.owner.end_lineno + 1)
        own = self.tests_of(mutant.file, range(unit.lineno, unit.end_lineno + 1))
        return own or self.tests_of(mutant.file, lines) or self.users_of(mutant.file)

    def needs_import(self, mutant):
        """Whether it is too late to change the function, because importing has used it."""
        return (
            not mutant.lines
            or any((mutant.file, line) in self.on_import for line in mutant.lines)
            or (mutant.file, mutant.unit.body[-1].lineno) in self.on_import
            or "super()" in ast.unparse(mutant.unit)  # Without it, the closure would not fit.
        )

    def killer_of(self, mutant):
        tests = self.tests_of(mutant.file, mutant.lines)
        if self.needs_import(mutant):
            return self.first_to_fail(mutant, tests or self.tests_near(mutant), afresh=True)
        killer = self.first_to_fail(mutant, tests, afresh=False) if tests else None
        if not killer and any((mutant.file, n) in self.on_collection for n in mutant.lines):
            # It builds the tests' parameters, which were made before it was in place.
            killer = self.first_to_fail(mutant, self.users_of(mutant.file), afresh=True)
        return killer

    def first_to_fail(self, mutant, tests, afresh):
        # First those that killed its neighbours, then the module's own, and the cheapest first.
        proven, module = self.killers[mutant.unit], Path(mutant.file).stem
        order = sorted(
            tests,
            key=lambda test: (
                not proven[test],
                module not in test.partition("::")[0],
                afresh and test.partition("::")[0],
                self.costs[test],
            ),
        )
        told = forks.forked(
            self.attempt, mutant, mutant.applied(), order, self.options.budget, afresh
        )
        assert told, f"could not apply {mutant}"
        return told[-1]

    def judge(self, chosen):
        kept = {}
        if KILLS.exists() and not self.options.fresh:
            kept = dict(map(json.loads, KILLS.read_text(encoding="utf-8").splitlines()))
        present = {forks.IMPORT, *(item.nodeid for item in self.session.items)}
        tried, survived = Counter(), Counter()
        with (
            KILLS.open("w" if self.options.fresh else "a", buffering=1, encoding="utf-8") as kills,
            SURVIVORS.open("w", buffering=1, encoding="utf-8") as survivors,
        ):
            for mutant in chosen:
                killer = kept.get(mutant.key)
                if killer not in present and (killer := self.killer_of(mutant)):
                    print(json.dumps([mutant.key, killer]), file=kills)
                self.killers[mutant.unit][killer] += 1
                tried[mutant.file] += 1
                if not killer:
                    survived[mutant.file] += 1
                    print(mutant, file=survivors)
        for file, number in tried.items():
            print(f"{number - survived[file]:5} of {number:4}  {file}")
        killed = tried.total() - survived.total()
        self.score = killed / tried.total()
        print(f"{killed:,} of {tried.total():,} mutants killed: {self.score:.1%}")
        print(f"The survivors are listed in {SURVIVORS.resolve()}", flush=True)


def within_the_copy(options):
    for library in LIBRARIES:
        import_module(library)
    forks.keep_the_watchdog_asleep()
    with forks.Tracing() as tracing:
        package = import_module("verides")
        for module in walk_packages([forks.KERNEL], "verides.kernel."):
            import_module(module.name)  # Only what is loaded can be patched.
    assert Path(package.__file__).is_relative_to(Path.cwd()), "verides is not the copy"
    campaign, began = Campaign(options, tracing.lines), time.monotonic()
    flags = ["-qs", "--assert=plain", "-p", "no:cacheprovider", "-W", "ignore"]
    pytest.main([*flags, "tests/kernel"], plugins=[campaign])
    print(f"It took {time.monotonic() - began:.0f} s")
    return campaign.score < TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="mutate the files whose path holds this")
    parser.add_argument("--fresh", action="store_true", help="forget the kills of earlier runs")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of tests for a mutant")
    parser.add_argument("--folder", type=Path, default=Path("build/kernel-mutants"))
    parser.add_argument("--in-copy", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_copy:
        return within_the_copy(options)
    copy = options.folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    for folder in ("verides", "tests", "docs", "specs"):
        shutil.copytree(folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy("pyproject.toml", copy)
    settings = {
        "OPENBLAS_NUM_THREADS": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONHASHSEED": "0",
    }
    command = [sys.executable, "-m", __spec__.name, "--in-copy", *sys.argv[1:]]
    return subprocess.call(command, cwd=copy, env=os.environ | settings)


if __name__ == "__main__":
    sys.exit(main())
