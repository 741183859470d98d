"""Mistakes in a notation: each is refused before the run, at the place where it was written."""

from __future__ import annotations

import keyword
import math
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import signature
from numbers import Integral, Real
from typing import Any

from verides.files.inputs import MOST_ENTITIES
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.errors import ModelError
from verides.kernel.places import shown

_place: ContextVar[str | None] = ContextVar("place", default=None)


class NotationError(ModelError):
    """A description of a model that cannot be right."""

    def __init__(self, problem: str, place: str | None = None) -> None:
        super().__init__(problem, place or here())
        self.problem, self.place = self.args

    def __str__(self) -> str:
        return f"{shown(self.place)}: {self.problem}"


@contextmanager
def written_at(place: str) -> Iterator[None]:
    """For a reader of files: whatever is built within stands at this place."""
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


def here() -> str:
    """The file and line of the modeller's code that is running."""
    if (place := _place.get()) is not None:
        return place
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("verides.", "attr")):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def vet_name(name: object, of: str) -> None:
    if not (isinstance(name, str) and name.strip()):
        raise NotationError(f'the name of {of} is a word in quotes, such as "nurse", not {name!r}')


def vet_identifier(name: Any, of: str, taken: Collection[str] = ()) -> None:
    """For a name that Python code or an expression will use."""
    is_word = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
    if not is_word or name.startswith("__"):
        raise NotationError(f"{name!r} cannot name {of}: use letters, digits and _, and no keyword")
    if name in taken:
        raise NotationError(f"`{name}` is built in, so it cannot name {of}. Choose another word")


def vet_unique(parts: Iterable[Any], plural: str) -> None:
    seen = set()
    for part in parts:
        if part.name in seen:
            raise NotationError(f"two {plural} are named {part.name}. Rename one", part.place)
        seen.add(part.name)


def vet_chances(whose: str, chances: Iterable[float], mend: str = "") -> None:
    """Each is known to be a number."""
    if not math.isclose(total := math.fsum(chances), 1):
        raise NotationError(f"the chances {whose} add up to {total:.12g}, not 1{mend}")


def vet_word(setting: str, word: object, words: Sequence[str], besides: str = "") -> None:
    if word not in words:
        listed = ", ".join(f'"{each}"' for each in words)
        raise NotationError(f"{setting} is one of {listed}{besides}, not {word!r}")


def vet_number(
    setting: str, value: Any, *, least: float = 0, whole: bool = False, endless: bool = False
) -> None:
    """`endless` lets it be infinite."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not ((is_number and least <= value < math.inf) or (endless and value == math.inf)):
        wanted = "a whole number" if whole else "a number"
        bound = f", {least:g} or more" if least > -math.inf else ""
        raise NotationError(f"{setting} is {wanted}{bound}, not {value!r}")


def vet_crowd(setting: str, given: Any, most: int = MOST_ENTITIES) -> None:
    """For a number of entities that are made at once, each of which takes memory."""
    if isinstance(given, int) and given > most:
        raise NotationError(f"{setting} is at most {most:,}, since each entity takes memory")


def vet_given(
    setting: str, given: Any, *, least: float = 0, whole: bool = False, endless: bool = False
) -> None:
    """A number, a distribution of such numbers, or a function of an entity and the world."""
    law = as_distribution(given)
    if law is None and callable(given):
        vet_function(setting, given)
    elif law is None:
        vet_number(setting, given, least=least, whole=whole, endless=endless)
    elif not law.numeric or (whole and not law.whole):
        raise NotationError(f"{setting} takes {'whole ' * whole}numbers, which {law} does not give")
    elif law.low < least:
        raise NotationError(
            f"{setting} is {least:g} or more, but {law} can give less. "
            f"Bound it with .truncated(low={least:g}) or .clipped(low={least:g})"
        )


def vet_time(setting: str, given: Any, shape: Sequence[str] = ()) -> None:
    """A number, a distribution or, if it has a `shape`, a function with those parameters."""
    if not callable(given) or as_distribution(given) is not None:
        vet_given(setting, given)
    elif shape:
        vet_function(setting, given, shape)
    else:
        raise NotationError(f"{setting} is a number or a distribution, such as Exponential(mean=2)")


def vet_function(setting: str, function: Any, shape: Sequence[str] = ("entity", "world")) -> None:
    try:
        signature(function).bind(*shape)
    except (TypeError, ValueError):
        if isinstance(function, type) and issubclass(function, Distribution):
            raise NotationError(f"give {function.__name__}(...) its parameters") from None
        example = f"lambda {', '.join(shape)}: ..."
        raise NotationError(f"a function for {setting} is written `{example}`") from None


def vet_any(setting: str, given: Any) -> None:
    """Any value, a distribution, or a function of an entity and the world."""
    if callable(given):
        vet_function(setting, given)
