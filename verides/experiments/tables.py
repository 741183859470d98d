"""Estimates as tables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from verides.display import Blocks, More, Table, Text, first
from verides.display.blocks import MOST_ROWS
from verides.display.words import figure, span
from verides.experiments.design import percentile
from verides.experiments.estimates import Estimate

_SAMPLED, _LARGEST_WHOLE_FAMILY = 30, 10


def figures(headings: Sequence[str], rows: Sequence[Sequence[str] | More], names: int = 1) -> Table:
    """Names and then numbers, without the columns that have nothing in them."""
    filled = [row for row in rows if not isinstance(row, More)]
    kept = [at for at in range(len(headings)) if at < names or any(row[at] for row in filled)]
    lines = [row if isinstance(row, More) else [row[at] for at in kept] for row in rows]
    return Table([headings[at] for at in kept], lines, range(names, len(kept)))


def measure_tables(measures: Mapping[str, Estimate], confidence: float, full: bool) -> Blocks:
    if not measures:
        yield Text("Nothing was measured: use `averages`, `vd.observe` or `vd.count` in the model.")
        return
    interval = f"{confidence * 100:g}% interval"
    rows = [
        [
            name,
            "grows" if each.drifting and each.mean is None else figure(each.mean, each.half_width),
            span(each.low, each.high),
            "" if each.max is None else figure(each.max),
            "" if each.count is None else f"{each.count:,}",
        ]
        for name, each in measures.items()
    ]
    yield figures(("measure", "mean", interval, "max", "observations"), sampled(rows, full))
    quantiles = [
        [name, percentile(share), figure(each.mean, each.half_width), span(each.low, each.high)]
        for name, found in measures.items()
        for share, each in found.quantiles.items()
    ]
    if quantiles:
        headings = "measure", "quantile", "value", interval
        yield figures(headings, first(quantiles, "quantile", full), names=2)


def sampled(rows: Sequence[list[str]], full: bool, most: int = MOST_ROWS) -> list[list[str] | More]:
    """Rows that begin with a measure's name. Of too many, the whole model's come first, and then
    some of every family, such as `tokens.*` or `queue[*]`.
    """
    if full or len(rows) <= most + 1:
        return list(rows)
    families = [re.split(r"[.\[]", row[0])[0] for row in rows]
    sizes, seen, ranks = Counter(families), Counter[str](), []
    for at, family in enumerate(families):
        seen[family] += 1
        is_large = sizes[family] > _LARGEST_WHOLE_FAMILY
        ranks.append((sizes[family] > 1, seen[family] // 4 if is_large else 0, at))
    kept = sorted(at for *_, at in sorted(ranks)[: min(most, _SAMPLED)])
    return [*(rows[at] for at in kept), More(len(rows) - len(kept), "measure")]
