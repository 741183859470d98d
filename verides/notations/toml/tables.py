"""The values of a TOML file, each of which knows its place and refuses what it is not."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import field, frozen

from verides.authoring import mistakes
from verides.authoring.functions import F, placed
from verides.authoring.keywords import CLAIMS
from verides.authoring.mistakes import NotationError, written_at
from verides.drawing.wording import worded
from verides.kernel.errors import ModelError
from verides.kernel.spelling import hint
from verides.notations.expressions import ExpressionError, Term, Vocabulary, known, parse
from verides.notations.expressions.folding import vetted
from verides.notations.expressions.terms import NO_FIGURES, mapped, tupled, vet_claim
from verides.notations.expressions.vocabulary import normal
from verides.notations.spec import SpecError, not_among
from verides.notations.toml import syntax
from verides.notations.toml.lines import Address, lines_of

_EXP = re.compile(r"\s*exp\([^()]*\)\s*")
_TIMES = ("time", "delay", "duration", "service", "gap", "arrivals", "after", "patience", "repair")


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
    text, data = syntax.read(path)
    return Value(data, (), Document(path, text))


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
            is_spelt_alike = isinstance(self.data, str | bool)
            found = json.dumps(self.data, ensure_ascii=False) if is_spelt_alike else str(self.data)
        return self.refusal(f"{self.title} is {wanted}, not {found:.80}")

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
                term = parse(self.data, names)
                if term.is_constant and _EXP.fullmatch(self.data) and self.address[-1] in _TIMES:
                    raise ExpressionError(
                        "exp is e to a power, which would be one fixed time. For a random one, "
                        "write Exponential(mean=...). If the fixed time is meant, put `1 *` first"
                    )
                return term
            if isinstance(self.data, list):
                return tupled(item.term(names) for item in self.items())
            if isinstance(self.data, dict):
                return mapped({key: each.term(names) for key, each in self.keyed().items()})
            if isinstance(self.data, int | float):
                return known(vetted(self.data))
        except ExpressionError as error:
            raise self.refusal(f"in {self.title}: {error}") from None
        raise self.misfit("a number, or an expression in quotes")

    def certain(self, names: Vocabulary) -> Term:
        term = self.term(names)
        if term.may_be_random:
            raise self.refusal(
                f"{self.title} cannot be a distribution. "
                "Draw it into an attribute or a variable first"
            )
        return term

    def figure(self, names: Vocabulary, *, may_be_random: bool = False) -> Term:
        """A condition or a number. Text or a list would pass for true, and so be proved."""
        term = self.term(names) if may_be_random else self.certain(names)
        is_nothing = term.is_constant and term.value is None
        if is_nothing or any(isinstance(each, NO_FIGURES) for each in term.examples):
            raise self.misfit("an expression that gives a number, or true or false")
        if term.is_constant and self.address[0] in CLAIMS:
            with self.blamed():
                vet_claim(self.title, term.value)
        return term

    def function(self, function: F) -> F:
        """One that stands for this value, with its place and its text."""
        return placed(function, self.place, worded(self.data))

    def of_one(self, term: Term) -> Callable[[Any], Any]:
        """A function of the term's scene. Two terms may share one `evaluate`."""
        evaluate = term.evaluate
        return self.function(lambda scene: evaluate(scene))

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

    def whole(self, names: Vocabulary) -> Any:
        """6 / 2 is 3. Any other number is left for the notation to refuse in its own words."""
        number = self.number(names)
        return int(number) if number % 1 == 0 and abs(number) < 2**63 else number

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

    def by_kind(self, kinds: Iterable[str], reader: Callable[[Value], Any]) -> dict[str, Any]:
        """Inner tables whose entries are all read alike, as claims and averages are."""
        return {kind: {name: reader(v) for name, v in self.within(kind).items()} for kind in kinds}

    def read(self, **readers: Any) -> dict[str, Any]:
        """Those of these keys that are present, each through its own function of a value."""
        return {key: reader(self[key]) for key, reader in readers.items() if key in self}


def vet_field(name: str, entry: Value, of: str) -> None:
    """For a name that the state will hold, where Python knows only its normal form."""
    vet_identifier(name, entry, of)
    if normal(name) != name:
        raise entry.refusal(
            f'`{name}` cannot name {of}: spell it "{normal(name)}", which looks alike'
        )


def vet_identifier(name: str, entry: Value, of: str) -> None:
    """For a name that expressions will use."""
    with entry.blamed():
        mistakes.vet_identifier(name, of)


def dotted(entries: dict[str, Value], prefix: str = "") -> Iterator[tuple[str, Value]]:
    """Entries by their dotted keys. TOML reads `cell.busy = 1` as a table within a table."""
    for key, value in entries.items():
        if isinstance(value.data, dict) and value.data:
            yield from dotted(value.entries(), f"{prefix}{key}.")
        else:
            yield prefix + key, value
