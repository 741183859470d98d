"""What an automatic experiment chose, and whether it got where it was going."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from attrs import asdict, frozen

Verdict: TypeAlias = Literal["steady", "drifting", "unsettled", "ends", "untimed", "given"]


@frozen(kw_only=True)
class Choice:
    verdict: Verdict
    """What the model was found to do. It is `given` where there was a length and no pilot."""
    budget: int
    spent: int
    """Events, those of the pilot included."""
    precision: float | None = None
    """None if only the warm-up was chosen, or there was nothing to be precise about."""
    reached: bool = False
    short: tuple[str, ...] = ()
    """The measures that missed the precision."""
    near_zero: tuple[str, ...] = ()
    """Those that were let off, since a share of next to nothing is out of reach."""
    unsettled: tuple[str, ...] = ()
    """Those that had not settled, and so have no interval."""

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
