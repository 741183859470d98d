"""A Click command from an annotated function, so that commands share options as type aliases."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click


class Option:
    """Marks a parameter as an option. Its flag is its name, unless flags are given."""

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        parser: Callable[[str], Any] | None = None,
    ) -> None:
        self.flags, self.help, self.metavar, self.parser = flags, help, metavar, parser


class Argument:
    def __init__(self, *, metavar: str, help: str) -> None:
        self.metavar, self.help = metavar, help


def command(function: Callable[..., None]) -> click.Command:
    """A first parameter called `context` is given Click's context."""
    declared = dict(inspect.signature(function, eval_str=True).parameters)
    callback = click.pass_context(function) if declared.pop("context", None) else function
    parameters = list(map(_parameter, declared.values()))
    return _Command(function.__name__, callback=callback, params=parameters, help=function.__doc__)


class _Positional(click.Argument):
    explanation: tuple[str, str]


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Arguments"):
            formatter.write_dl([p.explanation for p in self.params if isinstance(p, _Positional)])
        super().format_options(ctx, formatter)


class _Member(click.Choice[str]):
    """An enum's member, typed as its value."""

    def __init__(self, kind: type[enum.Enum]) -> None:
        super().__init__([member.value for member in kind], case_sensitive=False)
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return self.kind(super().convert(value, param, ctx))


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, mark = get_args(declared.annotation)
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    many = get_origin(kind) is list
    name, default = declared.name, declared.default
    required = default is declared.empty
    settings = {"type": _type(get_args(kind)[0] if many else kind), "required": required}
    if many:
        settings["callback"] = lambda context, parameter, given: list(given) or None
    if not required and default is not None:
        settings["default"] = default.value if isinstance(default, enum.Enum) else default
    if isinstance(mark, Argument):
        usage = (mark.metavar if required else f"[{mark.metavar}]") + "..." * many
        positional = _Positional([name], nargs=-1 if many else 1, metavar=usage, **settings)
        positional.explanation = mark.metavar, mark.help
        return positional
    word = name.replace("_", "-")
    flags = mark.flags or [f"--{word}/--no-{word}" if default is True else f"--{word}"]
    settings |= {"type": mark.parser} if mark.parser else {}
    settings |= {"is_flag": True} if kind is bool else {"multiple": many, "metavar": mark.metavar}
    return click.Option([*flags, name], help=mark.help, show_default=True, **settings)


def _type(kind: type) -> Any:
    if issubclass(kind, enum.Enum):
        return _Member(kind)
    return click.Path(readable=False, path_type=Path) if kind is Path else kind
