"""Values that are no records, yet are laid out as one part: sorted sets and NumPy's scalars."""

from typing import Any

from verides.kernel.records import per_class
from verides.kernel.sets import SortedSet


@per_class
def is_numpy_scalar(kind: type) -> bool:
    return kind.__module__ == "numpy" and kind.__name__ in ("bool", "int64", "float64")


def is_numpy_array(kind: type) -> bool:
    return (kind.__module__, kind.__name__) == ("numpy", "ndarray")


def is_box(kind: type) -> bool:
    """If so, `kind(unboxed(value))` is the value again."""
    return kind is SortedSet or is_numpy_scalar(kind)


def unboxed(value: Any) -> Any:
    return tuple(value) if isinstance(value, frozenset) else value.item()
