"""Where a report may go. A name that verides chose replaces nothing but an earlier report."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from unicodedata import normalize

from verides.files.inputs import File
from verides.files.writing import vet_folder
from verides.kernel.errors import ModelError

ENDINGS = (".html", ".htm", ".md", ".json", ".xml")
_SIGNED = re.compile(
    rb"""\A<!--\ verides\ report\ -->
    | <meta\ name="generator"\ content="verides\ report">
    | \A\{\s*"format":\ "verides\ report
    | <testsuites\ name="verides\ report" """,
    re.VERBOSE,
)


def several(output: File | Iterable[File] | None) -> list[File]:
    return [output] if isinstance(output, str | os.PathLike) else list(output or ())


def vet(path: File, *, sparing: bool = False) -> Path:
    """Refuse a place that a report cannot go, before any work is spent on it.

    If `sparing`, any file there but a report is kept. A spec always is.
    """
    target = Path(path)
    if target.is_dir():
        raise ModelError(f"{target} is a folder: name a file, such as {target / 'report.html'}")
    if target.suffix.lower() not in ENDINGS:
        raise ModelError(f"a report's name ends in .html, .md, .json or .xml, unlike {target}")
    vet_folder(target)
    if not is_free(target) and (sparing or _may_be_input(target)):
        raise ModelError(f"{target} is not a report, so it is kept: name another file with -o")
    return target


def is_free(path: Path) -> bool:
    """Whether writing there loses nothing, or only an earlier report."""
    return not path.is_dir() and (not (head := _head(path)) or bool(_SIGNED.search(head)))


def _may_be_input(path: Path) -> bool:
    """A net or its formulas may end in .xml too, and a link may lead to any spec."""
    ending = path.resolve().suffix.lower()
    return b"<testsuite" not in _head(path) if ending == ".xml" else ending not in ENDINGS


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(512)


def beside(index: Path, specs: list[Path], reserved: Iterable[Path]) -> dict[Path, Path]:
    """A file for each spec's report: cell.html or, where that will not do, cell.py.html."""

    def key(path: Path) -> str:  # As the least exacting file system compares names.
        return normalize("NFC", os.path.abspath(path)).casefold()

    stems = [key(spec.with_suffix("")) for spec in specs]
    taken, places = set(map(key, reserved)), {}
    for spec, stem in zip(specs, stems, strict=True):
        for attempt in count(stems.count(stem) > 1):
            name = (spec.stem, spec.name, f"{spec.name}-{attempt}")[min(attempt, 2)]
            path = index.parent / spec.parent / f"{name}{index.suffix}"
            if key(path) not in taken and is_free(path):
                break
        taken.add(key(path))
        places[spec] = path
    return places
