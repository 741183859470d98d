"""An error raised while a Python spec runs, as one message with its place and its likely mend."""

from __future__ import annotations

import builtins
import inspect
import linecache
import re
import traceback
from contextlib import suppress
from functools import reduce
from pathlib import Path

from verides.kernel.errors import VeridesError
from verides.kernel.places import nearby, shown
from verides.kernel.spelling import hint

_LONGEST_LINE = 200
_WRONG_KEYWORD = re.compile(r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'")


def described(error: BaseException, path: Path) -> str:
    from verides.authoring.mistakes import NotationError

    spec = path.resolve()
    if isinstance(error, NotationError):  # It knows where it was written.
        file, _, number = error.place.rpartition(":")
        source = linecache.getline(file, int(number)) if number.isdecimal() else ""
        as_named = f"{path}:{number}" if file == str(spec) else shown(error.place)
        return str(error).replace(shown(error.place), as_named, 1) + _quoted(source)
    if isinstance(error, SyntaxError):
        file = str(path) if error.filename in (None, str(spec)) else nearby(str(error.filename))
        place = f"{file}:{error.lineno}" if error.lineno else file
        text, source = error.msg, error.text or ""
    else:
        text, (place, source) = str(error), _blamed(error, path)
    if isinstance(error, VeridesError):
        return f"{place}: {text}{_quoted(source)}"
    what = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return f"{place}: {what}{_quoted(source)}\n{_mend(error).strip()}"


def _quoted(source: str) -> str:
    return f"\n  {source.strip()[:_LONGEST_LINE]}" if source.strip() else ""


def _blamed(error: BaseException, path: Path) -> tuple[str, str]:
    """The innermost line that the error passed through in the spec or a file beside it."""
    spec = path.resolve()
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.parent == spec.parent:
            return f"{path if file == spec else nearby(file)}:{frame.lineno}", frame.line or ""
    return str(path), ""


def _mend(error: BaseException) -> str:
    match error:
        case SyntaxError(msg=text) if "null bytes" in text or "codec can't decode" in text:
            return "Save the file as UTF-8."
        case SystemExit():
            return 'Put what belongs to a script under `if __name__ == "__main__":`.'
        case EOFError() if "reading a line" in str(error):
            return "A spec cannot ask for input. Make it a parameter of `model`: NAME=VALUE."
        case ModuleNotFoundError(name=str(name)):
            return f"Check the spelling, install {name}, or put it beside the spec."
        case ImportError() if "relative import" in str(error):
            return "Import a module that is beside the spec by its plain name."
        case NameError(name="vd"):
            return "Add `import verides as vd`."
        case NameError(name=str(name)):
            frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
            known = [*frame.f_locals, *frame.f_globals, *vars(builtins)]
            return hint(name, known) or f"Define or import `{name}` before that line."
        case AttributeError(name=str(name), obj=holder) if near := hint(name, dir(holder)):
            return near
        case TypeError() if mend := _right_keyword(error):
            return mend
        case FileNotFoundError(filename=str(name)) if not Path(name).is_absolute():
            return f"For a file beside the spec, write `Path(__file__).parent / {name!r}`."
        case RecursionError():
            return "Look for a function that calls itself without end."
    return "Mend that line, and run the command again."


def _right_keyword(error: TypeError) -> str:
    """Python names the function that refused a keyword, but not the keywords that it takes."""
    if not (found := _WRONG_KEYWORD.match(str(error))):
        return ""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    names = frame.f_globals | dict(frame.f_locals)
    first, *rest = found[1].split(".")
    modules = (each for each in names.values() if inspect.ismodule(each))
    for owner in (names.get(first), *(getattr(module, first, None) for module in modules)):
        with suppress(AttributeError, TypeError, ValueError):
            taken = inspect.signature(reduce(getattr, rest, owner)).parameters.values()  # type: ignore[arg-type]
            known = [p.name for p in taken if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)]
            known = [name for name in known if name not in ("self", "place")]
            if owner is not None and known:
                return f"{hint(found[2], known)} It takes {', '.join(known)}."
    return ""
