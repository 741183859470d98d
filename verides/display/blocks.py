"""The parts of a summary. All their text is plain: each renderer escapes it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from verides.display.words import Rest

T = TypeVar("T")
Cell: TypeAlias = str | tuple[str, ...]
"""Text, or a list whose items stay whole where they can."""
Tone: TypeAlias = Literal["good", "bad", "open"]
TONES: dict[str, Tone] = {
    **dict.fromkeys(("proved", "pass", "complete"), "good"),
    **dict.fromkeys(("violated", "fail", "error"), "bad"),
    **dict.fromkeys(("undecided", "inconclusive", "incomplete"), "open"),
}
MOST_ROWS = 40


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    """Prose. Its own line breaks are kept."""

    text: str
    hangs: bool = False
    """Whether it is one of a list, and so is indented where it runs on."""


class Note(NamedTuple):
    text: str


class Verdict(NamedTuple):
    word: str
    """One of `TONES`."""
    text: str


class Table(NamedTuple):
    headings: Sequence[str]
    """Empty for a list of labelled facts."""
    rows: Sequence[Sequence[Cell] | More]
    numeric: Collection[int] = ()
    """The columns that are set flush right."""
    verdicts: int | None = None
    """The column whose words are verdicts."""
    narrow: Sequence[Block] = ()
    """What to show in its place where it is too wide."""

    @property
    def is_cut_silently(self) -> bool:
        """Whether a list in it is cut short, with no `More` to say how to get the rest."""
        if any(isinstance(row, More) for row in self.rows):
            return False
        lists = (cell for row in self.rows for cell in row if isinstance(cell, tuple))
        return any(isinstance(item, Rest) for cell in lists for item in cell)


class More(NamedTuple):
    """Stands for what a short summary leaves out."""

    number: int
    noun: str
    plural: str = ""

    def worded(self, hint: str = "") -> str:
        noun = self.noun if self.number == 1 else self.plural or f"{self.noun}s"
        return f"... {self.number:,} more {noun}" + f" ({hint})" * bool(hint)


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    folded: bool = False
    """Whether a notebook shows only the title until it is clicked."""


class Picture(NamedTuple):
    """Drawn only where it can be seen. `draw` gives SVG, or a block that says why there is none."""

    label: str
    draw: Callable[[], str | Block]


class Next(NamedTuple):
    why: str
    command: str


Block: TypeAlias = Heading | Text | Note | Verdict | Table | More | Section | Picture | Next
Blocks: TypeAlias = Iterable[Block]


def first(items: Iterable[T], noun: str, full: bool, most: int = MOST_ROWS) -> list[T | More]:
    """At most so many, and then a count of the rest."""
    listed: list[T | More] = list(items)
    if full or len(listed) <= most + 1:
        return listed
    return [*listed[:most], More(len(listed) - most, noun)]


def ends(items: Sequence[T], noun: str, full: bool, head: int, tail: int) -> list[T | More]:
    """The first and the last, with a count of those between."""
    if full or len(items) <= head + tail + 1:
        return list(items)
    return [*items[:head], More(len(items) - head - tail, noun), *items[-tail:]]
