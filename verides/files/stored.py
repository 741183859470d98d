"""The JSON formats that verides stores: their name, their version and their members."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from verides.files import inputs
from verides.kernel.errors import ModelError

File: TypeAlias = inputs.File


class Format(NamedTuple):
    name: str
    version: int
    described: str
    """What ends the sentence "this is not ..."."""

    @property
    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def names(self, data: Any) -> bool:
        return isinstance(data, dict) and data.get("format") == self.name

    def require(self, data: Any) -> None:
        if not self.names(data):
            other = data.get("format") if isinstance(data, dict) else None
            instead = f". Its format is {other!r:.60}" if isinstance(other, str) else ""
            raise ModelError(f"this is not {self.described}{instead}")
        if (found := member(data, "version", int)) != self.version:
            advice = ". A newer verides wrote it" * (found > self.version)
            raise ModelError(f"it has version {found}; only {self.version} is known{advice}")


def json_text(data: Any) -> str:
    """Strict JSON, as every result is written."""
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def read_json(file: File) -> Any:
    data = inputs.read_bytes(file, inputs.MOST_JSON_BYTES)
    try:
        return json.loads(data)
    except RecursionError:
        raise ModelError(
            f"{file} is nested too deeply: it is not JSON that verides wrote"
        ) from None
    except ValueError as error:
        raise ModelError(f"{file} is cut short, damaged or not JSON: {error}") from None


@contextmanager
def naming(file: File) -> Iterator[None]:
    """A refusal names the file that it is about."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{file}: {error}") from None


def member(entry: Any, key: str, *types: type) -> Any:
    """Asked for as an `int` alone, it is a whole number, zero or more."""
    value: Any = entry.get(key) if isinstance(entry, dict) else None
    if types == (int,) and type(value) is float and value.is_integer():
        value = int(value)  # JSON has one kind of number.
    if float in types and int not in types and type(value) is int and abs(value) < 1e308:
        value = float(value)
    is_nan = type(value) is float and math.isnan(value)
    if type(value) not in types or is_nan or (types == (int,) and value < 0):
        found = f"{value!r:.60}" if isinstance(entry, dict) and key in entry else "missing"
        raise ModelError(f'it is damaged: "{key}" is {found}')
    return value


def texts(entry: Any, key: str) -> dict[str, str]:
    given = member(entry, key, dict)
    return {name: member(given, name, str) for name in given}
