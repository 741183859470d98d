"""The same results in every process, even where a model walks through a set of strings."""

import ast
import os
import sys
from collections.abc import Sequence
from pathlib import Path


def fix_set_order(arguments: Sequence[str]) -> None:
    """Start again with a fixed hash seed for a folder, or a spec that uses a set."""
    if not sys.flags.hash_randomization or os.environ.get("PYTHONHASHSEED") == "0":
        return
    specs = [Path(word) for word in arguments if word.lower().endswith(".py")]
    has_folder = "report" in arguments and any(map(os.path.isdir, arguments))
    if has_folder or any(_uses_sets(spec, spec.parent, set()) for spec in specs):
        import subprocess

        environment = os.environ | {"PYTHONHASHSEED": "0"}
        command = [sys.executable, *sys.orig_argv[1:]]
        if os.name == "posix":
            os.execve(sys.executable, command, environment)
        sys.exit(subprocess.call(command, env=environment))


def _uses_sets(file: Path, folder: Path, seen: set[Path]) -> bool:
    """Whether the file, or a neighbour that it imports, spells a set."""
    if file in seen:
        return False
    seen.add(file)
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False  # Loading the spec will say what is wrong.
    imported = []
    for node in nodes:
        match node:
            case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset"):
                return True
            case ast.BinOp(left=ast.Call(ast.Attribute(attr="keys" | "items"))):
                return True
            case ast.Import(names):
                imported += [alias.name for alias in names]
            case ast.ImportFrom(str(module)):
                imported.append(module)
    packages = {name.partition(".")[0] for name in imported} - {"verides"}
    files = [f for p in packages for f in (folder / f"{p}.py", *(folder / p).rglob("*.py"))]
    return any(_uses_sets(neighbour, folder, seen) for neighbour in files)
