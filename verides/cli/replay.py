from pathlib import Path
from typing import Annotated

import click

from verides.cli import advice, options
from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument
from verides.cli.terminal import STATUS, conclude, present, working
from verides.kernel.errors import ModelError


def replay(
    context: click.Context,
    file: Annotated[str, Argument(metavar="FILE", help="What `check --save` wrote.")],
    source: Annotated[str | None, Argument(metavar="SPEC", help="The spec to run it on.")] = None,
    parameters: options.Parameters = None,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Run saved counterexamples again on the reference kernel.

    The parameters are the saved ones, unless set here. Exit status: 1 a contract is violated, 0 the
    same runs now break nothing, 3 the model no longer follows them.
    """
    if source and Path(source).suffix.lower() == ".json":
        file, source = source, file  # Every other command takes the spec first.
    with working():
        from verides import api
        from verides.checking.saving import read
        from verides.notations import assignments

        if source is None or ("=" in source and not Path(source).exists()):
            named = read(file).subject.spec or "SPEC"
            words = [named, *filter(None, [source]), *(parameters or ())]
            command = CommandLine("replay", (file, *words), {})
            raise ModelError(f"name the spec too, since loading it runs it: {command}")
        result = api.replay(file, source, **assignments(parameters or ()))
        settings = {**read(file).subject.parameters, **assignments(parameters or ())}
    if as_json:
        conclude(result.to_json(), STATUS[result.verdict])
    words = [f"{name}={value}" for name, value in settings.items()]
    ending = advice.after_replay(CommandLine.of(context), result, source, words)
    present([*result.blocks(full), ending], STATUS[result.verdict], full)
