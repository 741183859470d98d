"""Routes: a start, then three points for each cubic Bézier curve."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from verides.drawing.diagram import Point

Route = tuple[Point, ...]
_HALVINGS, _SAMPLES = 14, 16


def unit(vector: Point) -> Point:
    return vector / abs(vector) if vector else 1


def straight(start: Point, end: Point) -> Route:
    return start, (2 * start + end) / 3, (start + 2 * end) / 3, end


def rounded(corners: Sequence[Point], radius: float = 8) -> Route:
    """Straight lines through the corners, each of which is turned in a small arc."""
    points = [corners[0], *(b for a, b in pairwise(corners) if a != b)]
    route = [points[0]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        room = min(radius, abs(before - corner) / 2, abs(after - corner) / 2)
        entry, leaving = (corner + room * unit(end - corner) for end in (before, after))
        route += straight(route[-1], entry)[1:]
        route += [(entry + corner) / 2, (leaving + corner) / 2, leaving]
    return (*route, *straight(route[-1], points[-1])[1:])


def _from(curve: Sequence[Point], t: float) -> Route:
    """What is left of one curve after the share t, by de Casteljau's construction."""
    p, q, r, s = curve
    a, b, c = p + (q - p) * t, q + (r - q) * t, r + (s - r) * t
    d, e = a + (b - a) * t, b + (c - b) * t
    return d + (e - d) * t, e, c, s


def samples(route: Route) -> Iterator[Point]:
    for at in range(0, len(route) - 1, 3):
        yield from (_from(route[at : at + 4], step / _SAMPLES)[0] for step in range(_SAMPLES))
    yield route[-1]


def after_leaving(route: Route, is_inside: Callable[[Point], bool]) -> Route:
    """The route from where it first leaves a region. One that never does is kept whole."""
    if not is_inside(route[0]):
        return route
    for at in range(0, len(route) - 1, 3):
        curve = route[at : at + 4]
        for step in range(_SAMPLES):
            low, high = step / _SAMPLES, (step + 1) / _SAMPLES
            if not is_inside(_from(curve, high)[0]):
                for _ in range(_HALVINGS):
                    half = (low + high) / 2
                    low, high = (half, high) if is_inside(_from(curve, half)[0]) else (low, half)
                return (*_from(curve, high), *route[at + 4 :])
    return route


def shortened(route: Route, length: float) -> Route:
    return after_leaving(route[::-1], lambda point: abs(point - route[-1]) < length)[::-1]


def along(route: Route, share: float) -> tuple[Point, Point]:
    """The point at this share of the length, and the direction there."""
    steps = list(pairwise(samples(route)))
    left = share * sum(abs(b - a) for a, b in steps)
    for a, b in steps:
        if left <= abs(b - a) and a != b:
            return a + left * unit(b - a), unit(b - a)
        left -= abs(b - a)
    return route[-1], 1
