"""The symbols that single queues and queueing networks share."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from verides.drawing.diagram import Node
from verides.drawing.wording import worded
from verides.kernel.distributions import Distribution, Exponential

_QUEUE, _DELAY = 0, 2


def station(key: Hashable, name: str, servers: float, details: Iterable[str]) -> Node:
    """A queue before its servers, or a bare circle where nobody waits."""
    if servers == math.inf:
        return Node(key, "delay", name, details, mark="∞", tone=_DELAY)
    return Node(key, "station", name, details, mark=worded(servers), tone=_QUEUE)


def arrivals(gaps: Distribution[float]) -> str:
    if isinstance(gaps, Exponential):
        return f"Poisson, rate {worded(1 / gaps.mean)}"
    return f"every {worded(gaps)}"
