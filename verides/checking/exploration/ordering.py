"""An order of counts in which those that a move touches lie close, so a diagram stays small."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

_ROUNDS = 60
_COST_OF_OPENING = 0.3


def arranged(
    rows: int, touched: Iterable[Collection[int]], spend: Callable[[int], None]
) -> list[int]:
    groups = list(dict.fromkeys(tuple(sorted(group)) for group in touched if len(group) > 1))
    groups_of: list[list[int]] = [[] for _ in range(rows)]
    for number, group in enumerate(groups):
        for row in group:
            groups_of[row].append(number)
    size = sum(map(len, groups))
    spend(rows * rows // 32 + sum(len(group) ** 2 for group in groups) // 8)
    order = best = _greedy(groups, groups_of)
    least = float("inf")
    # Each row is pulled to the mean of its groups' centres: FORCE, by Aloul, Markov and Sakallah.
    for _ in range(_ROUNDS):
        spend(size // 4)
        position = {row: at for at, row in enumerate(order)}
        spots = [[position[row] for row in group] for group in groups]
        span = sum(max(each) - min(each) for each in spots)
        if span < least:
            best, least = order, span
        centres = [sum(each) / len(each) for each in spots]
        pulls = [sum(centres[n] for n in own) / len(own) if own else -1 for own in groups_of]
        order, last = sorted(order, key=pulls.__getitem__), order
        if order == last:
            break
    return best


def _greedy(groups: Sequence[Sequence[int]], groups_of: Sequence[Sequence[int]]) -> list[int]:
    """Next comes the row whose groups are, on average, nearest to being whole."""
    placed, order = [0] * len(groups), []
    scores = {row: -_COST_OF_OPENING * bool(own) for row, own in enumerate(groups_of)}
    while scores:
        order.append(chosen := max(scores, key=scores.__getitem__))
        del scores[chosen]
        for number in groups_of[chosen]:
            gain = 1 / (len(groups[number]) - 1) + (0 if placed[number] else _COST_OF_OPENING)
            placed[number] += 1
            for row in groups[number]:
                if row in scores:
                    scores[row] += gain / len(groups_of[row])
    return order
