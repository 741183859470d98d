"""A report on every spec in a folder, and their index."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from verides import display
from verides.display.words import counted, printable
from verides.files.inputs import File
from verides.files.stored import json_text
from verides.files.writing import write_atomically
from verides.kernel.errors import ModelError, message_of
from verides.notations.finding import candidates, is_spec
from verides.report import index, outputs
from verides.report.junit import junit_of_folder
from verides.report.writing import Report, write_all
from verides.validation import Verdict

FORMAT = "verides report index"
VERSION = 1
_MOST_REASONS = 10
_WORST_FIRST = ("fail", "error", "inconclusive", "pass")
_INDEXES: Mapping[str, Callable[[Mapping[str, Any]], str]] = {
    ".json": json_text,
    ".md": index.markdown,
}
_SUMMARY = ("headline", "reasons", "validated_against_data", "evidence", "key_measures")


@frozen
class Entry:
    file: Path
    """Within the folder."""
    report: Report | None
    error: str | None = None
    """Why it has no report."""
    data: Mapping[str, Any] = field(factory=dict, repr=False)
    """The report's, made while the modules that its spec imported were still loaded."""

    @property
    def verdict(self) -> str:
        return self.report.verdict.value if self.report else "error"

    def to_json(self) -> dict[str, Any]:
        found = {"file": self.file.as_posix(), "verdict": self.verdict, "error": self.error}
        if not (data := self.data):
            return found
        return {
            **found,
            **{key: data["model"][key] for key in ("name", "description", "time_unit")},
            **{key: data[key] for key in _SUMMARY},
            "measures": data["measures"],
            "properties": [
                {key: each[key] for key in ("name", "verdict", "method")}
                for each in data["properties"]
            ],
        }


@frozen(repr=False)
class Survey(display.Displayed):
    folder: Path
    specs: tuple[Entry, ...]
    """Worst first."""
    passed_over: tuple[Path, ...]
    """Files that have a spec's ending, and no model."""

    @property
    def worst(self) -> str:
        """As `verdict`, but "error" where nothing fails and some spec could not be run."""
        return self.specs[0].verdict

    @property
    def verdict(self) -> Verdict:
        return Verdict.INCONCLUSIVE if self.worst == "error" else Verdict(self.worst)

    @property
    def headline(self) -> str:
        counts = Counter(each.verdict for each in self.specs)
        words = ("failed", "could not be run", "inconclusive", "passed")
        pairs = zip(_WORST_FIRST, words, strict=True)
        parts = ", ".join(
            f"{counts[verdict]:,} {word}" for verdict, word in pairs if counts[verdict]
        )
        return f"{counted(len(self.specs), 'spec')}: {parts}."

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "folder": self.folder.resolve().name,
            "verdict": self.verdict.value,
            "headline": self.headline,
            "errors": sum(each.report is None for each in self.specs),
            "specs": [each.to_json() for each in self.specs],
            "passed_over": [path.as_posix() for path in self.passed_over],
        }

    def save(self, path: File, *more: File) -> None:
        """Write an index, and beside it each spec's report in that form. JUnit is one file."""
        indexes = vet_indexes([path, *more])
        for target in indexes:
            if target.suffix.lower() == ".xml":
                found = ((e.file.as_posix(), e.data or e.error or "") for e in self.specs)
                write_atomically(target, junit_of_folder(found))
            else:
                self._save_linked(target, indexes)

    def _save_linked(self, target: Path, indexes: Iterable[Path]) -> None:
        homes = outputs.beside(target, sorted(each.file for each in self.specs), indexes)
        data = self.to_json()
        for entry, row in zip(self.specs, data["specs"], strict=True):
            row["report"] = None
            if entry.report:
                write_all(entry.data, [homes[entry.file]])
                row["report"] = homes[entry.file].relative_to(target.parent).as_posix()
        write_atomically(target, _INDEXES.get(target.suffix.lower(), index.page)(data))

    def _gist(self) -> str:
        return f"of {str(self.folder)!r}: {self.verdict}. {self.headline}"

    def blocks(self, full: bool = False) -> display.Blocks:
        data = self.to_json()
        rows = list(index.rows(data))
        cells = display.first(((r.verdict, r.file, r.proved, r.met) for r in rows), "spec", full)
        yield display.Table(("verdict", "spec", "proved", "met"), cells, (2, 3), verdicts=0)
        faults = (display.Text(f"{printable(r.file)}: {r.fault}", True) for r in rows if r.fault)
        yield from display.first(faults, "reason", full, _MOST_REASONS)
        if self.passed_over:
            yield display.Note(index.passed_over(data))
        yield display.Verdict(self.verdict, self.headline)


def vet_indexes(given: Iterable[File]) -> list[Path]:
    """A folder, or a name with no ending, stands for the index.html in it."""
    named = (Path(each) for each in given)
    files = (path / "index.html" if path.is_dir() or not path.suffix else path for path in named)
    return [outputs.vet(path, sparing=True) for path in files]


def survey(folder: Path, report: Callable[[Path], Report], subfolders: bool = True) -> Survey:
    """A spec that cannot be loaded or run is listed with its error, and the rest go on."""
    files = {path: is_spec(path) for path in candidates(folder, subfolders)}
    if not any(files.values()):
        raise ModelError(
            f"there is no spec in {folder}: no .py file that defines `model`, "
            "no .toml file that describes one, and no PNML"
        )
    entries = [_entry(folder, path, report) for path, found in files.items() if found]
    entries.sort(key=lambda entry: _WORST_FIRST.index(entry.verdict))
    others = (path for path, found in files.items() if not found)
    passed_over = (path for path in others if path.suffix != ".xml" or not outputs.is_free(path))
    return Survey(folder, tuple(entries), tuple(path.relative_to(folder) for path in passed_over))


def _entry(folder: Path, path: Path, report: Callable[[Path], Report]) -> Entry:
    file, here = path.relative_to(folder), Path.cwd()
    try:
        found = report(path)
        return Entry(file, found, data=found.to_json())
    except (Exception, SystemExit) as error:
        return Entry(file, None, message_of(error).replace(f"{here}{os.sep}", ""))
    finally:
        os.chdir(here)  # A spec that moves to its data must not take the others along.
