from pathlib import Path
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Option
from verides.cli.terminal import STATUS, conclude, note, present, progress_bar, working
from verides.display import (
    Heading,
    Text,
)


def check(
    context: click.Context,
    source: options.Source,
    parameters: options.Parameters = None,
    invariant: Annotated[
        list[str] | None,
        Option(metavar="TEST", help='A claim about every state, such as "p1 + p2 <= 1".'),
    ] = None,
    sometimes: Annotated[
        list[str] | None, Option(metavar="TEST", help="A claim that some run makes true.")
    ] = None,
    properties: Annotated[
        Path | None,
        Option(metavar="FILE.xml", help="The Model Checking Contest's formulas for a net."),
    ] = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Save the counterexamples, for `verides replay`."),
    ] = None,
    certificate: Annotated[
        Path | None,
        Option(metavar="FILE.smt2", help="Save the proofs, for another solver to recheck."),
    ] = None,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Prove each property, or show a run that breaks it."""
    with working(), progress_bar() as progress:
        from verides import api
        from verides.checking.saving import vetted

        save = save and vetted(save, ".json")
        certificate = certificate and vetted(certificate, ".smt2")
        spec = options.loaded(source, parameters)
        result = api.check(
            spec,
            invariants=invariant or (),
            sometimes=sometimes or (),
            properties=properties,
            budget=budget,
            seed=seed or 0,
            progress=lambda at: progress(
                f"{at.decided} of {at.total} decided, {at.method}", at.seconds / at.budget
            ),
        )
        saved = str(save) if save and result.save(save) else None
        certified = (
            str(certificate) if certificate and result.save_certificate(certificate) else None
        )
    if save and not saved:
        note(f"there is no counterexample, so {save} was not written.")
    if certificate and not certified:
        note(f"nothing was proved by induction, so {certificate} was not written.")
    status = STATUS[result.verdict]
    if as_json:
        conclude({**result.to_json(), "saved": saved, "certificate": certified}, status)
    blocks = [Heading(spec.title), *result.blocks(full)]
    if saved:
        blocks.append(Text(f"The counterexamples are in {saved}"))
    if certified:
        blocks.append(Text(f"The certificate is in {certified}"))
    present(
        [*blocks, advice.after_check(CommandLine.of(context), spec, result, saved)], status, full
    )
