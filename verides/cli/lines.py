"""Command lines that can be pasted into a shell, made from the one that was typed."""

from __future__ import annotations

import enum
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import click

_ABOUT_THE_DISPLAY = {"--json", "--csv", "--all"}


class CommandLine(NamedTuple):
    command: str
    arguments: tuple[str, ...]
    """The spec and its parameters."""
    options: Mapping[str, Any]
    """By flag."""

    @classmethod
    def of(cls, context: click.Context) -> CommandLine:
        arguments, options = [], {}
        for parameter in context.command.params:
            value, flag = context.params.get(parameter.name or ""), parameter.opts[0]
            if parameter.param_type_name == "argument":
                arguments += _words(value)
            elif _was_changed(parameter, value) and flag not in _ABOUT_THE_DISPLAY:
                options[flag] = value
        return cls(context.info_name or "", tuple(arguments), options)

    def to(self, command: str, *kept: str) -> CommandLine:
        """Another command on the same spec, with those of the options that are named."""
        options = {flag: value for flag, value in self.options.items() if flag in kept}
        return CommandLine(command, self.arguments, options)

    def plus(self, **options: Any) -> CommandLine:
        """With these options set. None drops one."""
        flags = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
        return self._replace(options={**self.options, **flags})

    def about(self, *arguments: str) -> CommandLine:
        return self._replace(arguments=arguments)

    def unused_file(self, ending: str) -> str:
        """A name after the spec's, so that pasting the advice overwrites nothing."""
        source = Path(self.arguments[0])
        stem = re.sub(r"[^\w.]+", "-", source.stem if source.exists() else str(source)).strip("-")
        names = (f"{stem}{f'-{n}' * (n > 1)}{ending}" for n in count(1))
        return next(name for name in names if not Path(name).exists())

    def __str__(self) -> str:
        options = []
        for flag, value in self.options.items():
            for word in _words(value):
                options += [flag] if value is True else [flag, word]
        arguments = [f"./{word}" if word.startswith("-") else word for word in self.arguments]
        return " ".join(map(_quoted, ["verides", self.command, *arguments, *options]))


def _was_changed(parameter: click.Parameter, value: Any) -> bool:
    return bool(_words(value)) and _words(value) != _words(parameter.default)


def _words(value: Any) -> list[str]:
    if value is None or value is False:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [word for each in value for word in _words(each)]
    if isinstance(value, float):
        return [repr(value).removesuffix(".0")]
    return [str(value.value if isinstance(value, enum.Enum) else value)]


def _quoted(word: str) -> str:
    """A control character cannot be printed as it is, so the shell is told to make it."""
    if word.isprintable():
        return shlex.quote(word)
    spelt = (
        c if c.isprintable() and c not in "\\'" else "".join(f"\\x{b:02x}" for b in os.fsencode(c))
        for c in word
    )
    return f"$'{''.join(spelt)}'"
