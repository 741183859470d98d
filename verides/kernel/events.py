"""How a model declares its events: random inputs, conditional events, and events of a part."""

import math
from collections.abc import Callable
from typing import Any, Literal, NoReturn, Protocol, TypeVar, cast, get_args

from attrs import frozen

from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import AnyEvent, Delay, Stream
from verides.kernel.errors import ModelError
from verides.kernel.truth import truth_of

T = TypeVar("T")
E = TypeVar("E", bound=AnyEvent)
Memory = Literal["enabling", "age", "resample"]


@frozen
class Draw:
    """The default of a keyword-only parameter that the kernel fills."""

    source: Distribution[Any] | Callable[..., Any]
    stream: str | None

    def __bool__(self) -> bool:
        raise TypeError(
            "only the kernel fills a draw, and only as a parameter's default: "
            "`def event(s, now, *, x=vd.draw(...))`. Pass a value if you call an event directly"
        )


def wrapped(given: Any) -> Any:
    """A SciPy distribution as one of ours, and anything else as it is."""
    law = as_distribution(given)
    return given if law is None else law


def draw(
    distribution: Distribution[T] | Callable[..., Distribution[T]], *, stream: str | None = None
) -> T:
    """A random input, from a distribution or a function of the state and the event's arguments."""
    source = wrapped(distribution)
    if not (isinstance(source, Distribution) or callable(source)):
        raise ModelError(f"draw takes a distribution or a function, not {distribution!r}")
    return cast(T, Draw(source, stream))


class Chance(Protocol):
    """Draws on demand, for as long as its event runs."""

    def __call__(self, distribution: Distribution[T], stream: Stream | None = None) -> T:
        """One value. `stream` is a name, or a name and a key; by default, `EVENT.PARAMETER`."""


@frozen
class Draws:
    """The default of a keyword-only parameter that the kernel fills with a `Chance`."""

    def __call__(self, distribution: object, stream: object = None) -> NoReturn:
        raise TypeError("only the kernel fills vd.draws(): pass your own `chance` on")


def draws() -> Chance:
    """For an event that draws as it goes: `def event(s, now, *, chance=vd.draws())`."""
    return Draws()


@frozen(eq=False)
class When:
    guard: Callable[..., object]
    event: AnyEvent
    priority: int | None
    weight: float | Callable[..., float]
    first: bool
    over: int | None
    after: Delay | Callable[..., Delay] | None
    degree: int | Callable[..., int]
    memory: Memory

    @property
    def members(self) -> list[tuple[int, ...]]:
        """The arguments with which it can fire."""
        return [()] if self.over is None else [(member,) for member in range(self.over)]


def when(
    guard: Callable[..., object],
    event: AnyEvent,
    *,
    priority: int | None = None,
    weight: float | Callable[..., float] = 1.0,
    first: bool = False,
    over: int | None = None,
    after: Delay | Callable[..., Delay] | None = None,
    degree: int | Callable[..., int] = 1,
    memory: Memory = "enabling",
) -> When:
    """A conditional event: it fires because `guard(state)` holds, and is never scheduled.

    Without `after` it fires once the instant's scheduled events are done, or before them if
    `first`. Among those enabled at one priority, the choice is by `weight`.

    With `after`, `degree` timers run while the guard holds. When it fails a timer is forgotten
    (`memory="enabling"`) or paused (`"age"`); `"resample"` draws afresh after every event.

    `over=n` makes a family: the guard, the event and every function here also take a member,
    0 to n - 1. `weight`, `after` and `degree` may be functions of the state.
    """
    if memory not in get_args(Memory):
        raise ModelError(f"memory is 'enabling', 'age' or 'resample', not {memory!r}")
    if not (callable(weight) or 0 <= weight < math.inf):
        raise ModelError(f"a weight is a finite number, zero or more, not {weight!r}")
    if not (callable(degree) or (isinstance(degree, int) and degree >= 0)):
        raise ModelError(f"a degree is a whole number, zero or more, not {degree!r}")
    if not (over is None or (isinstance(over, int) and over >= 0)):
        raise ModelError(f"over is the number of members in a family, not {over!r}")
    if after is None and (degree != 1 or memory != "enabling"):
        raise ModelError("degree and memory belong to timers: give `after` too")
    if after is not None and (first or weight != 1):
        raise ModelError("first and weight belong to immediate events: timers race instead")
    timer = wrapped(after)
    return When(guard, event, priority, weight, first, over, timer, degree, memory)


def setting(value: Any, state: Any, member: tuple[int, ...]) -> Any:
    """A weight, delay or degree, given as itself or as a function of the state."""
    return value(state, *member) if callable(value) else value


def weight_of(conditional: When, state: Any, member: tuple[int, ...]) -> float:
    """The weight of an immediate event, which is 0 unless it is enabled."""
    if not truth_of(conditional.guard(state, *member)):
        return 0.0
    weight = float(setting(conditional.weight, state, member))
    if not 0 <= weight < math.inf:
        raise ValueError(f"a weight is a finite number, zero or more, not {weight!r}")
    return weight


def timers_wanted(conditional: When, state: Any, member: tuple[int, ...]) -> int:
    if not truth_of(conditional.guard(state, *member)):
        return 0
    degree = setting(conditional.degree, state, member)
    if not (isinstance(degree, int) and degree >= 0):
        raise ValueError(f"a degree is a whole number, zero or more, not {degree!r}")
    return degree


@frozen
class InPart:
    name: str
    event: Any


def part(name: str, event: E) -> E:
    """The `event` of the part called `name`, for the enclosing model to schedule or cancel."""
    return cast(E, InPart(name, event))
