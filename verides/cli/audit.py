from pathlib import Path
from typing import Annotated, Any

import click

from verides.cli import options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument, Option
from verides.cli.terminal import conclude, pour, present, working
from verides.display import Next, Text

_STATUS = {"kept": 0, "broken": 1, "undecided": 3}


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def _pairs(given: list[str] | None) -> dict[str, str]:
    for each in given or ():
        if "=" not in each:
            raise click.BadParameter(f"{each!r} needs the form A=B")
    return {a.strip(): b.strip() for a, _, b in (each.partition("=") for each in given or ())}


def audit(
    context: click.Context,
    source: options.Source,
    file: Annotated[str, Argument(metavar="LOG", help="A CSV file of times and events.")],
    parameters: options.Parameters = None,
    column: Annotated[
        list[str] | None,
        _option("NAME=HEADER", "The column for time, event, entity, at, a field or a draw."),
    ] = None,
    event: Annotated[
        list[str] | None,
        _option("THEIRS=OURS", "What an event of the log means. THEIRS= skips it."),
    ] = None,
    recorded: Annotated[
        list[str] | None, _option("EVENT", "It would be in the log if it had happened.")
    ] = None,
    outside: Annotated[list[str] | None, _option("EVENT", "It need not be scheduled.")] = None,
    tolerance: Annotated[float, _option("T", "How late a row for 'at once' may be.")] = 0.0,
    unit: Annotated[str | None, _option("WORD", "The model's unit, for dates: minute.")] = None,
    start: Annotated[str | None, _option("TIME", "The log's time at the model's 0.")] = None,
    format: Annotated[str | None, _option("PATTERN", "Of dates, as in %d/%m/%Y %H:%M.")] = None,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark.")] = None,
    encoding: Annotated[str, _option("NAME", "The file's encoding.")] = "utf-8-sig",
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Replay another tool's event log through a model's contracts.

    Exit status: 0 all are kept, 1 a row breaks one, 3 the log says too little to tell.
    """
    how: dict[str, Any] = {"columns": _pairs(column), "events": _pairs(event)}
    how |= {"recorded": recorded or (), "outside": outside or (), "tolerance": tolerance}
    how |= {"unit": unit, "start": start, "format": format, "decimal": decimal}
    with working():
        from verides import api

        result = api.audit(options.loaded(source, parameters), file, encoding=encoding, **how)
    if as_json:
        conclude(result.to_json(), _STATUS[result.verdict])
    line = CommandLine.of(context).about(source, *(parameters or ()))
    if result.kept:
        ending = Next("A check covers every run, and not only this one.", str(line.to("check")))
    else:
        own = line.to("log").plus(events=20)
        ending = Next("Compare it with a log of the model's own.", str(own))
    present([*result.blocks(full), ending], _STATUS[result.verdict], full)


def log(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    since: Annotated[float, _option("T", "Open the window at this time.")] = 0.0,
    until: options.Until = None,
    events: options.Events = None,
    seed: options.Seed = None,
    replication: Annotated[int, _option("K", "Which replication, counting from 0.")] = 0,
    experiment: options.Named = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write a .csv file.")
    ] = None,
) -> None:
    """Print a run as a CSV event log, with the entities that are present when its window opens."""
    if output and output.suffix.lower() != ".csv":
        raise click.BadParameter(f"an event log is written to a .csv file, not to {output}")
    with working():
        from verides import api
        from verides.kernel.violation import Violation

        spec = options.loaded(source, parameters)
        length: dict[str, Any] = {"since": since, "until": until, "events": events}
        rows = api.event_log(spec, experiment, seed=seed, replication=replication, **length)
    line = CommandLine.of(context)
    if output is None:
        pour(rows.csv())
    with working():
        try:
            rows.save(output)
        except Violation as violation:
            broken = list(violation.blocks())
        else:
            broken = []
    if broken:
        present([*broken, Next("Find the shortest such run.", str(line.to("check")))], 1)
    ending = Next("See the measures.", str(line.to("run", "--until", "--events", "--seed")))
    if not since:
        again = line.to("audit").about(source, str(output), *(parameters or ()))
        ending = Next("Replay it through the contracts.", str(again))
    present([Text(f"Wrote {output}"), ending], 0)
