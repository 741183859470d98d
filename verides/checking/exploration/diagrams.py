"""Every vector of counts that moves can reach, as a decision diagram, and so without listing them.

A tier of the diagram stands for one count. A node maps that count's values to nodes of the tier
below, and equal nodes are one. The set is built by saturation (Ciardo, Lüttgen and Siminiceanu):
a node is closed under the moves that reach no higher than its tier before anything refers to it.

An arc is one integer: a node's number, and above that a distance. The distances along a vector's
path add up to the fewest moves that reach it, or are all 0 if nobody asked for them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from verides.checking.exploration.moves import Use

NODE_BITS = 32
NODE = (1 << NODE_BITS) - 1
EMPTY, END = 0, 1
_LEAST_CEILING, _GROWTH = 32, 4
"""A count that outgrows both this and so many times the first total may have no bound."""
_UNUSED = Use()

Node: TypeAlias = dict[int, int]
Step: TypeAlias = "tuple[int, float, int, Step | None, dict[int, int], list[Step]]"
"""A move at one tier: its `Use`, its step at the tier below, the image of each node so far, and
the first steps of the moves that start at this tier. It is a plain tuple for speed."""


class TooHard(Exception):
    """A diagram does not suit this set, which may be infinite."""


class Diagram:
    def __init__(
        self, moves: Sequence[Mapping[int, Use]], spend: Callable[[int], None], *, distances: bool
    ) -> None:
        """A move gives its uses by tier. `spend` is told of all work, and may raise `TooHard`."""
        self.nodes: list[Node] = [{}, {}]
        self.sizes = [0, 1]
        """How many vectors each node stands for. None has more than the whole set."""
        self.root = END
        self._moves, self._spend, self._cost = moves, spend, distances << NODE_BITS
        self._numbers: dict[tuple[int, ...], int] = {}
        self._unions: dict[int, int] = {}
        self._ceiling = 0

    def reach(self, initial: Sequence[int]) -> None:
        self._ceiling = max(_LEAST_CEILING, _GROWTH * sum(initial))
        starting: list[list[Step]] = [[] for _ in initial]
        try:
            for uses in filter(None, self._moves):
                step: Step | None = None
                self._spend(max(uses) - min(uses))
                for tier in range(min(uses), max(uses) + 1):
                    step = (*uses.get(tier, _UNUSED), step, {}, starting[tier])
                assert step
                starting[max(uses)].append(step)
            for count, steps in zip(initial, starting, strict=True):
                self.root = self._saturated({count: self.root}, steps)
        except RecursionError:
            raise TooHard from None
        finally:
            self._numbers, self._unions = {}, {}
            for steps in starting:  # Their cycles would wait for the collector.
                steps.clear()

    def _arc_to(self, node: Node) -> int:
        """The least distance in a node moves up to the arc, so that equal sets have one node."""
        self._spend(len(node) + 2)
        if least := min(node.values()) & ~NODE:
            node = {count: arc - least for count, arc in node.items()}
        counts = sorted(node)
        number = self._numbers.setdefault(
            (*counts, *map(node.__getitem__, counts)), len(self.nodes)
        )
        if number == len(self.nodes):
            sizes = self.sizes
            self.nodes.append(node)
            sizes.append(sum([sizes[arc & NODE] for arc in node.values()]))
        return number + least

    def _union(self, near: int, far: int) -> int:
        """A vector that is in both keeps the lesser distance."""
        if near > far:
            near, far = far, near
        if near & NODE == far & NODE:
            return near
        least = near & ~NODE
        key = far - least << NODE_BITS | near - least
        arc = self._unions.get(key)
        if arc is None:
            node, further = self.nodes[near & NODE].copy(), (far & ~NODE) - least
            for count, below in self.nodes[far & NODE].items():
                old, new = node.get(count), below + further
                node[count] = new if old is None or old == new else self._union(old, new)
            arc = self._unions[key] = self._arc_to(node)
        return arc + least

    def _image(self, arc: int, step: Step | None) -> int:
        """What the rest of a move makes of a saturated set, saturated in its turn."""
        if step is None:
            return arc
        need, limit, change, rest, images, starting = step
        number = arc & NODE
        image = images.get(number)
        if image is None:
            node = {}
            for count, below in self.nodes[number].items():
                if need <= count < limit and (moved := self._image(below, rest)):
                    node[count + change] = moved
            if node:
                image = self._saturated(node, starting) if starting else self._arc_to(node)
            else:
                image = EMPTY
                self._spend(1)
            images[number] = image
        return image and image + arc - number

    def _saturated(self, node: Node, steps: Sequence[Step]) -> int:
        waiting = set(node)
        while waiting:
            waiting.remove(count := max(waiting))  # Fullest first has to come back least often.
            if count > self._ceiling:
                raise TooHard
            self._spend(1 + len(steps) // 4 + len(waiting) // 64)
            for need, limit, change, rest, _, _ in steps:
                if need <= count < limit and (new := self._image(node[count], rest)):
                    after, new = count + change, new + self._cost
                    old = node.get(after)
                    if old is None or (new := self._union(old, new)) != old:
                        node[after] = new
                        waiting.add(after)
        return self._arc_to(node)

    def distance(self, counts: Sequence[int]) -> int | None:
        """None if the vector is not in the set."""
        arc, total = self.root, 0
        for count in reversed(counts):
            total += arc >> NODE_BITS
            if not (arc := self.nodes[arc & NODE].get(count, EMPTY)):
                return None
        return total + (arc >> NODE_BITS)
