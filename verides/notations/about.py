"""What only a model's author can say of it. A report shows the rest as open."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from attrs import field, fields_dict, frozen

from verides.kernel.errors import ModelError
from verides.kernel.spelling import hint


class Misstated(ModelError):
    def __init__(self, problem: str, key: str = "") -> None:
        super().__init__(problem)
        self.key = key


@frozen(kw_only=True)
class About:
    purpose: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    accuracy: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    author: tuple[str, ...] = ()
    availability: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(factory=dict)
    """Where each input comes from, by the name of its stream or of the start of that name."""


def stated(given: Any) -> About:
    """From a Python spec's `about` or a TOML spec's `[about]`."""
    if not isinstance(given, Mapping):
        raise Misstated(f'`about` is a dict, such as {{"purpose": "..."}}, not {given!r:.60}')
    known = fields_dict(About)
    read: dict[str, Any] = {}
    for key, value in given.items():
        if key not in known:
            mend = hint(str(key), known) or f" It takes {', '.join(known)}."
            raise Misstated(f"`about` has no key `{key}`.{mend}", key)
        read[key] = _sources(value) if key == "sources" else _texts(key, value)
    return About(**read)


def _texts(key: str, value: Any) -> tuple[str, ...]:
    texts = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise Misstated(f"`{key}` in `about` is text or a list of texts, not {value!r:.60}", key)
    return tuple(filter(None, (inspect.cleandoc(text).strip() for text in texts)))


def _sources(value: Any, prefix: str = "") -> dict[str, str]:
    """In TOML, `arrive.after = "..."` without quotes around the key is a table within a table."""
    if not isinstance(value, Mapping):
        what = (
            f"the source of `{prefix[:-1]}` is text" if prefix else "`sources` is a table of texts"
        )
        raise Misstated(f"{what}, not {value!r:.60}", "sources")
    found: dict[str, str] = {}
    for name, each in value.items():
        if not isinstance(each, str):
            found |= _sources(each, f"{prefix}{name}.")
        elif each.strip():
            found[f"{prefix}{name}"] = inspect.cleandoc(each).strip()
    return found
