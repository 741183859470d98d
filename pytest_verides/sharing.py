"""Work that xdist's workers do once between them."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

_LONGEST_WAIT = 1_000_000


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def once(config: pytest.Config, key: str, work: Callable[[], Any]) -> Any:
    """What `work` gives, which must be JSON's kind of data. The first worker to ask does it."""
    if not (is_worker(config) and config.option.basetemp):
        return work()
    run = config.workerinput["testrunuid"]  # type: ignore[attr-defined]
    name = hashlib.sha256(f"{run} {key!a}".encode()).hexdigest()
    file = Path(config.option.basetemp).parent / f"verides-{name}.sqlite"
    # SQLite's lock works on every system, and is let go if its holder dies.
    with closing(sqlite3.connect(file, timeout=_LONGEST_WAIT, isolation_level=None)) as shared:
        shared.execute("BEGIN EXCLUSIVE")
        shared.execute("CREATE TABLE IF NOT EXISTS done (result TEXT)")
        if row := shared.execute("SELECT result FROM done").fetchone():
            return json.loads(row[0])
        result = work()
        shared.execute("INSERT INTO done VALUES (?)", [json.dumps(result)])
        shared.execute("COMMIT")
        return result
