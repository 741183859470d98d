"""The graph of a stochastic net that is only numbers. It needs no compiled model."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from verides.chains.graph import Graph, Labels, Recorded, Vector, by_rows
from verides.chains.refusals import Budget
from verides.chains.slicing import COUNTER
from verides.checking.exploration import memory
from verides.checking.exploration.vectors import VectorSearch
from verides.kernel.model import Model
from verides.native.runtime.search import frame as f
from verides.nets.game import LEVELS
from verides.nets.levels import levels_of
from verides.nets.net import PetriNet, net_of
from verides.nets.nodes import Transition

_BYTES_PER_COUNT, _AT_ONCE = 24, 4096


def plain_net(model: Model[Any]) -> PetriNet | None:
    net = net_of(model)
    if net is None or net.stop or model.averages.keys() - {*LEVELS} or net.averages:
        return None
    for node in net.transitions:
        if not (isinstance(node, Transition) and node.is_plain):
            return None
        if node.is_timed and not node.is_exponential:
            return None
    return net if all(move.is_exact for move in net.moves) else None


def _odds(node: Any) -> float:
    return float((node.rate or node.delay.rate) if node.is_timed else node.weight)


class Markings(VectorSearch):
    def __init__(self, net: PetriNet, with_counters: bool) -> None:
        """A counter is a place that nothing tests or takes from."""
        read = {row for move in net.moves for row, _ in (*move.needs, *move.limits)}
        filled = {row for move in net.moves for row, _ in move.changes}
        self.counters = set() if with_counters else filled - read
        moves = [
            move._replace(changes=tuple(c for c in move.changes if c[0] not in self.counters))
            for move in net.moves
        ]
        super().__init__(net.initial, moves, levels_of(net), keeps_edges=True)
        self.net = net
        self.rows = sorted({*range(len(net.rows))} - self.counters) if net.automatic else []

    @property
    def lacking(self) -> dict[str, str]:
        rows = sorted(self.counters) if self.net.automatic else []
        return {f"tokens.{self.net.places[row].name}": COUNTER for row in rows}

    @property
    def expanded(self) -> int:
        return self.frame[f.EXPANDED]

    def extend(self, states: int, budget: Budget) -> None:
        self.advance(budget.deadline, states, lambda: budget.tell("finding the states"))
        if self.expanded * len(self.net.rows) * _BYTES_PER_COUNT > memory.default_limit():
            self.obstacle = "memory"

    def _tokens(self, size: int) -> Vector:
        """Unpacked a few at a time, so that the steps of it stay in the processor's cache."""
        tokens = np.empty((size, len(self.net.rows)))
        for first in range(0, size, _AT_ONCE):
            part = slice(first, min(size, first + _AT_ONCE))
            tokens[part] = self.counts(part)
        return tokens

    def _weights(self, sources: Vector, moves: Vector, tokens: Vector) -> Vector:
        nodes: Any = self.net.transitions
        weights = np.array([_odds(node) for node in nodes])[moves]
        for number, (node, move) in enumerate(zip(nodes, self.net.moves, strict=True)):
            if node.is_timed and node.servers > 1:
                own = np.flatnonzero(moves == number)
                degrees = np.full(len(own), float(node.servers))
                for row, least in move.needs:
                    degrees = np.minimum(degrees, tokens[sources[own], row] // least)
                weights[own] *= np.where(degrees == math.inf, 1.0, degrees)
        return weights

    def graph(self, states: int) -> Graph:
        net, size, listed = self.net, min(states, self.expanded), self.edge_list
        sources = np.ascontiguousarray(listed[:, 0])
        count = np.searchsorted(sources, np.int32(size))
        listed, sources = listed[:count], sources[:count]
        moves, tokens = listed[:, 2] >> f.RULE_SHIFT, self._tokens(size)
        weights = self._weights(sources, moves, tokens)
        is_timed = np.array(
            [getattr(node, "is_timed", False) for node in net.transitions], dtype=bool
        )
        is_tangible = np.arange(size) > 0
        if not is_timed.all():
            is_tangible[sources[~is_timed[moves]]] = False
        names = [f"firings.{node.name}" for node in net.transitions if net.counts_firings]
        kept = slice(None if names else 0)
        shape = size, 2 * len(names)
        rewards = by_rows(sources[kept], 2 * moves[kept] + 1, weights[kept], shape)
        start = np.zeros(1, np.int32)  # The origin leads to the first marking.
        edges = by_rows(
            np.append(start, sources),
            np.append(start + 1, np.minimum(listed[:, 1], size)),
            np.append(1.0, weights),
            (size, size + 1),
        )
        averages = [f"tokens.{net.places[row].name}" for row in self.rows]
        labels = Labels(averages, [Recorded(name, "count") for name in names], self.lacking)
        levels = tokens[:, self.rows] if len(self.rows) < len(net.rows) else tokens
        return Graph(edges, rewards, levels, is_tangible, np.zeros(size, bool), labels)
