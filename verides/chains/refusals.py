"""Why a chain gives no number, and the budget that is one such reason."""

from __future__ import annotations

import time
from collections.abc import Callable

from verides.kernel.errors import ModelError


class NoChain(ModelError):
    """The model is no Markov chain, or its chain could not be solved."""


class Exhausted(NoChain):
    """Time or memory ran out."""


class Drifts(NoChain):
    """However far the chain is followed, its probability moves further out."""


class Budget:
    def __init__(self, seconds: float, progress: Callable[[str, float], None] | None = None):
        self.seconds, self._progress = seconds, progress
        self.deadline = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    def tell(self, doing: str) -> None:
        if self._progress:
            self._progress(doing, min(1.0, 1 - self.left / self.seconds))

    def check(self, doing: str, needed: float = 0.0) -> None:
        """Go on only if there are `needed` seconds left for what it is `doing`."""
        self.tell(doing)
        if needed > self.left:
            raise Exhausted(
                f"the budget of {self.seconds:g} s is too short for {doing}. Raise it with --budget"
            )
