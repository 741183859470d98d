"""Effects: what an event asks of the kernel, as plain data."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, TypeVarTuple

from verides.kernel.distributions import Distribution
from verides.kernel.records import packed

S = TypeVar("S")
K = TypeVar("K", bound=type)
Arguments = TypeVarTuple("Arguments")


class _FrozenSciPy(Protocol):
    def ppf(self, q: Any, /) -> Any: ...


Delay: TypeAlias = float | Distribution[Any] | _FrozenSciPy
Stream: TypeAlias = str | tuple[str, Hashable]
"""A stream's name, or a family's name and a key."""
AnyEvent: TypeAlias = Callable[..., Any]


def _told_apart(kind: K) -> K:
    """As plain tuples, a cancel and a pause of one event would be equal."""
    methods: Any = kind
    methods.__eq__ = lambda self, other: type(other) is kind and tuple.__eq__(self, other)
    methods.__ne__ = object.__ne__
    return kind


class Schedule(NamedTuple):
    event: AnyEvent
    args: tuple[Any, ...]
    after: Delay
    stream: Stream | None
    priority: int | None


@_told_apart
class Cancel(NamedTuple):
    event: AnyEvent
    leading: tuple[Any, ...]


@_told_apart
class Pause(NamedTuple):
    event: AnyEvent
    leading: tuple[Any, ...]


@_told_apart
class Resume(NamedTuple):
    event: AnyEvent
    leading: tuple[Any, ...]


@_told_apart
class Observe(NamedTuple):
    name: str
    value: float
    key: Hashable


@_told_apart
class Add(NamedTuple):
    name: str
    value: float
    key: Hashable


class Halt(NamedTuple):
    name: str


Effect: TypeAlias = Schedule | Cancel | Pause | Resume | Observe | Add | Halt
Outcome: TypeAlias = tuple[S, Sequence[Effect]]
"""What an event returns: the next state, and its effects in order."""


def schedule(
    event: Callable[[S, float, *Arguments], Outcome[S]],
    *args: *Arguments,
    after: Delay = 0,
    stream: Stream | None = None,
    priority: int | None = None,
) -> Effect:
    """Fire `event` with `args` after a delay. `priority` replaces its place in `events`."""
    return packed(Schedule, (event, args, after, stream, priority))


def cancel(event: AnyEvent, *leading: Any) -> Effect:
    """Remove the earliest pending `event` whose arguments start so; failing that, a paused one."""
    return Cancel(event, leading)


def pause(event: AnyEvent, *leading: Any) -> Effect:
    """Stop the clock of the earliest such pending event, keeping the time that remains."""
    return Pause(event, leading)


def resume(event: AnyEvent, *leading: Any) -> Effect:
    """Restart the clock of such a paused event, the one with the least time left."""
    return Resume(event, leading)


def observe(name: str, value: float, *, key: Hashable = None) -> Effect:
    """Record one observation of the measure `name`, or of `name[key]`."""
    return packed(Observe, (name, value, key))


def count(name: str, amount: float = 1, *, key: Hashable = None) -> Effect:
    """Add to the total `name`, or to `name[key]`."""
    return packed(Add, (name, amount, key))


def stop(reason: str = "stopped by the model") -> Effect:
    """End the run once this event is done."""
    return Halt(reason)
