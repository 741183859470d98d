"""The pytest plugin: spec files as tests.

Every pytest in the environment loads it. So it lies outside `verides`, which it imports only
once it has met a file that may be a spec.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Generator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from pytest_verides.scope import Scope, defines_tests

_SCOPE = pytest.StashKey[Scope]()


class _AsWritten:
    """pytest rewrites the asserts in all that comes with a plugin. verides is to run as it is."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.partition(".")[0] == "verides" else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    sys.meta_path.insert(0, _AsWritten)
    early_config.add_cleanup(lambda: sys.meta_path.remove(_AsWritten))


def pytest_addoption(parser: pytest.Parser) -> None:
    budget = "seconds that the check of each spec may take (default: as `verides check`)"
    undecided = "`fail` (the default) or `skip` what is undecided or inconclusive"
    group = parser.getgroup("verides", "spec files as tests")
    group.addoption("--verides-budget", metavar="SECONDS", help=budget)
    group.addoption("--verides-undecided", metavar="fail|skip", help=undecided)
    parser.addini("verides_specs", "spec files, folders of them, or glob patterns", type="args")
    # pytest's own TOML table keeps a number's type, and older versions have no type for it.
    kind: Any = "float" if pytest.version_tuple >= (8, 4) else "string"
    parser.addini("verides_budget", budget, type=kind, default=None)
    parser.addini("verides_undecided", undecided, default="fail")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "verides: a test that comes from a spec file")
    config.option.verides_budget = _budget(config)
    config.option.verides_undecided = undecided = _setting(config, "verides_undecided")
    if undecided not in ("fail", "skip"):
        raise pytest.UsageError(f"verides_undecided is `fail` or `skip`, not {undecided!r}")


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    scope = config.stash[_SCOPE] = Scope(config)
    config.args += map(str, scope.beyond_testpaths())


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    others = yield
    if not parent.config.stash[_SCOPE].holds(file_path):
        return others
    from pytest_verides.nodes import SpecFile

    # pytest imports any Python file that is named, which would report a faulty spec twice.
    kept = [each for each in others if type(each) is not pytest.Module or defines_tests(file_path)]
    return [SpecFile.from_parent(parent, path=file_path), *kept]


def _setting(config: pytest.Config, name: str) -> Any:
    given = config.getoption(name)
    return config.getini(name) if given is None else given


def _budget(config: pytest.Config) -> float | None:
    try:
        given = _setting(config, "verides_budget")
        if given is not None and not 0 < float(given) < math.inf:
            raise ValueError(f"it is {given}")
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(
            f"verides_budget is a positive number of seconds: {error}"
        ) from None
    return None if given is None else float(given)
