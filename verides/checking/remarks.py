"""What is worth a look but fails nothing: events that never fire, and ties that matter."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import frozen

from verides.display.words import in_brief

_MOST_NAMED, _MOST_RACES, _LONGEST_STATE = 10, 6, 100


class Race(NamedTuple):
    """Two simultaneous events whose order changes the outcome, in the order in which they fire."""

    events: tuple[str, str]
    calls: tuple[str, str]
    time: float
    state: str
    """Just before the first of them."""
    otherwise: str
    """How the instant would end the other way round."""

    def __str__(self) -> str:
        first, second = self.calls
        where = f" in {self.state}," if len(self.state) <= _LONGEST_STATE else ""
        return (
            f"at time {self.time:.12g}, {first} and {second} are due together{where} and "
            f"their order matters. {first} goes first; the other way round, {self.otherwise}."
        )


@frozen
class Remarks:
    races: tuple[Race, ...] = ()
    never_fired: tuple[str, ...] = ()
    """In any run that the check made. That is no proof that they cannot."""
    events_seen: int = 0
    others: tuple[str, ...] = ()
    fired: frozenset[str] = frozenset()
    """The events that some run of the check fired."""
    idle: frozenset[str] = frozenset()
    """Those that are proved never to fire."""

    def __iter__(self) -> Iterator[str]:
        yield from self.others
        yield from map(str, self.races[:_MOST_RACES])
        if rest := self.races[_MOST_RACES:]:
            pairs = [" and ".join(race.events) for race in rest]
            yield f"the order also matters for {in_brief(pairs, _MOST_NAMED, '; ')}."
        if self.never_fired:
            names = in_brief(list(self.never_fired), _MOST_NAMED)
            yield f"in {self.events_seen:,} events, the search never saw these fire: {names}."

    def to_json(self) -> dict[str, Any]:
        races = [
            {**race._asdict(), "events": list(race.events), "calls": list(race.calls)}
            for race in self.races
        ]
        return {"never_fired": list(self.never_fired), "races": races}
