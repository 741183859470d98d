"""Formulas over booleans, integers and exact reals: shared, and simplified as they are built.

Two terms that are spelt alike are one object, so `is` tells what a step leaves unchanged.
"""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from attrs import frozen

Number: TypeAlias = int | Fraction
Range: TypeAlias = tuple[Number | None, Number | None]


class Sort(enum.StrEnum):
    BOOL = "Bool"
    INT = "Int"
    REAL = "Real"


BOOL, INT, REAL = Sort.BOOL, Sort.INT, Sort.REAL
_serials = itertools.count()
_shared: WeakValueDictionary[object, Term] = WeakValueDictionary()


class Term:
    """What `data` holds depends on `op`.

    const: the value.  var: a name.  sum: the coefficients of `args`, and a constant.
    le, eq: the number that `args[0]` is compared with.  apply: a `Symbol`.
    ite, not, and, or: nothing.  A number always lies between `low` and `high`.
    """

    __slots__ = ("__weakref__", "args", "data", "free", "high", "low", "op", "serial", "sort")

    def __init__(self, op: str, sort: Sort, args: tuple[Term, ...], data: Any, span: Range) -> None:
        self.op, self.sort, self.args, self.data = op, sort, args, data
        self.low, self.high = span
        self.serial = next(_serials)
        self.free: frozenset[Term] | None = None

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value: compare it with TRUE or FALSE")

    def __add__(self, other: Term | Number) -> Term:
        return linear(((1, self), (1, _term(other))))

    def __sub__(self, other: Term | Number) -> Term:
        return linear(((1, self), (-1, _term(other))))

    def __mul__(self, factor: Number) -> Term:
        return linear(((factor, self),))

    def __neg__(self) -> Term:
        return self * -1

    def __le__(self, other: Term | Number) -> Term:
        return _compare("le", self - other)

    def __ge__(self, other: Term | Number) -> Term:
        return _term(other) <= self

    def __lt__(self, other: Term | Number) -> Term:
        return ~(self >= other)

    def __gt__(self, other: Term | Number) -> Term:
        return ~(self <= other)

    def __invert__(self) -> Term:
        if self.op == "const":
            return truth(not self.data)
        return self.args[0] if self.op == "not" else _make("not", BOOL, (self,))

    def __and__(self, other: Term) -> Term:
        return all_of((self, other))

    def __or__(self, other: Term) -> Term:
        return any_of((self, other))


@frozen(eq=False)
class Symbol:
    """A function of which the solver knows only `lemmas`, unless SMT-LIB has it built in."""

    name: str
    build: Callable[..., Term]
    """Applies it to other arguments."""
    lemmas: Callable[..., Iterable[Term]] = lambda *_: ()
    """What is true of a result, given that and the arguments."""
    built_in: bool = False


def _make(
    op: str, sort: Sort, args: tuple[Term, ...], data: Any = None, span: Range = (None, None)
) -> Term:
    key = op, sort, args, data
    term = _shared.get(key)
    if term is None:
        term = _shared[key] = Term(op, sort, args, data, span)
    return term


TRUE, FALSE = _make("const", BOOL, (), True), _make("const", BOOL, (), False)


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def size(value: Number) -> Number:
    return value if value >= 0 else -value


def _plain(value: Number) -> Number:
    return value if type(value) is int or value.denominator != 1 else value.numerator


def number(value: Number, sort: Sort = INT) -> Term:
    value = _plain(value)
    return _make("const", sort if type(value) is int else REAL, (), value, (value, value))


ZERO, ONE = number(0), number(1)


def _term(value: Term | Number) -> Term:
    return value if isinstance(value, Term) else number(value)


def variable(name: str, sort: Sort, low: Number | None = None, high: Number | None = None) -> Term:
    return Term("var", sort, (), name, (low, high))


def apply(symbol: Symbol, sort: Sort, args: tuple[Term, ...], span: Range = (None, None)) -> Term:
    return _make("apply", sort, args, symbol, span)


def range_of(term: Term) -> Iterator[Term]:
    """Its range as formulas. A comparison would fold them to true."""
    if term.high is not None:
        yield _make("le", BOOL, (term,), term.high)
    if term.low is not None:
        yield _make("le", BOOL, (-term,), -term.low)


def summands(term: Term) -> tuple[list[tuple[Number, Term]], Number]:
    """The coefficients with their terms, and the constant."""
    if term.op == "sum":
        return list(zip(term.data[0], term.args, strict=True)), term.data[1]
    return ([], term.data) if term.op == "const" else ([(1, term)], 0)


def linear(parts: Iterable[tuple[Number, Term]], constant: Number = 0, sort: Sort = INT) -> Term:
    weights: dict[Term, Number] = {}
    for factor, term in parts:
        if term.sort is REAL or type(factor) is not int:
            sort = REAL
        if term.op == "sum":
            constant += factor * term.data[1]
            for weight, each in zip(term.data[0], term.args, strict=True):
                weights[each] = weights.get(each, 0) + factor * weight
        elif term.op == "const":
            constant += factor * term.data
        else:
            weights[term] = weights.get(term, 0) + factor
    args = tuple(sorted((t for t, w in weights.items() if w), key=lambda term: term.serial))
    if not args:
        return number(constant, sort)
    factors = tuple(_plain(weights[term]) for term in args)
    if factors == (1,) and not constant and args[0].sort is sort:
        return args[0]
    low: Number | None = constant
    high: Number | None = constant
    for factor, term in zip(factors, args, strict=True):
        least, most = (term.low, term.high) if factor > 0 else (term.high, term.low)
        low = None if low is None or least is None else low + factor * least
        high = None if high is None or most is None else high + factor * most
    return _make("sum", sort, args, (factors, _plain(constant)), (low, high))


def total(terms: Iterable[Term]) -> Term:
    return linear((1, term) for term in terms)


def _compare(op: str, difference: Term) -> Term:
    """`difference <= 0` or `difference == 0`, in a normal form."""
    low, high = difference.low, difference.high
    if (low is not None and low > 0) or (op == "eq" and high is not None and high < 0):
        return FALSE
    if high is not None and high <= 0 and (op == "le" or low == 0):
        return TRUE
    parts, constant = summands(difference)
    if len(parts) == 1 and is_choice(parts[0][1]):
        factor, choice = parts[0]
        return for_each_case(choice, lambda case: _compare(op, case * factor + constant))
    whole = all(term.sort is INT for _, term in parts)
    scale = size(parts[0][0])
    if whole:
        common = math.lcm(*(factor.denominator for factor, _ in parts))
        scale = math.gcd(*(int(factor * common) for factor, _ in parts))
        scale = scale if common == 1 else Fraction(scale, common)
    flipped = parts[0][0] < 0 and (whole or op == "eq")
    scale = -scale if flipped else scale
    side = linear((_ratio(factor, scale), term) for factor, term in parts)
    bound = _ratio(-constant, scale)
    if op == "eq":
        return FALSE if whole and type(bound) is not int else _make(op, BOOL, (side,), bound)
    if flipped:
        return ~_make(op, BOOL, (side,), math.ceil(bound) - 1)
    return _make(op, BOOL, (side,), math.floor(bound) if whole else bound)


def _ratio(a: Number, b: Number) -> Number:
    return _plain(a * b if b in (1, -1) else Fraction(a, b))


def is_choice(term: Term, depth: int = 6) -> bool:
    """Whether it picks among a few constants."""
    return (
        term.op == "ite"
        and depth > 0
        and all(case.op == "const" or is_choice(case, depth - 1) for case in term.args[1:])
    )


def for_each_case(choice: Term, function: Callable[[Term], Term]) -> Term:
    if choice.op != "ite":
        return function(choice)
    condition, then, otherwise = choice.args
    return ite(condition, for_each_case(then, function), for_each_case(otherwise, function))


def equal(a: Term, b: Term | Number) -> Term:
    if a.sort is BOOL and isinstance(b, Term):
        return TRUE if a is b else ite(a, b, ~b)
    return _compare("eq", a - b)


def _junction(op: str, terms: Iterable[Term], unit: Term) -> Term:
    kept: dict[Term, None] = {}
    for term in terms:
        if term is not unit:
            if term.op == "const":
                return term
            kept[term] = None
    if any(term.op == "not" and term.args[0] in kept for term in kept):
        return ~unit
    return _make(op, BOOL, tuple(kept)) if len(kept) > 1 else next(iter(kept), unit)


def all_of(terms: Iterable[Term]) -> Term:
    return _junction("and", terms, TRUE)


def any_of(terms: Iterable[Term]) -> Term:
    return _junction("or", terms, FALSE)


def implies(premise: Term, conclusion: Term) -> Term:
    return ~premise | conclusion


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if condition.op == "not":
        return ite(condition.args[0], otherwise, then)
    if then.op == "ite" and any(then.args[at] is otherwise for at in (1, 2)):
        inner, a, b = then.args
        inner, then = (inner, a) if b is otherwise else (~inner, b)
        return ite(all_of((*_parts(condition), *_parts(inner))), then, otherwise)
    if otherwise.op == "ite" and any(otherwise.args[at] is then for at in (1, 2)):
        inner, a, b = otherwise.args
        inner, otherwise = (inner, a) if b is then else (~inner, b)
        return ite(all_of((*_parts(~condition), *_parts(inner))), otherwise, then)
    if then.sort is BOOL:
        if then.op == "const" or then is condition:
            return ~condition & otherwise if then is FALSE else condition | otherwise
        if otherwise.op == "const" or otherwise is condition:
            return ~condition | then if otherwise is TRUE else condition & then
        return _make("ite", BOOL, (condition, then, otherwise))
    if then.sort is not otherwise.sort:
        return ite(condition, as_real(then), as_real(otherwise))
    low = None if then.low is None or otherwise.low is None else min(then.low, otherwise.low)
    high = None if then.high is None or otherwise.high is None else max(then.high, otherwise.high)
    return _make("ite", then.sort, (condition, then, otherwise), None, (low, high))


def _parts(formula: Term) -> tuple[Term, ...]:
    return formula.args if formula.op == "and" else (formula,)


def as_real(term: Term) -> Term:
    return linear(((1, term),), sort=REAL)


def indicator(condition: Term) -> Term:
    return ite(condition, ONE, ZERO)


def magnitude(term: Term) -> Term:
    return ite(term >= 0, term, -term)


def between(low: Term | Number, term: Term, high: Term | Number) -> Term:
    return (term >= low) & (term <= high)


def walk(roots: Iterable[Term], known: Container[Term] = ()) -> Iterator[Term]:
    """Each term under the roots once, after its arguments. It does not enter `known` terms."""
    seen: set[Term] = set()
    stack: list[tuple[Term | None, Iterator[Term]]] = [(None, iter(roots))]
    while stack:
        for term in stack[-1][1]:
            if term not in seen and term not in known:
                seen.add(term)
                if term.args:
                    stack.append((term, iter(term.args)))
                    break
                yield term
        else:
            if (finished := stack.pop()[0]) is not None:
                yield finished


def variables(*roots: Term) -> list[Term]:
    return [term for term in walk(roots) if term.op == "var"]


def mentioned(term: Term) -> frozenset[Term]:
    """Its variables, remembered."""
    if term.free is None:
        term.free = frozenset(variables(term))
    return term.free


def cases(term: Term) -> list[Term]:
    """The values among which nested conditionals pick."""
    found, stack = {term: None}, [term]
    while stack:
        if (top := stack.pop()).op == "ite":
            fresh = [case for case in top.args[1:] if case not in found]
            found.update(dict.fromkeys(fresh))
            stack += fresh
    return [case for case in found if case.op != "ite"]


def conjuncts(formula: Term) -> list[Term]:
    found, stack = [], [formula]
    while stack:
        top = stack.pop()
        if top.op == "and":
            stack += reversed(top.args)
        elif top.op == "not" and top.args[0].op == "or":
            stack += [~arg for arg in reversed(top.args[0].args)]
        elif top is not TRUE:
            found.append(top)
    return found


def substitute(root: Term, values: Mapping[Term, Term]) -> Term:
    done: dict[Term, Term] = {}
    for term in walk((root,), values):
        args = [values[arg] if arg in values else done[arg] for arg in term.args]
        same = all(new is old for new, old in zip(args, term.args, strict=True))
        done[term] = term if same else _rebuilt(term, args)
    return values[root] if root in values else done[root]


def _rebuilt(term: Term, args: list[Term]) -> Term:
    match term.op:
        case "sum":
            return linear(zip(term.data[0], args, strict=True), term.data[1], term.sort)
        case "le" | "eq":
            return _compare(term.op, args[0] - term.data)
        case "ite":
            return ite(*args)
        case "not":
            return ~args[0]
        case "and":
            return all_of(args)
        case "or":
            return any_of(args)
    symbol: Symbol = term.data
    return symbol.build(*args)
