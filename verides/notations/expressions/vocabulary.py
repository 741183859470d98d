"""The names that an expression may use: the built-in ones, and those of a notation."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, field, frozen

from verides.kernel import distributions
from verides.kernel.spelling import hint
from verides.notations.expressions.terms import ExpressionError, Term, known

_NOT_WRITTEN = ("Clipped", "Distribution", "Scipy", "Truncated", "as_distribution")
DISTRIBUTIONS: Mapping[str, type] = {
    name: getattr(distributions, name) for name in distributions.__all__ if name not in _NOT_WRITTEN
}
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(abs, all, any, float, int, len, max, min, round, sum),
        *(math.ceil, math.cos, math.exp, math.floor, math.log, math.sin, math.sqrt),
    )
}
_CONSTANTS = {"inf": math.inf, "pi": math.pi, "true": True, "false": False}


def normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


@frozen
class Vocabulary:
    values: Mapping[str, Term] = field(factory=dict)
    """A name may have dots in it. These go before the built-in constants."""
    lookups: Mapping[str, Callable[[str], Term]] = field(factory=dict)
    """Functions of the name of a thing, as in `waiting(bay)`."""
    barred: Mapping[str, str] = field(factory=dict)
    """Names that mean something elsewhere, each with the reason why not here."""
    used: set[str] = field(factory=set)
    """The values that expressions have asked for."""

    def plus(self, values: Mapping[str, Term], kind: str) -> Vocabulary:
        """With more values. A name that then has two meanings is refused where it is used."""
        twice = self.values.keys() & values.keys() | self.barred.keys() & values.keys()
        clashes = dict.fromkeys(twice, f"is {kind} and also something else: rename one")
        merged = {**self.values, **values}
        for name in twice:
            del merged[name]
        return evolve(self, values=merged, barred={**self.barred, **clashes})

    def over(self, values: Mapping[str, Term], barred: Mapping[str, str]) -> Vocabulary:
        """With a notation's own names, which give way to the modeller's."""
        spare = {name: term for name, term in values.items() if name not in self.barred}
        return evolve(self, values={**spare, **self.values}, barred={**barred, **self.barred})

    def declared(self, name: str) -> str:
        """Python's parser gives a name in its normal form, in which the micro sign is a mu."""
        if name.isascii() or name in self.values:
            return name
        return next((each for each in self.values if normal(each) == name), name)

    def value(self, name: str) -> Term:
        name = self.declared(name)
        if name in self.values:
            self.used.add(name)
            return self.values[name]
        if name in self.barred:
            raise ExpressionError(f"`{name}` {self.barred[name]}")
        if name in _CONSTANTS:
            return known(_CONSTANTS[name])
        if name in {*self.lookups, *FUNCTIONS, *DISTRIBUTIONS}:
            raise ExpressionError(f"`{name}` is a function: write {name}(...)")
        mend = hint(name, [*self.values, *_CONSTANTS]) or f" If it is text, write '{name}'."
        raise ExpressionError(f"nothing is named `{name}`.{mend}")

    def function(self, name: str) -> Callable[..., Any]:
        found = FUNCTIONS.get(name) or DISTRIBUTIONS.get(name)
        if found is None:
            begun = [law for law in DISTRIBUTIONS if law.lower().startswith(name.lower())]
            mend = f" Did you mean `{begun[0]}`?" if begun and len(name) > 2 else ""
            mend = mend or hint(name, [*self.lookups, *FUNCTIONS, *DISTRIBUTIONS])
            raise ExpressionError(f"{name} is not a distribution or a known function.{mend}")
        return found
