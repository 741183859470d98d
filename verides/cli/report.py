from pathlib import Path
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import STATUS, conclude, progress_bar, working


def report(
    source: options.Source,
    parameters: options.Parameters = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .html or .json file; reports/SPEC.html."
        ),
    ] = None,
    seed: options.Seed = None,
    budget: options.Budget = None,
    jobs: options.Jobs = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    experiment: options.Named = None,
    as_json: options.Json = False,
) -> None:
    """Check, simulate, compare, and write a report."""
    with working(), progress_bar() as progress:
        from verides import api

        spec = options.loaded(source, parameters)
        stem = spec.path.stem if spec.path else spec.name.replace("/", "-")
        path = output or Path("reports", f"{stem}.html")
        result = api.report(
            spec,
            path,
            experiment=experiment,
            seed=seed,
            budget=budget,
            engine=engine.value,
            jobs=jobs,
            progress=progress,
        )
    status = STATUS[result.verdict]
    if as_json:
        conclude({**result.to_json(), "report": str(path)}, status)
    conclude(f"{spec.title}\n\n{result}\n\nThe full report is in {path}", status)
