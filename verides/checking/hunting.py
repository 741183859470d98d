"""Search by Hypothesis, which picks the habits, the draws and the choices, and shrinks them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

import hypothesis
from hypothesis import strategies
from hypothesis.errors import Flaky

from verides.checking.inquiry import Inquiry
from verides.checking.runs import Play
from verides.checking.sampling import follow_burst
from verides.checking.tactics import Bits, Tactics, constants_of
from verides.kernel.model import Model

METHOD = "Hypothesis search"
_LENGTHS = (4, 8, 16, 32, 64, 128, 256, 1024)
_EXAMPLES = 60
_MOST_PICKS = 48
"""Hypothesis picks this often in a run; a seeded generator, which is far cheaper, does the rest."""
_SHRINKING_WORK = 5_000
_PURITY_EVERY = 4


class _Shown(Exception):
    """What Hypothesis takes for a failure, and shrinks."""


class _Enough(BaseException):
    """Ends Hypothesis's loop, which has no deadline of its own."""


def hunt(inquiry: Inquiry, depth: int) -> None:
    """A batch of runs, more and longer at each depth."""
    inquiry.begin(METHOD)
    hunter = _Hunter(inquiry, depth)
    while hunter.left > 0 and inquiry.worth_searching:
        hunter.search()
        if hunter.best is None:
            return
        inquiry.admit(hunter.best)


class _Hunter:
    def __init__(self, inquiry: Inquiry, depth: int) -> None:
        self.inquiry, self.depth = inquiry, depth
        self.left = _EXAMPLES << min(depth, 3)
        self.constants = constants_of(inquiry.model)
        self.best: Play | None = None
        self._target, self._work, self._seed = "", 0, 0
        self._error: Exception | None = None

    def search(self) -> None:
        """Leave in `best` the shortest run that shows one new thing, if any run does."""
        self.best, self._work = None, _SHRINKING_WORK
        self._seed = Random(f"{self.inquiry.seed} {self.depth} {self.left}").getrandbits(32)

        @hypothesis.seed(self._seed)
        @hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=self.left,
            database=None,
            deadline=None,
            derandomize=False,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategies.data())
        def nothing_new_is_shown(data: strategies.DataObject) -> None:
            self._attempt(data)

        # An impure model is flaky, and has its own test.
        with suppress(_Shown, _Enough, Flaky):
            nothing_new_is_shown()
        if self._error:
            raise self._error

    def _attempt(self, data: strategies.DataObject) -> None:
        inquiry = self.inquiry
        if not inquiry.worth_searching or self._work <= 0 or (self.left <= 0 and not self.best):
            raise _Enough
        try:
            shown = self._shows(self._play(data))
        except Exception as error:  # Such as a refusal of the model: nothing to shrink.
            self._error = error
            raise _Enough from None
        if shown:
            raise _Shown

    def _shows(self, play: Play) -> bool:
        inquiry = self.inquiry
        if self.best is None:
            self.left -= 1
            if play.events >= _LENGTHS[-1] and not play.recorder.decisions:
                self.left = 0  # There is nothing to pick, so every run would be this one.
            inquiry.tally(play)
            if self.left % _PURITY_EVERY == 0:
                inquiry.test_purity(play)
            if news := inquiry.news(play):
                self.best, self._target = play, news[0]
        else:
            self._work -= play.events + _MOST_PICKS
        if self.best is None or self._target not in play.hits:
            return False
        self.best = min(self.best, play, key=lambda run: run.hits[self._target].moment.number)
        return True

    def _play(self, data: strategies.DataObject) -> Play:
        inquiry = self.inquiry
        length = _LENGTHS[data.draw(_number(3))]
        if length == _LENGTHS[-1]:
            length <<= min(self.depth // 2, 3)
        seed = self._seed + data.draw(_number(8))

        def done(play: Play) -> Any:
            inquiry.report()
            return inquiry.news(play)

        tactics = picking(
            inquiry.model, lambda bits: data.draw(_number(bits)), seed, self.constants
        )
        play = Play(inquiry.model, tactics, inquiry.open)
        play.run(length, inquiry.deadline, following(tactics, done))
        if not inquiry.news(play):
            follow_burst(inquiry, play)
        return play


def picking(model: Model[Any], pick: Bits, seed: int, constants: list[float]) -> Tactics:
    """Tactics whose first picks are Hypothesis's, so that it can shrink them."""
    generator, picks = Random(-seed - 1), _MOST_PICKS

    def bits(count: int) -> int:
        nonlocal picks
        picks -= 1
        return pick(count) if picks >= 0 else generator.getrandbits(count)

    return Tactics(model, bits, seed, constants)


def following(tactics: Tactics, done: Callable[[Play], object]) -> Callable[[Play], object]:
    """`done` for `Play.run`, which also tells the tactics where the run has got to."""

    def follow(play: Play) -> object:
        tactics.snapshot = play.snapshot
        return done(play)

    return follow


@cache
def _number(bits: int) -> strategies.SearchStrategy[int]:
    # Not `integers`, which mixes in constants from every module that happens to be loaded, so
    # that a seed no longer fixes the search, and keeps a cache of them in the working directory.
    digits = strategies.tuples(*[strategies.booleans()] * bits)
    return digits.map(lambda drawn: sum(bit << place for place, bit in enumerate(reversed(drawn))))
