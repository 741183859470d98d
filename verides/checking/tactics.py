"""Hostile but possible chance: each stream takes up a habit, such as always coming out low.

Habits reach deep states that independent draws never do, such as a queue of sixty.
"""

import inspect
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from types import CodeType
from typing import Any, TypeVar

from verides.checking.deciders import chosen, seeded
from verides.checking.evidence import Chosen
from verides.checking.support import EDGE, Impossible, Support, support_of
from verides.kernel import clock
from verides.kernel.calendar import Entry
from verides.kernel.distributions import Distribution
from verides.kernel.draft import Option
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import upcoming

T = TypeVar("T")
Bits = Callable[[int], int]
"""Gives a whole number of so many bits. Zero must be the least remarkable answer."""

_SHARES = {"least": EDGE, "low": 0.05, "high": 0.95, "most": 1 - EDGE}
_MOVES = ("plain", "least", "most", "tie", "constant", "spread", "sample", "tie")
_HABITS = (
    *("plain", "low", "high", "least", "most", "tie", "sample", "sample"),
    *("free", "free", "free", "free", "spread", "lapses", "lapses", "phases"),
)
_CHOOSING = ("first", "free", "free", "sample", "even", "even", "ranked", "ranked")
_NEAREST_ENTRIES = 8


class Tactics:
    def __init__(self, model: Model[Any], bits: Bits, seed: int, constants: list[float]) -> None:
        self.snapshot: Snapshot[Any] | None = None
        """Where the run has got to."""
        self._model, self._bits, self._constants = model, bits, constants
        self.random, self._streams = Random(seed), seeded(model, seed)
        self._habits: dict[str, str] = {}
        self._phases: dict[str, str] = {}
        self._choosing: str | None = None
        self._ranks: dict[Chosen, float] = {}
        self._recent: deque[float] = deque(maxlen=4)

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        try:
            value = self._make(self.move(stream), support_of(distribution))
        except Impossible:
            value = self._streams.draw(stream, distribution)
        if distribution.numeric:
            self._recent.appendleft(value)
        return value

    def choose(self, options: Sequence[Option]) -> Option:
        self._choosing = self._choosing or _CHOOSING[self._bits(3)]
        match self._choosing:
            case "first":
                return options[0]
            case "free":
                return self._one_of(options)
            case "sample":
                return self._streams.choose(options)
            case "ranked" if self.random.random() < 0.95:
                return max(options, key=self._rank)
        return self.random.choice(options)

    def _rank(self, option: Option) -> float:
        return self._ranks.setdefault(chosen(option), self.random.random())

    def _one_of(self, candidates: Sequence[T]) -> T:
        if not candidates:
            raise Impossible
        return candidates[self._bits((len(candidates) - 1).bit_length()) % len(candidates)]

    def move(self, stream: str) -> str:
        """How the next value of this stream is made."""
        if stream not in self._habits:
            self._habits[stream] = _HABITS[self._bits(4)]
        match habit := self._habits[stream]:
            case "free":
                return _MOVES[self._bits(3)]
            case "lapses":
                return self.random.choice(_MOVES) if self.random.random() < 0.1 else "sample"
            case "phases":
                if stream not in self._phases or self.random.random() < 0.02:
                    self._phases[stream] = self.random.choice(tuple(_SHARES))
                return self._phases[stream]
        return habit

    def _make(self, move: str, support: Support) -> Any:
        if move == "plain":
            return support.plain()
        if move in _SHARES:
            return support.at(_SHARES[move])
        if move == "sample":
            raise Impossible
        if move == "meet":
            if not support.distribution.numeric:
                raise Impossible
            return self._invented(support, list(self._gaps()), as_delay=True)
        if support.listed is not None and (move != "tie" or not support.distribution.numeric):
            return self._one_of(support.listed)
        if move == "tie":
            return self._invented(support, [*self._gaps(), *self._recent], as_delay=True)
        if move == "constant":
            return self._invented(support, self._constants, as_delay=bool(self._bits(1)))
        return support.at((self._bits(5) + 0.5) / 32)

    def _invented(self, support: Support, numbers: list[float], as_delay: bool) -> Any:
        distribution, per_unit = support.distribution, self._model.plan.per_unit
        low, high = distribution.low, distribution.high
        value = self._one_of([x for x in numbers if low <= x <= high and math.isfinite(x)])
        if as_delay and value > 0 and not distribution.exact(value):
            # A continuous delay rounds up, so half a tick short lands on the same tick.
            ticks = clock.delay_ticks(value, per_unit, exact=True)
            if value == high or clock.delay_ticks(value, per_unit, exact=False) != ticks:
                value = (ticks - 0.5) / per_unit
        return support.invented(value)

    def _gaps(self) -> Iterator[float]:
        """The delays that would land on an event that is already pending."""
        if snapshot := self.snapshot:
            coming = upcoming(self._model, snapshot)
            now = coming.due if isinstance(coming, Entry) else snapshot.ticks
            for entry in islice(snapshot.calendar, _NEAREST_ENTRIES):
                if now < entry.due < clock.BEYOND:
                    yield (entry.due - now) / snapshot.per_unit


def constants_of(model: Model[Any]) -> list[float]:
    """The numbers that the model's text mentions: its time-outs and thresholds are among them."""
    plan = model.plan
    pending: list[Any] = [rule.function for rule in plan.rules]
    pending += [x for rule in plan.rules if rule.when for x in (rule.when.guard, rule.when.after)]
    pending += [
        getattr(c.function, "func", c.function) for each in plan.claims.values() for c in each
    ]
    pending += [getattr(effect, "after", None) for _, effect in plan.start]
    numbers: set[float] = set()
    seen: set[Any] = set()
    while pending:
        item = pending.pop()
        if type(item) in (int, float) and abs(item) < 2**53:
            numbers.update((item, -item))
        elif isinstance(item, CodeType):
            pending += item.co_consts
        elif inspect.isfunction(item) and item not in seen:
            seen.add(item)
            function = inspect.unwrap(item)
            with suppress(AttributeError, ValueError):  # no plain function, or an empty cell
                pending.append(function.__code__)
                pending += [function.__globals__.get(name) for name in function.__code__.co_names]
                pending += [cell.cell_contents for cell in function.__closure__ or ()]
    return sorted(numbers)
