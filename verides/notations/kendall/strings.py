"""The grammar of A/S/c/K/N/D."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from attrs import frozen

from verides.kernel.conditions import hint
from verides.notations.kendall.queue import Discipline
from verides.notations.spec import SpecError

COUNTS: Mapping[str, tuple[str, ...]] = {
    "servers": ("c", "s", "m", "n", "k", "r"),
    "capacity": ("K", "B", "N", "C", "S", "M", "R"),
    "population": ("N", "K", "M", "P"),
}
"""In their order in the string, each with the letters that books put in its place."""
_DISCIPLINES: Mapping[str, Discipline] = {
    **dict.fromkeys(("FIFO", "FCFS", "GD"), "fifo"),
    **dict.fromkeys(("LIFO", "LCFS"), "lifo"),
    **dict.fromkeys(("SIRO", "RSS", "RANDOM"), "random"),
    **dict.fromkeys(("PRIORITY", "PRI", "PRIO", "PQ", "NPRP", "NONPREEMPTIVE"), "priority"),
    **dict.fromkeys(("PREEMPTIVE", "PRP", "PREEMPTIVERESUME"), "preemptive"),
}
_ENDLESS = ("INF", "INFINITY", "∞")
_LAW = re.compile(r"M|D|GI?|H_?2|E_?(K|[1-9][0-9]{0,5})")


@frozen(kw_only=True)
class Form:
    """A string's parts, before any parameter fills them in."""

    notation: str
    arrival: str
    """M, D, G, H2, Ek, or E and a number."""
    service: str
    counts: Mapping[str, float | str]
    """Those that are written: a number, or the letter that stands for one."""
    discipline: Discipline | None
    abandons: bool


def _parts(text: str) -> list[str]:
    """Brackets and a colon come from the spelling (M/M/1):(FCFS/inf/inf)."""
    return re.split("[/:]", re.sub(r"[\s()]", "", text))


def is_kendall(text: str) -> bool:
    """Whether it is more likely a queue, even a misspelt one, than the name of a file."""
    parts = _parts(text.upper())
    is_file = re.search(r"\.[A-Z]", text.upper()) or not parts[0]
    return len(parts) > 1 and not is_file and any(map(_LAW.fullmatch, parts[:2]))


def parse(text: str) -> Form:
    def refusal(problem: str) -> SpecError:
        return SpecError(f"{text}: {problem}")

    tidy = "/".join(_parts(text))
    plain, marks = re.subn(r"\+M(?=/|$)", "", tidy, flags=re.IGNORECASE)
    if marks > 1 or "+" in plain:
        raise refusal("abandonment is written once, as +M, which is exponential patience")
    parts = plain.split("/")
    if len(parts) < 3 or not all(parts):
        raise refusal("a queue is written A/S/c/K/N/D, of which A/S/c is needed, as in M/M/1")
    for part in parts[:2]:
        if not _LAW.fullmatch(part.upper()):
            raise refusal(f"{part!r} is not one of M, D, Ek (such as E3), H2, G and GI")
    arrival, service = map(_law, parts[:2])
    words = [part for part in parts[3:] if _is_discipline(part)]
    numbers = [parts[2], *(part for part in parts[3:] if not _is_discipline(part))]
    if len(words) > 1 or len(numbers) > len(COUNTS):
        raise refusal("after A/S come at most three numbers, c/K/N, and one discipline")
    try:
        counts = {name: _count(name, part) for name, part in zip(COUNTS, numbers, strict=False)}
        order = discipline(words[0]) if words else None
    except SpecError as error:
        raise refusal(str(error)) from None
    shown = ["inf" if count == math.inf else str(count) for count in counts.values()]
    notation = "/".join([arrival, service, *shown]) + "+M" * marks
    return Form(
        notation="/".join([notation, *map(str.upper, words)]),
        arrival=arrival,
        service=service,
        counts=counts,
        discipline=order,
        abandons=bool(marks),
    )


def _law(part: str) -> str:
    return part.upper().replace("_", "").replace("GI", "G").replace("K", "k")


def _is_discipline(part: str) -> bool:
    return len(part) > 1 and part[0].isalpha() and part.upper() not in _ENDLESS


def _count(name: str, part: str) -> float | str:
    if part.upper() in _ENDLESS:
        return math.inf
    if re.fullmatch("[0-9]{1,15}", part) and int(part):
        return int(part)
    for letter in COUNTS[name]:
        if part.lower() == letter.lower():
            return letter
    letter = COUNTS[name][0]
    raise SpecError(f"{name} is a whole number from 1, inf or the letter {letter}, not {part!r}")


def discipline(word: str) -> Discipline:
    key = re.sub(r"[-_\s]", "", word).upper()
    if key == "PR":
        raise SpecError(
            "books use PR both with and without pre-emption: write PRIORITY or PREEMPTIVE"
        )
    if key not in _DISCIPLINES:
        known = "FIFO, LIFO, SIRO, PRIORITY and PREEMPTIVE"
        raise SpecError(f"{word!r} is not one of {known}.{hint(key, _DISCIPLINES)}")
    return _DISCIPLINES[key]
