import enum
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import conclude, progress_bar, working


class Method(enum.Enum):
    AUTO = "auto"
    FORMULA = "formula"
    CHAIN = "chain"


def solve(
    source: options.Source,
    parameters: options.Parameters = None,
    at: Annotated[
        float | None, typer.Option(metavar="T", help="The values at this time, from the start.")
    ] = None,
    method: Annotated[
        Method, typer.Option(help="`auto` tries a formula, then the Markov chain.")
    ] = Method.AUTO,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long solving may take.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Work out the exact steady state, by a formula or the model's Markov chain."""
    with working(), progress_bar() as progress:
        from verides import api

        spec = options.loaded(source, parameters)
        result = api.solve(spec, at=at, method=method.value, budget=budget, progress=progress)
    conclude(result.to_json() if as_json else f"{spec.title}\n\n{result}", 0)
