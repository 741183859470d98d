"""Names and numbers, worded the same way everywhere."""

import math
import re
from collections.abc import Iterable, Sequence

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"  # Controls, and what XML cannot hold.
    r"\u2028-\u202e\u2066-\u2069\u200e\u200f\u061c]"  # What breaks a line or turns it round.
)


def printable(line: str) -> str:
    """With control characters spelt out, so that a user's text cannot drive a terminal."""
    if line.isprintable():
        return line
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


class Rest(str):
    """Ends a list that was cut short."""


def some(names: Sequence[str], most: int | None) -> tuple[str, ...]:
    """The first few, and how many more there are."""
    if most is None or len(names) <= most + 1:
        return tuple(names)
    return (*names[:most], Rest(f"and {len(names) - most:,} more"))


def in_brief(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """For a sentence: "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def listed(names: Sequence[str], most: int = 6) -> str:
    """For a sentence: "a, b and c", where the last may count the rest."""
    *others, last = (
        names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    )
    return f"{', '.join(others)} and {last}" if others else last


def call(name: str, arguments: Iterable[str]) -> str:
    """With brackets only if there are arguments."""
    texts = list(arguments)
    return f"{name}({', '.join(texts)})" if texts else name


def cut(text: str, most: int) -> str:
    """Shortened in the middle, since the two ends of a name or a list say the most."""
    return text if len(text) <= most else f"{text[: most // 2]}...{text[3 - most // 2 :]}"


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
