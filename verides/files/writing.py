"""Writing a file so that it is either whole or as it was."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from verides.kernel.errors import ModelError
from verides.kernel.places import nearby

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NotWritten(OSError):
    def __str__(self) -> str:
        mend = "Make room, or name" if self.errno in _FULL else "Name"
        return (
            f"cannot write {self.filename}: {self.strerror}. Whatever was there is unchanged. "
            f"{mend} another file."
        )


def vet_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a file that `write_atomically` could not make, before any work is spent on it."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A device or a pipe needs no folder.
        return
    whole = target.resolve()
    nearest = next(folder for folder in whole.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        fault = "is read-only" if nearest.is_dir() else "is not a folder"
        raise ModelError(f"cannot write {path}, because {nearby(nearest)} {fault}")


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
