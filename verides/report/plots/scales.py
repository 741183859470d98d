"""From values to places, with round ticks whose labels are always short."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from attrs import frozen

_HUGE, _TINY = 1e300, 1e-300
_NOISE = 1e-12
"""Values that differ by a smaller share than this differ by rounding alone."""
_NEARLY_ZERO, _LONGEST_TICK = 0.06, 6
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"


def finite(value: Any) -> float | None:
    """None for what has no place on an axis. Differences of the rest cannot overflow."""
    return float(value) if isinstance(value, int | float) and abs(value) <= _HUGE else None


def complete(rows: Iterable[Iterable[Any]]) -> list[tuple[float, ...]]:
    """The rows that hold only finite numbers."""
    found = (tuple(map(finite, row)) for row in rows)
    return [tuple(each for each in row if each is not None) for row in found if None not in row]


def brief(value: float, sign: str = "", digits: int = 3) -> str:
    """With `sign="+"`, a rise says so."""
    if value == 0:
        return "0"
    is_whole = 10**digits - 0.5 <= abs(value) < 1e7
    text = f"{value:{sign},.0f}" if is_whole else f"{value:{sign},.{digits}g}"
    figures, _, power = text.partition("e")
    return (f"{figures}e{int(power)}" if power else figures).replace("-", MINUS)


@frozen
class Scale:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()
    note: str = ""
    """What was taken out of the ticks' labels to keep them short."""

    def share(self, value: float) -> float:
        """From 0 to 1. A value beyond an end is placed on it."""
        return (max(self.low, min(self.high, value)) - self.low) / (self.high - self.low)

    def written(self, value: float) -> str:
        """With the digits that it takes to tell where on this scale the value lies."""
        spans = min(abs(value) / (self.high - self.low), 1 / _NOISE)
        return brief(value, digits=3 + int(math.log10(max(1, spans))))


def scale(
    values: Iterable[float | None], *, gaps: int = 4, whole: bool = False, snug: bool = False
) -> Scale:
    """Over all the values, with at most `gaps` between ticks. Unless snug, it ends on ticks."""
    known = [each for each in map(finite, values) if each is not None] or [0.0]
    low, high = min(known), max(known)
    size = max(-low, high)
    if high - low <= max(_TINY, size * _NOISE):
        reach = max(size / 10, whole) if size > _TINY else 1.0
        low, high = low - reach if size > _TINY else 0.0, high + reach
    elif 0 < low < high * _NEARLY_ZERO:
        low = 0.0
    start, end = Decimal(f"{low:.15g}"), Decimal(f"{high:.15g}")
    for step in _steps((end - start) / (gaps + 1), whole):
        first, last = math.floor(start / step), math.ceil(end / step)
        if snug and (end - start) / step < gaps + 1:
            first, last = math.ceil(start / step), math.floor(end / step)
            break
        if last - first <= max(2, gaps):
            low, high = min(low, float(first * step)), max(high, float(last * step))
            break
    ticks = [index * step for index in range(first, last + 1)]
    labels, note = _labelled(ticks, step)
    return Scale(low, high, tuple(zip(map(float, ticks), labels, strict=True)), note)


def decades(low: float, high: float) -> Scale:
    """For counts from 1 up. It places their logarithms to base 10."""
    start, end = math.log10(low), math.log10(high)
    powers = range(math.ceil(start), math.floor(end) + 1, 1 + int(end - start) // 5)
    ticks = [(float(each), f"{10**each:,}" if each < 5 else f"1e{each}") for each in powers]
    return Scale(start, end, tuple(ticks))


def _steps(about: Decimal, whole: bool) -> Iterator[Decimal]:
    for power in count(max(0, about.adjusted()) if whole else about.adjusted()):
        yield from (Decimal(digit).scaleb(power) for digit in (1, 2, 5))


def _labelled(ticks: list[Decimal], step: Decimal) -> tuple[list[str], str]:
    """In full, or in thousands or millions, or with a power of ten and then an origin set apart."""

    def written(origin: Decimal, power: int, suffix: str = "") -> list[str]:
        places = max(0, power - step.adjusted())
        return [
            f"{(tick - origin).scaleb(-power):,.{places}f}{suffix}".replace("-", MINUS)
            if tick != origin
            else "0"
            for tick in ticks
        ]

    def forms() -> Iterator[tuple[list[str], str]]:
        yield written(Decimal(0), 0), ""
        size = max(map(abs, ticks), default=step).adjusted()
        if 3 <= size < 9:
            yield written(Decimal(0), size // 3 * 3, "kM"[size // 3 - 1]), ""
        yield written(Decimal(0), size), _factor(size)
        origin = ticks[0].normalize()
        start = f"+ {origin:,f}" if -5 < origin.adjusted() < 12 else f"+ {origin:e}"
        start = start.replace("+ -", f"{MINUS} ").replace("e+", "e").replace("-", MINUS)
        yield written(origin, 0), start
        yield written(origin, step.adjusted()), f"{_factor(step.adjusted())} {start}"

    return next(form for form in forms() if all(len(each) <= _LONGEST_TICK for each in form[0]))


def _factor(power: int) -> str:
    return f"{TIMES}10{str(power).translate(_RAISED)}"
