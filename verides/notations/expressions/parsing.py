"""From text to a term. Python's parser finds the tree, and only what is named here is taken."""

from __future__ import annotations

import ast
import inspect
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

from verides.files.inputs import DEEPEST_EXPRESSION, LONGEST_EXPRESSION
from verides.kernel.distributions import Exponential
from verides.kernel.spelling import hint
from verides.notations.expressions import terms
from verides.notations.expressions.folding import folded, vetted
from verides.notations.expressions.terms import ExpressionError, Term, known, varying
from verides.notations.expressions.vocabulary import DISTRIBUTIONS, Vocabulary

_SOME_LAW = Exponential(mean=1)
_ARITHMETIC: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: pow,
    ast.USub: operator.neg,
    ast.UAdd: lambda x: +x,
}
_COMPARISONS: Mapping[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_BOUNDS: Mapping[str, Callable[..., Any]] = {
    "clipped": lambda law, *, low=None, high=None: law.clipped(low=low, high=high),
    "truncated": lambda law, *, low=None, high=None: law.truncated(low=low, high=high),
}
_SPELLINGS = {
    **{"&&": "and", "||": "or", "^": "**", "&": "and", "|": "or", "<>": "!=", "=<": "<="},
    **{"=>": ">=", " AND ": "and", " OR ": "or", "NOT ": "not", "lambda": "the value alone"},
    **{"\u2264": "<=", "\u2265": ">=", "\u2260": "!=", "\u221e": "inf", "\u00f7": "/"},
    **dict.fromkeys("\u00d7\u00b7", "*"),
    **dict.fromkeys("\u2212\u2013\u2014", "-"),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "a straight quote"),
}
DECIMALS = "Decimals take a point, and thousands no separator"
_MENDS = {
    r"[^\S \t\n]": "It has a no-break space or the like: type a plain one",
    r"(^|[=<>*/+-])\s*\d+,\d": DECIMALS,
    r"^[\d. ]+%$": "Write a percentage as a fraction",
    r"^[\d.]+( ?[^\W\d]+|:[\d:]+)$": "A time is a plain number, in the model's own unit",
    r"!(?!=)": "Write not for !",
    r"\w = ": "To compare, write ==",
}


def parse(text: str, names: Vocabulary | None = None) -> Term:
    """What does not vary is worked out at once."""
    if len(text) > LONGEST_EXPRESSION:
        raise ExpressionError(f"the expression has over {LONGEST_EXPRESSION:,} characters")
    if "#" in text and "\n" in text.strip():
        raise ExpressionError("an expression of several lines cannot hold a # comment")
    if not text.strip():
        raise ExpressionError("the expression is empty")
    line = " ".join(text.strip().splitlines())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(line, mode="eval").body
    except (SyntaxError, ValueError) as error:
        reason = re.split("[.;] ", str(getattr(error, "msg", error)))[0]
        raise ExpressionError(f"this is not an expression ({reason}){likely_mend(line)}") from None
    except (RecursionError, MemoryError):
        raise ExpressionError("the expression is nested too deeply") from None
    if _is_too_deep(tree):
        raise ExpressionError("the expression is nested too deeply. For a long sum, use sum([...])")
    if has_decimal_comma(tree, line):
        raise ExpressionError(f"`{line:.60}` would be a list. {DECIMALS}. A list takes [ ]")
    return _Reader(names or Vocabulary()).term(tree)


def constant(text: str) -> Any:
    """The value of an expression that uses only the built-in names."""
    return parse(text).value


def likely_mend(text: str) -> str:
    """For text that cannot be read."""
    mends = [
        *(
            f"Write {right} for {wrong.strip()}"
            for wrong, right in _SPELLINGS.items()
            if wrong in text
        ),
        *(mend for pattern, mend in _MENDS.items() if re.search(pattern, text)),
    ]
    return f". {mends[0]}" if mends else ""


def has_decimal_comma(tree: ast.expr, line: str) -> bool:
    """To Python `x <= 2,5` is a pair, and so always true."""
    if not isinstance(tree, ast.Tuple):
        return False
    text, ends = line.encode(), [item.end_col_offset or 0 for item in tree.elts]  # In bytes.
    is_bare = bool(ends) and ends[-1] == tree.end_col_offset
    return is_bare and any(re.fullmatch(rb"\d,\d", text[end - 1 : end + 2]) for end in ends)


def _is_too_deep(node: ast.AST, room: int = DEEPEST_EXPRESSION) -> bool:
    """Each link of a chain of `and` or `<` nests too."""
    inner = list(ast.iter_child_nodes(node))
    room -= len(inner) // 2 if isinstance(node, ast.BoolOp | ast.Compare) else 1
    return room < 0 or any(_is_too_deep(child, room) for child in inner)


def _dotted(node: ast.expr) -> str | None:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name) if before := _dotted(owner):
            return f"{before}.{name}"
    return None


def _called(
    function: Callable[..., Any],
    arguments: Sequence[Term],
    named: Mapping[str, Term] | None = None,
    examples: Sequence[Any] = (),
) -> Term:
    named = named or {}
    if all(term.is_constant for term in (*arguments, *named.values())):
        values = {name: term.value for name, term in named.items()}
        return known(folded(function, [term.value for term in arguments], values))
    return varying(terms.applied(function, arguments, named), *examples)


def _items(whole: Any, index: Term) -> Iterator[Any]:
    """What indexing this example can give."""
    if isinstance(whole, tuple | dict) and index.is_constant:
        yield folded(operator.getitem, [whole, index.value], {})
    elif isinstance(whole, tuple | dict):
        yield from whole.values() if isinstance(whole, dict) else whole


class _Reader:
    def __init__(self, names: Vocabulary) -> None:
        self.names = names

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(bool() | int() | float() | str() | None as value):
                return known(vetted(value))
            case ast.Name() | ast.Attribute() if name := _dotted(node):
                return self.names.value(name.removeprefix("math."))
            case ast.Tuple(items) | ast.List(items):
                return _within_limits(terms.tupled(map(self.term, items)))
            case ast.Set(items):
                return known(folded(frozenset, [tuple(map(self.key, items))], {}))
            case ast.Dict(keys, values) if None not in keys:
                return self.mapping([key for key in keys if key], values)
            case ast.UnaryOp(ast.Not(), operand):
                return _called(lambda x: not x, [self.plain(operand)])
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return _called(_ARITHMETIC[type(sign)], [self.operand(operand)])
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _called(_ARITHMETIC[type(sign)], [self.operand(left), self.operand(right)])
            case ast.BoolOp(word, [*tests, last]):
                join = terms.both if isinstance(word, ast.And) else terms.either
                return reduce(join, [*map(self.plain, tests), self.term(last)])
            case ast.Compare(left, signs, others):
                pairs = pairwise(map(self.plain, [left, *others]))
                return reduce(terms.both, map(_compared, signs, pairs))
            case ast.IfExp(test, then, otherwise):
                return self.choice(self.plain(test), then, otherwise)
            case ast.Subscript(whole, ast.Slice(low, high, None)):
                ends = [self.plain(end) if end else known(None) for end in (low, high)]
                return _called(lambda items, i, j: items[i:j], [self.plain(whole), *ends])
            case ast.Subscript(whole, index) if not isinstance(index, ast.Slice):
                return self.item(self.plain(whole), self.plain(index))
            case ast.Call() if all(keyword.arg for keyword in node.keywords):
                return self.call(node)
        text = ast.unparse(node)
        raise ExpressionError(f"`{text}` is not part of the expression language{likely_mend(text)}")

    def plain(self, node: ast.expr) -> Term:
        """A value that is used, where a distribution would count as true or fail in the run."""
        term = self.term(node)
        if term.may_be_random:
            raise ExpressionError(
                f"`{ast.unparse(node)}` is a distribution, which can only be the result of an "
                "expression. To compute with a draw, put it in an attribute or a variable first"
            )
        return term

    def operand(self, node: ast.expr) -> Term:
        term = self.plain(node)
        if any(isinstance(example, str) for example in term.examples):
            raise ExpressionError(f"`{ast.unparse(node)}` is text, so it takes no arithmetic")
        return term

    def key(self, node: ast.expr) -> Any:
        term = self.plain(node)
        if not term.is_constant:
            raise ExpressionError(f"`{ast.unparse(node)}` varies, so it cannot be a key")
        folded(hash, [term.value], {})
        return term.value

    def mapping(self, keys: Sequence[ast.expr], values: Sequence[ast.expr]) -> Term:
        items = dict(zip(map(self.key, keys), map(self.term, values), strict=True))
        if len(items) < len(keys):
            raise ExpressionError("a key is given twice")
        return _within_limits(terms.mapped(items))

    def choice(self, test: Term, then: ast.expr, otherwise: ast.expr) -> Term:
        """With a constant test the other branch is not read: it may well divide by zero."""
        if test.is_constant:
            return self.term(then if test.value else otherwise)
        return terms.chosen(test, self.term(then), self.term(otherwise))

    def item(self, whole: Term, index: Term) -> Term:
        examples = [item for example in whole.examples for item in _items(example, index)]
        return _called(operator.getitem, [whole, index], examples=examples)

    def call(self, node: ast.Call) -> Term:
        name = (_dotted(node.func) or "").removeprefix("vd.").removeprefix("math.")
        if name in self.names.lookups:
            return self.names.lookups[name](self.subject(name, node))
        if len({keyword.arg for keyword in node.keywords}) < len(node.keywords):
            raise ExpressionError("a keyword is given twice")
        is_bound = isinstance(node.func, ast.Attribute) and node.func.attr in _BOUNDS
        if not is_bound:  # An unknown function explains more than its arguments would.
            function = self.names.function(name or ast.unparse(node.func))
        named = {
            str(each.arg): (self.term if each.arg == "then" else self.plain)(each.value)
            for each in node.keywords
        }
        arguments = [self.plain(argument) for argument in node.args]
        if is_bound and isinstance(node.func, ast.Attribute):
            law, bound = self.term(node.func.value), _BOUNDS[node.func.attr]
            if arguments or not law.may_be_random or not named.keys() <= {"low", "high"}:
                raise ExpressionError(f"write DISTRIBUTION.{node.func.attr}(low=..., high=...)")
            return _called(bound, [law], named, [_SOME_LAW])
        if name in DISTRIBUTIONS:
            _vet_keywords(name, arguments, named)
            return _called(function, (), named, [_SOME_LAW])
        mend = ". Did you mean `Exponential`?" * (name == "exp")
        if named or not 0 < len(arguments) <= _most_arguments(name):
            raise ExpressionError(f"`{ast.unparse(node)}` has the wrong arguments for {name}{mend}")
        return _called(function, arguments)

    def subject(self, function: str, call: ast.Call) -> str:
        match call:
            case ast.Call(args=[ast.Constant(str(name))], keywords=[]):
                return name
            case ast.Call(args=[argument], keywords=[]) if dotted := _dotted(argument):
                return dotted
        raise ExpressionError(f"{function} takes one name, as in {function}(NAME)")


def _most_arguments(function: str) -> int:
    return {"min": 1000, "max": 1000, "round": 2, "log": 2}.get(function, 1)


def _within_limits(term: Term) -> Term:
    vetted(term.examples[0])
    return term


def _compared(sign: ast.cmpop, pair: tuple[Term, Term]) -> Term:
    if isinstance(sign, ast.Is | ast.IsNot):
        if not (pair[1].is_constant and pair[1].value is None):
            raise ExpressionError("`is` goes only with None. Write == or !=")
        sign = ast.Eq() if isinstance(sign, ast.Is) else ast.NotEq()
    return _called(_COMPARISONS[type(sign)], pair)


def _vet_keywords(name: str, arguments: Sequence[Term], named: Mapping[str, Term]) -> None:
    _, *parameters = inspect.signature(vars(DISTRIBUTIONS[name])["__init__"]).parameters.values()
    keywords = [parameter.name for parameter in parameters]
    takes = f"{name} takes its parameters by name: {', '.join(f'{each}=' for each in keywords)}"
    for keyword in named:
        if keyword not in keywords:
            raise ExpressionError(f"{name} has no `{keyword}`.{hint(keyword, keywords)} {takes}")
    if arguments or not named:
        raise ExpressionError(takes)
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in named:
            raise ExpressionError(f"{name} needs {parameter.name}=")
