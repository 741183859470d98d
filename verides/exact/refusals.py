"""Why there is no answer."""

from __future__ import annotations

from verides.kernel.errors import ModelError


class Unsolved(ModelError):
    """`solve` has no number to give."""


class NoMethod(Unsolved):
    """No method applies, or none finished. The model may still have a steady state."""


class Unstable(Unsolved):
    """The model has no steady state."""

    def __init__(self, message: str, load: float | None = None) -> None:
        super().__init__(message)
        self.load = load
        """The work offered to each server of the worst station, where that is known."""


class Unreachable(Unsolved):
    """No number of servers meets the goals."""
