"""Writing a file so that it is either whole or as it was, and hearing which files are read."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


class NotWritten(OSError):
    def __str__(self) -> str:
        mend = "Make room, or name" if self.errno in _FULL else "Name"
        return (
            f"cannot write {self.filename}: {self.strerror}. Whatever was there is unchanged. "
            f"{mend} another file."
        )


def write_atomically(path: str | os.PathLike[str], text: str | Iterable[str]) -> None:
    """Write UTF-8, making folders as needed. A link is followed, and permissions are kept."""
    pieces = [text] if isinstance(text, str) else text
    data = (piece.encode(errors="backslashreplace") for piece in pieces)
    try:
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as file:  # A device or a pipe is not to be replaced.
                file.writelines(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise NotWritten(error.errno, error.strerror or str(error), os.fspath(path)) from None


def _replace(target: Path, data: Iterable[bytes]) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only")
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".verides-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def recording() -> Iterator[set[str]]:
    """The names by which files are opened for reading meanwhile, by whatever Python code."""
    _listen()
    opened: set[str] = set()
    token = _opened.set(opened)
    try:
        yield opened
    finally:
        _opened.reset(token)
        if (outer := _opened.get()) is not None:
            outer |= opened


@cache
def _listen() -> None:
    def hear(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened.get()) is not None:
            path, _, flags = args
            if not (isinstance(path, int) or flags & os.O_WRONLY):
                opened.add(os.fsdecode(path))

    sys.addaudithook(hear)
