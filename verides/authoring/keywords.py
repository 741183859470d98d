"""The keywords that every notation takes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from verides.authoring.mistakes import NotationError
from verides.kernel.spelling import hint

CLAIMS = ("invariants", "settled", "at_end", "always", "sometimes", "recoverable")
RUN_SETTINGS = ("until", "warmup", "reps")


def run_settings(until: Any, warmup: Any, reps: Any) -> dict[str, Any]:
    """Those that are given, as keywords for an experiment."""
    given = zip(RUN_SETTINGS, (until, warmup, reps), strict=True)
    return {name: value for name, value in given if value is not None}


def vet_keywords(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    for word in given:
        if word not in known:
            raise NotationError(f"{owner} takes no `{word}`.{hint(word, [*known, *RUN_SETTINGS])}")
