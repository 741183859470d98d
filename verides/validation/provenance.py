"""What was validated, and what it takes to get the same result again."""

from __future__ import annotations

import hashlib
import platform
import shlex
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from verides.digest import digest
from verides.kernel.fields import ADDRESS
from verides.notations import Spec
from verides.notations.parameters import as_typed

_PACKAGES = ("verides", "numpy", "scipy", "llvmlite", "z3-solver")
_COVERED = (
    "It covers the model's functions and the helpers that they call, the constants and data that "
    "they use, its distributions and its parameters. Comments, layout, paths and experiments leave "
    "it unchanged."
)
_GENERATOR = (
    "The generator is NumPy's SFC64. Each block of a stream has a state of its own, hashed with "
    "BLAKE2b from the seed, the replication, the stream's name and the block's number."
)
_STREAMS = (
    "Each input draws from a named stream of its own, listed with it, and choices among immediate "
    "events from the stream `choice`. So scenarios with one seed share their random numbers."
)


def arguments(spec: Spec) -> list[str]:
    """How a command names it, with its parameters. Nothing, if it has no file."""
    source = _shortened(spec.path) if spec.path else spec.source
    settings = [f"{name}={typed(value)}" for name, value in spec.changed.items()]
    return [str(source), *settings] if source else []


def provenance(spec: Spec, options: dict[str, object]) -> dict[str, Any]:
    path, words = spec.path and _shortened(spec.path), arguments(spec)
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    return {
        "command": shlex.join(["verides", "report", *words, *flags]) if words else None,
        "file": str(path) if path else None,
        "sha256": hashlib.sha256(spec.path.read_bytes()).hexdigest() if spec.path else None,
        "digest": digest(spec.model),
        "digest_covers": _COVERED,
        "generator": _GENERATOR,
        "streams": _STREAMS,
        "versions": {name: _version(name) for name in _PACKAGES}
        | {"python": platform.python_version()},
        "platform": f"{platform.system()} {platform.machine()}",
    }


def _shortened(path: Path) -> Path:
    """A report is passed on, so it names no folder above the working one unless the user did."""
    if not path.is_absolute():
        return path
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)


def typed(value: Any) -> str:
    """As it is written after `NAME=`."""
    return ADDRESS.sub("", as_typed(value))


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "unknown"
