"""The list of commands."""

from importlib import import_module

import click

from verides import __version__
from verides.cli.signatures import command
from verides.cli.terminal import explaining

_COMMANDS = (
    *("new", "run", "sweep", "probability", "check", "explore", "solve", "staff"),
    *("replay", "report", "show", "trace", "log", "audit"),
)
_MODULES = {"log": "audit"}
"""Any other command is in the module of its name."""


class _Commands(click.Group):
    """Only the command that was asked for is imported."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with explaining():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with explaining():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            from verides.kernel.spelling import hint

            is_spec = "." in cmd_name or "/" in cmd_name
            mend = f" A spec follows a command, as in: verides run {cmd_name}" if is_spec else ""
            ctx.fail(f"No such command {cmd_name!r}.{mend or hint(cmd_name, _COMMANDS)}")
        module = import_module(f"verides.cli.{_MODULES.get(cmd_name, cmd_name)}")
        return command(getattr(module, cmd_name))


@click.group("verides", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="verides %(version)s")
def app() -> None:
    """Simulate a discrete-event model, prove its contracts and hold it against theory.

    Exit status: 0 all is well, 1 violated or failed, 2 bad input, 3 undecided or inconclusive.
    """
