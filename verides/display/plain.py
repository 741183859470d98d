"""Blocks as aligned text, with colour if it is for a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from attrs import evolve, frozen

from verides.display.blocks import (
    TONES,
    Block,
    Blocks,
    Cell,
    Heading,
    More,
    Next,
    Note,
    Picture,
    Section,
    Table,
    Text,
    Verdict,
)
from verides.display.fitting import filled, narrowed, padded, width_of, words
from verides.display.words import cut, printable

WIDTH = 100
"""Of a page where no terminal says, and the most for prose on any."""
PYTHON_HINT = ".text(full=True) shows them"
_CODES = {"good": "32", "bad": "31", "open": "33", "strong": "1", "faint": "2"}
_MARGIN, _GAP = "  ", "  "
_NARROWEST_COLUMN, _WIDEST_TABLE = 18, 250
_LONGEST_ITEM, _LONGEST_LINE = 200, 1200


@frozen
class Page:
    width: int | None = None
    is_screen: bool = False
    """A line that overruns a screen is folded, which ruins a table. In a file it does no harm."""
    colour: bool = False
    full: bool = False
    hint: str = PYTHON_HINT
    """How to get what a short summary leaves out."""

    def text(self, blocks: Blocks) -> str:
        return "\n".join(self._lines(blocks, spaced=True))

    def _lines(self, blocks: Blocks, spaced: bool) -> Iterator[str]:
        before: Block | None = None
        for block in blocks:
            if lines := list(self._block(block)):
                if spaced and before and not _follows_on(before, block):
                    yield ""
                yield from lines
                before = block

    def _block(self, block: Block) -> Iterator[str]:
        match block:
            case Heading(text):
                yield from (self._paint(line, "strong") for line in self._prose(printable(text)))
            case Text(text, hangs):
                yield from self._prose(text, _MARGIN * hangs)
            case Note(text):
                yield from self._led("Note", text, None)
            case Verdict(word, text):
                yield from self._led(word.capitalize(), text, TONES[word])
            case More():
                yield self._paint(printable(block.worded(self.hint)), "faint")
            case Table():
                yield from self._table(block)
            case Section(title, blocks):
                yield from self._prose(f"{printable(title)}:")
                inner = evolve(self, width=self.width and self.width - len(_MARGIN))
                yield from (_MARGIN + line for line in inner._lines(blocks, spaced=False))
            case Next(why, command):
                yield from self._prose(why)
                yield f"{self._paint('Next:', 'strong')} {printable(command)}"
            case Picture():
                pass

    def _paint(self, text: str, tone: str | None) -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.colour and tone else text

    def _safe(self, text: str, most: int) -> str:
        return printable(text if self.full else cut(text, most))

    def _prose(self, text: str, hang: str = "") -> Iterator[str]:
        lines = text.replace("\r\n", "\n").split("\n") if text else []
        room = min(self.width, WIDTH) if self.width else self._room
        for line in lines:
            own = " " * (len(line) - len(line.lstrip(" "))) + (hang or _MARGIN * (len(lines) > 1))
            yield from filled(words(self._safe(line, _LONGEST_LINE)), room, own)

    def _led(self, lead: str, text: str, tone: str | None) -> Iterator[str]:
        head, *rest = self._prose(f"{lead}: {text}".replace("\n", f"\n{_MARGIN}"), _MARGIN)
        yield self._paint(lead, tone) + head.removeprefix(lead)
        yield from rest

    @property
    def _room(self) -> int:
        return self.width or sys.maxsize

    def _items(self, cell: Cell) -> list[str]:
        """With their commas, and the spaces before them."""
        if isinstance(cell, str):
            return [self._safe(cell, _LONGEST_ITEM)]
        return [
            " " * (at > 0) + self._safe(item, _LONGEST_ITEM) + "," * (at < len(cell) - 1)
            for at, item in enumerate(cell)
        ]

    def _widths(self, table: Table, rows: list[list[list[str]]]) -> list[int]:
        columns = list(zip(*rows, strict=True))
        natural = [max(width_of("".join(cell)) for cell in column) for column in columns]
        room = self._room - len(_GAP) * (len(columns) - 1)
        if sum(natural) <= room:
            return natural
        least = [
            whole if at in table.numeric else min(whole, max(_NARROWEST_COLUMN, _longest(column)))
            for at, (whole, column) in enumerate(zip(natural, columns, strict=True))
        ]
        if table.narrow and sum(least) > room:
            return natural  # Wrapping would not make it fit.
        return narrowed(natural, least, room)

    def _table(self, table: Table) -> Iterator[str]:
        listed = [*([table.headings] if table.headings else []), *table.rows]
        rows = [list(map(self._items, row)) for row in listed if not isinstance(row, More)]
        widths = self._widths(table, rows) if rows else []
        across = sum(widths) + len(_GAP) * (len(widths) - 1)
        if table.narrow and across > (self._room if self.is_screen else _WIDEST_TABLE):
            yield from self._lines(table.narrow, spaced=True)
            return
        cells = iter(rows)
        for number, row in enumerate(listed):
            if isinstance(row, More):
                yield from self._block(row)
                continue
            tone = "faint" if table.headings and number == 0 else None
            yield from (self._paint(line, tone) for line in self._row(table, next(cells), widths))
        if table.is_cut_silently:
            yield self._paint(f"... long lists are cut ({self.hint})", "faint")

    def _row(self, table: Table, row: list[list[str]], widths: list[int]) -> Iterator[str]:
        columns = list(map(_wrapped, row, widths))
        for depth in range(max(map(len, columns))):
            parts = []
            for at, (lines, width) in enumerate(zip(columns, widths, strict=True)):
                text = lines[depth] if depth < len(lines) else ""
                part = padded(text, width, at in table.numeric)
                tone = TONES.get(text) if at == table.verdicts else None
                parts.append(part.replace(text, self._paint(text, tone)) if tone else part)
            yield _GAP.join(parts).rstrip(" ")


def _longest(column: tuple[list[str], ...]) -> int:
    pieces = (word for cell in column for item in cell for word in words(item))
    return max(map(width_of, pieces), default=0)


def _wrapped(items: list[str], width: int) -> list[str]:
    if width_of(whole := "".join(items)) <= width:
        return [whole]
    lines: list[str] = []
    for item in items:
        if lines and width_of(lines[-1] + item) <= width:
            lines[-1] += item
        else:
            lines += filled(words(item.lstrip(" ")), width, _MARGIN * (len(items) > 1))
    return lines


def _follows_on(before: Block, block: Block) -> bool:
    """Whether no blank line comes between them."""
    if isinstance(before, Note):
        return isinstance(block, Note | More)
    return isinstance(before, Heading | Verdict) and isinstance(block, Text)
