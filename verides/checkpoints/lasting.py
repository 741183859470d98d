"""A digest of a model that a later release of verides still gives.

It is the model's digest, less what is verides's own business: the fields of its classes that were
left at their defaults, and the functions into which it turned the expressions of a file.
"""

from __future__ import annotations

from functools import partial
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import attrs

from verides.digest import Node, digest, node_of
from verides.kernel.bytecode import is_ours
from verides.kernel.model import Model

_wordings: WeakKeyDictionary[Model[Any], Any] = WeakKeyDictionary()
_COMPARABLE = (bool, int, float, str, tuple, dict, frozenset)


def note_wording(model: Model[Any], wording: Any) -> None:
    """`wording` is all the text and the values from which the model's expressions were made."""
    _wordings[model] = wording


def lasting_digest(model: object) -> str:
    """Of a model, or of any part of one."""
    wording = _wordings.get(model) if isinstance(model, Model) else None
    return digest((wording, model), partial(_node, wording is not None))


def _node(is_worded: bool, value: Any) -> Node:
    cls = type(value)
    home = value.__globals__.get("__name__") if cls is FunctionType else None
    if is_worded and str(home).startswith("verides."):
        return Node("expression")
    if isinstance(value, type) and is_ours(value) and not _is_made(value):
        return Node(f"class {value.__name__}")
    node = node_of(value)
    if node.label in ("notation", "model"):
        cls = type(value.origin) if node.label == "notation" else cls
    elif not (node.label == "record" and attrs.has(cls) and is_ours(cls)):
        return node
    first = {"notation": 4, "model": 3, "record": 1}[node.label]  # Then come names and values.
    fields = attrs.fields_dict(cls)
    pairs = zip(node.parts[first::2], node.parts[first + 1 :: 2], strict=True)
    said = sorted(pair for pair in pairs if not _is_default(fields[pair[0]], pair[1]))
    return Node(node.label, [*node.parts[:first], *(part for pair in said for part in pair)])


def _is_made(cls: type) -> bool:
    """Whether its fields are named by the model, as a marking's are."""
    return hasattr(cls, "__bookkeeping__") or hasattr(cls, "__rows__")


def _is_default(field: Any, value: Any) -> bool:
    default = field.default
    if getattr(default, "factory", None) in (dict, list, tuple):
        return hasattr(value, "__len__") and not len(value)
    is_alike = type(value) is type(default) and type(value) in _COMPARABLE
    return value is default or (
        is_alike and bool(value == default) and repr(value) == repr(default)
    )
