"""From an expression to a formula of an event graph."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, cached_property
from typing import Any

from attrs import evolve, frozen

from verides.eventgraph.formulas import Formula, constant
from verides.eventgraph.vetting import NOT_RANDOM
from verides.notations.expressions import ExpressionError, Term, Vocabulary, parse, varying
from verides.notations.spec import not_among
from verides.notations.toml.tables import Value


@frozen
class Scope:
    """What an expression can name. The graph's vetting decides what it may name where."""

    parameters: Vocabulary
    variables: Collection[str]
    vertices: Collection[str]

    def plus(self, names: Collection[str]) -> Scope:
        return evolve(self, variables=[*self.variables, *names]) if names else self

    @cached_property
    def _positions(self) -> dict[str, int]:
        names = dict.fromkeys([*self.variables, "now", "pending"])
        return {name: at for at, name in enumerate(names)}

    @cached_property
    def _everything(self) -> Vocabulary:
        return self._vocabulary(list(self._positions))

    def of_value(self, value: Value) -> Formula:
        with value.blamed():
            return self._formula(value.term, " ".join(str(value.data).split()))

    def standing(self, value: Value) -> Formula:
        """For a claim or an average."""
        if value.term(self._everything).may_be_random:
            raise value.refusal(NOT_RANDOM)
        return self.figure(value)

    def figure(self, value: Value) -> Formula:
        value.figure(self._everything, may_be_random=True)
        return self.of_value(value)

    def of_text(self, text: str) -> Formula:
        return self._formula(lambda names: parse(text, names), text)

    def _formula(self, read: Callable[[Vocabulary], Term], written: str) -> Formula:
        """The first reading finds the names that it uses, and the second takes just those."""
        used = self._everything.used
        used.clear()
        term = read(self._everything)
        if term.is_constant:
            return constant(term.value, written)
        names = tuple(sorted(used & self._positions.keys(), key=self._positions.__getitem__))
        evaluate = read(self._vocabulary(list(names))).evaluate
        return Formula(names, lambda *values: evaluate(values), written)

    def _vocabulary(self, names: list[str]) -> Vocabulary:
        def pending(vertex: str) -> Term:
            if vertex not in self.vertices:
                raise ExpressionError(not_among("vertex", vertex, self.vertices))
            used.add("pending")
            at = names.index("pending")
            return varying(lambda values: values[at](vertex))

        used: set[str] = set()
        terms = {name: _at(at) for at, name in enumerate(names) if name != "pending"}
        vocabulary = self.parameters.plus(terms, "a name of the graph")
        return evolve(vocabulary, lookups={"pending": pending}, used=used)


@cache
def _at(position: int) -> Term:
    def read(values: tuple[Any, ...]) -> Any:
        return values[position]

    return varying(read)
