"""The pieces of a Markdown file. Whatever is not `Marked` is text, and is escaped to stay so.

The dialect is GitHub's, which also makes links of bare addresses, and maths of dollar signs.
"""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from urllib.parse import quote

from verides.display.fitting import padded, width_of
from verides.display.words import printable

SIGNATURE = "<!-- verides report -->"
_WIDEST_PADDED = 48
_BARS = "▁▂▃▄▅▆▇█"
_SPECIAL = re.compile(
    r"""[\\`*~$]
    | \](?=\() | \[(?=[\[^])        # a file with no definitions has no other links
    | (?<![^\W_])_ | _(?![^\W_])    # within a word it is no emphasis
    | <(?!=?\ ) | &(?=\#?\w+;) | \#(?=\#*$)""",
    re.VERBOSE,
)
_OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>|:=\[]|[-+](?![\d.])))")
_LINKED = re.compile(r"://|www\.|@|:[a-z_+-][\w+-]*:", re.IGNORECASE)


class Marked(str):
    """Markdown, as opposed to text."""


def _on_one_line(text: str) -> str:
    return printable(re.sub(r"[ \t\r\n]+", " ", text)).strip()


def inline(text: str) -> Marked:
    if isinstance(text, Marked):
        return text
    # No escape keeps GitHub from linking an address, but a code span does.
    words = _on_one_line(text).split(" ")
    pieces: list[str] = []
    plain: list[str] = []
    for word in words:
        if _LINKED.search(word):
            pieces += [_escaped(" ".join(plain)), code(word)]
            plain = []
        else:
            plain.append(word)
    return Marked(" ".join(filter(None, [*pieces, _escaped(" ".join(plain))])))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def joined(*pieces: str, by: str = " ") -> Marked:
    return Marked(by.join(inline(piece) for piece in pieces if piece))


def code(text: str) -> Marked:
    if not (text := _on_one_line(text)):
        return Marked("")
    ticks, space = "`" * (_most_ticks(text) + 1), " " * ("`" in text)
    return Marked(f"{ticks}{space}{text}{space}{ticks}")


def strong(text: str) -> Marked:
    return Marked(f"**{inline(text)}**" if inline(text) else "")


def badge(verdict: str) -> Marked:
    """What needs attention is bold."""
    if verdict in ("pass", "proved"):
        return Marked(f"✓ {verdict}")
    return strong(f"{'✕' if verdict in ('fail', 'violated', 'error') else '?'} {verdict}")


def address(path: str) -> str:
    """A relative path as a link's target."""
    return quote(os.fsencode(path))


def link(text: str, path: str) -> Marked:
    """The text is set as code, in which no bracket can close the link."""
    return Marked(f"[{code(text)}]({address(path)})")


def heading(level: int, text: str) -> str:
    return f"{'#' * level} {inline(text)}"


def paragraph(*pieces: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\1\\", joined(*pieces))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(item)}" for item in items)


def facts(pairs: Iterable[tuple[str, str | None]]) -> str:
    return bullets(joined(strong(f"{name}:"), text) for name, text in pairs if text)


def numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {paragraph(item)}" for number, item in enumerate(items, 1))


def lines(text: str) -> str:
    """A paragraph, or a block of code if its layout matters."""
    return fenced(text) if re.search(r"\n\s|\n[-*|] |\S   +\S", text) else paragraph(text)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _most_ticks(text) + 1)
    kept = map(printable, text.replace("\r\n", "\n").expandtabs(4).split("\n"))
    return "\n".join([fence + language, *kept, fence])


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[int] = ()) -> str:
    """Padded to read as plain text too. A column with nothing in it is left out."""
    grid = [[inline(cell).replace("|", r"\|") for cell in row] for row in (headings, *rows)]
    flush, columns = set(right), []
    for index, (head, *cells) in enumerate(zip(*grid, strict=True)):
        if any(cells):
            widths = [width_of(cell) for cell in (head, *cells)]
            width = max([3, *(each for each in widths if each <= _WIDEST_PADDED)])
            head, *cells = (padded(cell, width, index in flush) for cell in (head, *cells))
            columns.append([head, "-" * (width - 1) + (":" if index in flush else "-"), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def sparkline(values: Sequence[float | None], width: int = 24) -> Marked:
    """Neighbours are averaged down to `width` bars, and a gap is a dot."""
    count = min(width, len(values))
    parts = (
        values[i * len(values) // count : (i + 1) * len(values) // count] for i in range(count)
    )
    known = ([value for value in part if value is not None] for part in parts)
    means = [sum(value / len(part) for value in part) if part else None for part in known]
    if not (heights := [mean for mean in means if mean is not None]):
        return Marked("")
    low = min(*heights, 0)
    span = (max(heights) / 2 - low / 2) or 1  # Halved, so that it cannot overflow.
    bars = ("·" if m is None else _BARS[round((m / 2 - low / 2) / span * 7)] for m in means)
    return code("".join(bars))


def resampled(points: Sequence[Sequence[float]], end: float, count: int) -> list[float]:
    """The means, over equal spans, of a value that holds from each point until the next."""
    start = points[0][0]
    if (width := (end - start) / count) <= 0:
        return [points[-1][1]]
    areas = [0.0] * count
    for (left, value), (right, _) in pairwise([*points, (end, 0)]):
        first, last = (left - start) / width, (right - start) / width
        for cell in range(int(first), min(count, int(last) + 1)):
            areas[cell] += (value or 0) * max(0, min(last, cell + 1) - max(first, cell))
    return areas


def more(omitted: int) -> str:
    return f"And {omitted:,} more." if omitted > 0 else ""


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join([SIGNATURE, *filter(None, blocks)]) + "\n"
