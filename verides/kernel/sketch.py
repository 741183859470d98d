"""The distribution of many weighted values, in memory that depends only on their range.

Each doubling of size is cut into 128 bins, and each edge between bins is a bin of its own. A bin
keeps its weight and its least and greatest value. A run's weights are whole numbers, so the order
and the grouping in which values are added change nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import frozen
from rpds import List

from verides.kernel.errors import ModelError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_DROPPED_BITS = 45  # of the 52 that follow a float's leading 1
RELATIVE_ERROR = 2.0 ** (_DROPPED_BITS - 52)
_MOST_LOOSE = 4096


class Bins(NamedTuple):
    """In ascending order."""

    least: NDArray[Any]
    most: NDArray[Any]
    weights: NDArray[Any]


def bin_of(bits: Any) -> Any:
    """Given a float's bits as an integer, or an array of them. It is in the compiled subset."""
    return (bits >> _DROPPED_BITS << 1) + (bits & (2**_DROPPED_BITS - 1) != 0)


def _binned(parts: Iterable[Sequence[Any]]) -> Bins:
    import numpy as np

    loose = Bins(*map(np.concatenate, zip(*parts, strict=True)))
    return _gathered(loose, loose.least.argsort(kind="stable"), False)[0]


def _gathered(loose: Bins, order: Any, is_cut: Any) -> tuple[Bins, Any]:
    """Neighbours in this order become one if they share a bin. Also where each bin began."""
    import numpy as np

    least = loose.least[order] + 0.0  # -0.0 becomes 0.0
    keys = bin_of(least.view(np.int64))
    (starts,) = np.concatenate(([True], (keys[1:] != keys[:-1]) | is_cut)).nonzero()
    greatest = np.maximum.reduceat(loose.most[order], starts) + 0.0
    return Bins(least[starts], greatest, np.add.reduceat(loose.weights[order], starts)), starts


def binned_by(owners: NDArray[Any], loose: Bins) -> Iterator[tuple[int, Bins]]:
    """Each owner's bins, all in one sort, since a short run has few values for each."""
    import numpy as np

    order = np.lexsort((loose.least, owners))
    owners = owners[order]
    (least, most, weights), starts = _gathered(loose, order, owners[1:] != owners[:-1])
    kinds, firsts = np.unique(owners[starts], return_index=True)
    for owner, (a, b) in zip(kinds.tolist(), pairwise([*firsts.tolist(), None]), strict=True):
        yield owner, Bins(least[a:b], most[a:b], weights[a:b])


@frozen(eq=False, repr=False)
class Sketch:
    """An observation weighs 1, and a time average's value the ticks for which it was held."""

    _binned: Bins | None = None
    _loose: List[tuple[float, int]] = List()  # Binning one value at a time would be slow.

    def adding(self, value: float, weight: int) -> Sketch:
        larger = Sketch(self._binned, self._loose.push_front((value, weight)))
        return Sketch(larger.bins) if len(self._loose) >= _MOST_LOOSE else larger

    def adding_bins(self, bins: Bins) -> Sketch:
        """They may come in any order, and a bin more than once."""
        return Sketch(_binned([*self._parts(), bins]))

    def _parts(self) -> list[Sequence[Any]]:
        parts: list[Sequence[Any]] = [] if self._binned is None else [self._binned]
        if len(self._loose):
            values, weights = zip(*self._loose, strict=True)
            parts.append((values, values, weights))
        return parts

    @cached_property
    def bins(self) -> Bins:
        if self._binned is None or len(self._loose):
            return _binned(self._parts())
        return self._binned

    @cached_property
    def _cumulative(self) -> NDArray[Any]:
        return self.bins.weights.cumsum()

    @property
    def weight(self) -> float:
        return float(self._cumulative[-1])

    def bounds(self, share: float) -> tuple[float, float]:
        """Two values between which the quantile lies. They are equal where it is exact."""
        at, _ = self._locate(share)
        return float(self.bins.least[at]), float(self.bins.most[at])

    def quantile(self, share: float) -> float:
        """The least value that so large a share does not exceed, within `RELATIVE_ERROR`."""
        at, part = self._locate(share)
        least, most = float(self.bins.least[at]), float(self.bins.most[at])
        return min(most, least + (most - least) * part)

    def _locate(self, share: float) -> tuple[int, float]:
        """The bin, and how far into its weight."""
        if not 0 <= share <= 1:
            raise ModelError(f"a quantile's share is from 0 to 1, as in 0.95, not {share!r}")
        wanted = share * self.weight * (1 - 1e-15)  # In floats, 0.07 * 100 is more than 7.
        at = int(self._cumulative.searchsorted(wanted))
        return at, float(1 - (self._cumulative[at] - wanted) / self.bins.weights[at])

    def share(self, value: float) -> float:
        """The share that is at most `value`. Within a bin, weight is taken as evenly spread."""
        least, most, weights = self.bins
        at = int(least.searchsorted(value, "right")) - 1
        if at < 0:
            return 0.0
        above = (most[at] - value) / (most[at] - least[at]) if value < most[at] else 0.0
        return float(self._cumulative[at] - above * weights[at]) / self.weight

    def histogram(self, bars: int | Sequence[float] = 20) -> tuple[list[float], list[float]]:
        """Edges, and the share from each up to the next. The last bar includes both its edges.

        `bars` is a number of equal bars over the whole range, or else the edges.
        """
        import numpy as np

        least, most, weights = self.bins
        span = least[0], most[-1]
        shares, edges = np.histogram(
            least / 2 + most / 2, bars, span, weights=weights / self.weight
        )
        return edges.tolist(), shares.tolist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sketch) and self._listed() == other._listed()

    def __hash__(self) -> int:
        return hash(self.weight)

    def _listed(self) -> list[list[float]]:
        return [column.tolist() for column in self.bins]

    def __reduce__(self) -> tuple[Any, ...]:
        return Sketch, (self.bins,)

    def __repr__(self) -> str:
        return f"<Sketch of {len(self.bins.weights)} bins, median {self.quantile(0.5):g}>"


NO_VALUES = Sketch()
"""Only something to add to: it has no quantiles."""


def merged(sketches: Iterable[Sketch | None]) -> Sketch | None:
    """All their values together. The ticks of many runs can pass 64 bits, so weights are floats."""
    parts = [(*each.bins[:2], each.bins.weights.astype(float)) for each in sketches if each]
    return Sketch(_binned(parts)) if parts else None
