"""A pair of axes on a canvas, and what is drawn against them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from attrs import frozen

from verides.report.plots.canvas import GRID, LINE, NARROWEST, RIGHT, Canvas, elided, width
from verides.report.plots.scales import Scale

Points = Sequence[Sequence[float]]
HEIGHT = 112
_COLUMNS = 250
_GAP = 6


def axis_title(name: str, unit: str | None, axis: Scale | None = None) -> str:
    aside = ", ".join(filter(None, (unit, axis.note if axis else "")))
    return f"{name} ({aside})" if name and aside else name or aside


def bottom_axis(canvas: Canvas, x: Scale, y: float, name: str, unit: str | None = "") -> float:
    """Gives where its title ends."""
    canvas.line("axis", 0, y, 1, y)
    places = [x.share(value) for value, _ in x.ticks]
    room = min((b - a for a, b in pairwise(places)), default=1) * canvas.narrowest
    crowded = any(width(a[1] + b[1]) / 2 + 3 > room for a, b in pairwise(x.ticks))
    zero = next((index for index, (value, _) in enumerate(x.ticks) if value == 0), 0)
    for index, (place, (_, label)) in enumerate(zip(places, x.ticks, strict=True)):
        canvas.line("axis", place, y, place, y + 4)
        if not (crowded and (index - zero) % 2):
            spills = width(label) / 2 - RIGHT - (1 - place) * canvas.narrowest
            canvas.text("tick", place, y + 16, label, "middle", -max(0, spills))
    y += 20
    if not (title := axis_title(name, unit, x)):
        return y
    if width(title) > canvas.narrowest + 2 * RIGHT:
        y = canvas.lines("name", y, axis_title(name, unit))
        return canvas.lines("note", y, x.note) + 1 if x.note else y + 1
    canvas.text("name", 0.5, y + 11, title, "middle")
    return y + LINE + 1


def heading(canvas: Canvas, top: float, name: str, unit: str | None, y: Scale) -> float:
    """The title of an upright axis, which lies level above it. Gives where it ends."""
    if width(title := axis_title(name, unit, y)) <= NARROWEST or not y.note:
        return canvas.lines("name", top, title)
    return canvas.lines("note", canvas.lines("name", top, axis_title(name, unit)), y.note)


@frozen
class Frame:
    canvas: Canvas
    x: Scale
    y: Scale
    top: float
    height: float = HEIGHT

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def down(self, value: float) -> float:
        return self.bottom - self.height * self.y.share(value)

    def grid(self) -> None:
        for value, label in self.y.ticks:
            self.canvas.line("grid", 0, self.down(value), 1, self.down(value))
            self.canvas.text("tick", 0, self.down(value) + 4, label, "end", -4)

    def line(self, kind: str, points: Points) -> None:
        """It breaks off where it leaves the frame."""
        if len(self._placed(points)) == 1:
            self.dots(points)
            return
        low, high = self.y.low, self.y.high
        pieces = groupby(self._with_crossings(points), lambda point: low <= point[1] <= high)
        inside = (self._placed(list(piece)) for is_inside, piece in pieces if is_inside)
        self._draw(kind, "".join(map(_through, inside)))

    def dots(self, points: Points, kind: str = "dots") -> None:
        self._draw(kind, "".join(f"M{x} {y}h0" for x, y in self._placed(points)))

    def stems(self, points: Points) -> None:
        floor = self._place(0, 0)[1]
        self._draw("line", "".join(f"M{x} {floor}V{y}" for x, y in self._placed(points)))

    def steps(self, points: Points, end: float) -> None:
        """Each value holds until the next, and the last until the end."""
        placed, (right, floor) = self._placed(points), self._place(end, 0)
        if placed:
            left, first = placed[0]
            moves = "".join(f"H{b[0]}V{b[1]}" for a, b in pairwise(placed) if a[1] != b[1])
            self._draw("wash", f"M{left} {floor}V{first}{moves}H{right}V{floor}Z")
            self._draw("steps", f"M{left} {first}{moves}H{right}")

    def bars(self, bins: Points) -> None:
        """Each from its left edge to its right edge, as high as its third number."""
        floor = self._place(0, 0)[1]
        corners = [(self._place(left, up), self._place(right, up)[0]) for left, right, up in bins]
        outlines = (f"M{x} {floor}V{y}H{to}V{floor}" for (x, y), to in corners if y != floor)
        self._draw("bars", "".join(dict.fromkeys(outlines)))

    def band(self, rows: Points) -> None:
        """Between the second and third numbers of each row, cut off where it leaves the frame."""
        below = self._placed(list(self._with_crossings([(x, low) for x, low, _ in rows])))
        above = self._placed(list(self._with_crossings([(x, high) for x, _, high in rows])))
        if len(rows) == 1:
            self._draw("line", _through(above + below))
        elif rows:
            self._draw("wash", _through(above + below[::-1]) + "Z")

    def flags(self, marks: Iterable[tuple[str, float, str]]) -> None:
        """Upright lines, labelled above the frame. One whose label finds no room is left out."""
        across = self.canvas.narrowest
        taken: list[tuple[float, float, float]] = []
        for kind, value, label in marks:
            if not self.x.low <= value <= self.x.high:
                continue
            share, label = self.x.share(value), elided(label, across)
            at, size = share * across, width(label)
            last = across + RIGHT - size
            for left in (
                max(0, min(last, each)) for each in (at - size / 2, at - 2, at + 2 - size)
            ):
                if all(
                    left >= end + _GAP if at >= other else left + size <= start - _GAP
                    for other, start, end in taken
                ):
                    taken.append((at, left, left + size))
                    self.canvas.line(kind, share, self.top - 6, share, self.bottom)
                    style = "label" if kind == "mark" else "note"
                    shift = left + size / 2 - at
                    self.canvas.text(style, share, self.top - 10, label, "middle", shift)
                    break

    def reference(self, value: float, label: str, avoid: Points) -> None:
        """A level line, labelled at its right end above the points nearby."""
        label, y = elided(label, self.canvas.narrowest - 4), self.down(value)
        reach = 1 - (width(label) + 4) / self.canvas.narrowest
        before = max((x for x, _ in avoid if self.x.share(x) <= reach), default=self.x.low)
        clear = min([y, *(self.down(up) for x, up in avoid if x >= before)]) - 5
        self.canvas.line("reference", 0, y, 1, y)
        self.canvas.line("leader", 1, y, 1, clear - 8)
        self.canvas.text("label", 1, clear, label, "end", -4)

    def _draw(self, kind: str, outline: str) -> None:
        self.canvas.curve(kind, self.top, self.height, outline)

    def _place(self, x: float, y: float) -> tuple[int, int]:
        return round(GRID * self.x.share(x)), round(GRID * (1 - self.y.share(y)))

    def _placed(self, points: Points) -> list[tuple[int, int]]:
        return thinned([self._place(x, y) for x, y in points])

    def _with_crossings(self, points: Points) -> Iterator[Sequence[float]]:
        yield from points[:1]
        for (x1, y1), (x2, y2) in pairwise(points):
            for edge in sorted((self.y.low, self.y.high), reverse=y1 > y2):
                if min(y1, y2) < edge < max(y1, y2):
                    yield x1 + (x2 - x1) * ((edge - y1) / (y2 - y1)), edge
            yield x2, y2


def thinned(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The first, lowest, highest and last points of each narrow column, so no peak is lost."""
    kept = []
    for _, group in groupby(points, lambda point: point[0] * _COLUMNS // GRID):
        column = list(group)
        ups = [y for _, y in column]
        chosen = {0, ups.index(min(ups)), ups.index(max(ups)), len(column) - 1}
        kept += [column[index] for index in sorted(chosen)]
    return [point for point, _ in groupby(kept)]


def _through(points: list[tuple[int, int]]) -> str:
    return "M" + " ".join(f"{x} {y}" for x, y in points) if points else ""
