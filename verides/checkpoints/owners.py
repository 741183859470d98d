"""Which model a snapshot came from. A snapshot is plain data, and does not say so itself."""

from __future__ import annotations

import weakref
from typing import Any, TypeVar

from verides.checkpoints.lasting import lasting_digest
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot

S = TypeVar("S")
_owners: dict[int, tuple[weakref.ref[Any], str]] = {}
"""By a snapshot's id, for as long as it lives. A digest keeps no model alive."""


def _digest(model: Model[Any]) -> str:
    found: str = model.kept.get(_digest) or model.kept.setdefault(_digest, lasting_digest(model))
    return found


def owned(model: Model[S], snapshot: Snapshot[S]) -> Snapshot[S]:
    """The snapshot, noted as this model's."""
    if (key := id(snapshot)) not in _owners:
        forget = _owners.pop
        _owners[key] = weakref.ref(snapshot, lambda _: forget(key, None)), _digest(model)
    return snapshot


def is_foreign(model: Model[Any], snapshot: Snapshot[Any]) -> bool:
    """Whether it is known to be another model's. Its size does not matter here."""
    known, plan = _owners.get(id(snapshot)), model.plan
    return (
        (known is not None and known[1] != _digest(model))
        or snapshot.per_unit != plan.per_unit
        or len(snapshot.statistics.levels) != len(plan.averages)
    )
