"""Which measures a reader should see first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import zip_longest

from verides.experiments import Estimate
from verides.validation.theory import words

_FAMILIES = (
    {"W", "Wq", "wait", "waits", "delay", "time", "stay", "sojourn", "response"},
    {"L", "Lq", "queue", "length", "inside", "waiting", "system", "backlog", "tokens"},
    {"utilization", "utilisation"},
    {"throughput", "productivity", "rate"},
)
_LOSSES = {"losses", "lost", "block", "abandon", "reneged", "balked"}
_KINDS = ("observation", "average", "derived", "count")


def ranked(measures: Mapping[str, Estimate], stated: Collection[str]) -> list[str]:
    """The best of each family in turn, and before all those of which something is expected.

    Within a family, the whole system comes before its parts, and the largest part first: that is
    the bottleneck. What repeats another, stayed at 0 or never varied comes last.
    """
    families: dict[int, list[str]] = defaultdict(list)
    dull, is_random = [], any(found.half_width for found in measures.values())
    for name, found in measures.items():
        is_flat = found.kind == "average" and found.mean == found.max
        is_flat |= is_random and name == "elapsed" and not found.half_width
        if found.drifting or (found.mean and not is_flat):
            families[_family(name, found.kind)].append(name)
        else:
            dull.append(name)

    def order(name: str) -> tuple[bool, bool, float]:
        found = measures[name]
        return not found.drifting, "." in name or "[" in name, -abs(found.mean or 0.0)

    def in_turn(numbers: Iterable[int]) -> list[str]:
        columns = []
        for names in (sorted(families[number], key=order) for number in numbers):
            # After the whole, its worst part says more than another figure of the whole does.
            part = next((name for name in names if order(name)[1]), None)
            columns.append([*names[:1], *filter(None, [part]), *names])
        rows = zip_longest(*(dict.fromkeys(column) for column in columns))
        return [name for row in rows for name in row if name]

    known = len(_FAMILIES) + 1
    usual, others = in_turn(range(known)), in_turn(range(known, known + len(_KINDS)))
    best = sorted([*usual, *others], key=lambda name: name not in stated)
    twins = _twins(best, measures)
    best = [name for name in best if name not in twins]
    return sorted([*best, *twins, *dull], key=lambda name: name not in stated)


def _twins(names: Iterable[str], measures: Mapping[str, Estimate]) -> list[str]:
    """Those that only repeat an earlier one, such as the stay of the only kind of customer."""
    first: dict[object, str] = {}
    found = ((name, measures[name]) for name in names)
    # Two figures of a single run may agree by accident.
    telling = ((n, e) for n, e in found if e.half_width or (e.kind == "observation" and e.mean))
    return [n for n, e in telling if first.setdefault((e.kind, e.mean, e.low, e.max), n) != n]


def _family(name: str, kind: str) -> int:
    first, last = name.partition(".")[0], name.rpartition(".")[2]
    # A net's measures begin with what they are, and the others end with it.
    own = words(first if first in ("tokens", "throughput") else last.partition("[")[0])
    if own & _LOSSES:
        return len(_FAMILIES)
    if own == {"idle"} and kind == "derived":  # A share of a resource, as CYCLONE gives it.
        own, name = {"utilization"}, ""
    # The time that an idle server waits for work is no customer's wait.
    if "idle" not in words(name) and not name.startswith("p_"):
        fits = (kind == "observation", kind in ("average", "derived"), True, True)
        for number, family in enumerate(_FAMILIES):
            if own & family and fits[number]:
                return number
    return len(_FAMILIES) + 1 + _KINDS.index(kind)
