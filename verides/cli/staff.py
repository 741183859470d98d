from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument, Option
from verides.cli.terminal import conclude, present, working


def staff(
    context: click.Context,
    queue: Annotated[str, Argument(metavar="QUEUE", help="With c for its servers: M/M/c.")],
    goal: Annotated[
        list[str],
        Option(help='Such as "Wq<=0.05" or "P(Wq<=0.5)>=0.9". Repeat it for several.'),
    ],
    parameters: options.Parameters = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="How long the search may take.")
    ] = None,
    approximate: options.Approximate = False,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Find the fewest servers that meet every goal."""
    with working():
        from verides.exact import Request, staffing
        from verides.exact.request import DEFAULT_BUDGET
        from verides.notations import assignments

        seconds = DEFAULT_BUDGET if budget is None else budget
        request = Request(budget=seconds, approximate=approximate)
        result = staffing.staff(queue, goal, assignments(parameters or ()), request)
        data, blocks = result.to_json(), [*result.blocks(full)]
    if as_json:
        conclude(data, 0)
    present([*blocks, advice.after_staff(CommandLine.of(context), result.servers)], 0, full)
