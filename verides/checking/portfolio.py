"""The methods, cheapest first, until all is decided or the budget is spent.

A method is a function of the `Inquiry`. It hands in runs with `admit` and proofs with `receive`.
"""

import numbers
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from verides.checking import proving, sampling, steering
from verides.checking.inquiry import Inquiry, Progress
from verides.checking.long_runs import LongRuns
from verides.checking.result import Check
from verides.kernel.errors import ModelError
from verides.kernel.model import Model

DEFAULT_BUDGET = 30.0


def check(
    model: Model[Any],
    *,
    budget: float = DEFAULT_BUDGET,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> Check:
    """Give each of the model's properties a verdict, within about `budget` seconds."""
    if not isinstance(model, Model):
        raise ModelError(f"check takes a vd.Model, not {model!r}")
    if not (isinstance(budget, numbers.Real) and budget > 0):
        raise ModelError(f"the budget is a positive number of seconds, not {budget!r}")
    if not (isinstance(seed, int) and seed >= 0):
        raise ModelError(f"the seed is a whole number, zero or more, not {seed!r}")
    inquiry = Inquiry(model, float(budget), seed, progress)
    with inquiry.heartbeat():
        sampling.glance(inquiry)
        steering.steer(inquiry)
        if inquiry.active:
            proving.prove(inquiry)
        if inquiry.worth_searching:
            _search(inquiry)
        sampling.judge_only_run(inquiry)
        steering.look_for_rare_events(inquiry)
    inquiry.report(at_once=True)
    return inquiry.conclude()


def _search(inquiry: Inquiry) -> None:
    """The searches take turns, and go deeper each time round."""
    from verides.checking.hunting import hunt  # Hypothesis is slow to load.
    from verides.checking.solving import GuidedSearch  # So is Z3.

    searches = (
        GuidedSearch(inquiry),
        partial(hunt, inquiry),
        partial(sampling.sample, inquiry),
        LongRuns(inquiry),
    )
    for depth in count():
        for search in searches:
            if inquiry.worth_searching:
                search(depth)
        # The verdict on the whole is known, so the rest gets one round and not the whole budget.
        if inquiry.violated or not inquiry.worth_searching:
            return
