"""Judges a row's two measurements, and prints them as text or as Markdown."""

from dataclasses import dataclass
from pathlib import Path

from .rows import Row

HEADINGS = ("Work", "Peer", "verides", "The peer", "Ratio", "Floor", "Goal", "Verdict")
WIDTHS = (-47, -5, 9, 9, 7, 5, 4, -1)
BEGIN, END = "<!-- make bench -->", "<!-- end of make bench -->"


@dataclass(frozen=True)
class Measured:
    seconds: float = 0.0
    peak_bytes: int = 0
    ran_out: str = ""
    """Of what. The figures are then what it had used so far."""
    failure: str = ""


@dataclass(frozen=True)
class Line:
    cells: tuple[str, ...]
    passed: bool


def judged(row: Row, ours: Measured, theirs: Measured) -> list[Line]:
    """A line for the time, and one for the memory where that has a floor."""
    if trouble := _trouble(row, ours, theirs):
        return [unmeasured(row, trouble)]

    def line(title: str, figures: list[str], ratio: float, floor: float, goal: float) -> Line:
        verdict = "goal met" if ratio >= goal else "floor met" if ratio >= floor else "floor missed"
        more = "> " if theirs.ran_out else ""
        if theirs.ran_out:
            verdict = verdict if ratio >= floor else "undecided"
            verdict += f"; {row.peer} ran out of {theirs.ran_out}"
        shown = (
            f"{more}{int(ratio * 100) / 100:.2f}x"  # Rounded down, so that a miss looks like one.
        )
        bars = f"{floor:g}x", f"{goal:g}x"
        cells = (title, row.peer, figures[0], more + figures[1], shown, *bars, verdict)
        return Line(cells, ratio >= floor)

    times = [
        _rate(row.count / m.seconds) if row.count else f"{m.seconds:.2f} s" for m in (ours, theirs)
    ]
    lines = [line(row.title, times, theirs.seconds / ours.seconds, row.floor, row.goal)]
    if row.memory:
        peaks = [f"{m.peak_bytes / 2**20:,.0f} MB" for m in (ours, theirs)]
        lines += [line("Its peak memory", peaks, theirs.peak_bytes / ours.peak_bytes, *row.memory)]
    return lines


def unmeasured(row: Row, why: str) -> Line:
    bars = f"{row.floor:g}x", f"{row.goal:g}x"
    return Line((row.title, row.peer, "", "", "", *bars, " ".join(why.split())), False)


def _trouble(row: Row, ours: Measured, theirs: Measured) -> str:
    for name, side in (("verides", ours), (row.peer, theirs)):
        if side.failure:
            return f"{name}: {side.failure}"
        # A rate leaves out start-up, so the time of a stopped process does not bound it.
        if side.ran_out and (side is ours or row.count):
            return f"{name} ran out of {side.ran_out}"
    return ""


def _rate(each_second: float) -> str:
    return f"{each_second / 1e6:.2f} M/s" if each_second >= 5e5 else f"{each_second / 1e3:.0f} k/s"


def as_text(cells: tuple[str, ...]) -> str:
    pairs = zip(cells, WIDTHS, strict=True)
    return "  ".join(
        cell.ljust(-width) if width < 0 else cell.rjust(width) for cell, width in pairs
    )


def as_markdown(lines: list[Line], setting: str) -> str:
    rule = tuple("---" if width < 0 else "---:" for width in WIDTHS)
    rows = [HEADINGS, rule, *(line.cells for line in lines)]
    table = "\n".join(f"| {' | '.join(c.replace('|', '/') for c in cells)} |" for cells in rows)
    return f"{table}\n\n{setting}\n"


def fill(page: Path, markdown: str) -> None:
    """Replaces what lies between the page's two marks."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    page.write_text(f"{before}{BEGIN}\n\n{markdown}\n{rest[rest.index(END) :]}", encoding="utf-8")
