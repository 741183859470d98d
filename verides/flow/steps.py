"""The steps of a flow, as plain values. `words` has the functions that make them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from attrs import field, frozen

from verides.authoring.constants import flattened, make_plain
from verides.authoring.mistakes import NotationError, here
from verides.flow.world import World
from verides.kernel.distributions import Distribution
from verides.kernel.effects import Effect

if TYPE_CHECKING:
    import typing_extensions

    from verides.flow.resources import Pool, Stock, Variable

    # With a default, a source that has only a name needs no annotation.
    E = typing_extensions.TypeVar("E", default=Any)
else:
    E = TypeVar("E")
T = TypeVar("T")
Given: TypeAlias = T | Distribution[Any] | Callable[[E, World], T | Distribution[Any]]
"""A constant, a distribution, or a function of the entity and the world that gives either."""
Rework: TypeAlias = Literal["resume", "restart", "redraw"]
"""What becomes of interrupted work: the rest of it, all of it again, or a fresh draw."""


@frozen(eq=False)
class Step(Generic[E]):
    name: str | None = field(default=None, kw_only=True)
    """What its events, streams and measures are called, if not after what it acts on."""
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        make_plain(self)


Steps: TypeAlias = Step[E] | Iterable["Steps[E]"]
"""A step, or any nesting of lists of them, so that a sub-model is a function that returns steps."""
Path: TypeAlias = tuple[Step[Any], ...]


def path(steps: Steps[Any]) -> Path:
    listed = tuple(flattened(steps))
    for step in listed:
        if not isinstance(step, Step):
            raise NotationError(_no_step(step))
    return listed


def _no_step(given: Any) -> str:
    mend = "Steps are such as `pool.use(2)`"
    if hasattr(given, "place") and (name := getattr(given, "name", None)):
        return f"`{name}` is not a step. {mend}"
    if callable(given) and (name := getattr(given, "__name__", "<lambda>")) != "<lambda>":
        return f"`{name}` is not a step. Call it, as in `{name}(...)`"
    if isinstance(given, str):
        mend = f"For a way out, write leave({given!r})"
    elif callable(given) or type(given) in (int, float) or isinstance(given, Distribution):
        mend = "For a time, write delay(...) around it"
    return f"{'a function' if callable(given) else repr(given)} is not a step. {mend}"


@frozen(eq=False, kw_only=True)
class Wait(Step[E]):
    """A step at which an entity may have to queue."""

    priority: Given[float, E] = 0
    patience: Given[float | None, E] = None
    reneged: Path = ()
    balk: Given[bool, E] | None = None
    balked: Path = ()


@frozen(eq=False, kw_only=True)
class Seize(Wait[E]):
    """With a `time`, it also delays and releases."""

    needs: tuple[tuple[Pool, Given[int, E]], ...]
    time: Given[float, E] | None = None
    lost: Path = ()
    preempted: Rework | Path | None = None


@frozen(eq=False, kw_only=True)
class Transfer(Wait[E]):
    stock: Stock
    amount: Given[float, E]
    fills: bool


@frozen(eq=False, kw_only=True)
class WaitUntil(Wait[E]):
    test: Callable[[E, World], object]


@frozen(eq=False)
class Release(Step[E]):
    pool: Pool
    units: int | None


@frozen(eq=False)
class Delay(Step[E]):
    time: Given[float, E]


@frozen(eq=False)
class Assign(Step[E]):
    values: tuple[tuple[str, Given[Any, E]], ...]


@frozen(eq=False)
class Change(Step[E]):
    variable: Variable[Any]
    value: Given[Any, E]
    adds: bool


@frozen(eq=False)
class Record(Step[E]):
    measure: str
    value: Given[float, E] | None
    key: Given[Hashable, E]


@frozen(eq=False)
class Emit(Step[E]):
    effects: Callable[[E, World], Sequence[Effect]]


@frozen(eq=False)
class When(Step[E]):
    test: Given[object, E]
    steps: Path
    otherwise: Path


@frozen(eq=False)
class Choose(Step[E]):
    key: Given[Hashable, E]
    branches: tuple[tuple[Hashable, Path], ...]
    otherwise: Path | None


@frozen(eq=False)
class Repeat(Step[E]):
    steps: Path
    times: Given[int, E] | None
    until: Given[object, E] | None


@frozen(eq=False)
class Route(Step[E]):
    stops: Given[Sequence[Hashable], E]
    branches: tuple[tuple[Hashable, Path], ...]


@frozen(eq=False)
class Batch(Step[E]):
    """With no `steps`, its members become one entity for good."""

    size: Given[int, E]
    steps: Path | None
    into: Callable[[Sequence[E], World], Any] | None
    patience: Given[float, E] | None


@frozen(eq=False)
class Split(Step[E]):
    into: Given[int, E]


@frozen(eq=False)
class Spawn(Step[E]):
    steps: Path


@frozen(eq=False)
class Together(Step[E]):
    branches: tuple[tuple[Hashable, Path], ...]


@frozen(eq=False)
class Leave(Step[E]):
    lost: bool | None
