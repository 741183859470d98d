"""TOML specs. A notation is one module that reads a model, and one line in `specs.NOTATIONS`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verides.collecting import seldom_collecting
from verides.notations.spec import Spec


@seldom_collecting()
def read(path: Path, given: Mapping[str, Any]) -> Spec:
    from verides.notations.toml import specs  # Other specs need not wait for these readers.

    return specs.read(path, given)
