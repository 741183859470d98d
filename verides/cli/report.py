import os
from pathlib import Path
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument, Option
from verides.cli.terminal import BAD_INPUT, STATUS, conclude, present, progress_bar, working
from verides.display import Heading, Next, Text

_HOME = Path("reports")


def report(
    context: click.Context,
    source: Annotated[
        str,
        Argument(
            metavar="SPEC", help="A .py, .toml or .pnml file, a queue like M/M/3, or a folder."
        ),
    ],
    parameters: options.Parameters = None,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .html, .md, .json or .xml (JUnit) file. Repeat it for several. "
            "By default reports/SPEC.html, or reports/index.html for a folder.",
        ),
    ] = None,
    seed: options.Seed = None,
    budget: options.Budget = None,
    jobs: options.Jobs = None,
    engine: options.Engine = options.EngineChoice.AUTO,
    experiment: options.Named = None,
    subfolders: Annotated[bool, Option(help="Whether a folder's folders count.")] = True,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Check, simulate, compare, and write a report. For a folder, on every spec in it."""
    with working(), progress_bar() as progress:
        from verides import api
        from verides.notations import Spec, SpecError
        from verides.report import Report, vet

        subject: Spec | str = source
        if os.path.isdir(source):
            from verides.report.folders import vet_indexes

            if parameters:
                raise SpecError(f"{source} is a folder: {parameters[0]} needs a single spec")
            paths = vet_indexes(output or [_HOME])
        else:
            paths = list(map(vet, output or ()))
            subject = spec = options.loaded(source, parameters)
            stem = spec.path.stem if spec.path else spec.name.replace("/", "-")
            paths = paths or [vet(_HOME / f"{stem}.html", sparing=True)]
        result = api.report(
            subject,
            paths,
            experiment=experiment,
            seed=seed,
            budget=budget,
            engine=engine.value,
            jobs=jobs,
            subfolders=subfolders,
            progress=progress,
        )
    status = STATUS.get(result.verdict if isinstance(result, Report) else result.worst, BAD_INPUT)
    written = [str(path) for path in paths]
    if as_json:
        conclude({**result.to_json(), "report": written[0], "reports": written}, status)
    line, where = CommandLine.of(context), Text(f"The full report is in {', '.join(written)}")
    if isinstance(result, Report):
        title, ending = result.spec.title, advice.after_report(line, result)
    else:
        worst = line.to("report", "--seed", "--budget").about(
            str(Path(source, result.specs[0].file))
        )
        why = "Look at the worst by itself." if status else "Report on one by itself."
        title, ending = source, Next(why, str(worst))
    present([Heading(title), *result.blocks(full), where, ending], status, full)
