"""`try`. An error of a sure class goes to its handler, and any other to the reference kernel."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from verides.compiler.errors import Unsupported
from verides.compiler.flow.paths import Handler
from verides.compiler.flow.symbolic import UNBOUND, Unusable, is_known
from verides.compiler.syntax import frames
from verides.compiler.syntax.expressions import evaluate
from verides.compiler.syntax.frames import Frame

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

SURE = (KeyError, IndexError, ZeroDivisionError, ValueError, StopIteration)
"""The errors that compiled code tells from all others."""
_BROAD = (LookupError, ArithmeticError, Exception, BaseException)


def attempt(
    ev: Evaluator, frame: Frame, node: ast.Try, execute: Callable[[Sequence[ast.stmt]], None]
) -> None:
    if node.finalbody:
        raise Unsupported("`finally`", "put its lines after the `try`")

    def handled(clauses: list[ast.ExceptHandler], inner: tuple[Handler, ...], done: object) -> None:
        """Each clause follows a scope that holds the body, and the clauses after it."""
        if not clauses:
            with ev.handling((*inner, *ev.handlers)):
                execute(node.body)
            execute(node.orelse)
            return
        clause, kinds = clauses[0], _classes(ev, frame, clauses[0])

        def rest(label: object) -> NoReturn:
            handled(clauses[1:], (*inner, Handler(kinds, label, ev.contract)), done)
            ev.leave(done)

        ev.scope(rest)
        if clause.name:
            refusal = Unsupported("reading an error that was caught", "catch it by its class")
            frames.store(ev, frame, clause.name, Unusable(ev.placed(refusal)))
        execute(clause.body)
        if clause.name:
            frames.store(ev, frame, clause.name, UNBOUND)

    ev.scope(partial(handled, node.handlers, ()))


def _classes(ev: Evaluator, frame: Frame, clause: ast.ExceptHandler) -> tuple[type, ...]:
    named = evaluate(ev, frame, clause.type) if clause.type else BaseException
    kinds = named if isinstance(named, tuple) else (named,)
    if not (is_known(named) and all(kind in (*SURE, *_BROAD) for kind in kinds)):
        raise Unsupported("catching this kind of error", "test with `if` first")
    return kinds
