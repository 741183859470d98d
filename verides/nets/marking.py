"""The state of a net: one array of tokens, which is read and shown by place name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from attrs import frozen

from verides.kernel.contracts import Count
from verides.kernel.records import assemble, interned
from verides.kernel.spelling import hint
from verides.kernel.values import Array


@frozen(repr=False)
class Marking:
    """`m["buffer"]` or `m.buffer` is the number of tokens in a place."""

    tokens: Array[Count]
    """Those of each place, and then each activity's instances in progress."""
    extra: Any = None
    """Whatever else a notation keeps."""

    _places: ClassVar[Mapping[str, int]] = {}
    _activities: ClassVar[Mapping[str, int]] = {}

    def __getitem__(self, place: str) -> int:
        return self.tokens[self._places[place]]

    def active(self, activity: str) -> int:
        return self.tokens[self._activities[activity]]

    def __parts__(self) -> Iterator[tuple[str, Any]]:
        """What traces and counterexamples show in place of the fields."""
        yield from zip(row_names(self._places, self._activities), self.tokens, strict=True)
        if self.extra is not None:
            yield "extra", self.extra

    def __repr__(self) -> str:
        return f"Marking({', '.join(f'{name}={n!r}' for name, n in self.__parts__() if n)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _marking, (tuple(self._places), tuple(self._activities), self.tokens, self.extra)


def row_names(places: Any, activities: Any) -> tuple[str, ...]:
    return (*places, *(f"active.{name}" for name in activities))


@interned
def marking_class(places: tuple[str, ...], activities: tuple[str, ...]) -> type[Marking]:
    """The same class for the same names, in this process or another."""

    def reader(row: int) -> property:
        return property(lambda m: m.tokens[row])

    rows = {name: row for row, name in enumerate(places)}
    body: dict[str, Any] = {name: reader(row) for name, row in rows.items() if is_attribute(name)}
    body |= {
        "__slots__": (),
        "__rows__": {"tokens": row_names(places, activities)},
        "_places": rows,
        "_activities": {name: row for row, name in enumerate(activities, len(places))},
    }
    return type("Marking", (Marking,), body)


def is_attribute(place: str) -> bool:
    is_taken = place.startswith("_") or place in ("tokens", "extra", "active", "enabled")
    return place.isidentifier() and not is_taken


def _marking(places: tuple[str, ...], activities: tuple[str, ...], *fields: Any) -> Marking:
    return assemble(marking_class(places, activities), *fields)


def misreading(error: Exception, names: Any) -> str | None:
    """What to say if the error came of asking a marking for a name that it lacks."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    inside = trace and trace.tb_frame.f_globals["__name__"].startswith("verides.nets.")
    if isinstance(error, KeyError) and inside:
        name = error.args[0]
    elif isinstance(error, AttributeError) and type(error.obj).__name__ == "Marking":
        name = error.name
    else:
        return None
    return f"asks for `{name}`, which the net does not have.{hint(str(name), names)}"
