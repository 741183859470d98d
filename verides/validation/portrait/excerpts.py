"""The modeller's own lines around a place."""

from __future__ import annotations

import ast
import linecache
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from verides.kernel.places import Place, nearby

_MOST_LINES, _AROUND, _WIDEST = 24, 3, 200
_WHOLE_NET = re.compile(r"\s*<(\?xml|pnml|net)\b")
_PACKAGE = Path(__file__).resolve().parents[2]


def relative(file: str | Path, spec: Path | None) -> str:
    """From the working folder or else from the spec's, so that no folder above them shows."""
    whole = Path(file).resolve()
    within = (whole.relative_to(each) for each in _folders(spec) if whole.is_relative_to(each))
    return next(within, Path(whole.name)).as_posix()


def without_folders(data: Any, spec: Path | None) -> Any:
    """Plain data, with the paths in its messages made `relative`."""
    folders = [re.escape(f"{folder}{os.sep}") for folder in _folders(spec)]
    if spec and (way := nearby(spec.resolve().parent)).startswith(os.pardir):
        up = re.escape(way + os.sep)  # In a place, but not in a command that is to be typed.
        folders += [rf"{up}(?=[^:]*\.py:\d)", rf"^{up}(?=[^:]*\.py$)"]
    start = re.compile(rf"(?<![\w./])(?:{'|'.join(folders)})")

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return start.sub("", value) if isinstance(value, str) and os.sep in value else value

    return cleaned(data)


def _folders(spec: Path | None) -> list[Path]:
    folders = [Path.cwd(), *([spec.resolve().parent] if spec else [])]
    return [folder for folder in folders if folder != folder.parent]


def is_users(place: Place | None) -> bool:
    return place is not None and not Path(place.file).resolve().is_relative_to(_PACKAGE)


class Excerpts:
    """Each is kept once, and known by its number."""

    def __init__(self, spec: Path | None) -> None:
        self.found: list[dict[str, Any]] = []
        self._spec = spec
        self._numbers: dict[Place | None, int | None] = {}
        self._files: dict[str, tuple[list[str], list[ast.FunctionDef]]] = {}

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
        if not 1 <= line <= len(lines) or _WHOLE_NET.match(lines[line - 1]):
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


def _read(file: str) -> tuple[list[str], list[ast.FunctionDef]]:
    if Path(file).suffix.lower() != ".py" and Path(file).is_file():
        return Path(file).read_text("utf-8-sig", "replace").split("\n"), []
    text = "".join(linecache.getlines(file))
    definitions: list[ast.FunctionDef] = []
    with suppress(SyntaxError, ValueError):
        definitions = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.FunctionDef)]
    return text.split("\n") if text else [], definitions


def _span(
    lines: list[str], definitions: list[ast.FunctionDef], line: int, file: str
) -> tuple[int, int, int]:
    """The function or the TOML table that holds a line, and the line to mark."""
    for node in reversed(definitions):  # The innermost comes last.
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        last = node.end_lineno or line
        is_builder = any(node.lineno < other.lineno <= last for other in definitions)
        if line == first or (first < line <= last and not is_builder):
            return first, last, node.lineno if line == first else line
    if file.lower().endswith(".toml") and lines[line - 1].lstrip().startswith("["):
        later = (n for n in range(line, len(lines)) if lines[n].startswith("["))
        return line, next(later, len(lines)), line
    return max(1, line - _AROUND), min(len(lines), line + _AROUND), line
