"""What reaches the terminal: results, notes, progress, errors and the exit status."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from attrs import evolve
from click import get_current_context
from click.exceptions import Exit, NoArgsIsHelpError, UsageError

from verides.cli.supervising import BAD_INPUT as BAD_INPUT
from verides.cli.supervising import INTERRUPTED
from verides.display import Blocks, Note
from verides.display.plain import WIDTH, Page
from verides.display.words import printable
from verides.files.stored import json_text
from verides.files.writing import NotWritten
from verides.kernel.errors import LimitError, VeridesError
from verides.kernel.places import place_raised
from verides.kernel.violation import Violation
from verides.libraries import lacking

if TYPE_CHECKING:
    from rich.progress import Progress

STATUS = {
    **dict.fromkeys(("proved", "pass"), 0),
    **dict.fromkeys(("violated", "violation", "fail"), 1),
    **dict.fromkeys(("undecided", "inconclusive"), 3),
}
PIPE_CLOSED = 141
SPEC_FILE = "verides.spec_file"
"""The key in Click's `meta` of the file that the command is working on."""
_NARROWEST = 30
_QUIET_SECONDS, _REFRESH_SECONDS = 0.3, 0.1


@contextmanager
def working() -> Iterator[None]:
    """What a model prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def explaining() -> Iterator[None]:
    """Any failure is one message and status 2."""
    try:
        yield
    except (Exit, NoArgsIsHelpError):
        raise
    except KeyboardInterrupt:
        tell("Interrupted.")
        raise Exit(INTERRUPTED) from None
    except BrokenPipeError:
        _discard(sys.stdout)
        raise Exit(PIPE_CLOSED) from None
    except BaseException as error:
        if os.environ.get("VERIDES_TRACEBACK"):
            import traceback

            tell(traceback.format_exc())
        tell(f"Error: {_message(error)}")
        raise Exit(BAD_INPUT) from None


def _message(error: BaseException) -> str:
    if isinstance(error, UsageError):
        command = error.ctx.command_path if error.ctx else "verides"
        return f"{error.format_message()}\nNext: {command} --help"
    if isinstance(error, VeridesError | NotWritten):
        return _with_its_file(error)
    if library := lacking(error):
        return library
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check its name, and that you may read it."
    if isinstance(error, OSError) and error.strerror:
        return f"the system refused: {error.strerror}. See to that, and run the command again."
    if isinstance(error, MemoryError):
        return "out of memory. Look for a queue or a calendar that grows without end."
    what = f"{type(error).__name__}: {error}"
    if place := place_raised(error):
        return f"{place}: {what}\n  Set VERIDES_TRACEBACK=1 to see the calls that led here."
    return (
        f"{what}\n  This looks like a fault in verides. Please report it, with the spec and what "
        "the command prints when you set VERIDES_TRACEBACK=1."
    )


def _with_its_file(error: Exception) -> str:
    """What goes wrong with a whole run belongs to no line, but it does belong to a spec."""
    context, text = get_current_context(silent=True), str(error)
    if not (context and (file := context.meta.get(SPEC_FILE))) or os.path.basename(file) in text:
        return text
    from verides.experiments.replication import NothingMeasured

    return f"{file}: {text}" if isinstance(error, LimitError | NothingMeasured) else text


def tell(text: str) -> None:
    """A line for the person, apart from the result."""
    _aside(_harmless(text))


def note(text: str) -> None:
    """A remark that cannot wait for the result, or is no part of it."""
    page = _page(sys.stderr, full=True)
    _aside((page if page.is_screen else Page(full=True)).text([Note(text)]) + "\n")


def _aside(text: str) -> None:
    """The result and the status still count if nobody can be told."""
    try:
        _write(text, sys.stderr)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Or Python would try again as it exits, and change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def present(blocks: Blocks, status: int, full: bool = False) -> NoReturn:
    """Print a summary and exit."""
    with working():
        listed = list(blocks)
    _finish(_page(sys.stdout, full).text(listed) + "\n", status)


def _page(stream: TextIO, full: bool) -> Page:
    """Off a terminal the layout is fixed, so that two people's logs can be compared."""
    page = Page(WIDTH, full=full, hint="--all shows them")
    if not stream.isatty():
        return page
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else os.get_terminal_size(stream.fileno()).columns
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    return evolve(page, width=max(width or WIDTH, _NARROWEST), is_screen=True, colour=colour)


def conclude(output: str | Mapping[str, Any], status: int, *, verbatim: bool = False) -> NoReturn:
    if not isinstance(output, str):
        text = json_text(output)
    else:
        text = output if verbatim and not sys.stdout.isatty() else _harmless(output)
    _finish(text, status)


def pour(pieces: Iterator[str]) -> NoReturn:
    """Print a long text as it is made, and exit. A broken contract ends it, with status 1."""
    while True:
        with working():
            try:
                piece, status = next(pieces, ""), 0
            except Violation as violation:
                tell(str(violation))
                piece, status = "", 1
        try:
            conclude(piece, status, verbatim=True)
        except Exit as ending:
            if ending.exit_code or not piece:
                raise


def _finish(text: str, status: int) -> NoReturn:
    try:
        _write(text, sys.stdout)
    except BrokenPipeError:
        _discard(sys.stdout)
        status = status or PIPE_CLOSED
    except OSError as error:
        _discard(sys.stdout)
        tell(f"Error: cannot write the result: {error.strerror}. Send it somewhere else.")
        status = BAD_INPUT
    raise Exit(status)


def _harmless(text: str) -> str:
    return "".join(
        f"{printable(line)}\n" for line in text.replace("\r\n", "\n").rstrip().split("\n")
    )


def _write(text: str, stream: TextIO) -> None:
    """As bytes, so that no line ending is translated and no character is refused."""
    stream.flush()
    data = text.encode(stream.encoding, "backslashreplace")
    while data:  # Under `python -u`, a write may take only part.
        data = data[stream.buffer.write(data) :]
    stream.buffer.flush()


class _Bar:
    """Appears only once the work has taken a moment. It has no thread, so workers can fork."""

    def __init__(self) -> None:
        self.display: Progress | None = None
        self.due = time.monotonic() + _QUIET_SECONDS

    def show(self, stage: str, share: float) -> None:
        if time.monotonic() < self.due:
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        if self.display is None:
            self.display = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self.display.add_task("", total=1.0)
            self.display.start()
        task = self.display.task_ids[0]
        self.display.update(task, description=printable(stage), completed=share, refresh=True)
        self.due = time.monotonic() + _REFRESH_SECONDS


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function to tell the stage and the share done. It shows nothing off a terminal."""
    bar = _Bar()
    try:
        yield bar.show if sys.stderr.isatty() else lambda stage, share: None
    finally:
        if bar.display:
            bar.display.stop()
