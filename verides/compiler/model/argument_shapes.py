"""What each event's arguments can be, and how a pending event is picked out by them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from verides.compiler.boxes import is_box
from verides.compiler.errors import Unsupported
from verides.compiler.ir import Scalar
from verides.compiler.layout import Absent
from verides.compiler.model.value_checks import vetted
from verides.compiler.shapes import NEVER, Atom, Many, Product, Shape, Tags, Union, atom, within
from verides.compiler.values.classes import class_attribute, is_generated
from verides.compiler.values.comparisons import compared_names
from verides.kernel.records import field_names

_ABSENT = atom(Absent.ARGUMENT)


def widened(
    tags: Tags, known: Product | None, given: Sequence[Shape], whole: bool, scheduled: bool
) -> Product:
    """The arguments' shape once it holds these too.

    Unless `whole`, they are only the first. Unless `scheduled`, so were those known before.
    """
    if known is None:
        return Product(tuple, tuple, tuple(map(vetted, given)))
    parts = tuple(
        tags.join(old or (_ABSENT if scheduled else NEVER), new or (_ABSENT if whole else NEVER))
        for old, new in zip_longest(known.parts, given)
    )
    if all(new is old for new, old in zip_longest(parts, known.parts)):
        return known
    return Product(tuple, tuple, tuple(map(vetted, parts)))


def vet_key(shapes: Sequence[Shape]) -> None:
    """Refuse leading arguments for which equal leaves and Python's `==` could disagree."""
    for shape in (inner for outer in shapes for inner in within(outer)):
        if isinstance(shape, Many):
            raise Unsupported("finding an event by a long tuple or a queue", "give it an id")
        if isinstance(shape, Product) and not _equal_by_fields(shape.kind):
            raise Unsupported(f"finding an event by a {shape.kind.__name__}", "give it an int id")
        if may_overlap(shape):
            raise Unsupported("finding an event by a key of mixed types", "keep to one type")


def _equal_by_fields(kind: type) -> bool:
    method = class_attribute(kind, "__eq__")
    if method is tuple.__eq__:
        return True
    return is_generated(method) and tuple(compared_names(kind, "eq")) == field_names(kind)


def may_overlap(shape: Shape) -> bool:
    """Whether two of its variants could be equal, as 1 and 1.0 are."""
    variants = list(shape.variants.values()) if isinstance(shape, Union) else []
    atoms = [variant.value for variant in variants if isinstance(variant, Atom)]
    scalars = sum(isinstance(v, Scalar) or is_box(getattr(v, "kind", tuple)) for v in variants)
    tuples = sum(isinstance(v, Product) and issubclass(v.kind, tuple) for v in variants)
    numeric = any(hasattr(value, "__float__") for value in atoms)
    return scalars + numeric > 1 or tuples > 1 or len(set(atoms)) < len(atoms)
