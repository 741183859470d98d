"""Statements."""

from __future__ import annotations

import ast
import copy
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NoReturn

from verides.compiler.actions import Exit
from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import UNBOUND, Compound, Ref, Value, is_known, kind_of
from verides.compiler.prelude import arithmetic, containers, iteration
from verides.compiler.syntax import catching, frames, patterns
from verides.compiler.syntax.expressions import BINARY, decide, evaluate
from verides.compiler.syntax.frames import Frame
from verides.compiler.syntax.loop_variables import assigned_in
from verides.compiler.values import iterating, operators
from verides.kernel.contracts import Breach
from verides.kernel.errors import LimitError
from verides.kernel.mappings import FrozenDict

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

_INSTEAD: dict[type, tuple[str, str]] = {
    ast.With: ("`with`", "an event has nothing to open or close"),
    ast.Global: ("`global`", "keep the value in the state"),
    ast.Import: ("an import inside a function", "move it to the top of the file"),
    ast.ImportFrom: ("an import inside a function", "move it to the top of the file"),
    ast.FunctionDef: ("a decorated inner function", "move it to the top of the file"),
    ast.ClassDef: ("a class inside a function", "move it to the top of the file"),
}


def execute(ev: Evaluator, frame: Frame, nodes: Sequence[ast.stmt]) -> None:
    for node in nodes:
        ev.reach(frame, node)
        if type(node) is ast.Assign:  # These two are most of any program, and `match` is slow.
            result = evaluate(ev, frame, node.value)
            for target in node.targets:
                assign(ev, frame, target, result)
        elif type(node) is ast.If:
            _if(ev, frame, node)
        else:
            _statement(ev, frame, node)


def returned(ev: Evaluator, frame: Frame, body: Sequence[ast.stmt]) -> Value:
    """What a function gives on the path that reaches its end."""
    last = body[-1]
    if not (type(last) is ast.Return and last.value):
        return execute(ev, frame, body)
    execute(ev, frame, body[:-1])
    return evaluate(ev, frame, last.value)


def _if(ev: Evaluator, frame: Frame, node: ast.If) -> None:
    yes, no = decide(ev, frame, node.test)
    if yes and no:
        arrivals = ev.follow(yes, lambda: execute(ev, frame, node.body))
        ev.join(arrivals + ev.follow(no, lambda: execute(ev, frame, node.orelse)))
    else:
        ev.meet(yes or no)
        execute(ev, frame, node.body if yes else node.orelse)


def _statement(ev: Evaluator, frame: Frame, node: ast.stmt) -> None:
    match node:
        case ast.Return(given):
            ev.leave(frame.returns, evaluate(ev, frame, given) if given else None)
        case ast.Expr(value):
            evaluate(ev, frame, value)
        case ast.AnnAssign(target, _, given):
            if given:
                assign(ev, frame, target, evaluate(ev, frame, given))
        case ast.AugAssign():
            _update(ev, frame, node)
        case ast.For():
            ev.scope(lambda broke: _for(ev, frame, node, broke))
        case ast.While():
            ev.scope(lambda broke: _while(ev, frame, node, broke))
        case ast.Break():
            ev.leave(frame.breaks)
        case ast.Continue():
            ev.leave(frame.continues)
        case ast.Match():
            ev.scope(lambda done: _match(ev, frame, node, done))
        case ast.Assert(test):
            if __debug__ or "@pytest_ar" in frame.function.__globals__:
                yes, no = decide(ev, frame, test)
                ev.follow(no, lambda: ev.fail(f"AssertionError: {ast.unparse(test)}"))
                ev.join(ev.follow(yes, lambda: None))
        case ast.Try():
            catching.attempt(ev, frame, node, partial(execute, ev, frame))
        case ast.Raise(error) if error:
            _raise(ev, frame, error)
        case ast.FunctionDef(name, decorator_list=[]):
            frames.store(ev, frame, name, ev.define(frame, node))
        case ast.Delete(targets):
            for each in targets:
                _delete(ev, frame, each)
        case ast.Pass() | ast.Nonlocal():
            pass
        case ast.Global(names) if frame.depth == 1 and frame.variables.keys().isdisjoint(names):
            pass  # They are only read.
        case _:
            first_line = ast.unparse(node).partition("\n")[0]
            raise Unsupported(*_INSTEAD.get(type(node), (f"`{first_line}`", "")))


def assign(ev: Evaluator, frame: Frame, target: ast.expr, value: Value) -> None:
    if type(target) is ast.Name:
        return frames.store(ev, frame, target.id, value)
    match target:
        case ast.Tuple(targets) | ast.List(targets):
            star = next((at for at, t in enumerate(targets) if isinstance(t, ast.Starred)), None)
            parts = patterns.unpacked(ev, iterating.collected(ev, value), len(targets), star)
            for inner, part in zip(targets, parts, strict=True):
                assign(ev, frame, inner.value if isinstance(inner, ast.Starred) else inner, part)
        case ast.Subscript(owner, ast.Slice(start, stop, None)):
            given = [node and evaluate(ev, frame, node) for node in (owner, start, stop)]
            ev.call(containers.assign_slice, *given, value)
        case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
            container = evaluate(ev, frame, owner)
            _change(ev, container, "__setitem__", evaluate(ev, frame, index), value)
        case _:
            raise Unsupported(f"assigning to `{ast.unparse(target)}`", "use attrs.evolve")


def _change(ev: Evaluator, container: Value, method: str, key: Value, *value: Value) -> None:
    def one(holder: Value) -> None:
        if not (isinstance(holder, Ref) or kind_of(holder) is FrozenDict):
            raise Unsupported("a change in place", "copy it with list(...), or use a vd.Array")
        ev.call(ev.attribute(holder, method), key, *value)

    ev.cases(container, one)


def _update(ev: Evaluator, frame: Frame, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return operators.in_place(ev, BINARY[type(node.op)], old, evaluate(ev, frame, node.value))

    target = node.target
    if isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
        container, key = evaluate(ev, frame, target.value), evaluate(ev, frame, target.slice)
        _change(ev, container, "__setitem__", key, updated(operators.subscript(ev, container, key)))
    else:
        assign(ev, frame, target, updated(evaluate(ev, frame, target)))


def _delete(ev: Evaluator, frame: Frame, target: ast.expr) -> None:
    if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
        assign(ev, frame, target, ())
    elif isinstance(target, ast.Subscript):
        container = evaluate(ev, frame, target.value)
        _change(ev, container, "__delitem__", evaluate(ev, frame, target.slice))
    else:
        evaluate(ev, frame, target)
        assign(ev, frame, target, UNBOUND)


def _turn(ev: Evaluator, frame: Frame, node: ast.For | ast.While, broke: object) -> None:
    with ev.expecting(()):
        ev.scope(
            lambda again: execute(ev, frame._replace(breaks=broke, continues=again), node.body)
        )
    for name in assigned_in(node, frame.definition).fleeting:
        frames.store(ev, frame, name, UNBOUND)


def _changing(ev: Evaluator, frame: Frame, node: ast.For | ast.While) -> list[Hashable]:
    """A known number may stay so only because it is known, so it needs more of a reason."""
    assigned = assigned_in(node, frame.definition)
    return [
        key
        for name in assigned.lasting
        if not is_known(ev.store.get(key := frame.variables.get(name))) or name in assigned.stepped
    ]


def _for(ev: Evaluator, frame: Frame, node: ast.For, broke: object) -> None:
    def turn(item: Value) -> None:
        assign(ev, frame, node.target, item)
        _turn(ev, frame, node, broke)

    iterable = evaluate(ev, frame, node.iter)
    with ev.expecting(_changing(ev, frame, node)):
        iterating.each(ev, iterable, turn)
    execute(ev, frame, node.orelse)


def _while(ev: Evaluator, frame: Frame, node: ast.While, broke: object) -> None:
    test = node.test
    bound = test
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        bound = test.values[0]

    def turn(ended: object) -> None:
        with ev.expecting(()):
            ev.pass_only(decide(ev, frame, test), ended)
        _turn(ev, frame, node, broke)

    def unrolled(ended: object) -> None:
        """This ends by `DeadEnd` if the test has a fixed bound that is soon reached."""
        for _ in range(0 if isinstance(bound, ast.Constant) else ev.style.unrolled + 1):
            restore = ev.checkpoint()
            if not is_known(ev.truth(evaluate(ev, frame, bound))):
                return
            restore()
            departures = ev.departures
            turn(ended)
            if ev.departures > departures and not ev.style.eats_rows:
                return

    def run(ended: object) -> NoReturn:
        restore = ev.checkpoint()
        unrolled(ended)
        restore()
        with ev.expecting(_changing(ev, frame, node)):
            ev.loop(lambda: turn(ended), is_open=_need_not_end(frame))

    ev.scope(run)
    execute(ev, frame, node.orelse)


def _need_not_end(frame: Frame) -> bool:
    """Of verides's own `while` loops, only two leave their end to the model."""
    if frame.function in (iteration.counting, iteration.by_position):
        return True
    return not frame.function.__globals__.get("__name__", "").startswith("verides.")


def _match(ev: Evaluator, frame: Frame, node: ast.Match, done: object) -> None:
    subject = evaluate(ev, frame, node.subject)

    def attempt(case: ast.match_case, missed: object) -> NoReturn:
        patterns.bind(ev, frame, case.pattern, subject, missed)
        if case.guard:
            ev.pass_only(decide(ev, frame, case.guard), missed)
        execute(ev, frame, case.body)
        ev.leave(done)

    for case in node.cases:
        ev.scope(partial(attempt, case))


def _raise(ev: Evaluator, frame: Frame, error: ast.expr) -> NoReturn:
    """No handler reads an error, so its message is never needed."""
    kind = evaluate(ev, frame, error.func if isinstance(error, ast.Call) else error)
    contract: str | Exit | None = None
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        contract = Exit.UNMODELLED
    elif issubclass(kind, LimitError):
        contract = Exit.LIMIT
    elif issubclass(kind, Breach) and isinstance(error, ast.Call):
        contract = evaluate(ev, frame, error.args[0])
    # A message may itself fail, and these two raise ValueError for an overflow too.
    given = [*error.args, *error.keywords] if isinstance(error, ast.Call) else []
    is_plain = all(isinstance(each, ast.Constant) for each in given)
    is_vague = frame.function in (arithmetic.checked, arithmetic.whole)
    sure = kind if is_plain and not is_vague and kind in catching.SURE else None
    ev.fail(_wording(error, tuple(_known_words(ev, frame, error))), contract, sure)


def _known_words(ev: Evaluator, frame: Frame, error: ast.expr) -> Iterator[tuple[str, str]]:
    """What stands for `{name}` or `{type(name).__name__}` in a message. It compiles no code."""
    for name in _names_in(error):
        value = ev.store.get(frame.variables.get(name), UNBOUND)
        if type(value) is str:
            yield name, value
        if isinstance(value, Compound) or (is_known(value) and value is not UNBOUND):
            yield f"type({name}).__name__", kind_of(value).__name__


@lru_cache(maxsize=1024)
def _names_in(error: ast.expr) -> tuple[str, ...]:
    return tuple(node.id for node in ast.walk(error) if isinstance(node, ast.Name))


@lru_cache(maxsize=1024)
def _wording(error: ast.expr, known: tuple[tuple[str, str], ...]) -> str:
    return ast.unparse(_Filled(dict(known)).visit(copy.deepcopy(error)))


class _Filled(ast.NodeTransformer):
    """Leaves the words of an f-string, with `…` for what only a run could tell."""

    def __init__(self, known: dict[str, str]) -> None:
        self.known = known

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.Constant:
        return ast.Constant("".join(map(self._word, node.values)).removesuffix(", not …"))

    def _word(self, part: ast.expr) -> str:
        if isinstance(part, ast.FormattedValue):
            return self.known.get(ast.unparse(part.value), "…")
        return str(part.value) if isinstance(part, ast.Constant) else "…"
