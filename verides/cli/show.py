from pathlib import Path
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import conclude, note, present, working
from verides.display import (
    Text,
)


def show(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write a .svg, .dot or .pnml file."),
    ] = None,
    events: Annotated[
        bool, Option("--events", help="Give the event graph, whatever the notation.")
    ] = False,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Describe a model, or draw it in the shapes of its notation."""
    with working():
        from verides import api

        result = api.show(options.loaded(source, parameters), events=events)
        for omission in result.save(output) if output else ():
            note(omission)
        data = result.to_json() if as_json else None
        blocks = [] if data or output else [*result.blocks(full)]
    if data:
        conclude(data, 0)
    present(
        [*(blocks or [Text(f"Wrote {output}")]), advice.after_show(CommandLine.of(context))],
        0,
        full,
    )
