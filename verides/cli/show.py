from pathlib import Path
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import conclude, tell, working


def show(
    source: options.Source,
    parameters: options.Parameters = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a .svg, .dot or .pnml file."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="Give the event graph, whatever the notation.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Describe a model, or draw it in the shapes of its notation."""
    with working():
        from verides import api

        result = api.show(options.loaded(source, parameters), events=events)
        for note in result.save(output) if output else ():
            tell(f"Note: {note}")
        shown = result.to_json() if as_json else f"Wrote {output}." if output else str(result)
    conclude(shown, 0)
