"""The modeller's own lines around a place."""

from __future__ import annotations

import ast
import linecache
from contextlib import suppress
from pathlib import Path
from typing import Any

import verides
from verides.kernel.violation import Place

_MOST_LINES, _AROUND, _WIDEST = 24, 3, 200
_PACKAGE = Path(verides.__file__).resolve().parent


def relative(file: str | Path, spec: Path | None) -> str:
    """From the working folder or else from the spec's, so that no folder above them shows."""
    whole = Path(file).resolve()
    for folder in (Path.cwd(), *([spec.resolve().parent] if spec else [])):
        if whole.is_relative_to(folder) and folder != folder.parent:
            return whole.relative_to(folder).as_posix()
    return whole.name


def is_users(place: Place | None) -> bool:
    return place is not None and not Path(place.file).resolve().is_relative_to(_PACKAGE)


class Excerpts:
    """Each is kept once, and known by its number."""

    def __init__(self, spec: Path | None) -> None:
        self.found: list[dict[str, Any]] = []
        self._spec = spec
        self._numbers: dict[Place | None, int | None] = {}
        self._files: dict[str, tuple[list[str], list[ast.stmt]]] = {}

    def at(self, place: Place | None) -> int | None:
        if place not in self._numbers:
            excerpt = self._excerpt(place) if place and is_users(place) else None
            self._numbers[place] = len(self.found) if excerpt else None
            self.found += [excerpt] if excerpt else []
        return self._numbers[place]

    def _excerpt(self, place: Place) -> dict[str, Any] | None:
        if place.file not in self._files:
            self._files[place.file] = _read(place.file)
        (lines, definitions), line = self._files[place.file], place.line
        if not 1 <= line <= len(lines):
            return None
        first, last, line = _span(lines, definitions, line, place.file)
        if last - first >= _MOST_LINES:
            first = max(first, min(line - _MOST_LINES // 2, last - _MOST_LINES + 1))
            last = first + _MOST_LINES - 1
        while first < line and not lines[first - 1].strip():
            first += 1
        while last > line and not lines[last - 1].strip():
            last -= 1
        shown = [text[:_WIDEST] + "…" * (len(text) > _WIDEST) for text in lines[first - 1 : last]]
        file = relative(place.file, self._spec)
        return {"file": file, "first_line": first, "lines": shown, "marked": [line]}


def _read(file: str) -> tuple[list[str], list[ast.stmt]]:
    if Path(file).suffix.lower() != ".py" and Path(file).is_file():
        return Path(file).read_text("utf-8-sig", "replace").split("\n"), []
    text = "".join(linecache.getlines(file))
    definitions: list[ast.stmt] = []
    with suppress(SyntaxError, ValueError):
        definitions = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.FunctionDef)]
    return text.split("\n") if text else [], definitions


def _span(
    lines: list[str], definitions: list[ast.stmt], line: int, file: str
) -> tuple[int, int, int]:
    """The function or the TOML table that holds a line, and the line to mark."""
    for node in reversed(definitions):  # The innermost comes last.
        assert isinstance(node, ast.FunctionDef)
        first = min(each.lineno for each in (node, *node.decorator_list))
        last = node.end_lineno or line
        if first <= line <= last and (line == first or last - first < _MOST_LINES):
            return first, last, node.lineno if line == first else line
    if file.lower().endswith(".toml") and lines[line - 1].lstrip().startswith("["):
        later = (n for n in range(line, len(lines)) if lines[n].startswith("["))
        return line, next(later, len(lines)), line
    return max(1, line - _AROUND), min(len(lines), line + _AROUND), line
