"""Writing a file so that it is either whole or as it was."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
