from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import conclude, present, progress_bar, working
from verides.display import (
    Heading,
)


def explore(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    max_states: options.MaxStates = None,
    budget: options.Budget = None,
    whole: Annotated[
        bool, Option("--whole", help="Tell states apart by their counters too.")
    ] = False,
    liveness: Annotated[
        bool, Option("--liveness", help="Decide a net's liveness, however large its graph.")
    ] = False,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Count the state space, and look for a deadlock in it."""
    with working(), progress_bar() as progress:
        from verides import api

        spec = options.loaded(source, parameters)
        result = api.explore(
            spec,
            max_states=max_states,
            budget=budget,
            whole=whole or None,
            liveness=liveness,
            progress=lambda states, share: progress(f"{states:,} states", share),
        )
    if as_json:
        conclude(result.to_json(), result.status)
    ending = advice.after_explore(CommandLine.of(context), result)
    present([Heading(spec.title), *result.blocks(full), ending], result.status, full)
