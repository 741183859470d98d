"""The limits on what a data file or a typed value may hold. Each is far above what people bring."""

import os
from pathlib import Path
from typing import TypeAlias

from verides.kernel.errors import ModelError

File: TypeAlias = str | os.PathLike[str]

MEBIBYTE = 2**20
MOST_TOML_BYTES, MOST_XML_BYTES, MOST_JSON_BYTES = 16 * MEBIBYTE, 256 * MEBIBYTE, 2048 * MEBIBYTE
DEEPEST_TOML, DEEPEST_XML = 60, 200
MOST_ELEMENTS = 5_000_000
"""Of an XML file."""
MOST_NAMES = 20_000
"""In one table at the top of a TOML spec, such as its stations, and of a net made of parts."""
MOST_STEPS, DEEPEST_DEFINITIONS = 5000, 12
"""Of a TOML flow, with each `do` written out."""

LONGEST_LINE, MOST_COLUMNS = 1_000_000, 20_000
"""Of any CSV file."""
MOST_CSV_BYTES, MOST_ROWS, MOST_CELLS = 500_000_000, 5_000_000, 25_000_000
"""Of one that is held in memory. Only the columns that are taken count."""

LONGEST_EXPRESSION = 1_000_000
DEEPEST_EXPRESSION, DEEPEST_STATEMENTS, DEEPEST_VALUE = 60, 100, 40
MOST_BITS, MOST_ITEMS = 1023, 1_000_000
"""Of a value that is worked out on loading. So any whole number can become a float."""
MOST_ITEMS_IN_ALL = 10 * MOST_ITEMS
"""Of all such values in a file, and the values on the way to them."""

MOST_TOKENS = 2**53
MOST_ENTITIES = 10_000_000
"""That exist from the start, or come at once."""
MOST_NUMBERED = 1_000_000
"""Of one type in an activity cycle diagram, whose entities are all made on loading."""
MOST_CLASSES, MOST_PHASES, MOST_COUNT = 100, 1_000_000, 10**15
"""Of a Kendall queue. The count is of its servers or its places."""


def read_bytes(file: File, most: int) -> bytes:
    """All of a file, which is neither blank nor over `most` bytes."""
    pieces: list[bytes] = []
    try:
        with Path(file).open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size  # A pipe has none, so pieces are counted too.
            while size <= most and (piece := stream.read(MEBIBYTE)):
                size = max(size, len(pieces) * MEBIBYTE + len(piece))
                pieces.append(piece)
    except OSError as error:
        raise ModelError(f"cannot read {file}: {error.strerror}") from None
    if size > most:
        raise ModelError(f"{file} is over the limit of {most // MEBIBYTE:,} MiB for its format")
    if all(map(bytes.isspace, pieces)):
        raise ModelError(f"{file} is empty. Was it cut short, or not yet saved?")
    return b"".join(pieces)
