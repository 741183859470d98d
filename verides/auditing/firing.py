"""The kernel's step, with the log in place of the clock and the random streams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

from rpds import HashTrieMap

from verides.auditing.cells import drawable
from verides.auditing.terms import Statement, Terms, key
from verides.auditing.unknowns import Needed, Unknown
from verides.flow.story import SERIAL, Happening
from verides.kernel import clock
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.contracts import Breach
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.draft import Option
from verides.kernel.effects import Add, Cancel, Observe, Pause
from verides.kernel.errors import LimitError
from verides.kernel.firing import STARTING, Firing
from verides.kernel.plan import Plan, Rule, Scope
from verides.kernel.rope import Rope, deleted, inserted, rank
from verides.kernel.snapshot import Snapshot

T = TypeVar("T")
AT_ONCE, OPEN = -1, clock.BEYOND
"""When an entry is due if it has no delay, and if only the log can say."""
POSSIBLE_DRAW = "a draw is one that the model can make"
_MOST_OUTCOMES = 64


class Owned(int):
    """A sequence number that knows for which entity its event was scheduled."""

    entity: Any = None


def owner_of(entry: Entry) -> Any:
    return getattr(entry.sequence, "entity", None)


class OwnedCalendar(Calendar):
    """A calendar that also finds an entity's events without a scan."""

    __slots__ = ("_owned",)

    def __init__(self, like: Calendar, owned: HashTrieMap[Any, Rope[Entry]]) -> None:
        super().__init__(like.entries, like._indexes)
        self._owned = owned

    def owned_by(self, entity: Any) -> Rope[Entry]:
        return self._owned.get(entity, ())

    def adding(self, entry: Entry) -> Calendar:
        own = self.owned_by(entity := owner_of(entry))
        own = inserted(own, rank(own, entry), entry)
        return OwnedCalendar(super().adding(entry), self._owned.insert(entity, own))

    def removing(self, entry: Entry) -> Calendar:
        own = self.owned_by(entity := owner_of(entry))
        own = deleted(own, rank(own, entry))
        owned = self._owned.insert(entity, own) if own else self._owned.remove(entity)
        return OwnedCalendar(super().removing(entry), owned)


class Replaying(Firing):
    """One way in which an event can go. `picks` settles each fork, and the rest take the first."""

    def __init__(
        self,
        plan: Plan,
        snapshot: Snapshot[Any],
        terms: Terms,
        picks: Sequence[int] = (),
        said: Statement | None = None,
        arrivals: Sequence[Statement] = (),
    ) -> None:
        super().__init__(plan, snapshot, None)
        self.terms, self.picks, self.said, self.arrivals = terms, picks, said, arrivals
        self.forks: list[int] = []
        self.told: list[Happening] = []
        self.lacked: list[str] = []
        self.admitted, self.owner = 0, None
        self._turns: dict[str, int] = {}

    def pick(self, options: Sequence[T]) -> T:
        if len(options) == 1:
            return options[0]
        self.forks.append(len(options))
        return options[self.picks[len(self.forks) - 1] if len(self.forks) <= len(self.picks) else 0]

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        coming = self.arrivals[self.admitted] if self.admitted < len(self.arrivals) else None
        if distribution is SERIAL:
            self.admitted += coming is not None
            return coming.entity if coming else "(new)"
        said, short = self.said, stream.rpartition(".")[2]
        turn = self._turns[stream] = self._turns.get(stream, -1) + 1
        assert self.rule or not said
        if self.rule and self.terms.is_flow and self.rule.name == f"{stream[: -len(short)]}arrive":
            said, turn = coming, 0
        elif self.rule:
            short = next((name for name, _, each in self.rule.draws if each == stream), short)
        text = self.terms.drawn(said.row, stream, short, turn) if said else ""
        if not distribution.random:
            value = super().draw(stream, distribution)
            if not text:
                return value
        if text:
            if not (values := drawable(text, distribution)):
                raise Breach(
                    POSSIBLE_DRAW, f"{stream} is {text}: {distribution!r} never gives that"
                )
            return self.pick(values)
        self.lacked.append(stream)
        outcomes = distribution.outcomes
        if outcomes is not None and len(outcomes) <= _MOST_OUTCOMES:
            return self.pick([value for value, chance in outcomes if chance])
        return Unknown(f"the draw {stream}, which the log lacks. Give it a column `{key(short)}`")

    def apply(self, scope: Scope, effect: object) -> None:
        if type(effect) is Happening:
            self.owner = effect.entity
            if effect.word:
                self.told.append(
                    Happening(effect.word, key(effect.at), self.owner, None, effect[4])
                )
        elif type(effect) in (Cancel, Pause):
            assert isinstance(effect, Cancel | Pause)
            index = self.plan.schedulable(scope, effect.event).index
            found = self.calendar.matching(index, effect.leading)
            if len(found) < 2:
                return super().apply(scope, effect)
            entry = self.pick(list(found))  # Which is the earliest, only the log knows.
            if type(effect) is Pause:
                self.pause(entry)
            else:
                self.calendar = self.calendar.removing(entry)
        elif type(effect) not in (Observe, Add):
            super().apply(scope, effect)

    def delay(self, rule: Rule, after: Any, stream: str) -> int:
        if type(after) is Unknown:
            return OPEN
        law = as_distribution(after)
        if law is not None and law.random:
            return OPEN
        if law is not None:
            try:
                after = super().draw(stream, law)
            except LimitError:  # The log goes on beyond a given sequence.
                return OPEN
        self.blurred = 0
        ticks = super().delay(rule, after, stream)
        # A log need not begin at the very moment that the model does.
        return AT_ONCE if ticks == 0 and law is None and self.rule else ticks

    def enter(self, event: int, args: tuple[Any, ...], ticks: int, priority: int) -> None:
        due = AT_ONCE if ticks == AT_ONCE else clock.due_after(self.ticks, ticks)
        sequence = self.scheduled
        if not (args and type(args[0]) is int):
            self.terms.loosely_keyed.add(event)
        owner = self.owner
        if self.said and self.terms.ids and not self.plan.rules[event].when:
            owner = self.terms.who(self.said.row)  # An activity's start, which schedules its end.
        if owner is not None:
            sequence = Owned(sequence)
            sequence.entity = owner
        self.calendar = self.calendar.adding(Entry(due, priority, sequence, event, args))
        self.scheduled += 1

    def pause(self, entry: Entry) -> None:
        self.calendar = self.calendar.removing(entry)
        left = max(0, clock.remaining_at(self.ticks, entry.due))
        self.paused = self.paused.adding(entry._replace(due=entry.due if entry.due < 0 else left))

    def count_event(self, rule: Rule) -> None:
        self.events += 1

    def look_ahead(self) -> None:
        """Whether an instant has settled is known only at the log's next time."""

    def options(self) -> tuple[list[Option], list[Option]]:
        """The conditional events that may fire before scheduled ones, and after."""
        return self.enabled(self.plan.early), self.enabled(self.plan.late)

    def settle(self) -> None:
        self.running = STARTING
        self.require(self.plan.claims["settled"])
        if self.plan.claims["at_end"] and all(e.due == clock.NEVER for e in self.calendar):
            self.require(self.plan.claims["at_end"])

    def vet(self, error: Exception) -> None:
        """An error that an unknown caused is no fault of the log's."""
        if "Unknown" in str(error) and not isinstance(error, Breach):
            raise Needed(f"the model needs a draw that the log lacks ({error})")


def likeness(snapshot: Snapshot[Any]) -> Any:
    """Equal for snapshots with the same future."""
    calendars = (
        Counter((e.due, e.event, e.args, owner_of(e)) for e in calendar)
        for calendar in (snapshot.calendar, snapshot.paused)
    )
    return snapshot.state, snapshot.stopped, *(frozenset(each.items()) for each in calendars)
