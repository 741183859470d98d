"""Families: one function, or one name, that stands for many members."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from attrs import frozen

from verides.kernel.errors import ModelError
from verides.kernel.truth import truth_of


class Names:
    """Names for the members of a family, so that a computed index can spell a measure or a stream.

    With `key=names.key(2)`, the third name replaces the star in `"*.wait"`. A name with no star
    gets it in brackets, as in `wait[disk]`.
    """

    __slots__ = ("size", "texts")

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = (None,) if isinstance(texts, str) else tuple(texts)
        self.size = len(self.texts)
        if not all(isinstance(text, str) for text in self.texts):
            raise ModelError(f"Names takes a list of strings, not {texts!r}")
        if len(set(self.texts)) < self.size:
            raise ModelError(f"two members are named {Counter(self.texts).most_common(1)[0][0]!r}")

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<{self.size} names>"

    def key(self, index: int) -> Member:
        if not 0 <= index < self.size:
            raise IndexError(f"no member {index} among {self.size} names")
        return Member(self, index)

    def spelt(self, name: str, index: int) -> str:
        text = str(self.texts[index])
        return name.replace("*", text) if "*" in name else f"{name}[{text}]"


@frozen
class Member:
    """What `Names.key` returns."""

    names: Names
    index: int

    def __str__(self) -> str:
        return self.names.spelt("*", self.index)


@frozen(eq=False)
class Each:
    """What `each` returns. As a claim, it says that every member holds."""

    size: int
    func: Callable[..., Any]
    """Takes the state and a member. It is named as in a `partial`, to be found where one is."""
    names: Names | None

    def __call__(self, state: Any, *pending: Any) -> bool:
        return all(truth_of(self.func(state, member, *pending)) for member in range(self.size))

    def key(self, member: int) -> int | Member:
        return member if self.names is None else self.names.key(member)

    def first_false(self, state: Any, *pending: Any) -> int | Member:
        return self.key(next(k for k in range(self.size) if not self.func(state, k, *pending)))


def each(members: int | Names, function: Callable[..., Any]) -> Each:
    """A family of time averages or of claims: `function(state, member)`, for members from 0.

    Averages are named `name[0]`, `name[1]` and so on, or as `Names` spells them. A family of
    claims is one property, which holds if every member does; it may take `pending` last.
    """
    size, names = (members.size, members) if isinstance(members, Names) else (members, None)
    if not (isinstance(size, int) and size >= 0 and callable(function)):
        raise ModelError(f"each takes a size and a function, not {members!r} and {function!r}")
    return Each(size, function, names)
