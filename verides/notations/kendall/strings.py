"""The grammar of A/S/c/K/N/D."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping

from attrs import frozen

from verides.files.inputs import MOST_COUNT, MOST_PHASES
from verides.kernel.spelling import hint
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
    **dict.fromkeys(("LIFO", "LCFS", "FILO", "LCFSNP", "LIFONP"), "lifo"),
    **dict.fromkeys(("SIRO", "RSS", "ROS", "RS", "RAND", "RANDOM"), "random"),
    **dict.fromkeys(("PRIORITY", "PRI", "PRIO", "PQ", "HOL"), "priority"),
    **dict.fromkeys(("NPRP", "NPR", "NP", "NONPREEMPTIVE"), "priority"),
    **dict.fromkeys(("PREEMPTIVE", "PRP", "PREEMPTIVERESUME"), "preemptive"),
}
_UNSUPPORTED = {
    **dict.fromkeys(("PS", "RR"), "processor sharing"),
    **dict.fromkeys(("LCFSPR", "LIFOPR"), "LCFS with pre-emption"),
    **dict.fromkeys(("SPT", "SJF", "SRPT", "SJN"), "service by size"),
}
_ENDLESS = re.compile(
    r"∞|\\infty\b|\b(?:inf|infty|infinity|infinite|unlimited|oo)\b", re.IGNORECASE
)
_LAW = re.compile(r"M|D|GI?|H_?2|E_?([KRN]|[0-9]+)")
_OTHER_LAW = re.compile(r"PH|B?MAP|MMPP|H_?[K0-9]|[MG](\^?[XYBK]|_?T)|U")
_ORNAMENTS = re.compile(r"""[][(){}$"'\u2018-\u201f]|\bqueue\W*$""", re.IGNORECASE)
_COUNT_THEN_WORD = re.compile(
    r"([0-9]+|∞|[a-z](?=[\s,+-]))(\s*\+\s*M\b)?[\s,-]*([a-z]{2}[a-z\s_-]*)", re.IGNORECASE
)


@frozen(kw_only=True)
class Symbols:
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
    """Books also print (M/M/1):(FCFS/∞/∞), M|E₂|1 and M/M/1-FIFO."""
    plain = _ORNAMENTS.sub(" ", _ENDLESS.sub("∞", unicodedata.normalize("NFKC", text)))
    written = [part.strip() for part in re.split(r"[/:;|\u2044\u2215]", plain.rstrip(" /."))]
    parts = written[:2]
    for part in written[2:]:
        two = _COUNT_THEN_WORD.fullmatch(part)
        parts += [two[1] + (two[2] or ""), two[3]] if two else [part]
    # A space between digits stays, since 1 20 is no more 120 than it is 1/20.
    return [re.sub(r"(?<![0-9])\s|\s(?![0-9])", "", " ".join(part.split())) for part in parts]


def is_kendall(text: str) -> bool:
    """Whether it is more likely a queue, even a misspelt one, than the name of a file."""
    parts = _parts(text.upper())
    if len(parts) < 2 or not parts[0] or re.search(r"\.[A-Z]|^[A-Z]:\\", text.upper()):
        return False
    return any(map(_LAW.fullmatch, parts[:2])) or all(map(_OTHER_LAW.fullmatch, parts[:2]))


def parse(text: str) -> Symbols:
    try:
        return _symbols(text)
    except SpecError as error:
        raise SpecError(f"{text:.80}: {error}") from None


def _symbols(text: str) -> Symbols:
    if "=" in text:
        raise SpecError("give each NAME=VALUE apart from the string, outside its quotes")
    plain, marks = re.subn(r"\+M(?=/|$)", "", "/".join(_parts(text)), flags=re.IGNORECASE)
    if marks > 1 or "+" in plain:
        raise SpecError("abandonment is written once, as +M, which is exponential patience")
    parts = plain.split("/")
    if len(parts) < 3 or not all(parts[:3]):
        raise SpecError("a queue is written A/S/c/K/N/D, of which A/S/c is needed, as in M/M/1")
    arrival, service = map(_law, parts[:2])
    words = [part for part in parts[3:] if _is_discipline(part)]
    numbers = [parts[2], *(part or "∞" for part in parts[3:] if not _is_discipline(part))]
    if len(words) > 1 or len(numbers) > len(COUNTS):
        raise SpecError("after A/S come at most three numbers, c/K/N, and one discipline")
    counts = {name: _count(name, part) for name, part in zip(COUNTS, numbers, strict=False)}
    for name, part in zip(COUNTS, numbers, strict=False):
        if part.isalpha() and "".join(numbers).lower().count(part.lower()) > 1:
            counts[name] = part  # So M/M/c/c has one letter, and M/M/m/K/M has three.
    notation = "/".join([arrival, service, *map(str, counts.values())]) + "+M" * marks
    return Symbols(
        notation="/".join([notation, *map(str.upper, words)]),
        arrival=arrival,
        service=service,
        counts=counts,
        discipline=discipline(words[0]) if words else None,
        abandons=bool(marks),
    )


def _law(part: str) -> str:
    if not (law := _LAW.fullmatch(part.upper())):
        raise SpecError(
            f"{part!r:.40} is not one of M, D, Ek (such as E3), H2, G and GI. For another "
            "distribution write G, and for batches or rates that vary write a flow"
        )
    if law[1] is None:
        return law[0].replace("_", "").replace("GI", "G")
    if law[1].isalpha():
        return "Ek"
    if not 1 <= float(law[1]) <= MOST_PHASES:
        raise SpecError(f"an Erlang distribution has from 1 to {MOST_PHASES:,} phases")
    return f"E{float(law[1]):.0f}"


def _is_discipline(part: str) -> bool:
    return len(part) > 1 and part[0].isalpha()


def _count(name: str, part: str) -> float | str:
    if part == "∞":
        return math.inf
    if re.fullmatch("[0-9]+", part) and (count := float(part)):
        if count > MOST_COUNT:
            raise SpecError(f"{name} is at most {MOST_COUNT:.0e}. For no limit, write inf")
        return int(count)
    for letter in COUNTS[name]:
        if part.lower() == letter.lower():
            return letter
    letter = COUNTS[name][0]
    raise SpecError(
        f"{name} is a whole number from 1, inf or the letter {letter}, not {part!r:.40}"
    )


def discipline(word: str) -> Discipline:
    key = re.sub(r"[-_\s]", "", word).upper()
    if key in _UNSUPPORTED:
        raise SpecError(f"{word} is {_UNSUPPORTED[key]}, which a Kendall string does not offer")
    if key in ("PR", "PNPN"):
        raise SpecError(
            f"books use {key} both with and without pre-emption: write PRIORITY or PREEMPTIVE"
        )
    if key not in _DISCIPLINES:
        known = "FIFO, LIFO, SIRO, PRIORITY and PREEMPTIVE"
        raise SpecError(f"{word!r:.40} is not one of {known}.{hint(key, _DISCIPLINES)}")
    return _DISCIPLINES[key]
