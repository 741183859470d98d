from pathlib import Path
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import STATUS, conclude, note, present, tell, working
from verides.display import (
    Heading,
    Text,
)


def trace(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    until: options.Until = None,
    events: options.Events = None,
    seed: options.Seed = None,
    replication: Annotated[
        int, Option(metavar="K", help="Which replication, counting from 0.")
    ] = 0,
    last: Annotated[int | None, Option(metavar="N", help="Show only the last N events.")] = None,
    experiment: options.Named = None,
    table: Annotated[
        str | None,
        Option(metavar="NAME", help="Show one of the notation's tables, or `steps`."),
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    full: options.Full = False,
    as_json: options.Json = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write a .csv, .json or .txt file."),
    ] = None,
) -> None:
    """Print a run event by event, as in a hand simulation.

    Without --until or --events it follows the spec's experiment for at most 50 events.
    """
    if as_csv and as_json:
        raise click.BadParameter("choose one of --csv and --json")
    with working():
        from verides import api
        from verides.experiments.tracing import file_format

        if output:
            file_format(output)
        spec = options.loaded(source, parameters)
        result = api.trace(
            spec,
            experiment,
            until=until,
            events=events,
            seed=seed,
            replication=replication,
            last=last,
        )
        if table:
            result = result.only(table)
        if output:
            result.save(output)
        pure = result.to_json() if as_json else result.to_csv() if as_csv else None
        is_listed = pure is None and not output
        listing = result.blocks(full, every_row=events is not None or last is not None)
        blocks = [Heading(spec.title), *listing] if is_listed else []
    status = STATUS.get(result.stop, 0)
    if result.violation and (as_csv or output):
        tell(str(result.violation))
    if pure is not None:
        if result.stop == "events" and events is None:
            note("these are the first events only. For more, give --events or --until.")
        conclude(pure, status, verbatim=as_csv)
    ending = advice.after_trace(CommandLine.of(context), spec, result)
    present([*(blocks or [Text(f"Wrote {output}")]), ending], status, full)
