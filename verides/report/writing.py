"""The formats, chosen by a file's ending. Each is made from the validation's plain data."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from verides.files import write_atomically
from verides.kernel.errors import ModelError
from verides.report.page import page
from verides.validation import Validation


def _json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


_FORMATS: dict[str, Callable[[Mapping[str, Any]], str]] = {
    ".html": page,
    ".htm": page,
    ".json": _json,
}


def vet(path: str | os.PathLike[str]) -> Path:
    """Refuse a place that a report cannot go, before any work is spent on it."""
    target = Path(path)
    if target.is_dir():
        raise ModelError(f"{target} is a folder: name a file, such as {target / 'report.html'}")
    if target.suffix.lower() not in _FORMATS:
        raise ModelError(f"a report's name ends in {' or '.join(_FORMATS)}, unlike {target}")
    nearest = next(folder for folder in target.absolute().parents if folder.exists())
    if not nearest.is_dir():
        raise ModelError(f"cannot write {target}, because {nearest} is not a folder")
    return target


def write(result: Validation, path: str | os.PathLike[str]) -> Path:
    """Write the report whole, or leave what was there as it was."""
    target = vet(path)
    write_atomically(target, _FORMATS[target.suffix.lower()](result.to_json()))
    return target
