"""Stand-ins for the random streams: one that samples, two that follow a script, and a recorder."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from attrs import evolve
from rpds import HashTrieMap

from verides.checking.evidence import Chosen, Decision, Listed
from verides.checking.support import Impossible, Support, support_of
from verides.kernel import distributions
from verides.kernel.distributions import Distribution
from verides.kernel.draft import Decider, Draft, Option
from verides.kernel.errors import LimitError
from verides.kernel.model import Model
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.step import blank
from verides.kernel.violation import Drawn

_LOOK_AHEAD = 8


class OffScript(LimitError):
    """The model asks for something that the script does not hold. No contract is at fault."""


def seeded(model: Model[Any], seed: int) -> Decider:
    """The kernel's own streams, so that `verides run --seed` makes the same run."""
    return streams_after(model, blank(model, seed))


def streams_after(model: Model[Any], snapshot: Snapshot[Any]) -> Decider:
    """What the snapshot's streams would give next."""
    return Draft(model.plan, snapshot, None)


def chosen(option: Option) -> Chosen:
    return Chosen(option.rule.name, option.args)


class Recorder:
    """Notes what another chance decides. The given values of a `Sequence` are no one's to pick."""

    def __init__(self, chance: Decider) -> None:
        self.chance = chance
        self.decisions: list[Decision] = []
        self.drawn: list[Drawn] = []
        """The values themselves, since the last call of `follow`."""
        self.continuous: set[str] = set()
        """The streams that have drawn from a continuum."""
        self._positions: HashTrieMap[tuple[str, str], int] = HashTrieMap()
        self._turns: dict[tuple[str, str], int] = {}

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        if isinstance(distribution, distributions.Sequence):
            key = (stream, TURN)
            turn = self._positions.get(key, 0) + self._turns.get(key, 0)
            self._turns[key] = self._turns.get(key, 0) + 1
            while (
                isinstance(distribution, distributions.Sequence) and distribution.then is not None
            ):
                if turn < len(distribution.values):
                    return distribution.values[turn]
                turn, distribution = turn - len(distribution.values), distribution.then
        value = self.chance.draw(stream, distribution)
        if distribution.continuous:
            self.continuous.add(stream)
        self.drawn.append(Drawn(stream, value))
        self.decisions.append(Drawn(stream, support_of(distribution).stored(value)))
        return value

    def choose(self, options: Sequence[Option]) -> Option:
        option = self.chance.choose(options)
        self.decisions.append(chosen(option))
        return option

    def follow(self, snapshot: Snapshot[Any]) -> Snapshot[Any]:
        """The snapshot to go on from: it counts the turns that were taken here."""
        for key, turns in self._turns.items():
            positions = snapshot.positions.insert(key, snapshot.positions.get(key, 0) + turns)
            snapshot = evolve(snapshot, positions=positions)
        self._positions, self._turns, self.drawn = snapshot.positions, {}, []
        return snapshot


class Faithful:
    """Follows decisions to the letter, and refuses any that cannot happen."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._coming = iter(decisions)

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        decision = next(self._coming, None)
        if not (isinstance(decision, Drawn) and decision.stream == stream):
            raise OffScript(f"the model draws {stream}, but the trace has {_told(decision)}")
        try:
            return support_of(distribution).exactly(decision.value)
        except Impossible:
            raise OffScript(f"{distribution!r} cannot give {_told(decision)}") from None

    def choose(self, options: Sequence[Option]) -> Option:
        decision = next(self._coming, None)
        for option in options:
            if isinstance(decision, Chosen) and chosen(option) == decision:
                return option
        names = ", ".join(dict.fromkeys(option.rule.name for option in options))
        raise OffScript(f"the model chooses among {names}, but the trace has {_told(decision)}")


class Wish(NamedTuple):
    """In place of a drawn value: how to get one, once the distribution is known."""

    pick: Callable[[Support], Any]


class Lenient:
    """Follows each stream's decisions while they fit, and otherwise does the plainest thing."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._values: defaultdict[str, deque[Any]] = defaultdict(deque)
        self._choices: deque[Chosen] = deque()
        for decision in decisions:
            if isinstance(decision, Chosen):
                self._choices.append(decision)
            else:
                self._values[decision.stream].append(decision.value)

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        support, values = support_of(distribution), self._values[stream]
        with suppress(Impossible):
            if values:
                return self._fitted(values.popleft(), support)
        try:
            return support.plain()
        except Impossible:
            raise OffScript(f"no value is known for {stream}") from None

    def _fitted(self, value: Any, support: Support) -> Any:
        return value.pick(support) if isinstance(value, Wish) else support.exactly(value)

    def choose(self, options: Sequence[Option]) -> Option:
        enabled = {chosen(option): option for option in options}
        for position, choice in enumerate(islice(self._choices, _LOOK_AHEAD)):
            if choice in enabled:
                del self._choices[position]
                return enabled[choice]
        return options[0]


class Repeating(Lenient):
    """Gives again what a sampler gave, even a value that overflowed or fell on a bound."""

    def _fitted(self, value: Any, support: Support) -> Any:
        if support.listed is None and not isinstance(value, Listed):
            return float(value) if isinstance(value, str) else value
        return support.exactly(value)


def _told(decision: Decision | None) -> str:
    if decision is None:
        return "no more decisions"
    if isinstance(decision, Chosen):
        return f"the choice of {decision.event}"
    return f"{decision.stream} = {decision.value!r}"
