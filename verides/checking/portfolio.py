"""The methods, cheapest first, until all is decided or the budget is spent.

A method is a function of the `Inquiry`. It hands in runs with `admit` and proofs with `receive`.
"""

import numbers
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from attrs import define

from verides.checking import proving, sampling, steering
from verides.checking.inquiry import Inquiry, Progress
from verides.checking.long_runs import LongRuns
from verides.checking.properties import examined
from verides.checking.result import Check
from verides.collecting import seldom_collecting
from verides.kernel import stopwatch
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.watchdog import hurried

DEFAULT_BUDGET = 30.0
_SHARE_OF_AN_INTERLUDE = 0.2
_LINEAR_TURNS, _LINEAR_SHARE = 3, 0.2
_SKETCH = 1
"""The place of the search that a notation's own system takes over."""
_BETWEEN_PROOFS = (4, 0, 1, 2)
"""The searches that take their first turn when the prover gives way. Plain runs are cheapest."""
_SHORTEST_TURN = 0.5


@define
class Search:
    """A method that goes deeper at each turn. It drops out by not calling `inquiry.begin`."""

    take_turn: Callable[[int], object]
    weight: float
    """Its claim on the time, beside the others'."""
    depth: int = 0
    seconds: float = 0.0


def check(
    model: Model[Any],
    *,
    budget: float | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> Check:
    """Give each of the model's properties a verdict, within about `budget` seconds.

    The default budget counts processor time, so that a busy machine gives the same verdicts.
    """
    if budget is None:
        with stopwatch.counting_work():
            return check(model, budget=DEFAULT_BUDGET, seed=seed, progress=progress)
    if not isinstance(model, Model):
        raise ModelError(f"check takes a vd.Model, not {model!r}")
    if not (isinstance(budget, numbers.Real) and budget > 0):
        raise ModelError(f"the budget is a positive number of seconds, not {budget!r}")
    if not (isinstance(seed, int) and seed >= 0):
        raise ModelError(f"the seed is a whole number, zero or more, not {seed!r}")
    inquiry = Inquiry(examined(model), float(budget), seed, progress)
    searches = searches_of(inquiry)

    def interlude() -> None:
        with inquiry.share(inquiry.remaining * _SHARE_OF_AN_INTERLUDE):
            _first_turns(inquiry, [searches[place] for place in _BETWEEN_PROOFS])

    with seldom_collecting(), inquiry.heartbeat(), hurried(inquiry.deadline):
        if linear := _linear_first(inquiry):
            searches[_SKETCH : _SKETCH + 1] = [Search(linear, weight=6)]
        if inquiry.active or not linear:
            sampling.glance(inquiry)
            steering.steer(inquiry)
            if inquiry.active:
                proving.prove(inquiry, interlude)
            _first_turns(inquiry, searches)
            _further_turns(inquiry, searches)
            sampling.judge_only_run(inquiry)
            steering.look_for_rare_events(inquiry)
    inquiry.report(at_once=True)
    return inquiry.conclude()


def _linear_first(inquiry: Inquiry) -> Callable[[int], object] | None:
    """For a model whose notation gives its linear structure. They need no compiled model."""
    model = inquiry.model
    origin = getattr(model.origin, "net", model.origin)
    if not (model.is_as_made and hasattr(origin, "linear")):
        return None
    from verides.checking.linear.method import Linear

    linear, turns = Linear(inquiry, origin.linear(model)), 0
    while inquiry.active and turns < _LINEAR_TURNS and (linear.open or not turns):
        with inquiry.share(inquiry.remaining * (1 if linear.system.is_exact else _LINEAR_SHARE)):
            linear(turns)
        turns += 1
    while inquiry.active and linear.suffices and not inquiry.violated:
        linear(turns)
        turns += 1
    return lambda depth: linear(turns + depth)


def searches_of(inquiry: Inquiry) -> list[Search]:
    """In the order of their first turns. Z3, LLVM and Hypothesis load only when one comes."""

    @cache
    def explorer() -> Callable[[int], None]:
        from verides.checking.exploration.method import Explorer

        return Explorer(inquiry)

    @cache
    def guided() -> Callable[[int], None]:
        from verides.checking.guided import GuidedSearch

        return GuidedSearch(inquiry)

    @cache
    def sketch() -> Callable[[int], None]:
        from verides.checking.linear.sketching import seeker_of

        return seeker_of(inquiry)

    def sketched(depth: int) -> None:
        try:
            sketch()(depth)
        except Exception as error:
            inquiry.give_up(error)

    def hunt(depth: int) -> None:
        from verides.checking import hunting

        hunting.hunt(inquiry, depth)

    return [
        Search(lambda depth: explorer()(depth), weight=3),
        Search(sketched, weight=2),
        Search(lambda depth: guided()(depth), weight=3),
        Search(hunt, weight=2),
        Search(partial(sampling.sample, inquiry), weight=1),
        Search(LongRuns(inquiry), weight=2),
    ]


def _first_turns(inquiry: Inquiry, searches: list[Search]) -> None:
    for place, search in enumerate(searches):
        if search.depth == 0:
            _turn(inquiry, search, searches[place:])


def _further_turns(inquiry: Inquiry, searches: list[Search]) -> None:
    """Whichever has had the least of its share goes next."""
    while inquiry.worth_searching and not inquiry.violated:
        if not (willing := [search for search in searches if search.weight]):
            return
        _turn(inquiry, min(willing, key=lambda search: search.seconds / search.weight), willing)


def _turn(inquiry: Inquiry, search: Search, sharers: list[Search]) -> None:
    if not inquiry.worth_searching:
        return
    began, turns = stopwatch.now(), inquiry.turns
    # Twice its share, since most turns end early. The order of turns evens it out.
    share = 2 * search.weight / sum(each.weight for each in sharers)
    with inquiry.share(max(share * inquiry.remaining, _SHORTEST_TURN)):
        search.take_turn(search.depth)
    search.depth, search.seconds = search.depth + 1, search.seconds + stopwatch.now() - began
    if inquiry.turns == turns:
        search.weight = 0
