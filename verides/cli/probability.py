from functools import partial
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import STATUS, conclude, progress_bar, working


def probability(
    source: options.Source,
    of: Annotated[str, typer.Option(metavar="TEST", help='The condition, such as "queue >= 10".')],
    parameters: options.Parameters = None,
    until: options.Until = None,
    events: options.Events = None,
    reps: options.Reps = None,
    seed: options.Seed = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="C", help="The interval's level; by default 0.95.")
    ] = None,
    jobs: options.Jobs = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    as_json: options.Json = False,
) -> None:
    """Estimate the probability that a condition is met within a horizon.

    The horizon is --until or --events. It makes 10,000 replications unless told otherwise, and the
    interval is exact.
    """
    with working(), progress_bar() as progress:
        from verides import Violation, api
        from verides.experiments.plain import violation_json

        spec = options.loaded(source, parameters)
        try:
            result = api.probability(
                spec,
                of,
                until=until,
                events=events,
                reps=reps,
                seed=seed,
                confidence=confidence,
                engine=engine.value,
                jobs=jobs,
                progress=partial(progress, "Simulating"),
            )
        except Violation as violation:
            where = " ".join(getattr(violation, "__notes__", ()))
            text = f"A contract was broken {where}.\n\n{violation}"
            data, status = {"violation": violation_json(violation)}, STATUS["violated"]
        else:
            text, data, status = str(result), result.to_json(), 0
    conclude(data if as_json else f"{spec.title}\n{text}", status)
