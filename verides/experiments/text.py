"""Results as aligned plain text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from verides.experiments.design import percentile
from verides.experiments.estimates import Estimate


_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"  # Controls, and what XML cannot hold.
    r"\u2028-\u202e\u2066-\u2069\u200e\u200f\u061c]"  # What breaks a line or turns it round.
)


def printable(line: str) -> str:
    """With control characters spelt out, so that a user's text cannot drive a terminal."""
    if line.isprintable():
        return line
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def aligned(lines: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """Columns, flush right where they are numeric."""
    table = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]

    def padded(cell: str, width: int, right: bool) -> str:
        space = " " * (width - _width(cell))
        return space + cell if right else cell + space

    return "\n".join("  ".join(map(padded, line, widths, numeric)).rstrip() for line in table)


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float | None, error: float | None = None) -> str:
    """To six digits or, given its error, to the third digit of that."""
    if value is None:
        return "-"
    if error and 1e-7 < error < math.inf and abs(value) < 1e15:
        return f"{value:.{max(0, 2 - math.floor(math.log10(error)))}f}"
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return ""
    return " to ".join(figure(end, (high - low) / 2) for end in (low, high))


def _mean(found: Estimate) -> str:
    return (
        "grows" if found.drifting and found.mean is None else figure(found.mean, found.half_width)
    )


def quantile_table(measures: Mapping[str, Estimate]) -> str:
    lines = [
        [name, percentile(share), figure(each.mean, each.half_width), span(each.low, each.high)]
        for name, found in measures.items()
        for share, each in found.quantiles.items()
    ]
    headings = ["measure", "quantile", "value", "interval" * any(line[3] for line in lines)]
    return aligned([headings, *lines], [False, False, True, True]) if lines else ""


def measure_table(measures: Mapping[str, Estimate], confidence: float) -> str:
    if not measures:
        return "Nothing was measured: use `averages`, `vd.observe` or `vd.count` in the model."
    found = measures.values()
    columns = {
        "measure": list(measures),
        "mean": [_mean(each) for each in found],
        f"{confidence * 100:g}% interval": [span(each.low, each.high) for each in found],
        "max": ["" if each.max is None else figure(each.max) for each in found],
        "observations": ["" if each.count is None else f"{each.count:,}" for each in found],
    }
    kept = [[heading, *cells] for heading, cells in columns.items() if any(cells)]
    return aligned(list(zip(*kept, strict=True)), [index > 0 for index in range(len(kept))])
