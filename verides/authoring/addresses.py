"""The settings of a description's named parts, which are set from outside as `PART.SETTING`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from attrs import evolve

from verides.authoring.mistakes import NotationError, written_at
from verides.kernel.spelling import hint

Title = Callable[[Any], str]
"""What a part is called in an address."""
_NAME = attrgetter("name")


def by_address(
    parts: Iterable[Any], settings: Sequence[str], title: Title = _NAME
) -> dict[str, Any]:
    """Those that are given, and are not functions."""
    return {
        f"{title(part)}.{setting}": value
        for part in parts
        for setting in settings
        if (value := getattr(part, setting, None)) is not None and not callable(value)
    }


def vet_addresses(changes: Iterable[str], known: Collection[str], place: str) -> None:
    for address in sorted({*changes} - {*known}):
        raise NotationError(f"there is no parameter `{address}`.{hint(address, known)}", place)


def changed(
    part: Any, settings: Sequence[str], changes: Mapping[str, Any], title: Title = _NAME
) -> Any:
    """A mistake in the result is blamed on the changes, not on the line of the part."""
    addresses = {each: f"{title(part)}.{each}" for each in settings if hasattr(part, each)}
    own = {each: changes[at] for each, at in addresses.items() if at in changes}
    place = ", ".join(f"{addresses[each]}={value}" for each, value in own.items())
    if not own:
        return part
    with written_at(place):
        made = evolve(part, **own, place=place)
    object.__setattr__(made, "place", part.place)
    return made
