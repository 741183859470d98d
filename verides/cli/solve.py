import enum
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import conclude, present, progress_bar, working
from verides.display import (
    Heading,
)


class Method(enum.Enum):
    AUTO = "auto"
    FORMULA = "formula"
    CHAIN = "chain"


def solve(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    at: Annotated[
        float | None, Option(metavar="T", help="The values at this time, from the start.")
    ] = None,
    method: Annotated[
        Method, Option(help="`auto` tries a formula, then the Markov chain.")
    ] = Method.AUTO,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="How long solving may take.")
    ] = None,
    approximate: options.Approximate = False,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Work out the exact steady state, by a formula or the model's Markov chain."""
    with working(), progress_bar() as progress:
        from verides import api

        spec = options.loaded(source, parameters)
        result = api.solve(
            spec,
            at=at,
            method=method.value,
            budget=budget,
            approximate=approximate,
            progress=progress,
        )
    if as_json:
        conclude(result.to_json(), 0)
    ending = advice.after_solve(CommandLine.of(context), result)
    present([Heading(spec.title), *result.blocks(full), ending], 0, full)
