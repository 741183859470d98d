"""Random streams: draw k is a pure function of (seed, replication, stream, variates, k).

A stream is cut into blocks, and each block has a generator state of its own, hashed from its
address. So any draw can be reached without making the ones before its block.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from struct import Struct
from typing import TYPE_CHECKING, Protocol

from attrs import field, frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Block = NDArray[np.float64]

FIRST_BLOCK = 256  # Filling fewer is hardly quicker.
DOUBLINGS = 5
FULL_BLOCK = FIRST_BLOCK << DOUBLINGS
_RAMP = FULL_BLOCK - FIRST_BLOCK  # draws before the first full block
_STATE = Struct("<4Q")
_IN_MEMORY = Struct("4QiI")  # The last two hold half a word that is left over.
_thread = threading.local()


@frozen
class Variates:
    """A kind of standard variate. Its label is its identity, and enters every block's address."""

    label: str
    fill: Callable[[np.random.Generator, int], Block] = field(eq=False, repr=False)


Span = tuple[int, Sequence[float]]
"""The number of a block's first draw, and its variates."""
Reader = Callable[[int, int, str, Variates, int], Span]


class Source(Protocol):
    """One stream, as a distribution sees it."""

    def take(self, variates: Variates) -> float:
        """The stream's next variate of this kind."""

    def turn(self) -> int:
        """How many turns the stream was asked for before this one: 0, 1, 2..."""


def _standard(method: str, generator: np.random.Generator, size: int) -> Block:
    values: Block = getattr(generator, method)(size)
    return values


UNIFORM = Variates("uniform", partial(_standard, "random"))  # in [0, 1)
EXPONENTIAL = Variates("exponential", partial(_standard, "standard_exponential"))
NORMAL = Variates("normal", partial(_standard, "standard_normal"))


def block_size(index: int) -> int:
    """Blocks start small, since most streams of a short run are hardly used."""
    return FIRST_BLOCK << index if index < DOUBLINGS else FULL_BLOCK


def locate(k: int) -> tuple[int, int]:
    """The block that holds draw k, and the draw's offset in it."""
    if k >= _RAMP:
        full, offset = divmod(k - _RAMP, FULL_BLOCK)
        return DOUBLINGS + full, offset
    index = (k // FIRST_BLOCK + 1).bit_length() - 1
    return index, k + FIRST_BLOCK - (FIRST_BLOCK << index)


def block(seed: int, replication: int, stream: str, variates: Variates, index: int) -> Block:
    """A fresh array of one block's variates. Safe to call from any thread."""
    try:
        generator, state = _thread.generator
    except AttributeError:
        generator, state = _thread.generator = _new_generator()
    # The length keeps a name from running into the label.
    address = f"{seed} {replication} {index} {len(stream)} {stream}{variates.label}"
    digest = blake2b(address.encode("utf-8", "surrogatepass"), digest_size=_STATE.size).digest()
    state[:] = _IN_MEMORY.pack(*_STATE.unpack(digest), 0, 0)
    return variates.fill(generator, block_size(index))


def _new_generator() -> tuple[np.random.Generator, memoryview]:
    """With the bytes of its state. Setting `state` takes longer than filling a first block."""
    from numpy.random import SFC64, Generator

    bits = SFC64(0)
    state = memoryview((ctypes.c_char * _IN_MEMORY.size).from_address(bits.ctypes.state_address))
    if _IN_MEMORY.unpack(state)[:4] != tuple(bits.state["state"]["state"].tolist()):
        raise RuntimeError("this version of NumPy lays out SFC64's state in an unknown way")
    return Generator(bits), state.cast("B")


def reader() -> Reader:
    """A way to the block that holds draw k of a stream, with a memory of its own."""
    recent_blocks = lru_cache(maxsize=2**14)(_recent_blocks)

    def read(seed: int, replication: int, stream: str, variates: Variates, k: int) -> Span:
        index, offset = locate(k)
        return k - offset, recent_blocks(stream, variates)(seed, replication, index)

    return read


def _recent_blocks(stream: str, variates: Variates) -> Callable[[int, int, int], memoryview[float]]:
    """A few blocks for each stream, so that memory grows with neither runs nor their length."""

    @lru_cache(maxsize=4)
    def recent(seed: int, replication: int, index: int) -> memoryview[float]:
        return block(seed, replication, stream, variates, index).data.cast("B").cast("d")

    return recent
