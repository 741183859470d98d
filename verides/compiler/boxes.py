"""Values that are no records, yet are laid out as one part, such as a set or a frozen dict."""

from typing import Any

from verides.kernel.mappings import FrozenDict
from verides.kernel.records import per_class
from verides.kernel.sets import SortedSet


class CarriedDict(dict[Any, Any]):
    """The kind of a plain dict inside a record that a loop carries. It can only be read."""


@per_class
def is_numpy_scalar(kind: type) -> bool:
    return kind.__module__ == "numpy" and kind.__name__ in ("bool", "int64", "float64")


def is_numpy_array(kind: type) -> bool:
    return (kind.__module__, kind.__name__) == ("numpy", "ndarray")


def is_box(kind: type) -> bool:
    """If so, `kind(unboxed(value))` is the value again."""
    return kind is SortedSet or kind is FrozenDict or is_numpy_scalar(kind)


def unboxed(value: Any) -> Any:
    if type(value) is FrozenDict:
        return tuple(value.items())
    return tuple(value) if isinstance(value, frozenset) else value.item()
