"""`astuple` and `asdict` of attrs and dataclasses, for records with nothing nested to convert."""

from __future__ import annotations

import dataclasses
import enum
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import Value, kind_of, possible
from verides.compiler.values.intrinsics import Intrinsic

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

_PLAIN = (bool, int, float, str, type(None))


def _converting(library: Any, name: str) -> Intrinsic:
    title = f"{'attrs' if library is attrs else 'dataclasses'}.{name}"
    belongs: Any = attrs.has if library is attrs else dataclasses.is_dataclass

    def one(ev: Evaluator, record: Value, recurse: bool) -> Value:
        if not belongs(kind := kind_of(record)):
            raise Unsupported(f"{title} of a {kind.__name__}", "list the fields that you need")
        parts = {field.name: ev.attribute(record, field.name) for field in library.fields(kind)}
        for field, part in parts.items() if recurse else ():
            for held in map(kind_of, possible(part)):
                if not (held in _PLAIN or _is_plain_enum(held)):
                    what = f"{title} of a {kind.__name__}, whose `{field}` is a {held.__name__}"
                    raise Unsupported(what, "list the fields that you need")
        return ev.tuple_of(*parts.values()) if name == "astuple" else ev.call(dict, **parts)

    def convert(ev: Evaluator, record: Value, /, **options: Value) -> Value:
        recurse = options.pop("recurse", True) if library is attrs else True
        if options or type(recurse) is not bool:
            raise Unsupported(f"{title} with these options", "list the fields that you need")
        return ev.cases(record, lambda variant: one(ev, variant, recurse))

    return convert


def _is_plain_enum(kind: type) -> bool:
    """A member that is also a tuple or a record would be taken apart."""
    is_record = attrs.has(kind) or dataclasses.is_dataclass(kind)
    is_nested = is_record or issubclass(kind, tuple | list | set | frozenset | dict)
    return issubclass(kind, enum.Enum) and not is_nested


CONVERSIONS: dict[Any, Intrinsic] = {
    getattr(library, name): _converting(library, name)
    for library in (attrs, dataclasses)
    for name in ("astuple", "asdict")
}
