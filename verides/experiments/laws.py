"""Which measures of a model belong together, so that a report can hold them against each other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from attrs import field, frozen

from verides.kernel.errors import ModelError


def _listed(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    names = _listed(given)
    if not (names and all(isinstance(name, str) for name in names)):
        raise ModelError(f"a law takes the name of a measure or a list of names, not {given!r}")
    return names


@frozen
class Little:
    """Little's law. Where several measures are named, they add up."""

    level: tuple[str, ...] = field(converter=_names)
    """The time average of how many are in some part of the system."""
    time: tuple[str, ...] = field(converter=_names)
    """How long each was there, observed as it leaves."""


@frozen
class Balance:
    """What came has left or is still there. A flow is a count, or a number of observations."""

    inflow: tuple[str, ...] = field(converter=_names)
    outflow: tuple[str, ...] = field(converter=_names)
    level: tuple[str, ...] = field(converter=_names)


Law: TypeAlias = Little | Balance


def listed_laws(given: Law | Iterable[Law]) -> tuple[Law, ...]:
    laws = _listed(given)
    if not all(isinstance(law, Little | Balance) for law in laws):
        raise ModelError(f'laws are written as in [vd.Little("queue", "wait")], not {given!r}')
    return laws
