"""The things that a notation's description is made of."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from verides.kernel.bytecode import is_ours
from verides.kernel.distributions import as_distribution
from verides.kernel.model import Model


class Setting(NamedTuple):
    owner: str
    """The nearest thing around it that has a name."""
    record: Any
    field: str
    value: Any


def origin_of(model: Model[Any]) -> Any:
    """Its description in one of our notations, if it has one."""
    kind = type(model.origin)
    return model.origin if is_ours(kind) and attrs.has(kind) else None


def notation_of(model: Model[Any]) -> str:
    """The module of its description, within the package."""
    return type(origin_of(model)).__module__.removeprefix("verides.")


def settings(origin: Any) -> Iterator[Setting]:
    """Every value in a description, however deep, in the order written."""
    seen: set[int] = set()

    def within(owner: str, record: Any, field: str, value: Any) -> Iterator[Setting]:
        kind = type(value)
        if isinstance(value, tuple | list):
            for item in value:
                yield from within(owner, record, field, item)
        elif isinstance(value, Mapping):
            for key, item in value.items():
                yield from within(owner, record, key if isinstance(key, str) else field, item)
        elif as_distribution(value) is not None or not _is_part(kind):
            yield Setting(owner, record, field, value)
        elif getattr(value, "is_constant", False) and not value.names:
            yield Setting(owner, record, field, value.function())
        elif id(value) not in seen:
            seen.add(id(value))
            for each in attrs.fields(kind):
                named = "" if value is origin else _name(value) or owner
                yield from within(named, value, each.name, getattr(value, each.name))

    return within("", None, "", origin) if origin is not None else iter(())


def _is_part(kind: type) -> bool:
    return attrs.has(kind) and is_ours(kind) and ".kernel." not in kind.__module__


def _name(thing: Any) -> str:
    pools = " and ".join(
        need[0].name for need in getattr(thing, "needs", ()) if type(need) is tuple
    )
    return str(getattr(thing, "name", None) or getattr(thing, "title", None) or pools)
