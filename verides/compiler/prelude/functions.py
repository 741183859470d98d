"""Parts of `functools`, `operator`, named tuples and attrs."""

import enum
from collections.abc import Callable, Iterable
from typing import Any

from verides.compiler.prelude.iteration import OMITTED
from verides.kernel.records import assemble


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


def make_named_tuple(kind: Any, items: Iterable[Any], /) -> Any:
    held = tuple(items)
    if len(held) != len(kind._fields):
        raise TypeError("the items do not match the fields")
    return assemble(kind, *[held[position] for position in range(len(kind._fields))])


def check_option(validator: Any, record: Any, field: Any, value: Any) -> None:
    """`attrs.validators.in_`."""
    options = validator.options
    is_member = isinstance(options, enum.EnumType) and type(value) is options
    if not (is_member or value in options):
        raise ValueError("the value is not among the options")
