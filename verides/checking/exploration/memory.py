"""Address space for a search. It is reserved at once, so nothing is ever moved or held twice."""

from __future__ import annotations

import mmap
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from verides.kernel.limits import machine_bytes

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LEAST, _MOST = 2**22, 2**33
_SCRATCH = 2**27


def default_limit() -> int:
    return machine_bytes() // 4


def reserve(regions: int, scratches: int, limit: int) -> list[NDArray[np.uint8]]:
    """Regions of `limit` bytes and then smaller ones, or less of both if the system refuses."""
    import numpy as np

    room = min(max(limit, _LEAST), _MOST)
    while True:
        sizes = [room] * regions + [min(room, _SCRATCH)] * scratches
        try:
            return [np.frombuffer(_mapped(size), np.uint8) for size in sizes]
        except OSError:
            if room <= _LEAST:
                raise MemoryError from None
            room //= 4  # More than half, to leave some for Python.


def release(region: NDArray[np.uint8]) -> None:
    """Give its pages back to the system. What they held is lost."""
    view: Any = region.base
    view.obj.madvise(mmap.MADV_DONTNEED)


def _mapped(size: int) -> mmap.mmap:
    region = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    if hasattr(mmap, "MADV_HUGEPAGE") and size > _LEAST:
        with suppress(OSError):  # Large pages make probes faster, but would slow a tiny search.
            region.madvise(mmap.MADV_HUGEPAGE, _LEAST, size - _LEAST)
    return region
