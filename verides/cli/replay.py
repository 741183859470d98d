from pathlib import Path
from typing import Annotated

import typer

from verides.cli import options
from verides.cli.terminal import STATUS, conclude, working
from verides.kernel.errors import ModelError


def replay(
    file: Annotated[str, typer.Argument(metavar="FILE", help="What `check --save` wrote.")],
    source: Annotated[
        str | None, typer.Argument(metavar="SPEC", help="The spec to run it on.")
    ] = None,
    parameters: options.Parameters = None,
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
            command = options.spelt("replay", file, words)
            raise ModelError(f"name the spec too, since loading it runs it: {command}")
        result = api.replay(file, source, **assignments(parameters or ()))
    conclude(result.to_json() if as_json else str(result), STATUS[result.verdict])
