"""Expressions over a net's marking, wherever they are written: in a file or on the command line."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable
from typing import Any

from attrs import evolve

from verides.kernel.conditions import hint
from verides.notations.expressions import ExpressionError, Term, Vocabulary, parse, varying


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
    return as_setting(parse(text, names), text, names, place)


def as_setting(term: Term, text: str, names: Vocabulary, place: str) -> Any:
    """The same, for a text that is already parsed."""
    if term.is_constant:
        return term.value
    evaluate = term.evaluate

    def function(m: Any) -> Any:
        return evaluate(m)

    vars(function).update(__place__=place, __written__=(text, names))
    return function


def text_of(function: Any, spell: Callable[[Any], str]) -> str | None:
    """The expression behind a function, with each parameter's value in place of its name."""
    if not hasattr(function, "__written__"):
        return None
    text, names = function.__written__

    class Filled(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            term = names.values.get(node.id)
            return (
                ast.parse(spell(term.value), mode="eval").body
                if term and term.is_constant
                else node
            )

        def visit_Call(self, node: ast.Call) -> ast.AST:
            return node if ast.unparse(node.func) in names.lookups else self.generic_visit(node)

    return ast.unparse(Filled().visit(ast.parse(" ".join(text.strip().splitlines()), mode="eval")))
