from functools import partial
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument, Option
from verides.cli.terminal import conclude, note, present, progress_bar, working
from verides.display import (
    Block,
    Heading,
    Text,
)

_STATUS = {"complete": 0, "violated": 1, "incomplete": 3}


def sweep(
    context: click.Context,
    source: options.Source,
    parameters: Annotated[
        list[str] | None,
        Argument(metavar="NAME=VALUES", help="As in 1,2,5 or 1..4 or 0.5..0.9:5."),
    ] = None,
    scenario: Annotated[
        list[str] | None,
        Option(metavar='"NAME: a=1 b=2"', help="A named set of parameters. Repeat it."),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="NAME|a=1", help="The point to compare with; by default the first."),
    ] = None,
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="Print only this measure. Repeat it.")
    ] = None,
    until: options.Until = None,
    events: options.Events = None,
    warmup: options.Warmup = None,
    reps: options.Reps = None,
    precision: options.Precision = None,
    budget: options.EventBudget = None,
    quantiles: options.Quantiles = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    experiment: options.Named = None,
    output: options.Output = None,
    per: options.Per = options.RowChoice.MEASURE,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Run every combination of some values, and compare each with a baseline.

    A point is run as `run` would run it, and all points use the same random numbers. Commas
    separate values, so put a tuple in brackets.
    """
    settings = options.run_settings(warmup, quantiles, precision, budget)
    with working(), progress_bar() as progress:
        from verides.experiments.sheets import vet_output
        from verides.notations import SpecError, assignments
        from verides.studies import grids, sweeping
        from verides.studies.grids import alternatives, typed_scenarios
        from verides.studies.recipes import Recipe

        if output:
            vet_output(output)
        lists = {n: alternatives(n, text) for n, text in assignments(parameters or ()).items()}
        fixed = {name: values[0] for name, values in lists.items() if len(values) == 1}
        over = {name: values for name, values in lists.items() if name not in fixed}
        if not (over or scenario):
            raise SpecError("there is nothing to sweep: give NAME=1,2,3 or --scenario")
        settings |= {"until": until, "events": events, "reps": reps, "seed": seed}
        cases = grids.cases(over, typed_scenarios(scenario or ()))
        with options.sparing_inputs():
            result = sweeping.sweep(
                Recipe(source, fixed, experiment, settings),
                cases,
                baseline=0 if baseline is None else baseline,
                engine=engine.value,
                jobs=jobs,
                scheduler=scheduler,
                progress=partial(progress, "Sweeping"),
            )
        if output:
            result.save(output, per.value)
    status = _STATUS[result.verdict]
    if as_json:
        conclude(result.to_json(), status)
    blocks: list[Block]
    if output and not measure:
        blocks = [Text(result.heading()), *result.remarks(full)]
    else:
        try:
            blocks = [*result.blocks(full, measure or ())]
        except SpecError as error:  # The work is not to be lost for a misspelt measure.
            note(str(error))
            blocks = [*result.blocks(full)]
    if output:
        blocks.append(Text(f"The figures are in {output}"))
    settled = [word for word in parameters or () if word.partition("=")[0].strip() in fixed]
    ending = advice.after_sweep(CommandLine.of(context), result, settled, cases)
    present([Heading(" ".join([source, *settled])), *blocks, ending], status, full)
