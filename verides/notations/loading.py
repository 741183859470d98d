"""The one way in: from what a user names to a spec."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations import kendall, pnml, python, toml
from verides.notations.pnml import foreign
from verides.notations.spec import Spec, SpecError

Source: TypeAlias = Model[Any] | Spec | str | os.PathLike[str]
"""A model, a spec, its path or a Kendall string. `vd.load(path, name=value)` sets parameters."""
READERS: Mapping[str, Callable[[Path, Mapping[str, Any]], Spec]] = {
    ".py": python.read,
    ".toml": toml.read,
    ".pnml": pnml.read,
    ".xml": pnml.read,
    ".tapn": pnml.read,
    ".apnml": pnml.read,
}


def load(source: str | os.PathLike[str], /, **parameters: Any) -> Spec:
    """Read a spec's file or a Kendall string, and build its model with these parameters."""
    if kendall.is_kendall(os.fspath(source)):
        return kendall.read(os.fspath(source), parameters)
    path = Path(source)
    if not path.exists():
        twins = (twin for suffix in READERS if (twin := Path(f"{path}{suffix}")).exists())
        beside = [str(each) for each in path.parent.glob("*") if each.suffix.lower() in READERS]
        near = [*twins, *get_close_matches(str(path), beside, 1, 0.8)]
        mend = f"Did you mean {near[0]}?" if near else "Check its name and its folder."
        raise SpecError(f"there is no file {path}. {mend}")
    if path.is_dir():
        raise SpecError(f"{path} is a folder: name a spec file")
    if path.suffix.lower() in foreign.ENDINGS:
        foreign.refuse(path)
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise SpecError(
            f"{path} is not a spec: a spec's name ends in .py or .toml, or .pnml or .xml"
        )
    return reader(path, parameters)


def as_spec(source: Source) -> Spec:
    if isinstance(source, Model):
        return Spec(model=source, name=source.name)
    if isinstance(source, str | os.PathLike):
        return load(source)
    if not isinstance(source, Spec):
        hint = ": call it to build the model" if callable(source) else ""
        raise ModelError(f"expected a vd.Model, a spec or a spec's path, not {source!r}{hint}")
    return source
