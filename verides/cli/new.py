import enum
import os
from importlib import resources
from pathlib import Path
from typing import Annotated

from verides.cli.lines import CommandLine
from verides.cli.signatures import Argument, Option
from verides.cli.terminal import present, working
from verides.display import Next, Text
from verides.files.writing import write_atomically
from verides.kernel.errors import VeridesError


class Notation(enum.Enum):
    FLOW = "flow"
    EVENTS = "events"
    NETWORK = "network"
    NET = "net"
    EVENT_GRAPH = "event-graph"
    ACD = "acd"
    CYCLONE = "cyclone"
    IDEF0 = "idef0"


def new(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A .py or .toml file that does not exist yet.")
    ] = Path("model.py"),
    notation: Annotated[
        Notation,
        Option("--notation", "-n", help="`net` is a Petri net, `network` queues."),
    ] = Notation.FLOW,
) -> None:
    """Write a commented starter spec, in Python or TOML."""
    with working():
        text = _starter(notation, file)
        if os.path.lexists(file):
            raise VeridesError(f"{file} exists, and is left as it is. Name another file.")
        write_atomically(file, text)
    report = CommandLine("report", (str(file),), {})
    why = "Prove its claims, simulate it, and hold the figures against theory."
    present([Text(f"Wrote {file}, in the notation {notation.value}."), Next(why, str(report))], 0)


def _starter(notation: Notation, file: Path) -> str:
    ending = file.suffix.lower()
    if ending not in (".py", ".toml"):
        names = ", ".join(each.value for each in Notation)
        raise VeridesError(
            f"{file}: the file's name must end in .py or .toml. --notation chooses among {names}."
        )
    starter = resources.files("verides.cli") / "starters" / f"{notation.value}{ending}"
    if not starter.is_file():
        raise VeridesError(
            f"the notation {notation.value} has no TOML form. Name a file that ends in .py."
        )
    return starter.read_text("utf-8")
