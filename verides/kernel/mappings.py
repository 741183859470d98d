"""What a dict becomes when it enters the state."""

from __future__ import annotations

import enum
from typing import Any, NoReturn


class FrozenDict(dict[Any, Any]):
    """It reads as a dict does, and its `copy()` and `|` give plain dicts."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (tuple(self.items()),)

    def _refuse(self, *args: Any, **named: Any) -> NoReturn:
        raise TypeError(
            "a dict in the state cannot change in place: put a new one in the next state, "
            "such as {**old, key: value}"
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse
    fromkeys = dict.fromkeys  # Its own would fill itself in place.


def key_text(key: object) -> str:
    """A key as it stands between brackets, in the name of a part of the state."""
    return f"{type(key).__name__}.{key.name}" if isinstance(key, enum.Enum) else repr(key)
