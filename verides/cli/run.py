from functools import partial
from pathlib import Path
from typing import Annotated

import click
from attrs import evolve

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import (
    BAD_INPUT,
    STATUS,
    conclude,
    note,
    present,
    progress_bar,
    tell,
    working,
)
from verides.display import (
    Heading,
    Text,
)
from verides.files.writing import NotWritten
from verides.kernel.errors import ModelError


def run(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    until: options.Until = None,
    events: options.Events = None,
    warmup: options.Warmup = None,
    reps: options.Reps = None,
    precision: options.Precision = None,
    budget: options.EventBudget = None,
    quantiles: options.Quantiles = None,
    seed: options.Seed = None,
    replication: Annotated[
        int | None, Option(metavar="K", help="Run only this replication; the first is 0.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    experiment: options.Named = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write a checkpoint where the run ends.")
    ] = None,
    resume: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Go on from a checkpoint. --until and --events count from the start.",
        ),
    ] = None,
    output: options.Output = None,
    per: options.Per = options.RowChoice.MEASURE,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Simulate a model and estimate its measures.

    Options override the spec's experiment. With no length in either, it looks for the steady state,
    and chooses the warm-up, the length and the replications for a half-width of 5%.
    """
    settings = options.run_settings(warmup, quantiles, precision, budget)
    settings |= {"until": until, "events": events, "reps": reps, "seed": seed}
    told: list[str] = []

    def notify(text: str) -> None:
        told.append(text)
        note(text)

    with working(), progress_bar() as progress:
        from verides.experiments.results import NotSaved
        from verides.experiments.sheets import vet_output
        from verides.studies.running import run_spec

        if output:
            vet_output(output)
            if output.resolve() in [each.resolve() for each in (save, resume) if each]:
                raise ModelError(f"{output} cannot hold both the figures and a checkpoint")
        saved = None
        if resume:
            from verides.checkpoints import read

            saved = read(resume)
        spec = options.loaded(source, parameters, saved)
        running = partial(
            run_spec,
            spec,
            experiment,
            settings,
            scheduler,
            engine=engine.value,
            jobs=jobs,
            replication=replication,
            progress=partial(progress, "Simulating"),
            notify=notify,
        )
        unsaved: Exception | None = None
        try:
            result = running(save=save, resume=saved)
        except NotSaved as error:
            result, unsaved = error.result, error
        if save and result.violation:
            note(f"a contract was broken, so {save} was not written.")
        if output and result.violation:
            note(f"there are no figures, so {output} was not written.")
        elif output:
            try:
                result.save(output, per.value)
            except NotWritten as error:  # The figures are still printed.
                output, unsaved = None, error
    status = STATUS.get(result.stop, 0)
    if unsaved:
        tell(f"Error: {unsaved}")
        status = BAD_INPUT
    if as_json:
        conclude(result.to_json(), status)
    notes = [text for text in result.notes if text not in told]
    blocks = [Heading(spec.title), *evolve(result, notes=tuple(notes)).blocks(full)]
    if output and not result.violation:
        blocks.append(Text(f"The figures are in {output}"))
    line = CommandLine.of(context)
    if save and not (result.violation or unsaved):
        blocks += [Text(f"The checkpoint is in {save}"), advice.after_saving(line, result)]
    else:
        typed = [f"{name}={text}" for name, text in saved.parameters.items()] if saved else []
        line = line.about(source, *typed) if typed else line
        blocks.append(advice.after_run(line, spec, result))
    present(blocks, status, full)
