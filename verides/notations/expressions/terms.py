"""Terms, and the ways to join them. Each is a closure in the compiled subset of Python.

A closure takes one `scene`, which only the names of a notation look into.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import frozen

from verides.kernel.distributions import Distribution
from verides.kernel.errors import ModelError

Evaluate: TypeAlias = Callable[[Any], Any]
NO_FIGURES = (str, tuple, dict, frozenset)
"""The values that are neither numbers nor truths, though Python would take them for true."""


class ExpressionError(ModelError):
    """An expression that cannot be read. Whoever found the text adds its place."""


@frozen(eq=False)
class Term:
    evaluate: Evaluate
    is_constant: bool = False
    examples: tuple[Any, ...] = ()
    """Values like those that it can take, as far as they are known."""

    @property
    def value(self) -> Any:
        assert self.is_constant
        return self.examples[0]

    @property
    def may_be_random(self) -> bool:
        return any(isinstance(example, Distribution) for example in self.examples)


def vet_claim(title: str, value: Any) -> None:
    """For the value of a claim that does not vary. A number would pass for true."""
    if type(value) in (int, float):
        raise ExpressionError(f'{title} is a condition, such as "x <= 2", not the number {value}')


def known(value: Any) -> Term:
    return Term(lambda scene: value, True, (value,))


def varying(evaluate: Evaluate, *examples: Any) -> Term:
    return Term(evaluate, False, examples)


def applied(
    function: Callable[..., Any], arguments: Sequence[Term], named: Mapping[str, Term]
) -> Evaluate:
    parts = tuple(term.evaluate for term in arguments)
    keywords = tuple((name, term.evaluate) for name, term in named.items())
    if len(parts) == 2 and not keywords:  # Every operator, and so worth a short cut.
        left, right = parts
        return lambda scene: function(left(scene), right(scene))
    return lambda scene: function(
        *[part(scene) for part in parts], **{name: part(scene) for name, part in keywords}
    )


def chosen(test: Term, then: Term, otherwise: Term) -> Term:
    holds, first, second = test.evaluate, then.evaluate, otherwise.evaluate
    examples = then.examples + otherwise.examples
    return varying(lambda scene: first(scene) if holds(scene) else second(scene), *examples)


def both(left: Term, right: Term) -> Term:
    if left.is_constant:
        return right if left.value else left
    first, second = left.evaluate, right.evaluate
    return varying(lambda scene: first(scene) and second(scene), *right.examples)


def either(left: Term, right: Term) -> Term:
    if left.is_constant:
        return left if left.value else right
    first, second = left.evaluate, right.evaluate
    return varying(lambda scene: first(scene) or second(scene), *right.examples)


def tupled(items: Iterable[Term]) -> Term:
    terms = tuple(items)
    example = tuple(map(_example, terms))
    if all(term.is_constant for term in terms):
        return known(example)
    return varying(applied(lambda *values: values, terms, {}), example)


def mapped(items: Mapping[Any, Term]) -> Term:
    example = {key: _example(term) for key, term in items.items()}
    if all(term.is_constant for term in items.values()):
        return known(example)
    parts = tuple((key, term.evaluate) for key, term in items.items())
    return varying(lambda scene: {key: part(scene) for key, part in parts}, example)


def _example(term: Term) -> Any:
    """The one that matters most: a distribution, if it can be one."""
    return max(term.examples, key=lambda each: isinstance(each, Distribution), default=None)
