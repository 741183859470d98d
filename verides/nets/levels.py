"""What is left of a net's timing in the graph of its markings: which moves go before which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from verides.checking.exploration.moves import Level
from verides.kernel import distributions as laws
from verides.nets.net import PetriNet
from verides.nets.nodes import Activity, Transition

_OF_ANY_LENGTH = (
    *(laws.Exponential, laws.Erlang, laws.Gamma),
    *(laws.Hyperexponential, laws.Weibull, laws.Lognormal),
)
_MOST_COMPILED_FOR_CLAIMS = 20_000  # moves times rows


def is_timeless(net: PetriNet) -> bool:
    """Whether any delay can be any time above 0, so that a run can take every path."""

    def is_free(node: Transition | Activity) -> bool:
        time = node.duration if isinstance(node, Activity) else node.delay
        return time is None or isinstance(time, _OF_ANY_LENGTH)

    return all(map(is_free, net.transitions))


def levels_of(net: PetriNet) -> list[Level]:
    """Immediate moves by priority, then the starts of activities, and then all that takes time.

    Where endings can tie, one may go before a start, so starts are ranked with them.
    """
    ranked: dict[tuple[int, int], list[int]] = defaultdict(list)
    starts_go_first = is_timeless(net)
    for number, move in enumerate(net.moves):
        is_ranked = move.turn == "at once" or (move.turn == "late" and starts_go_first)
        rank = (int(move.turn == "late"), -move.node.priority) if is_ranked else (2, 0)
        if move.odds != 0:
            ranked[rank].append(number)
    return [Level(ranked[rank], rank[0] < 2) for rank in sorted(ranked)]


def is_plain(net: PetriNet, levels: Sequence[Level]) -> bool:
    """Whether its markings can be explored without compiling any function of it."""
    moves = (net.moves[number] for level in levels for number in level.moves)
    is_small = len(net.moves) * len(net.rows) <= _MOST_COMPILED_FOR_CLAIMS
    checks_claims = is_small and (net.invariants or net.at_end)
    return all(move.is_exact for move in moves) and not (checks_claims or net.stop)
