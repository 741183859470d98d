"""Which files are specs that the user means pytest to run. None is run in order to tell."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest

_ENDINGS = (".py", ".toml", ".pnml", ".xml", ".tapn", ".apnml")
_OF_PYTEST = ("conftest.py", "__init__.py", "pyproject.toml", "pytest.toml")
_SPEC_FOLDER = "specs"
# Not `ast`, since a spec with a syntax error must still be found, and its error told.
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from|import)[ \t]+([\w., \t]+)", re.M)
_TEST = re.compile(r"^(?:(?:async )?def test|class Test)", re.M)


class Scope:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._is_searched = cache(self._is_for_specs)
        self._listed: dict[Path, bool] = {}
        """What `verides_specs` lists, and whether by name, not by a pattern."""
        base = config.inipath.parent if config.inipath else config.rootpath
        for entry in config.getini("verides_specs"):
            is_name = (base / entry).exists()
            found = [entry] if is_name else sorted(glob.glob(entry, root_dir=base, recursive=True))
            if not found:
                raise pytest.UsageError(f"verides_specs lists {entry}, but {base} has no such path")
            for path in (_absolute(base, each) for each in found):
                self._listed[path] = is_name or self._listed.get(path, False)
        self._has_arguments = config.args_source is pytest.Config.ArgsSource.ARGS
        here = config.invocation_params.dir
        self._starts = {_absolute(here, each.partition("::")[0]) for each in config.args}

    def beyond_testpaths(self) -> Iterator[Path]:
        """What is listed, where a plain `pytest` in the root folder would not reach it."""
        if self._has_arguments or self._config.invocation_params.dir != self._config.rootpath:
            return
        for path in self._listed:
            is_covered = path in self._starts or any(
                folder in self._starts or folder in self._listed for folder in path.parents
            )
            if not is_covered and (path.is_dir() or self.holds(path)):
                yield path

    def holds(self, path: Path) -> bool:
        if self._listed.get(path):
            return True
        if not (self._listed or self._has_arguments) or path.suffix.lower() not in _ENDINGS:
            return False
        if path.name in _OF_PYTEST or self._is_test_module(path.name):
            return False
        if not any(each in self._listed for each in (path, *path.parents)):
            if not self._is_asked_for(path):
                return False
            if path.suffix.lower() == ".py" and not _imports_verides(path, path.parent, set()):
                return False
        from verides.notations.finding import is_spec

        return is_spec(path)

    def _is_asked_for(self, path: Path) -> bool:
        folders = self._starts.intersection(path.parents)
        return self._has_arguments and (
            path in self._starts or any(map(self._is_searched, folders))
        )

    def _is_for_specs(self, folder: Path) -> bool:
        """In a folder of ordinary tests, a model or a net is more likely their data."""
        if folder.name == _SPEC_FOLDER:
            return True
        if self._config.getoption("doctestmodules", False):
            return False
        passed_over = self._config.getini("norecursedirs")
        for _, folders, files in os.walk(folder):
            if any(map(self._is_test_module, files)):
                return False
            folders[:] = [f for f in folders if not any(fnmatch(f, each) for each in passed_over)]
        return True

    def _is_test_module(self, name: str) -> bool:
        patterns = (each.rpartition("/")[2] for each in self._config.getini("python_files"))
        return name.endswith(".py") and any(fnmatch(name, each) for each in patterns)


def defines_tests(path: Path) -> bool:
    return bool(_TEST.search(_content(path)))


def _imports_verides(path: Path, folder: Path, seen: set[Path]) -> bool:
    """Itself, or through the modules beside the spec."""
    seen.add(path)
    lines = " ".join(_IMPORT.findall(_content(path)))
    modules = {name.strip(".") for name in lines.replace(",", " ").split()}
    if any(name.partition(".")[0] == "verides" for name in modules):
        return True
    stems = (folder / name.replace(".", "/") for name in modules if name)
    files = (file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py"))
    return any(_imports_verides(file, folder, seen) for file in files if file not in seen)


def _content(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def _absolute(base: Path, path: str) -> Path:
    """With links left as they are, as pytest leaves them."""
    return Path(os.path.abspath(base / path))
