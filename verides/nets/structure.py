"""What follows from a net's arcs alone: invariants in exact integers, and the bounds they give."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from verides import display
from verides.display import Blocks, Displayed, Section, Text
from verides.display.words import counted, printable, some
from verides.nets.net import PetriNet, the_net

DEFAULT_LIMIT = 5_000
_WORK_FOR_EACH = 4_000
"""Comparisons of supports, for each invariant that the limit allows."""
_SHOWN, _TERMS_SHOWN = 5, 12
Vector = Mapping[int, int]


@frozen
class Invariant:
    weights: Mapping[str, int]
    total: int | None = None
    """Of places, the weighted sum of tokens in every reachable marking."""

    def __str__(self) -> str:
        terms = [name if n == 1 else f"{n}*{name}" for name, n in self.weights.items()]
        if len(terms) > _TERMS_SHOWN:
            terms[_TERMS_SHOWN - 1 :] = [f"({len(terms) - _TERMS_SHOWN + 1:,} more)"]
        return " + ".join(terms) + ("" if self.total is None else f" = {self.total}")


class Invariants(tuple[Invariant, ...]):
    """Minimal semi-positive invariants."""

    complete: bool
    """False if the limit was met, so that there may be more."""


class _Ray(NamedTuple):
    support: int
    weights: Vector
    residue: Vector
    """What the weights make of each equation that is still to be met."""


def _combined(first: _Ray, second: _Ray, equation: int) -> _Ray:
    a, b = -second.residue[equation], first.residue[equation]

    def mixed(one: Vector, other: Vector) -> Vector:
        sums = ((k, a * one.get(k, 0) + b * other.get(k, 0)) for k in one.keys() | other.keys())
        return {key: n for key, n in sums if n}

    both = mixed(first.weights, second.weights), mixed(first.residue, second.residue)
    divisor = math.gcd(*both[0].values())
    weights, residue = ({key: n // divisor for key, n in each.items()} for each in both)
    return _Ray(first.support | second.support, weights, residue)


def semiflows(rows: Mapping[int, Vector], limit: int) -> tuple[list[Vector], bool]:
    """The least non-negative combinations of rows that come to 0, and whether that is all of them.

    This is Farkas's elimination. A combination that is finished is minimal even if it stops early.
    """
    rays: dict[int, _Ray] = {}  # By support, which no two share.
    signs: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    by_lowest: dict[int, set[int]] = defaultdict(set)

    work, most = limit * _WORK_FOR_EACH, limit + len(rows)

    def enter(ray: _Ray) -> None:
        rays[ray.support] = ray
        by_lowest[min(ray.weights)].add(ray.support)
        for equation, n in ray.residue.items():
            signs[equation][n < 0].add(ray.support)

    def drop(ray: _Ray) -> None:
        del rays[ray.support]
        by_lowest[min(ray.weights)].remove(ray.support)
        for equation, n in ray.residue.items():
            signs[equation][n < 0].remove(ray.support)

    def growth(equation: int) -> tuple[int, int]:
        """In rays. Of equals the smallest go first, or a long ring would take quadratic time."""
        above, below = signs[equation]
        size = sum(len(rays[support].weights) for support in (*above, *below))
        return len(above) * len(below) - len(above) - len(below), size

    def made_by(equation: int) -> list[_Ray] | None:
        nonlocal work
        made = []
        above, below = ([rays[support] for support in sorted(each)] for each in signs[equation])
        for first, second in ((a, b) for a in above for b in below):
            union, rows = first.support | second.support, {*first.weights, *second.weights}
            rivals = [support for row in rows for support in by_lowest[row]]
            work -= len(rivals) + len(rows)
            if sum(support & union == support for support in rivals) == 2:
                made.append(_combined(first, second, equation))
            if work < 0 or len(rays) + len(made) > most:
                return None
        return made

    for row, residue in rows.items():
        enter(_Ray(1 << row, {row: 1}, residue))
    waiting = sorted((growth(equation), equation) for equation in signs)
    while waiting:
        guess, equation = waiting[0]
        if growth(equation) > guess:
            heapq.heapreplace(waiting, (growth(equation), equation))
            continue
        if (made := made_by(equation)) is None:
            break
        heapq.heappop(waiting)
        for support in set.union(*signs[equation]):
            drop(rays[support])
        for ray in made:
            enter(ray)
    found = sorted(sorted(ray.weights.items()) for ray in rays.values() if not ray.residue)
    return list(map(dict, found)), not waiting


def _named(found: Iterable[Invariant], complete: bool) -> Invariants:
    invariants = Invariants(found)
    invariants.complete = complete
    return invariants


def place_invariants(net: Any, limit: int = DEFAULT_LIMIT) -> Invariants:
    """Weighted sums of tokens that no firing changes, for a net or its model.

    A place is in none if an arc changes it by a function of the marking.
    """
    net = the_net(net)
    varying = {row for move in net.moves for row in move.varying}
    rows: dict[int, dict[int, int]] = {r: {} for r in range(len(net.rows)) if r not in varying}
    for number, move in enumerate(net.moves):
        for row, change in move.changes:
            rows.get(row, {})[number] = change
    found, complete = semiflows(rows, limit)
    totals = (sum(n * net.initial[row] for row, n in flow.items()) for flow in found)
    return _named(map(Invariant, _spelt(found, net.rows), totals), complete)


def transition_invariants(net: Any, limit: int = DEFAULT_LIMIT) -> Invariants:
    """Numbers of firings that together change nothing, whether or not they can all happen."""
    moves = the_net(net).moves
    rows = {number: dict(move.changes) for number, move in enumerate(moves) if not move.varying}
    found, complete = semiflows(rows, limit)
    return _named(map(Invariant, _spelt(found, [move.name for move in moves])), complete)


def _spelt(flows: Iterable[Vector], names: Sequence[str]) -> list[dict[str, int]]:
    return [{names[row]: n for row, n in flow.items()} for flow in flows]


@frozen(repr=False)
class Structure(Displayed):
    place_invariants: Invariants
    transition_invariants: Invariants
    bounds: Mapping[str, int | None]
    """No marking has more in a place. None where no invariant or capacity says."""

    def to_json(self) -> dict[str, Any]:
        places, transitions = self.place_invariants, self.transition_invariants
        return {
            "place_invariants": [{"weights": i.weights, "total": i.total} for i in places],
            "transition_invariants": [invariant.weights for invariant in transitions],
            "invariants_complete": places.complete and transitions.complete,
            "bounds": dict(self.bounds),
        }

    def _gist(self) -> str:
        places, transitions = len(self.place_invariants), len(self.transition_invariants)
        return f"with {places:,} place and {transitions:,} transition invariants"

    def blocks(self, full: bool = False) -> Blocks:
        for kind, found in (
            ("place", self.place_invariants),
            ("transition", self.transition_invariants),
        ):
            title = counted(len(found), f"{kind} invariant")
            title += "" if found.complete else " found within the limit"
            lines = display.first(
                (Text(printable(str(each)), hangs=True) for each in found),
                "invariant",
                full,
                _SHOWN,
            )
            yield Section(title, lines, folded=True) if lines else Text(f"{title}.")
        if loose := [name for name, bound in self.bounds.items() if bound is None]:
            names = ", ".join(some(loose, None if full else _TERMS_SHOWN))
            yield Text(f"Not bounded by these or a capacity: {printable(names)}.")
        else:
            most = max(filter(None, self.bounds.values()), default=0)
            yield Text(f"Bounded: no place can hold more than {most:,}.")


def structure(net: Any, limit: int = DEFAULT_LIMIT) -> Structure:
    """The invariants and bounds of a net, or of its model."""
    whole: PetriNet = the_net(net)
    invariants = place_invariants(whole, limit)
    bounds = {whole.rows[row]: capacity for row, capacity in whole.capacities.items()}
    bounds |= {f"active.{a.name}": a.servers for a in whole.activities if a.servers < math.inf}
    for invariant in invariants:
        for name, weight in invariant.weights.items():
            most = (invariant.total or 0) // weight
            bounds[name] = min(most, bounds.get(name, most))
    by_row = {name: bounds.get(name) for name in whole.rows}
    return Structure(invariants, transition_invariants(whole, limit), by_row)
