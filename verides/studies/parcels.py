"""A spec and the files that it reads, packed for a machine that has none of them."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import site
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from attrs import evolve, frozen

from verides.files.recording import recording
from verides.kernel.advance import advance
from verides.kernel.errors import VeridesError
from verides.kernel.model import Model
from verides.kernel.step import start
from verides.notations.kendall import is_kendall
from verides.notations.spec import SpecError
from verides.studies.grids import Values
from verides.studies.points import LOADING
from verides.studies.recipes import Recipe

_SAMPLED_EVENTS = 200


@frozen
class Parcel:
    recipe: Recipe
    files: Mapping[str, bytes]
    """By their absolute paths on the client."""
    digests: Mapping[str, str]
    """Of all that the spec read, packed or not."""
    working_directory: str | None
    """If it read a file relative to that."""
    sample: tuple[Values, str] | None
    """Some parameters, and the `fingerprint` of the model that they give."""


def packed(recipe: Recipe, points: Iterable[Values]) -> Parcel:
    """With all that is read for any of these points."""
    if not isinstance(recipe.source, str | os.PathLike):
        raise SpecError("a cluster's workers build the model from its text: give a spec's path")
    is_file = not is_kendall(os.fspath(recipe.source))
    if is_file:
        recipe = evolve(recipe, source=os.path.abspath(recipe.source))
    sample = None
    with LOADING, recording() as opened:
        for values in points:
            with suppress(VeridesError):
                model = recipe.spec(values).model
                sample = sample or (values, fingerprint(model))
    folder = Path(recipe.source).parent
    read = _users_files(opened) if is_file else {}
    contents = {str(file): file.read_bytes() for file in read}
    kept = {str(f): contents[str(f)] for f, name in read.items() if _belongs(f, name, folder)}
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    is_relative = not all(map(os.path.isabs, read.values()))
    return Parcel(recipe, kept, digests, os.getcwd() if is_relative else None, sample)


def fingerprint(model: Model[Any]) -> str:
    """Of the start of a run."""
    try:
        end = advance(model, start(model), events=_SAMPLED_EVENTS).snapshot
    except Exception as error:
        return type(error).__name__
    kept = end.statistics
    recorded = sorted(kept.tallies.items()), sorted(kept.totals.items())
    return repr((end.ticks, end.events, recorded, kept.levels))


def _belongs(file: Path, name: str, folder: Path) -> bool:
    """Whether it is the spec's own. Nothing hidden is, and nothing that lies far away."""
    is_near = file.is_relative_to(
        folder.parent if folder.parent.parent != folder.parent else folder
    )
    if not (is_near or not os.path.isabs(name) or Path(name).is_relative_to(folder)):
        return False
    steps = Path(os.path.relpath(file, folder)).parts
    return not any(step.startswith(".") and step != ".." for step in steps)


def _users_files(opened: Iterable[str]) -> dict[Path, str]:
    """With the name by which each was opened."""
    found = {}
    for name in sorted(opened):
        with suppress(ValueError):
            name = importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
        file = Path(os.path.abspath(name))
        if file.is_file() and not any(map(file.is_relative_to, _installations())):
            found[file] = name
    return found


@cache
def _installations() -> list[str]:
    own = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    system = ["/proc", "/sys", "/dev", str(Path(__file__).parents[1])]
    return [*own, *site.getsitepackages(), site.getusersitepackages(), *system]


class Unpacked:
    """The client's folders, under a temporary one that lasts as long as this object."""

    def __init__(self, parcel: Parcel) -> None:
        self.parcel, self._folder = parcel, tempfile.TemporaryDirectory(prefix="verides-")
        for name, data in parcel.files.items():
            self._moved(name).parent.mkdir(parents=True, exist_ok=True)
            self._moved(name).write_bytes(data)
        self.recipe, self._vetted = parcel.recipe, set[Path]()
        if parcel.files:
            self.recipe = evolve(parcel.recipe, source=self._moved(parcel.recipe.source))
        if parcel.working_directory:
            self._moved(parcel.working_directory).mkdir(parents=True, exist_ok=True)
        if parcel.sample:
            values, expected = parcel.sample
            with self.loading():
                model = self.recipe.spec(values).model
            if fingerprint(model) != expected:
                raise SpecError(
                    "the model runs differently there. Does it depend on the environment, on the "
                    "order of a set, or on a module that differs?"
                )

    def _moved(self, name: str) -> Path:
        return Path(self._folder.name, *PurePosixPath(name).parts[1:])

    def as_on_client(self, text: str) -> str:
        return text.replace(self._folder.name, "")

    @contextmanager
    def loading(self) -> Iterator[None]:
        there = self.parcel.working_directory
        with LOADING, chdir(self._moved(there)) if there else nullcontext():
            with recording() as opened:
                yield
            for name in opened & self.parcel.digests.keys():
                if (file := Path(name)) not in self._vetted:
                    if hashlib.sha256(file.read_bytes()).hexdigest() != self.parcel.digests[name]:
                        raise SpecError(f"the spec reads {name}, which differs from the client's")
                    self._vetted.add(file)
