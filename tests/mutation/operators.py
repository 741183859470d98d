"""The mutants of a source file: one small change each, made in its syntax tree."""

import ast
import copy
from hashlib import blake2b
from typing import NamedTuple

SWAPS = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.And: ast.Or, ast.Or: ast.And,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult,
    ast.LShift: ast.RShift, ast.RShift: ast.LShift, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd,
}  # fmt: skip
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


class Mutant(NamedTuple):
    file: str
    unit: ast.stmt
    """The function, or the statement outside any function, that holds it."""
    owner: ast.ClassDef | None
    path: tuple
    """The (field, index) steps from the unit to the node that is replaced."""
    new: ast.AST
    lines: range
    """Of the statement in a function's body. Empty for what is evaluated on import."""
    key: str
    """The same for as long as the unit's text is."""

    def __str__(self):
        old = node_at(self.unit, self.path)
        return f"{self.file}:{old.lineno}: {_short(old)}  =>  {_short(self.new)}"

    def applied(self):
        """A copy of the unit with the change made."""
        unit = copy.deepcopy(self.unit)
        parent, (field, index) = node_at(unit, self.path[:-1]), self.path[-1]
        new = ast.copy_location(self.new, node_at(unit, self.path))
        if index is None:
            setattr(parent, field, new)
        else:
            getattr(parent, field)[index] = new
        return ast.fix_missing_locations(unit)


def _short(node):
    text = ast.unparse(node)
    return text if len(text) <= 70 else f"{text[:40]}…{text[-29:]}"


def node_at(node, path):
    for field, index in path:
        node = getattr(node, field) if index is None else getattr(node, field)[index]
    return node


def units(tree):
    for statement in tree.body:
        if isinstance(statement, ast.ClassDef):
            yield from ((inner, statement) for inner in statement.body)
        yield statement, None


def mutants(file, tree):
    for unit, owner in units(tree):
        text = f"{file} {owner and owner.name} {ast.unparse(unit)}"
        digest = blake2b(text.encode(), digest_size=8).hexdigest()
        for number, (path, new, lines) in enumerate(_within(unit, (), range(0))):
            yield Mutant(file, unit, owner, path, new, lines, f"{digest} {number}")


def _within(node, path, lines):
    for field, value in ast.iter_fields(node):
        is_unit = isinstance(node, ast.ClassDef) and field == "body" and not path
        if is_unit or field in ("annotation", "returns"):
            continue
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if not isinstance(child, ast.AST):
                continue
            here, span = (*path, (field, index)), lines
            if isinstance(child, ast.stmt) and (lines or isinstance(node, ast.FunctionDef)):
                last = child.test if isinstance(child, ast.If | ast.While) else child
                span = range(child.lineno, last.end_lineno + 1)
            if field in ("test", "ifs") and not _is_negated_anyway(child):
                yield here, ast.UnaryOp(ast.Not(), child), span
            yield from ((here, new, span) for new in _changed(child))
            yield from _within(child, here, span)


def _is_negated_anyway(test):
    match test:
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.Eq() | ast.NotEq()]):
            return True
        case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            return True
    return False


def _changed(node):
    match node:
        case ast.Compare(left, ops, rest):
            for at, op in enumerate(ops):
                yield ast.Compare(left, [*ops[:at], SWAPS[type(op)](), *ops[at + 1 :]], rest)
        case ast.BinOp(left, op, right) if type(op) in SWAPS:
            yield ast.BinOp(left, SWAPS[type(op)](), right)
        case ast.BoolOp(op, values):
            yield ast.BoolOp(SWAPS[type(op)](), values)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1 if value + 1 != value else value * 2)
        case ast.Name(name, ast.Load()) if name in OPPOSITES:
            yield ast.Name(OPPOSITES[name], ast.Load())
        case ast.Return(ast.Constant(None) | None):
            yield ast.Pass()
        case ast.Return():
            yield ast.Return(ast.Constant(None))
        case ast.AugAssign(target, op, value):
            yield ast.AugAssign(target, SWAPS[type(op)](), value)
            yield ast.Pass()
        case ast.Raise() | ast.Break() | ast.Continue() | ast.Expr(ast.Call()):
            yield ast.Pass()
        case ast.Expr(ast.Yield() | ast.YieldFrom()):
            yield ast.Expr(ast.YieldFrom(ast.Tuple([], ast.Load())))
        case ast.Assign([ast.Attribute() | ast.Subscript() | ast.Tuple([ast.Attribute(), *_]), *_]):
            yield ast.Pass()
