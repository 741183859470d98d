"""Makes a run that shows something shorter, and its numbers rounder, whichever method found it.

Each attempt is a real run, so the result can happen whatever edit led to it.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from verides.checking.deciders import Lenient, Wish
from verides.checking.evidence import Decision, Script
from verides.checking.runs import Play
from verides.checking.support import EDGE, Support, rounded
from verides.kernel import stopwatch
from verides.kernel.model import Model
from verides.kernel.violation import Drawn

_PLAIN = Wish(Support.plain)
_SHARES = (0.1, 0.9, 0.001, 0.999, EDGE, 1 - EDGE)
_WISHES = (_PLAIN, *(Wish(partial(Support.at, share=share)) for share in _SHARES))
_SETUP = 5  # what starting a run costs, in events


def shrink(model: Model[Any], name: str, script: Script, work: int, deadline: float) -> Script:
    """The best script that still shows `name`, after about `work` events of trying."""
    shrinker = _Shrinker(model, name, script, deadline)
    while True:
        before = shrinker.best
        for edits in (_endings, _whole_streams, _deletions, _single_values, _roundings):
            # A share for each kind of edit, so that a long run still gets round numbers.
            shrinker.improve(edits, work // 4)
        if shrinker.best.events == before.events or shrinker.spent >= work:
            return shrinker.best


class _Shrinker:
    def __init__(self, model: Model[Any], name: str, script: Script, deadline: float) -> None:
        self.model, self.name, self.best, self.deadline = model, name, script, deadline
        self.spent = 0

    @property
    def decisions(self) -> list[Decision]:
        return list(self.best.decisions)

    def improve(self, edits: Callable[["_Shrinker"], Iterator[list[Decision]]], work: int) -> None:
        limit = self.spent + work
        for decisions in edits(self):
            if self.spent >= limit or stopwatch.now() >= self.deadline:
                return
            play = Play(self.model, Lenient(decisions), {self.name})
            play.run(self.best.events, self.deadline, lambda play: self.name in play.hits)
            self.spent += play.events + _SETUP
            if hit := play.hits.get(self.name):
                self.best = min(self.best, play.script(hit.moment), key=_size)


def _size(script: Script) -> tuple[int, int]:
    values = (decision.value for decision in script.decisions if isinstance(decision, Drawn))
    # Written out in full, so that 0.002 beats the far less likely 2e-11.
    numbers = (f"{Decimal(repr(value)):f}" for value in values if type(value) in (int, float))
    return script.events, sum(map(len, numbers))


def _endings(shrinker: _Shrinker) -> Iterator[list[Decision]]:
    """Often only the last few decisions matter."""
    kept = 0
    while kept < len(decisions := shrinker.decisions):
        yield decisions[len(decisions) - kept :]
        kept = 4 * kept + 1


def _whole_streams(shrinker: _Shrinker) -> Iterator[list[Decision]]:
    streams = dict.fromkeys(d.stream for d in shrinker.decisions if isinstance(d, Drawn))
    for wish in _WISHES:
        for stream in streams:
            yield [
                Drawn(stream, wish) if isinstance(d, Drawn) and d.stream == stream else d
                for d in shrinker.decisions
            ]


def _deletions(shrinker: _Shrinker) -> Iterator[list[Decision]]:
    size = len(shrinker.decisions) // 2
    while size:
        position = 0
        while position + size <= len(decisions := shrinker.decisions):
            before = shrinker.best.events
            yield decisions[:position] + decisions[position + size :]
            position += size if shrinker.best.events == before else 0
        size //= 2


def _single_values(shrinker: _Shrinker) -> Iterator[list[Decision]]:
    for wish in _WISHES[:5]:
        yield from _each_draw(shrinker, partial(_constant, wish))


def _roundings(shrinker: _Shrinker) -> Iterator[list[Decision]]:
    for digits in (3, 2, 1):
        yield [_rounding(digits, d) if isinstance(d, Drawn) else d for d in shrinker.decisions]
    for digits in (1, 2, 3, 6):
        yield from _each_draw(shrinker, partial(_rounding, digits))


def _each_draw(shrinker: _Shrinker, edit: Callable[[Drawn], Drawn]) -> Iterator[list[Decision]]:
    position = 0
    while position < len(decisions := shrinker.decisions):
        draw = decisions[position]
        if isinstance(draw, Drawn) and (edited := edit(draw)) is not draw:
            decisions[position] = edited
            yield decisions
        position += 1


def _constant(wish: Wish, draw: Drawn) -> Drawn:
    return Drawn(draw.stream, wish)


def _rounding(digits: int, draw: Drawn) -> Drawn:
    value: Any = draw.value
    if not isinstance(value, float) or rounded(value, digits) == value:
        return draw
    return Drawn(draw.stream, Wish(partial(Support.invented, value=rounded(value, digits))))
