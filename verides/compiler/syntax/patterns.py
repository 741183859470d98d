"""The patterns of `match`, and unpacking."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from attrs import frozen

from verides.compiler.actions import Exit
from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import Value, kind_of
from verides.compiler.syntax import frames
from verides.compiler.syntax.expressions import evaluate
from verides.compiler.syntax.frames import Frame
from verides.compiler.values import comparisons, operators, sequences
from verides.compiler.values.classes import MAPPINGS

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

_MATCH_THEMSELVES = (bool, int, float, str, tuple, list)


def unpacked(ev: Evaluator, items: Value, size: int, star: int | None) -> list[Value]:
    """`size` values, of which the one at `star` is a list of all that are left over."""
    if star is None:
        return sequences.unpacked(ev, items, size)
    enough = ev.compute("le", size - 1, sequences.length(ev, items))
    ev.require(enough, "ValueError: not enough values to unpack")
    after = size - 1 - star
    return [
        *(sequences.item(ev, items, position) for position in range(star)),
        ev.allocate(list, sequences.sliced(ev, items, star, -after if after else None)),
        *(sequences.item_at(ev, items, position) for position in range(-after, 0)),
    ]


def bind(ev: Evaluator, frame: Frame, pattern: ast.pattern, subject: Value, missed: object) -> None:
    """Leave to `missed` unless the pattern matches. Its names are bound only once it has."""
    captures = (n for n in ast.walk(pattern) if isinstance(n, ast.MatchAs | ast.MatchStar))
    held: dict[str, Hashable] = {node.name: object() for node in captures if node.name}
    _Matcher(ev, frame, held, missed).match(pattern, subject)
    for name, key in held.items():
        frames.store(ev, frame, name, ev.store.pop(key))


@frozen
class _Matcher:
    ev: Evaluator
    frame: Frame
    held: dict[str, Hashable]
    missed: object

    def need(self, condition: Value) -> None:
        self.ev.leave_unless(condition, self.missed)

    def match(self, pattern: ast.pattern, subject: Value) -> None:
        ev = self.ev
        match pattern:
            case ast.MatchValue(value):
                self.need(comparisons.equal(ev, subject, evaluate(ev, self.frame, value)))
            case ast.MatchSingleton(constant):
                self.need(comparisons.identical(ev, subject, constant))
            case ast.MatchAs() | ast.MatchStar():
                if inner := getattr(pattern, "pattern", None):
                    self.match(inner, subject)
                if pattern.name:
                    ev.store[self.held[pattern.name]] = subject
            case ast.MatchOr(options):
                ev.scope(lambda matched: self._any(options, subject, matched))
            case ast.MatchSequence(parts):
                ev.cases(subject, lambda variant: self._sequence(parts, variant))
            case ast.MatchClass():
                kind = evaluate(ev, self.frame, pattern.cls)
                self.need(ev.call(isinstance, subject, kind))
                self._fields(pattern, kind, subject)
            case ast.MatchMapping(keys, parts, None) if all(
                isinstance(key, ast.Constant) for key in keys
            ):
                ev.cases(subject, lambda variant: self._mapping(keys, parts, variant))
            case _:
                raise Unsupported("a dict's pattern with `**` or with named keys", "test with `if`")

    def _mapping(
        self, keys: Sequence[ast.expr], patterns: Sequence[ast.pattern], subject: Value
    ) -> None:
        ev, kind = self.ev, kind_of(subject)
        self.need(issubclass(kind, Mapping))
        if kind not in MAPPINGS:
            raise Unsupported(f"a pattern for a {kind.__name__}", "match dict(...) of it")
        wanted = [evaluate(ev, self.frame, key) for key in keys]
        for key in wanted:
            self.need(comparisons.contains(ev, subject, key))
        for key, pattern in zip(wanted, patterns, strict=True):
            self.match(pattern, operators.subscript(ev, subject, key))

    def _any(self, options: Sequence[ast.pattern], subject: Value, matched: object) -> None:
        def attempt(option: ast.pattern, missed: object) -> None:
            _Matcher(self.ev, self.frame, self.held, missed).match(option, subject)
            self.ev.leave(matched)

        for option in options:
            self.ev.scope(partial(attempt, option))
        self.need(False)

    def _sequence(self, patterns: Sequence[ast.pattern], subject: Value) -> None:
        ev, kind = self.ev, kind_of(subject)
        self.need(issubclass(kind, Sequence) and not issubclass(kind, str | bytes))
        items = ev.call(tuple, subject)
        star = next((at for at, p in enumerate(patterns) if isinstance(p, ast.MatchStar)), None)
        size, wanted = sequences.length(ev, items), len(patterns)
        self.need(
            ev.compute("eq", size, wanted) if star is None else ev.compute("le", wanted - 1, size)
        )
        for pattern, part in zip(patterns, unpacked(ev, items, wanted, star), strict=True):
            self.match(pattern, part)

    def _fields(self, pattern: ast.MatchClass, kind: type, subject: Value) -> None:
        if kind in _MATCH_THEMSELVES and len(pattern.patterns) == 1 and not pattern.kwd_attrs:
            return self.match(pattern.patterns[0], subject)
        names = [*getattr(kind, "__match_args__", ())[: len(pattern.patterns)], *pattern.kwd_attrs]
        patterns = [*pattern.patterns, *pattern.kwd_patterns]
        if len(set(names)) < len(patterns):
            self.ev.fail(f"TypeError: the pattern does not fit the fields of {kind.__name__}")
        # Python takes a missing attribute for a miss, not an error.
        with self.ev.under(Exit.UNMODELLED):
            parts = [self.ev.attribute(subject, name) for name in names]
        for inner, part in zip(patterns, parts, strict=True):
            self.match(inner, part)
