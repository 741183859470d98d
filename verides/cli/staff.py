from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import conclude, working


def staff(
    queue: Annotated[str, typer.Argument(metavar="QUEUE", help="With c for its servers: M/M/c.")],
    goal: Annotated[
        list[str],
        typer.Option(help='Such as "Wq<=0.05" or "P(Wq<=0.5)>=0.9". Repeat it for several.'),
    ],
    parameters: options.Parameters = None,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long the search may take.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find the fewest servers that meet every goal."""
    with working():
        from verides.exact import Request, staffing
        from verides.notations import assignments

        request = Request() if budget is None else Request(budget=budget)
        result = staffing.staff(queue, goal, assignments(parameters or ()), request)
        output = result.to_json() if as_json else str(result)
    conclude(output, 0)
