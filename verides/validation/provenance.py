"""What was validated, and what it takes to get the same result again."""

from __future__ import annotations

import enum
import hashlib
import platform
import shlex
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from verides.notations import Spec

_PACKAGES = ("verides", "numpy", "scipy", "llvmlite", "z3-solver")


def described(spec: Spec) -> dict[str, Any]:
    plan = spec.model.plan
    return {
        "name": spec.name,
        "description": spec.description,
        "parameters": {name: _typed(value) for name, value in spec.parameters.items()},
        "events": [rule.name for rule in sorted(plan.rules, key=lambda rule: rule.priority)],
        "time_unit": spec.time_unit,
        "resolution": 1 / plan.per_unit,
    }


def provenance(spec: Spec, options: dict[str, object]) -> dict[str, Any]:
    path = spec.path and _shortened(spec.path)
    command = None
    if source := path or spec.source:
        settings = [f"{name}={_typed(value)}" for name, value in spec.changed.items()]
        flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        command = shlex.join(["verides", "report", str(source), *settings, *flags])
    return {
        "command": command,
        "file": str(path) if path else None,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest() if path else None,
        "versions": {name: _version(name) for name in _PACKAGES}
        | {"python": platform.python_version()},
        "platform": f"{platform.system()} {platform.machine()}",
    }


def _shortened(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _typed(value: Any) -> str:
    """As it is written after `NAME=`."""
    if isinstance(value, enum.Enum):
        return value.name
    return value if isinstance(value, str) else repr(value)


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "unknown"
