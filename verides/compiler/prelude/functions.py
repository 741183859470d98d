"""The parts of `functools` and `operator` that make functions."""

from collections.abc import Callable, Iterable
from typing import Any

from verides.compiler.prelude.iteration import OMITTED


def nothing(_: object, /) -> None:
    """`object.__init__`."""


def partial(function: Callable[..., Any], /, *args: Any, **named: Any) -> Callable[..., Any]:
    return lambda *more, **others: function(*args, *more, **{**named, **others})


def reduce(function: Callable[..., Any], items: Iterable[Any], result: Any = OMITTED, /) -> Any:
    for item in items:
        result = item if result is OMITTED else function(result, item)
    if result is OMITTED:
        raise TypeError("reduce() of nothing, with no initial value")
    return result


def _followed(owner: Any, path: str) -> Any:
    for name in path.split("."):
        owner = getattr(owner, name)
    return owner


def attrgetter(path: str, /, *more: str) -> Callable[[Any], Any]:
    if more:
        return lambda owner: tuple(_followed(owner, each) for each in (path, *more))
    return lambda owner: _followed(owner, path)


def itemgetter(key: Any, /, *more: Any) -> Callable[[Any], Any]:
    if more:
        return lambda owner: tuple(owner[each] for each in (key, *more))
    return lambda owner: owner[key]


def methodcaller(name: str, /, *args: Any, **named: Any) -> Callable[[Any], Any]:
    return lambda owner: getattr(owner, name)(*args, **named)
