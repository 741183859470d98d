from functools import partial
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import STATUS, conclude, present, progress_bar, working
from verides.display import (
    Heading,
    Verdict,
)


def probability(
    context: click.Context,
    source: options.Source,
    of: Annotated[str, Option(metavar="TEST", help='The condition, such as "queue >= 10".')],
    parameters: options.Parameters = None,
    until: options.Until = None,
    events: options.Events = None,
    reps: options.Reps = None,
    seed: options.Seed = None,
    confidence: Annotated[
        float | None, Option(metavar="C", help="The interval's level; by default 0.95.")
    ] = None,
    jobs: options.Jobs = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Estimate the probability that a condition is met within a horizon.

    The horizon is --until or --events. It makes 10,000 replications unless told otherwise, and the
    interval is exact.
    """
    with working(), progress_bar() as progress:
        from verides import Violation
        from verides.experiments.plain import violation_json
        from verides.studies.probability import probability as estimated

        spec = options.loaded(source, parameters)
        result = None
        try:
            result = estimated(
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
            blocks = [*violation.blocks(full), Verdict("violated", f"a contract broke {where}.")]
            data, status = {"violation": violation_json(violation)}, STATUS["violated"]
        else:
            blocks, data, status = [*result.blocks(full)], result.to_json(), 0
    if as_json:
        conclude(data, status)
    ending = advice.after_probability(CommandLine.of(context), result)
    present([Heading(spec.title), *blocks, ending], status, full)
