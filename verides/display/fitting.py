"""Text measured in a terminal's cells, of which a wide character takes two."""

import re
from collections.abc import Iterable, Sequence

_LONGEST_WIDE_WORD = 12
_WORD = re.compile(r" *[^ ]+(?: (?:=|->|±) [^ ]+)*")
"""No line breaks within `name = value` or `old -> new`."""


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - width_of(text))
    return space + text if right else text + space


def words(text: str) -> list[str]:
    """Each with the spaces before it. Chinese and Japanese have none, and break anywhere."""
    pieces = []
    for word in _WORD.findall(text):
        is_sentence = len(word) > _LONGEST_WIDE_WORD and width_of(word) > len(word)
        pieces += re.findall(r" *(?:[!-~]+|.)", word) if is_sentence else [word]
    return pieces


def filled(pieces: Iterable[str], width: int, hang: str = "") -> list[str]:
    """As many pieces to a line as fit. One that fits no line, such as a path, is left whole."""
    lines, used = [""], 0
    for piece in pieces:
        if lines[-1] and used + width_of(piece) > width:
            piece = hang + piece.lstrip(" ")
            lines.append("")
            used = 0
        lines[-1] += piece
        used += width_of(piece)
    return lines


def narrowed(natural: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    """Widths for columns: the widest give way first, but none beyond its least."""
    for cap in range(min(max(natural), room), 0, -1):
        widths = [max(low, min(high, cap)) for high, low in zip(natural, least, strict=True)]
        if sum(widths) <= room:
            return widths
    return list(least)
