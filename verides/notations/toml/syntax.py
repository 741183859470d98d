"""From a file to TOML's data, or to the line that is not TOML and its likely mend."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import tomli

from verides.files.inputs import DEEPEST_TOML, MOST_BITS, MOST_TOML_BYTES
from verides.notations.spec import SpecError, contents

_SHOWN = 200
_MENDS = (
    (r".*\0", "The file is binary or UTF-16: save it as UTF-8 text"),
    (r"[^\S \t]|[\u200b\ufeff]", "It has a no-break space or the like: type a plain one"),
    (r"[\u2018-\u201f«»]", 'It has curly quotes: type straight ones, "'),
    (r"```", "Take out the lines with ```"),
    (r"//|;", "A comment starts with #"),
)
"""By the text from the fault on."""
_VALUE_MENDS = (
    (r"\d,\d", "Decimals take a point, and thousands no separator"),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in small letters"),
    (r"=\s*-?\.\d", "Write 0.5 for .5"),
    (r"=\s*[\d.]+\s*[^\W\d]+\s*([,}#]|$)", "A number has no unit: give it in the model's own"),
)
"""By the fault's own pair."""


def read(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = re.sub(r"\r\n?", "\n", contents(path, MOST_TOML_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpecError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None
    try:
        data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise SpecError(f"{path}:{error.lineno}: not TOML: {_explained(error)}") from None
    except RecursionError:
        excess = _excess([], -1)
    except ValueError:  # Python will not read thousands of digits.
        excess = _excess(2**MOST_BITS, 0)
    else:
        excess = _excess(data, DEEPEST_TOML)
    if excess:
        raise SpecError(f"{path}: {excess}")
    return text, data


def _excess(data: Any, room: int) -> str | None:
    if room < 0:
        return f"tables and lists are nested over {DEEPEST_TOML} deep"
    if isinstance(data, int) and data.bit_length() > MOST_BITS:
        return f"a number has over {MOST_BITS:,} bits"
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return next(filter(None, (_excess(each, room - 1) for each in inner)), None)


def _explained(error: tomli.TOMLDecodeError) -> str:
    line, at = error.doc.split("\n")[error.lineno - 1], error.colno - 1
    start = max(at - _SHOWN // 2, 0) * (len(line) > _SHOWN)
    before, after = line[start:at], line[at : start + _SHOWN]
    if not error.doc[error.pos :].strip() and not before.rstrip().endswith("="):
        mend = "The file ends too soon: is it cut short, or is a bracket or a quote left open?"
    else:
        mend = _mend(error.msg, before, after)
    shown = (before + after).strip()
    return error.msg + f". {mend}" * bool(mend) + f"\n  {shown}" * bool(shown)


def _mend(problem: str, before: str, after: str) -> str:
    for pattern, mend in _MENDS:
        if re.match(pattern, after):
            return mend
    if problem.startswith(("Unescaped", "Invalid hex")):
        return "In a path, write / for \\"
    if problem.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        return "It is given twice: keep one"
    pair = before[max(before.rfind("="), 0) :] + re.split(r"(?<=.)[,}#]", after)[0]
    for pattern, mend in _VALUE_MENDS:
        if "[" not in pair and re.search(pattern, pair):
            return mend
    if problem.startswith("Unclosed") and not before.strip():
        return "Is a comma or a closing bracket missing above this line?"
    if "=" in before and not problem.startswith("Expected '='"):
        return 'Text and expressions go in straight quotes, "..."'
    if re.match(r"\w", after):
        return "A key with spaces, or with letters other than a to z, goes in quotes"
    return "Each line is KEY = VALUE, or [TABLE]"
