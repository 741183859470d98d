"""The plant: the fields, events and measures that the parts of a flow declare as it is lowered."""

from __future__ import annotations

import enum
import keyword
import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from attrs import define, field

from verides.authoring.functions import placed
from verides.flow.steps import Record
from verides.flow.story import Happening
from verides.flow.world import World
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import AnyEvent, Effect, Outcome, count, observe
from verides.kernel.events import Chance, draws, when
from verides.kernel.model import Listed
from verides.kernel.records import packed, record_class, with_field
from verides.kernel.truth import truth_of

if TYPE_CHECKING:
    from verides.flow.lowering.batches import Batcher
    from verides.flow.lowering.holdings import Place
    from verides.flow.lowering.supplies import Supply, Units
    from verides.flow.resources import Shared
    from verides.flow.sources import Source

State: TypeAlias = Any
Token: TypeAlias = Any
"""An `entity`, the time that it was `born`, and the notes that its steps keep on it."""


class Moment(NamedTuple):
    """One event as it happens."""

    now: float
    chance: Chance
    effects: list[Effect]


Move: TypeAlias = Callable[[State, Moment, Token], State]


class Turn(enum.IntEnum):
    """The order of events within an instant."""

    MOVING = enum.auto()
    GRANTED = enum.auto()
    TIMETABLE = enum.auto()
    SHIFT = enum.auto()
    DELAY = enum.auto()
    PATIENCE = enum.auto()
    FAILURE = enum.auto()
    ARRIVAL = enum.auto()
    # The rest are conditional, and so come after all those above unless they are marked `first`.
    GRANT = enum.auto()
    PASSING = enum.auto()
    DOOR = enum.auto()
    RETURN = enum.auto()
    INTERRUPTION = enum.auto()
    GATE = enum.auto()


SHIFTS = "shifts.change"
_NUMBERS = (float, int)
put: Callable[[Any, str, Any], Any] = with_field


def added(s: State, name: str, amount: float) -> State:
    return put(s, name, getattr(s, name) + amount)


def _identifier(words: str, taken: dict[str, Any]) -> str:
    name = re.sub(r"[\W_]+", "_", words, flags=re.ASCII).strip("_")
    name = name if name.isidentifier() and not keyword.iskeyword(name) else f"the_{name}"
    return next(
        n for k in range(len(taken) + 1) if (n := name + f"_{k + 1}" * (k > 0)) not in taken
    )


def as_event(name: str, body: Callable[..., State], place: str) -> AnyEvent:
    def fire(s: State, now: float, *args: Any, chance: Chance = draws()) -> Outcome[State]:
        effects: list[Effect] = []
        return body(s, packed(Moment, (now, chance, effects)), *args), effects

    fire.__name__ = name
    vars(fire)["__owner__"] = getattr(body, "__self__", None)  # How a host finds the plant.
    return placed(fire, place)


@define(eq=False)
class Plant:
    fields: dict[str, Any]
    """The initial state."""
    automatic: bool
    """Whether to keep the measures that nobody asked for."""
    narrated: bool = False
    """Whether tokens have ids, and events tell what happens to them."""
    notes: dict[str, None] = field(factory=lambda: {"entity": None, "born": None})
    place: str = ""
    """Where the thing now being lowered was written."""
    blank: Token = None
    _no_notes: tuple[None, ...] = ()
    tickets: str = ""
    words: dict[str, str] = field(factory=dict)
    """For each field, the words that its name was made from."""
    bookkeeping: list[str] = field(factory=list)
    sources: tuple[Source[Any], ...] = ()
    shared: dict[str, Shared] = field(factory=dict)
    pools: dict[str, Units] = field(factory=dict)
    queues: dict[str, Supply | Batcher] = field(factory=dict)
    levels: dict[str, str] = field(factory=dict)
    variables: dict[str, str] = field(factory=dict)
    supplies: list[Supply] = field(factory=list)
    places: list[Place] = field(factory=list)
    start: list[Callable[[State], list[Effect]]] = field(factory=list)
    averages: dict[str, Callable[[State], float]] = field(factory=dict)
    counts: dict[str, None] = field(factory=dict)
    observations: set[str] = field(factory=set)
    records: dict[str, Record[Any]] = field(factory=dict)
    exits: dict[str, None] = field(factory=dict)
    _events: dict[tuple[Turn, int], list[Listed]] = field(factory=lambda: defaultdict(list))
    _peers: dict[object, int] = field(factory=dict)

    def field(self, words: str, initial: Any) -> str:
        """Add a field to the state, and give its name."""
        name = _identifier(words, self.fields)
        self.fields[name], self.words[name] = initial, words
        return name

    def hidden_field(self, words: str, initial: Any) -> str:
        """The same, for what traces and counterexamples leave out."""
        self.bookkeeping.append(self.field(words, initial))
        return self.bookkeeping[-1]

    def note(self, words: str) -> str:
        """Add a field to the token, which is None until it is set."""
        name = _identifier(words, self.notes)
        self.notes[name] = None
        return name

    def total(self, name: str) -> str:
        """Declare an automatic count."""
        if self.automatic:
            self.counts[name] = None
        return name

    def observation(self, name: str) -> str:
        """Declare an automatic observation."""
        if self.automatic:
            self.observations.add(name)
        return name

    def count(self, m: Moment, name: str) -> None:
        if self.automatic:
            m.effects.append(count(name))

    def observe(self, m: Moment, name: str, value: float, key: Any = None) -> None:
        if self.automatic:
            m.effects.append(observe(name, value, key=key))

    def tell(self, m: Moment, word: str, at: str, token: Token, aside: bool = False) -> None:
        if self.narrated:
            told: Any = Happening(word, at, token.serial, token.entity, aside)
            m.effects.append(told)

    def need_tickets(self) -> None:
        self.tickets = self.tickets or self.hidden_field("tickets", 0)

    def ticket(self, s: State) -> tuple[State, int]:
        """A number above all before it."""
        ticket = getattr(s, self.tickets)
        return put(s, self.tickets, ticket + 1), ticket

    def token(self, entity: Any, born: float) -> Token:
        return type(self.blank)(entity, born, *self._no_notes)

    def event(self, name: str, body: Callable[..., State], turn: Turn) -> AnyEvent:
        """An event that calls `body(s, moment, *args)`."""
        self._events[turn, self._order(turn)].append(event := as_event(name, body, self.place))
        return event

    def _order(self, turn: Turn) -> int:
        """Sources and failures go in the order written, and the rest as they were scheduled."""
        return len(self._events) if turn in (Turn.FAILURE, Turn.ARRIVAL) else 0

    def conditional(
        self,
        name: str,
        guard: Callable[[State], object],
        body: Callable[[State, Moment], State],
        turn: Turn,
        peers: object = None,
        **options: Any,
    ) -> None:
        """Those with the same `peers` compete by weight. Others go in the order declared."""
        among = self._peers.setdefault(peers or body, len(self._peers))
        order = self._order(turn) if "after" in options else among
        self._events[turn, order].append(when(guard, as_event(name, body, self.place), **options))

    def finished(self) -> tuple[State, list[tuple[Listed, ...]]]:
        """The initial state and the events, once nothing more is to be declared."""
        self.blank = record_class("Token", tuple(self.notes))(*self.notes.values())
        self._no_notes = tuple(self.notes.values())[2:]
        initial = record_class("State", self.fields, self.bookkeeping)(*self.fields.values())
        return initial, [tuple(self._events[key]) for key in sorted(self._events)]


@define(eq=False)
class Setting:
    """A constant, a distribution or a function that a step was given, ready to be asked."""

    plant: Plant
    given: Any
    stream: str = ""
    turn: str | None = None
    """The token's note that counts the turns of the innermost loop."""
    is_function: bool = field(init=False)
    distribution: Distribution[Any] | None = field(init=False)
    varies: bool = field(init=False)

    def __attrs_post_init__(self) -> None:
        self.is_function = callable(self.given)
        self.distribution = None if self.is_function else as_distribution(self.given)
        self.varies = self.is_function or self.distribution is not None

    def law(self, s: State, now: float | None, token: Token) -> Any:
        """A value or a distribution."""
        if not self.is_function:
            return self.given
        turn = None if self.turn is None else getattr(token, self.turn)
        return self.given(token.entity, packed(World, (self.plant, s, now, token.born, turn)))

    def value(self, s: State, m: Moment, token: Token) -> Any:
        if self.is_function:
            law = self.law(s, m.now, token)
            if isinstance(law, _NUMBERS):
                return law
            distribution = as_distribution(law)
        else:
            law, distribution = self.given, self.distribution
        return law if distribution is None else m.chance(distribution, self.stream)

    def whole(self, s: State, m: Moment, token: Token, least: int) -> int:
        value = self.value(s, m, token) if self.varies else self.given
        whole = value if isinstance(value, int) else int(value)
        if whole != value or whole < least:
            raise ValueError(f"{self.stream} is a whole number, {least} or more, not {value!r}")
        return whole

    def holds(self, s: State, m: Moment, token: Token) -> bool:
        value = self.value(s, m, token)
        if isinstance(value, float):
            raise ValueError(
                f"{self.stream} is true or false, not {value!r}. A chance is Bernoulli(p=...)"
            )
        return truth_of(value)
