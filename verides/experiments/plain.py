"""A model's values as plain data, fit for strict JSON."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from verides.kernel.contracts import Collection
from verides.kernel.fields import LONGEST_PRINTED, record_fields
from verides.kernel.records import shown_fields, shown_parts
from verides.kernel.violation import Violation


def plain(value: Any, each: Callable[[Any], Any] | None = None) -> Any:
    """Dicts, lists, text and finite numbers. JSON has no NaN or infinity: those become text.

    `each` takes this function's place for the items of a sequence and the values of a dict.
    """
    if type(value) is float and math.isfinite(value):  # Most are, and `Real` is slow to ask.
        return value
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, (int, Integral)):
        whole = int(value)
        return whole if whole.bit_length() <= LONGEST_PRINTED else str(Decimal(whole))
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(float(value))
    if hasattr(type(value), "__parts__"):
        return plain(shown_parts(value))
    if record_fields(value):
        return {name: plain(getattr(value, name)) for name in shown_fields(value)}
    if isinstance(value, Mapping):
        return {str(plain(key)): (each or plain)(item) for key, item in value.items()}
    if isinstance(value, frozenset | set):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, Collection | tuple | list):
        return list(map(each or plain, value))  # type: ignore[arg-type]
    return repr(value)


def shown(value: Any, digits: int = 12) -> str:
    """A value from `plain` on one line."""
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, dict):
        return f"({', '.join(f'{name}={shown(item, digits)}' for name, item in value.items())})"
    if isinstance(value, list):
        return f"[{', '.join(shown(item, digits) for item in value)}]"
    return str(value)


def violation_json(violation: Violation) -> dict[str, Any]:
    place = violation.place
    return {
        "contract": violation.contract,
        "detail": violation.detail,
        "event": violation.call or violation.event,
        "arguments": [] if violation.call else plain(violation.arguments),
        "time": violation.time,
        "draws": plain(violation.draws),
        "changes": plain(violation.changes),
        "place": plain(place and place._replace(file=place.shown_file)),
    }
