"""Expressions over a net's marking, wherever they are written: in a file or on the command line."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from attrs import evolve

from verides.authoring.functions import placed
from verides.kernel.spelling import hint
from verides.notations.expressions import ExpressionError, Term, Vocabulary, parse, varying
from verides.notations.expressions.terms import NO_FIGURES

_Renaming = Mapping[str, Mapping[str, str]]


def marking_names(
    places: Iterable[str],
    transitions: Iterable[str],
    activities: Iterable[str] = (),
    parameters: Vocabulary | None = None,
) -> Vocabulary:
    """A place's name is its tokens, and `tokens('any id')` reaches every place."""

    def lookup(kind: str, known: Collection[str], read: Callable[[Any, str], Any]) -> Any:
        def term(name: str) -> Term:
            if name not in known:
                raise ExpressionError(f"the net has no {kind} {name!r}.{hint(name, known)}")
            return varying(lambda m: read(m, name))

        return term

    known = dict.fromkeys(places)
    lookups = {
        "tokens": lookup("place", known, lambda m, name: m[name]),
        "enabled": lookup("transition", set(transitions), lambda m, name: m.enabled(name)),
        "active": lookup("activity", set(activities), lambda m, name: m.active(name)),
    }
    values = {name: lookups["tokens"](name) for name in known}
    return evolve((parameters or Vocabulary()).plus(values, "a place"), lookups=lookups)


def of_marking(text: str, names: Vocabulary, place: str) -> Any:
    """A constant, or else a function of the marking that `text_of` can write out again."""
    term = parse(text, names)
    if any(isinstance(example, NO_FIGURES) for example in term.examples):
        raise ExpressionError("this is neither a number nor a condition")
    return as_setting(term, text, names, place)


def as_setting(term: Term, text: str, names: Vocabulary, place: str) -> Any:
    """The same, for a text that is already parsed."""
    if term.is_constant:
        return term.value
    evaluate = term.evaluate

    function = placed(lambda m: evaluate(m), place, text)
    vars(function)["vocabulary"] = names
    return function


def text_of(function: Any, spell: Callable[[Any], str]) -> str | None:
    """The expression behind a function, if there is one, in a form that stands by itself."""
    renamings: list[_Renaming] = []
    while hasattr(function, "__renamed__"):
        function, places, transitions = function.__renamed__
        renamings.insert(0, {"tokens": places, "enabled": transitions, "active": transitions})
    if not hasattr(function, "vocabulary"):
        return None
    text, names = function.text, function.vocabulary
    tree = ast.parse(" ".join(text.strip().splitlines()), mode="eval")
    return ast.unparse(_Filling(names, spell, renamings).visit(tree))


class _Filling(ast.NodeTransformer):
    """Put each parameter's value for its name, and the whole net's names for a subnet's."""

    def __init__(
        self, names: Vocabulary, spell: Callable[[Any], str], renamings: list[_Renaming]
    ) -> None:
        self.names, self.spell, self.renamings = names, spell, renamings

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        term = self.names.values.get(name := self.names.declared(ast.unparse(node)))
        if term and term.is_constant:
            return ast.parse(self.spell(term.value), mode="eval").body
        return self._lookup("tokens", name) if term and self.renamings else node

    visit_Attribute = visit_Name

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if (word := ast.unparse(node.func)) in self.names.lookups:
            subject = node.args[0]
            name = subject.value if isinstance(subject, ast.Constant) else ast.unparse(subject)
            return self._lookup(word, str(name))
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("clipped", "truncated"):
            node.func.value = self.visit(node.func.value)
        node.args = [self.visit(each) for each in node.args]
        node.keywords = [self.visit(each) for each in node.keywords]
        return node

    def _lookup(self, word: str, name: str) -> ast.AST:
        for renaming in self.renamings:
            name = renaming[word].get(name, name)
        return ast.Call(ast.Name(word), [ast.Constant(name)], [])
