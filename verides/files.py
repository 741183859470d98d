"""Writing a file so that it is either whole or as it was."""

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8, making folders as needed. A link is followed, and permissions are kept."""
    data = text.encode(errors="backslashreplace")
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # A device or a pipe must not be replaced by a file.
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".verides-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
