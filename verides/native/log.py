"""The bins that native code writes down, on their way into sketches."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from rpds import HashTrieMap

from verides.kernel.sketch import Bins, Sketch, binned_by
from verides.kernel.statistics import Sketches
from verides.native.host import Host, address
from verides.native.runtime.cells import HINTS, LOGGED
from verides.native.runtime.machine import WORD
from verides.native.runtime.slots import LOG, LOG_END, LOG_HINTS, LOG_START

_ENTRIES = 2**19


class Log:
    def __init__(self, host: Host, owner: Callable[[int], str | int], sketches: Sketches) -> None:
        self._frame, self._owner, self._sketches = host.frame, owner, sketches
        self._entries = np.empty((_ENTRIES, LOGGED), np.int64)
        self._hints = np.zeros(HINTS, np.int64)
        self._frame[LOG_HINTS] = address(self._hints)
        self._frame[LOG] = self._frame[LOG_START] = self._start = address(self._entries)
        self._frame[LOG_END] = self._start + self._entries.nbytes

    def clear(self) -> None:
        self._frame[LOG], self._sketches = self._start, HashTrieMap()

    def drained(self) -> Sketches:
        """The sketches, with all that has been written so far."""
        size = (self._frame[LOG] - self._start) // (LOGGED * WORD)
        self._frame[LOG] = self._start
        owners, least, most, weights = self._entries[:size].T
        loose = Bins(least.view(np.float64), most.view(np.float64), weights)
        for owner, bins in binned_by(owners, loose) if size else ():
            key = self._owner(owner)
            earlier = self._sketches.get(key)
            sketch = earlier.adding_bins(bins) if earlier else Sketch(bins)
            self._sketches = self._sketches.insert(key, sketch)
        return self._sketches
