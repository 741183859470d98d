"""The one way in: from what a user names to a spec."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from verides.notations import python
from verides.notations.spec import Spec, SpecError

_READERS: Mapping[str, Callable[[Path, Mapping[str, Any]], Spec]] = {".py": python.read}


def load(source: str | os.PathLike[str], /, **parameters: Any) -> Spec:
    """Read a spec, and build its model with these parameters."""
    path = Path(source)
    if not path.exists():
        twin = Path(f"{path}.py")
        raise SpecError(f"there is no file {path}" + (f". Did you mean {twin}?" * twin.exists()))
    if path.is_dir():
        raise SpecError(f"{path} is a folder: name a spec file")
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise SpecError(f"{path} is not a spec: a spec's name ends in {' or '.join(_READERS)}")
    return reader(path, parameters)
