"""The specs in a folder, told from its other files without running any of them."""

from __future__ import annotations

import ast
import os
import symtable
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import iterparse

from verides.notations.loading import READERS
from verides.notations.spec import SpecError
from verides.notations.toml.specs import NOTATIONS
from verides.notations.toml.tables import opened

_OF_TOOLS = ("__pycache__", "__pypackages__", "node_modules", "site-packages", "__MACOSX")
_OF_ENVIRONMENTS = ("pyvenv.cfg", "conda-meta")
_TELLING_KEYS = (*NOTATIONS, "experiment")


def candidates(folder: Path, subfolders: bool = True) -> Iterator[Path]:
    """The files with a spec's ending, by name. A folder that cannot be read is an error."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if path.suffix.lower() in READERS and (path.is_file() or not path.exists()):
                yield path
        elif subfolders and _is_the_users(path):
            yield from candidates(path)


def _is_the_users(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / name) for name in _OF_ENVIRONMENTS)
    return not (is_environment or folder.name in _OF_TOOLS or folder.is_symlink())


def is_spec(path: Path) -> bool:
    """A file too damaged to tell counts as one, so that its fault is reported and not missed."""
    try:
        match path.suffix.lower():
            case ".py":
                return _binds_model(path, set())
            case ".toml":
                return path.name != "pyproject.toml" and _has_notation(path)
            case ".xml":
                return _is_pnml(path)
    except (OSError, SyntaxError, ValueError, RecursionError, SpecError):
        return True
    return path.suffix.lower() in READERS


def _binds_model(path: Path, seen: set[Path]) -> bool:
    seen.add(path)
    tree = ast.parse(path.read_bytes())
    for name in symtable.symtable(ast.unparse(tree), path.name, "exec").get_symbols():
        if name.get_name() == "model" and (name.is_assigned() or name.is_imported()):
            return True
    starred = (
        path.parent / f"{node.module.replace('.', '/')}.py"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module and node.names[0].name == "*"
    )
    return any(_binds_model(each, seen) for each in starred if each.exists() and each not in seen)


def _has_notation(path: Path) -> bool:
    """`[Stations.desk]` is a spec with a slip in it, and `source = "src"` is some tool's."""
    keys = (key for key, value in opened(path).data.items() if isinstance(value, dict | list))
    return any(key.lower().removesuffix("s") in _TELLING_KEYS for key in keys)


def _is_pnml(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            _, root = next(iter(iterparse(file, events=("start",))))
    except (ParseError, ValueError, LookupError):
        return b"pnml" in path.read_bytes()
    return str(root.tag).rpartition("}")[2] == "pnml"
