from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import conclude, progress_bar, working


def explore(
    source: options.Source,
    parameters: options.Parameters = None,
    max_states: options.MaxStates = None,
    budget: options.Budget = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Tell states apart by their counters too.")
    ] = False,
    liveness: Annotated[
        bool, typer.Option("--liveness", help="Decide a net's liveness, however large its graph.")
    ] = False,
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
    conclude(result.to_json() if as_json else f"{spec.title}\n\n{result}", result.status)
