"""What a user may say about how a file is written, where the file leaves doubt."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from attrs import frozen

from verides.authoring.mistakes import NotationError, vet_word

Unit: TypeAlias = Literal["second", "minute", "hour", "day", "week"]
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "d": "day"}


def unit_named(word: object) -> str | None:
    """`Minutes` and `min` as `minute`."""
    singular = str(word).strip().lower().removesuffix("s") or "s" * bool(word)
    return singular if singular in SECONDS else _SHORT.get(singular)


@frozen(kw_only=True)
class Form:
    unit: str | None = None
    start: Any = None
    format: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    time_unit: str | None = None
    """The spec's, which serves where `unit` is not given. It may be any word."""
    has_flags: bool = False
    """Whether messages spell the options as a command line does."""

    def __attrs_post_init__(self) -> None:
        if self.decimal is not None:
            vet_word("decimal", self.decimal, (".", ","))
        if self.unit is not None and not unit_named(self.unit):
            vet_word("unit", self.unit, list(SECONDS))
        for name, word in (("format", self.format or ""), ("encoding", self.encoding)):
            if not isinstance(word, str):
                raise NotationError(f"{name} is text in quotes, not {word!r}")

    @property
    def model_unit(self) -> str | None:
        return unit_named(self.unit or self.time_unit)

    def option(self, name: str, value: str) -> str:
        return f'--{name} "{value}"' if self.has_flags else f'{name}="{value}"'
