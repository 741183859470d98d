"""The values of a TOML file, each of which knows its place and refuses what it is not."""

from __future__ import annotations

import json
import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli
from attrs import field, frozen

from verides.authoring.mistakes import NotationError, written_at
from verides.kernel.conditions import hint
from verides.kernel.errors import ModelError
from verides.notations.expressions import ExpressionError, Term, Vocabulary, known, parse
from verides.notations.expressions.folding import vetted
from verides.notations.expressions.terms import mapped, tupled
from verides.notations.spec import SpecError
from verides.notations.toml.lines import Address, lines_of

DEEPEST = 60


@frozen(eq=False)
class Document:
    path: Path
    text: str
    top_keys: list[str] = field(factory=list)

    @cached_property
    def lines(self) -> dict[Address, int]:
        return lines_of(self.text)

    @cached_property
    def rows(self) -> list[str]:
        return self.text.split("\n")


def opened(path: Path) -> Value:
    try:
        text = path.read_text(encoding="utf-8-sig")
        root = Value(tomli.loads(text), (), Document(path, text))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpecError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        source = [*text.split("\n"), ""][error.lineno - 1].strip()
        mend = ". Text and expressions go in straight quotes" * (error.msg == "Invalid value")
        if "\N{NO-BREAK SPACE}" in source:
            mend = ". The line has a no-break space: type a plain one"
        shown = f"\n  {source[:200]}" if source else ""
        raise SpecError(f"{path}:{error.lineno}: not TOML: {error.msg}{mend}{shown}") from None
    except (RecursionError, ValueError) as error:
        raise SpecError(f"{path}: not TOML: {error}") from None
    if _is_too_deep(root.data, DEEPEST):
        raise SpecError(f"{path}: tables and lists are nested over {DEEPEST} deep")
    return root


def _is_too_deep(data: Any, room: int) -> bool:
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return room < 0 or any(_is_too_deep(each, room - 1) for each in inner)


@frozen(eq=False)
class Value:
    data: Any
    address: Address
    document: Document

    @property
    def place(self) -> str:
        line = self.document.lines.get(self.address)
        return f"{self.document.path}:{line}" if line else str(self.document.path)

    @property
    def title(self) -> str:
        keys = [key for key in self.address if isinstance(key, str)]
        if not keys:
            return "the spec"
        return f"an item of `{keys[-1]}`" if isinstance(self.address[-1], int) else f"`{keys[-1]}`"

    def refusal(self, problem: str) -> SpecError:
        return SpecError(f"{self.place}: {problem}")

    def misfit(self, wanted: str) -> SpecError:
        if isinstance(self.data, dict | list):
            found = "a table" if isinstance(self.data, dict) else "a list"
        else:
            found = json.dumps(self.data, default=str, ensure_ascii=False)[:80]
        return self.refusal(f"{self.title} is {wanted}, not {found}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """What is built within stands at this place, and so does any refusal of it."""
        try:
            with written_at(self.place):
                yield
        except SpecError:
            raise
        except NotationError as error:
            raise SpecError(str(error)) from error
        except ModelError as error:
            raise self.refusal(str(error)) from error

    def entries(self) -> dict[str, Value]:
        """A table whose keys are the modeller's own."""
        if not isinstance(self.data, dict):
            raise self.misfit("a table, such as { key = 1 }")
        return {key: self._inner(key) for key in self.data}

    def table(self, keys: Iterable[str], *, needs: Iterable[str] = (), title: str = "") -> Table:
        """A table that has no keys but these, and all that it `needs`."""
        entries, allowed = self.entries(), list(dict.fromkeys([*needs, *keys]))
        title = title or self.title
        for key, value in entries.items():
            if key not in allowed:
                mend = hint(key.lower(), allowed) or f" It takes {', '.join(allowed)}."
                if key in self.document.top_keys and len(self.address) <= 2:
                    mend += " The spec's own keys go above the first [table]."
                raise value.refusal(f"{title} has no key `{key}`.{mend}")
        for key in needs:
            if key not in entries:
                raise self.refusal(f"{title} needs the key `{key}`")
        return Table(entries, self)

    def items(self) -> list[Value]:
        if not isinstance(self.data, list):
            raise self.misfit("a list, such as [1, 2]")
        return [self._inner(index) for index in range(len(self.data))]

    def one_or_more(self) -> list[Value]:
        return self.items() if isinstance(self.data, list) else [self]

    def _inner(self, key: str | int) -> Value:
        return Value(self.data[key], (*self.address, key), self.document)

    def text(self) -> str:
        if not isinstance(self.data, str):
            raise self.misfit("text in quotes")
        return self.data

    def word(self, names: Vocabulary) -> str:
        """Text as it stands, unless it is the name of a parameter that holds text."""
        term = names.values.get(self.text())
        is_named = term and term.is_constant and isinstance(term.value, str)
        return str(names.value(self.text()).value) if is_named else self.text()

    def choice(self, kind: str, known: Iterable[str]) -> str:
        """The name of one of these."""
        if self.text() not in (names := list(known)):
            raise self.refusal(not_among(kind, self.text(), names))
        return self.text()

    def term(self, names: Vocabulary) -> Term:
        """Text is an expression, in a list or a table too."""
        try:
            if isinstance(self.data, str):
                return parse(self.data, names)
            if isinstance(self.data, list):
                return tupled(item.term(names) for item in self.items())
            if isinstance(self.data, dict):
                return mapped({key: each.term(names) for key, each in self.keyed().items()})
            if isinstance(self.data, int | float):
                return known(vetted(self.data))
        except ExpressionError as error:
            raise self.refusal(f"in {self.title}: {error}") from None
        raise self.misfit("a number, or an expression in quotes")

    def constant(self, names: Vocabulary) -> Any:
        term = self.term(names)
        if not term.is_constant:
            raise self.misfit("fixed before the run")
        return term.value

    def number(self, names: Vocabulary) -> float:
        number: float = self.constant(names)
        if isinstance(number, bool) or not isinstance(number, int | float):
            raise self.misfit("a number")
        if abs(number) > 2**63 and isinstance(number, int):
            raise self.misfit("a number that fits in 64 bits")
        return number

    def truth(self, names: Vocabulary) -> bool:
        if not isinstance(truth := self.constant(names), bool):
            raise self.misfit("true or false")
        return truth

    def key(self) -> Any:
        """As a key of `keyed`."""
        if not isinstance(self.data, str | int | float):
            raise self.misfit("a word or a number")
        return _literal(self.data) if isinstance(self.data, str) else self.data

    def keyed(self) -> dict[Any, Value]:
        """A table's entries, where keys such as 2, "7.5" and true are not text."""
        found: dict[Any, Value] = {}
        for key, value in self.entries().items():
            if found.setdefault(_literal(key), value) is not value:
                raise value.refusal(f"{self.title} has the key {key} twice")
        return found


def _literal(key: str) -> Any:
    is_literal = re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?|true|false", key)
    return json.loads(key) if is_literal else key


class Table(dict[str, Value]):
    """The entries of a table whose keys have been vetted."""

    def __init__(self, entries: Mapping[str, Value], whole: Value) -> None:
        super().__init__(entries)
        self.whole = whole

    def within(self, key: str) -> dict[str, Value]:
        """The entries of an inner table, which may be left out."""
        return self[key].entries() if key in self else {}

    def read(self, **readers: Any) -> dict[str, Any]:
        """Those of these keys that are present, each through its own function of a value."""
        return {key: reader(self[key]) for key, reader in readers.items() if key in self}


def not_among(kind: str, name: str, known: Iterable[str]) -> str:
    names = list(known)
    listed = f" There are {', '.join(names[:24])}{', ...' * (len(names) > 24)}." if names else ""
    return f"there is no {kind} `{name}`.{hint(name, names) or listed}"


def vet_identifier(name: str, entry: Value, of: str) -> None:
    """For a name that expressions will use."""
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__"):
        raise entry.refusal(f"`{name}` cannot name {of}: use letters, digits and _, and no keyword")
