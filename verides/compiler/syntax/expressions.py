"""Expressions."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from typing import TYPE_CHECKING

from verides.compiler.errors import DeadEnd, Unsupported
from verides.compiler.flow.junctions import Path
from verides.compiler.flow.symbolic import Lazy, OneOf, Value, compound, is_known, kind_of, parts_of
from verides.compiler.ir import BOOL, Var
from verides.compiler.prelude import containers
from verides.compiler.syntax import frames
from verides.compiler.syntax.frames import Frame
from verides.compiler.values import comparisons, iterating, operators, sequences
from verides.compiler.values.classes import MAPPINGS

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

BINARY: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.MatMult: "matmul"},
}
_UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_COMPARISONS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


def evaluate(ev: Evaluator, frame: Frame, node: ast.expr) -> Value:
    ev.reach(frame, node)
    if type(node) is ast.Name:  # These five are most of any program, and `match` is slow.
        return frames.load(ev, frame, node.id)
    if type(node) is ast.Attribute:
        return ev.attribute(evaluate(ev, frame, node.value), frames.mangled(frame, node.attr))
    if type(node) is ast.Call:
        return _call(ev, frame, node)
    if type(node) is ast.Compare:
        return _chain(ev, frame, evaluate(ev, frame, node.left), node.ops, node.comparators)
    return node.value if type(node) is ast.Constant else _compound(ev, frame, node)


def _compound(ev: Evaluator, frame: Frame, node: ast.expr) -> Value:
    def of(inner: ast.expr | None) -> Value:
        return None if inner is None else evaluate(ev, frame, inner)

    match node:
        case ast.BinOp() | ast.Tuple() if splice := _splice(node):
            return _spliced(ev, frame, isinstance(node, ast.Tuple), *splice)
        case ast.Tuple(items):
            return _items(ev, frame, items)
        case ast.BinOp(left, op, right):
            return operators.binary(ev, BINARY[type(op)], of(left), of(right))
        case ast.UnaryOp(ast.Not(), operand):
            return ev.compute("not", ev.truth(of(operand)))
        case ast.UnaryOp(op, operand):
            return operators.unary(ev, _UNARY[type(op)], of(operand))
        case ast.BoolOp(op, values):
            return _short_circuit(ev, frame, isinstance(op, ast.And), values)
        case ast.IfExp(test, then, otherwise):
            yes, no = decide(ev, frame, test)
            return ev.join(ev.follow(yes, lambda: of(then)) + ev.follow(no, lambda: of(otherwise)))
        case ast.Subscript(owner, ast.Slice(start, stop, step)):
            return operators.sliced(ev, of(owner), of(start), of(stop), of(step))
        case ast.Subscript(owner, index):
            return operators.subscript(ev, of(owner), of(index))
        case ast.List(items):
            return ev.allocate(list, _items(ev, frame, items))
        case ast.Set(items):
            return ev.call(set, _items(ev, frame, items))
        case ast.Dict(keys, values):
            made = ev.allocate(dict, ())
            for key, entry in zip(keys, values, strict=True):
                pairs = of(entry) if key is None else ev.tuple_of(ev.tuple_of(of(key), of(entry)))
                ev.call(containers.Dict.update, made, pairs)
            return made
        case ast.GeneratorExp(item, clauses):
            return _generator(ev, frame, item, clauses)
        case ast.ListComp(item, clauses) | ast.SetComp(item, clauses):
            maker = list if isinstance(node, ast.ListComp) else set
            return ev.call(maker, _generator(ev, frame, item, clauses))
        case ast.DictComp(key, entry, clauses):
            pair = ast.copy_location(ast.Tuple([key, entry], ast.Load()), node)
            pairs = _generator(ev, frame, pair, clauses)
            if _has_distinct_keys(key, clauses, ev.held(pairs.source)):
                return ev.allocate(dict, iterating.collected(ev, pairs))
            return ev.call(dict, pairs)
        case ast.Lambda():
            return ev.define(frame, node)
        case ast.NamedExpr(target, source):
            frames.store(ev, frame, target.id, result := of(source))
            return result
        case ast.JoinedStr(pieces):
            return reduce(partial(_joined, ev), [of(piece) for piece in pieces], "")
        case ast.FormattedValue(source, conversion, spec):
            subject, how = of(source), of(spec) or ""
            if not is_known(how):
                raise Unsupported("a format that varies")
            return operators.formatted(ev, subject, _CONVERSIONS.get(conversion), how)
        case ast.Yield(source) if frame.yields:
            frame.yields(of(source))
            return None
        case ast.YieldFrom(source) if frame.yields:
            iterating.each(ev, of(source), frame.yields)
            return None
    raise Unsupported(f"`{ast.unparse(node)}`")


def decide(ev: Evaluator, frame: Frame, node: ast.expr) -> tuple[list[Path], list[Path]]:
    """The paths on which a test holds, and those on which it does not."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yes, no = decide(ev, frame, node.operand)
        return no, yes
    if not isinstance(node, ast.BoolOp):
        try:
            return ev.split(ev.truth(evaluate(ev, frame, node)))
        except DeadEnd:
            return [], []
    is_and = isinstance(node.op, ast.And)
    going, settled = [ev.here()], []
    for operand in node.values:
        if going:
            ev.meet(going)
            yes, no = decide(ev, frame, operand)
            going = yes if is_and else no
            settled += no if is_and else yes
    return (going, settled) if is_and else (settled, going)


def _short_circuit(ev: Evaluator, frame: Frame, is_and: bool, nodes: Sequence[ast.expr]) -> Value:
    def run(done: object) -> Value:
        for node in nodes[:-1]:
            value = evaluate(ev, frame, node)
            goes_on = ev.truth(value) if is_and else ev.compute("not", ev.truth(value))
            result = not is_and if isinstance(value, Var) and value.type is BOOL else value
            ev.leave_unless(goes_on, done, result)
        return evaluate(ev, frame, nodes[-1])

    return ev.scope(run)


def _chain(
    ev: Evaluator, frame: Frame, left: Value, ops: Sequence[ast.cmpop], nodes: Sequence[ast.expr]
) -> Value:
    right = evaluate(ev, frame, nodes[0])
    result = _compared(ev, ops[0], left, right)
    if len(ops) == 1:
        return result
    rest = ops[1:], nodes[1:]
    failed = False if isinstance(result, Var) and result.type is BOOL else result
    return ev.either(ev.truth(result), lambda: _chain(ev, frame, right, *rest), lambda: failed)


def _compared(ev: Evaluator, op: ast.cmpop, a: Value, b: Value) -> Value:
    if name := _COMPARISONS.get(type(op)):
        return comparisons.compared(ev, name, a, b)
    if isinstance(op, ast.Is | ast.IsNot):
        result = comparisons.identical(ev, a, b)
    else:
        result = comparisons.contains(ev, b, a)
    return ev.compute("not", result) if isinstance(op, ast.IsNot | ast.NotIn) else result


def _items(ev: Evaluator, frame: Frame, nodes: Sequence[ast.expr]) -> Value:
    if ast.Starred not in map(type, nodes):
        return compound(tuple, [evaluate(ev, frame, node) for node in nodes])
    items: Value = ()
    for node in nodes:
        if isinstance(node, ast.Starred):
            more = iterating.collected(ev, evaluate(ev, frame, node.value))
        else:
            more = ev.tuple_of(evaluate(ev, frame, node))
        items = sequences.concatenated(ev, items, more)
    return items


def _call(ev: Evaluator, frame: Frame, node: ast.Call) -> Value:
    function = evaluate(ev, frame, node.func)
    if ast.Starred in map(type, node.args):
        args = sequences.fixed(_items(ev, frame, node.args), "`*` on a tuple")
    else:
        args = tuple([evaluate(ev, frame, arg) for arg in node.args])
    if function is super and not args:
        args = frames.implied_by_super(ev, frame)
    named: list[Value] = []
    for keyword in node.keywords:
        value = evaluate(ev, frame, keyword.value)
        if keyword.arg is None:
            named += map(parts_of, ev.spread(ev.call(ev.attribute(value, "items"))))
        else:
            named.append((keyword.arg, value))
    ev.reach(frame, node)
    return _call_with(ev, function, args, named) if named else ev.call(function, *args)


def _call_with(
    ev: Evaluator, function: Value, args: Sequence[Value], pairs: list[tuple[Value, Value]]
) -> Value:
    """Make the call once for each name that a keyword may have."""
    for at, (name, _) in enumerate(pairs):
        if isinstance(name, OneOf):
            return ev.cases(name, partial(_call_naming, ev, function, args, pairs, at))
        if not isinstance(name, str):
            raise Unsupported("`**` with names built from numbers", "use a tuple and an index")
    named = dict(pairs)
    ev.require(len(named) == len(pairs), "TypeError: two values for one argument")
    return ev.call(function, *args, **named)


def _call_naming(
    ev: Evaluator, function: Value, args: Sequence[Value], pairs: list[Value], at: int, name: Value
) -> Value:
    return _call_with(ev, function, args, [*pairs[:at], (name, pairs[at][1]), *pairs[at + 1 :]])


def _generator(
    ev: Evaluator, outer: Frame, item: ast.expr, clauses: Sequence[ast.comprehension]
) -> Lazy:
    targets = [n for clause in clauses for n in ast.walk(clause.target) if isinstance(n, ast.Name)]
    frame, source = outer.nested(name.id for name in targets), object()
    ev.store[source] = evaluate(ev, outer, clauses[0].iter)

    def walk(depth: int, body: iterating.Body) -> None:
        if depth == len(clauses):
            body(evaluate(ev, frame, item))
            return
        clause = clauses[depth]

        def turn(value: Value, skipped: object) -> None:
            ev.assign(frame, clause.target, value)
            for test in clause.ifs:
                ev.pass_only(decide(ev, frame, test), skipped)
            walk(depth + 1, body)

        iterable = evaluate(ev, frame, clause.iter) if depth else ev.held(source)
        iterating.each(ev, iterable, lambda value: ev.scope(lambda label: turn(value, label)))

    lazy = iterating.generator(ev, lambda body: walk(0, body), source)
    outer.generators[lazy] = [lazy, source, *(frame.variables[name.id] for name in targets)]
    return lazy


def _has_distinct_keys(key: ast.expr, clauses: Sequence[ast.comprehension], source: Value) -> bool:
    """Whether a dict comprehension takes its keys from another dict, and so needs no search."""
    if len(clauses) > 1 or isinstance(source, OneOf) or not isinstance(key, ast.Name):
        return False
    target, kind = clauses[0].target, kind_of(source)
    if sum(isinstance(n, ast.Name) and n.id == key.id for n in ast.walk(target)) != 1:
        return False
    if kind is containers.ITEMS and isinstance(target, ast.Tuple) and target.elts:
        target = target.elts[0]
    elif kind not in (*MAPPINGS, containers.KEYS, range):
        return False
    return isinstance(target, ast.Name) and target.id == key.id


def _joined(ev: Evaluator, start: Value, piece: Value) -> Value:
    return ev.cases(start, lambda a: ev.cases(piece, lambda b: operators.text([a, b])))


def _spliced(
    ev: Evaluator, frame: Frame, is_starred: bool, items: ast.expr, index: ast.expr, item: ast.expr
) -> Value:
    whole, position = evaluate(ev, frame, items), evaluate(ev, frame, index)
    with ev.changing_nothing("a change to a variable between two slices", "make it a statement"):
        new = evaluate(ev, frame, item)
    if is_starred:
        whole = iterating.collected(ev, operators.sliced(ev, whole, None, None, None))
    return operators.spliced(ev, whole, position, new)


@lru_cache(maxsize=4096)
def _splice(node: ast.expr) -> tuple[ast.expr, ast.expr, ast.expr] | None:
    """The tuple, position and item of `t[:i] + (x,) + t[i + 1:]` or `(*t[:i], x, *t[i + 1:])`."""
    match node:
        case ast.BinOp(ast.BinOp(head, ast.Add(), ast.Tuple([new])), ast.Add(), tail):
            pass
        case ast.Tuple([ast.Starred(head), new, ast.Starred(tail)]):
            pass
        case _:
            return None
    match head, tail:
        case (
            ast.Subscript(items, ast.Slice(None, ast.expr() as position, None)),
            ast.Subscript(
                again, ast.Slice(ast.BinOp(after, ast.Add(), ast.Constant(int(1))), None, None)
            ),
        ) if (ast.dump(items), ast.dump(position)) == (ast.dump(again), ast.dump(after)):
            changing = any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(head))
            if not changing and not isinstance(new, ast.Starred):
                return items, position, new
    return None
