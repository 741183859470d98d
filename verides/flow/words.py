"""The words in which steps are written. Each vets what it is given."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypedDict, Unpack, get_args

from verides.authoring.constants import flattened, plain
from verides.authoring.mistakes import (
    NotationError,
    vet_any,
    vet_crowd,
    vet_function,
    vet_given,
    vet_name,
    vet_number,
    vet_word,
)
from verides.flow import steps as kinds
from verides.flow.steps import E, Given, Path, Rework, Step, Steps, path
from verides.flow.world import World
from verides.kernel.distributions import Discrete, as_distribution
from verides.kernel.effects import Effect
from verides.kernel.errors import ModelError
from verides.kernel.spelling import hint

if TYPE_CHECKING:
    from verides.flow.resources import Pool

Branches: TypeAlias = Mapping[Any, Steps[E]] | Sequence[Steps[E]]
"""The keys of a list are its positions."""


class Queueing(TypedDict, Generic[E], total=False):
    """How an entity behaves in a queue."""

    priority: Given[float, E]
    patience: Given[float | None, E]
    reneged: Steps[E]
    balk: Given[bool, E]
    balked: Steps[E]
    name: str


class Seizing(Queueing[E], total=False):
    lost: Steps[E]
    preempted: Rework | Steps[E]


def queueing(given: Mapping[str, Any], allowed: type = Queueing) -> dict[str, Any]:
    """The options of a step that queues, vetted, with the ways out filled in."""
    known = list(allowed.__annotations__)
    for key in given.keys() - known:
        raise NotationError(
            f"there is no option `{key}`.{hint(key, known)} It has {', '.join(known)}"
        )
    options = {key: value for key, value in given.items() if value is not None}
    vet_given("priority", options.get("priority", 0), least=-math.inf)
    vet_given("patience", options.get("patience", 0), endless=True)
    _vet_test("balk", options.get("balk", False))
    for cause, way_out in (("patience", "reneged"), ("balk", "balked")):
        if way_out in options and cause not in options:
            raise NotationError(f"`{way_out}` is never taken without `{cause}`: give both")
    for way_out in sorted({"reneged", "balked", "lost"}.intersection(known)):
        options[way_out] = path(options.get(way_out, leave(way_out)))
    if "preempted" in options:
        options["preempted"] = rework("preempted", options["preempted"])
    return options


def rework(setting: str, given: Any, besides: Sequence[str] = ()) -> Any:
    if not isinstance(given, str | bool):
        return path(given)
    vet_word(setting, given, [*get_args(Rework), *besides], ", or steps")
    return given


def _vet_test(setting: str, test: Any) -> None:
    law = as_distribution(test)
    if callable(test):
        vet_function(setting, test)
    elif not (isinstance(plain(test), bool) or (law is not None and not law.continuous)):
        raise NotationError(
            f"{setting} takes a chance such as Bernoulli(p=0.2), or a function such as "
            f"`lambda entity, world: ...`, not {test!r}"
        )


def _needs(pools: Any) -> tuple[tuple[Pool, Any], ...]:
    from verides.flow.resources import Pool  # A pool's methods are these words.

    listed = pools if isinstance(pools, Mapping) else flattened(pools)
    needs = tuple((pool, pools[pool] if isinstance(pools, Mapping) else 1) for pool in listed)
    for pool, units in needs:
        if callable(pool):
            raise NotationError(
                "to let a function pick the pool, give it a branch for each: "
                "choose(function, {key: pool.use(...) for key, pool in pools.items()})"
            )
        if not isinstance(pool, Pool):
            raise NotationError(f'{pool!r} is not a pool: make one with Pool("name", units)')
        vet_given("units", units, least=1, whole=True)
    if not needs or len({pool.name for pool, _ in needs}) < len(needs):
        raise NotationError("name each pool once, and give its units in a dict: {nurse: 2, bed: 1}")
    return needs


def seize(
    pools: Iterable[Pool] | Mapping[Pool, Given[int, E]], **options: Unpack[Seizing[E]]
) -> Step[E]:
    """Wait until all these pools can give their units at one moment, and take them."""
    return kinds.Seize(needs=_needs(pools), **queueing(options, Seizing))


def use(
    pools: Iterable[Pool] | Mapping[Pool, Given[int, E]],
    time: Given[float, E],
    **options: Unpack[Seizing[E]],
) -> Step[E]:
    """Seize, delay and release."""
    vet_given("a time", time, endless=True)
    return kinds.Seize(needs=_needs(pools), time=time, **queueing(options, Seizing))


def delay(time: Given[float, E], *, name: str | None = None) -> Step[E]:
    """Let time pass."""
    vet_given("a time", time, endless=True)
    return kinds.Delay(time, name=name)


def wait_until(test: Callable[[E, World], object], **options: Unpack[Queueing[E]]) -> Step[E]:
    """Queue until the test holds."""
    vet_function("wait_until", test)
    return kinds.WaitUntil(test=test, **queueing(options))


def assign(**attributes: Given[Any, E]) -> Step[E]:
    """Set attributes of the entity, in order."""
    for attribute, value in attributes.items():
        vet_any(attribute, value)
    if not attributes:
        raise NotationError("assign takes attributes, as in assign(size=3)")
    return kinds.Assign(tuple(attributes.items()))


def record(
    measure: str, value: Given[float, E] | None = None, *, key: Given[Hashable, E] = None
) -> Step[E]:
    """Observe a value or, with none, count the entity."""
    vet_name(measure, "a measure")
    vet_given("what is recorded", 0 if value is None else value, least=-math.inf)
    vet_any("key", key)
    return kinds.Record(measure, value, key)


def emit(effects: Callable[[E, World], Sequence[Effect]]) -> Step[E]:
    """Hand effects to the kernel, such as scheduling an event of one of the flow's `parts`."""
    vet_function("emit", effects)
    return kinds.Emit(effects)


def when(
    test: Given[object, E], *steps: Steps[E], otherwise: Steps[E] = (), name: str | None = None
) -> Step[E]:
    """Take the steps if the test holds."""
    _vet_test("when", test)
    return kinds.When(test, path(steps), path(otherwise), name=name)


def _branches(branches: Branches[Any]) -> tuple[tuple[Hashable, Path], ...]:
    if isinstance(branches, list | tuple):
        branches = dict(enumerate(branches))
    if not (isinstance(branches, Mapping) and branches):
        raise NotationError(f"branches are a dict of steps by key, or a list, not {branches!r}")
    return tuple((key, path(steps)) for key, steps in branches.items())


def _vet_keys(keys: Iterable[Any], branches: Mapping[Any, Any]) -> None:
    for key in keys:
        if key not in branches:
            raise NotationError(f"no branch has the key {key!r}. They have {list(branches)!r}")


def choose(
    key: Given[Hashable, E],
    branches: Branches[E],
    *,
    otherwise: Steps[E] | None = None,
    name: str | None = None,
) -> Step[E]:
    """Take the branch that has this key."""
    vet_any("choose", key)
    listed, law = _branches(branches), as_distribution(key)
    if otherwise is None and not callable(key):
        _vet_keys([key] if law is None else [k for k, p in law.outcomes or () if p], dict(listed))
    return kinds.Choose(key, listed, None if otherwise is None else path(otherwise), name=name)


def either(*branches: tuple[float, Steps[E]], name: str | None = None) -> Step[E]:
    """Take one branch by chance. Each is a probability and its steps."""
    if not (branches and all(isinstance(each, tuple | list) and each for each in branches)):
        raise NotationError("either takes pairs, as in either((0.3, steps), (0.7, other_steps))")
    for chance, *_ in branches:
        if callable(chance):
            raise NotationError(
                "either takes constant chances. For those that vary, write "
                "choose(lambda entity, world: Discrete(chances={...}), branches)"
            )
        vet_number("a branch's probability", chance)
    try:
        key: Discrete[int] = Discrete(
            chances={number: each[0] for number, each in enumerate(branches)}
        )
    except ModelError as error:
        raise NotationError(str(error)) from None
    return choose(key, [each[1:] for each in branches], name=name)


def repeat(
    *steps: Steps[E],
    times: Given[int, E] | None = None,
    until: Given[object, E] | None = None,
    name: str | None = None,
) -> Step[E]:
    """Take the steps so many times, or until a test holds after a turn, or else for ever."""
    if steps and isinstance(steps[0], int):
        raise NotationError(f"the count comes last, as in repeat(steps, times={steps[0]})")
    vet_given("times", 0 if times is None else times, whole=True)
    _vet_test("until", False if until is None else until)
    return kinds.Repeat(_body("repeat", steps), times, until, name=name)


def route(
    stops: Given[Sequence[Hashable], E],
    branches: Branches[E],
    *,
    name: str | None = None,
) -> Step[E]:
    """Take the branch of each stop in turn. The stops are read afresh before each."""
    listed, stops = _branches(branches), plain(stops)
    if isinstance(stops, tuple):
        _vet_keys(stops, dict(listed))
    elif callable(stops):
        vet_function("route", stops)
    else:
        raise NotationError(
            f"a route is a list of keys, or a function that gives one, not {stops!r}"
        )
    return kinds.Route(stops, listed, name=name)


def _body(word: str, steps: Steps[Any]) -> Path:
    if not (listed := path(steps)):
        raise NotationError(f"{word} needs at least one step")
    return listed


def batch(
    size: Given[int, E],
    *steps: Steps[Any],
    into: Callable[[Sequence[E], World], Any] | None = None,
    patience: Given[float, E] | None = None,
    name: str | None = None,
) -> Step[E]:
    """Wait for `size` entities, take the steps as one, and then part again."""
    _vet_batch(size, into, patience)
    if not path(steps):
        raise NotationError(
            "batch takes the steps that its members share. To merge them, use combine"
        )
    return kinds.Batch(size, path(steps), into, patience, name=name)


def combine(
    size: Given[int, E],
    *,
    into: Callable[[Sequence[E], World], E] | None = None,
    patience: Given[float, E] | None = None,
    name: str | None = None,
) -> Step[E]:
    """Wait for `size` entities, and go on as one for good."""
    _vet_batch(size, into, patience)
    return kinds.Batch(size, None, into, patience, name=name)


def _vet_batch(size: Any, into: Any, patience: Any) -> None:
    vet_given("a batch's size", size, least=1, whole=True)
    if as_distribution(size) is not None:
        raise NotationError(
            "a batch's size is a number or a function. Draw it into a variable first"
        )
    vet_given("patience", 0 if patience is None else patience, endless=True)
    if into is not None:
        vet_function("into", into, ("members", "world"))


def split(into: Given[int, E], *, name: str | None = None) -> Step[E]:
    """Go on as so many entities. The copies hold nothing."""
    vet_given("split", into, least=1, whole=True)
    vet_crowd("split", into)
    return kinds.Split(into, name=name)


def spawn(*steps: Steps[E], name: str | None = None) -> Step[E]:
    """Send a copy through these steps, and go on without waiting for it."""
    return kinds.Spawn(_body("spawn", steps), name=name)


def together(*branches: Steps[E], name: str | None = None) -> Step[E]:
    """Send a copy down each branch, and go on when all are done."""
    if len(branches) < 2:
        raise NotationError("together takes two or more branches, each a step or a list of steps")
    return kinds.Together(_branches(branches), name=name)


def leave(name: str | None = None, *, lost: bool | None = None) -> Step[Any]:
    """End the journey. It is a loss if it follows giving up or being refused, or if `lost`."""
    if name is not None:
        vet_name(name, "a way out")
    return kinds.Leave(lost, name=name)
