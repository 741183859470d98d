"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from verides.cli.audit import audit, log
from verides.cli.check import check
from verides.cli.explore import explore
from verides.cli.new import new
from verides.cli.probability import probability
from verides.cli.replay import replay
from verides.cli.report import report
from verides.cli.run import run
from verides.cli.show import show
from verides.cli.solve import solve
from verides.cli.staff import staff
from verides.cli.sweep import sweep
from verides.cli.trace import trace

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: list[Callable[..., None]] = [
    *(new, run, sweep, probability, check, explore, solve, staff),
    *(replay, report, show, trace, log, audit),
]
for command in _COMMANDS:
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from verides import __version__

        print(f"verides {__version__}")
        raise typer.Exit


@app.callback()
def verides(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Simulate a discrete-event model, prove its contracts and hold it against theory.

    Exit status: 0 all is well, 1 violated or failed, 2 bad input, 3 undecided or inconclusive.
    """
