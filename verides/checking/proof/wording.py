"""Facts and states in the model's own names, spelt as Python."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from verides.checking.proof import floats
from verides.checking.proof.conditions import Facts
from verides.checking.proof.domain import Point
from verides.checking.proof.horn import System
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    ONE,
    REAL,
    ZERO,
    Number,
    Term,
    conjuncts,
    size,
    summands,
    variables,
    walk,
)

_LARGEST_SPELT = 80
_MOST_SHOWN = 24
_VARIANT = re.compile(r"\((.+) as \w+\)")
_OPERATORS = {"div": "//", "floor_divide": "//", "mod": "%", "remainder": "%", "bit_and": "&"}
_OPERATORS |= {"product": "*", "exact_product": "*", "exact_quotient": "/", "shifted": "<<"}
_OPPOSITE = {"==": "!=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<=": ">=", ">": "<"}


class Wording:
    def __init__(self, system: System) -> None:
        self.system = system
        self.claims = {
            part: name for claim, name in system.claimed.items() for part in conjuncts(claim)
        }

    def invariant(self, facts: Facts) -> tuple[str, ...]:
        """Those of the state and its rows. A loop's speak of values that have no names."""
        lines = [self.fact(fact) for fact in facts[self.system.state]]
        for predicate, found in facts.items():
            if predicate.of_rows and found:
                said = (
                    "there is none"
                    if FALSE in found
                    else " and ".join(self._part(f) for f in found)
                )
                lines.append(f"{predicate.name}: {said}")
        return tuple(dict.fromkeys(lines))

    def fact(self, fact: Term) -> str:
        if _is_long(fact):
            return (
                f'what "{self.claims[fact]}" says'
                if fact in self.claims
                else "what an event requires"
            )
        return self.text(fact)

    def state(self, point: Point, about: Sequence[Term]) -> str:
        """All of a small state. Of a large one, the part that these terms mention."""
        hidden = (self.system.now, *self.system.keys)
        shown = [term for term in point if term not in hidden]
        if len(shown) > _MOST_SHOWN:
            near = set(variables(*about))
            shown = [term for term in shown if term in near][: 2 * _MOST_SHOWN] or shown[
                :_MOST_SHOWN
            ]
        shown = [term for term in shown if point[term] or not self._is_routine(term)]
        mentioned = variables(*about)
        shown = [term for term in shown if term in mentioned or term not in self.system.sums]
        fields = [term for term in shown if term in self.system.fields]
        return "\n".join(
            "  " + ", ".join(self._settings(line, point))
            for line in (fields, [term for term in shown if term not in self.system.fields])
            if line
        )

    def _is_routine(self, term: Term) -> bool:
        """Whether it goes without saying when it is zero."""
        return term in self.system.due or str(term.data).startswith("delayed_for_ever(")

    def _settings(self, terms: Iterable[Term], point: Point) -> Iterator[str]:
        """An optional number is shown as its value, and not as a tag and a number."""
        values = {str(term.data): self._value(term, point[term]) for term in terms}
        for name, value in values.items():
            variant = _VARIANT.fullmatch(name)
            if not (variant and variant[1] in values):
                yield f"{name} = {values.get(f'({name} as {value})', value)}"

    def text(self, term: Term) -> str:
        match term.op:
            case "const":
                return self._value(term, term.data)
            case "var":
                return str(term.data)
            case "sum":
                return self._sum(*summands(term))
            case "le" | "eq":
                return self._comparison(term, negated=False)
            case "not" if term.args[0].op in ("le", "eq"):
                return self._comparison(term.args[0], negated=True)
            case "not" if term.args[0].op in ("and", "or"):
                word = " or " if term.args[0].op == "and" else " and "
                return word.join(self._part(~arg) for arg in term.args[0].args)
            case "not":
                return f"not {self._part(term.args[0])}"
            case "and" | "or":
                return f" {term.op} ".join(map(self._part, term.args))
            case "ite" if term.args[1] is ONE and term.args[2] is ZERO:
                return f"int({self.text(term.args[0])})"
            case "ite":
                condition, then, otherwise = map(self._part, term.args)
                return f"({then} if {condition} else {otherwise})"
        if term.data.name in _OPERATORS:
            operands = (f"({self.text(a)})" if a.op == "sum" else self.text(a) for a in term.args)
            return f"({f' {_OPERATORS[term.data.name]} '.join(operands)})"
        name = term.data.name.replace("math_numpy_", "np.").replace("math_", "math.")
        return f"{name}({', '.join(map(self.text, term.args))})"

    def _part(self, term: Term) -> str:
        inner = term.args[0] if term.op == "not" else term
        return f"({self.text(term)})" if inner.op in ("and", "or") else self.text(term)

    def _comparison(self, atom: Term, negated: bool) -> str:
        sign, bound = "==" if atom.op == "eq" else "<=", atom.data
        sign = _OPPOSITE[sign] if negated else sign
        side = atom.args[0]
        if side in self.system.tags and bound in self.system.tags[side] and atom.op == "eq":
            return f"{side.data} {'is not' if negated else 'is'} {self.system.tags[side][bound]}"
        if sign == ">" and side.sort is not REAL and bound:
            sign, bound = ">=", bound + 1
        parts, _ = summands(side)
        if 0 < (least := min(size(k) for k, _ in parts)) < 1:
            parts = [(_plain(k / least), term) for k, term in parts]
            bound = _plain(bound / least)
        left = [(k, term) for k, term in parts if k > 0]
        right = [(-k, term) for k, term in parts if k < 0]
        if not left or (right and len(right) < len(left) and sign in _MIRRORED):
            left, right, sign, bound = right, left, _MIRRORED[sign], -bound
        return f"{self._sum(left, 0)} {sign} {self._sum(right, bound)}"

    def _sum(self, parts: list[tuple[Number, Term]], constant: Number) -> str:
        pieces = [
            (k, self.text(t) if abs(k) == 1 else f"{_numeral(size(k))} * {self.text(t)}")
            for k, t in parts
        ]
        pieces += [(constant, _numeral(size(constant)))] * (bool(constant) or not parts)
        text = " ".join(f"{'-' if k < 0 else '+'} {piece}" for k, piece in pieces)
        return text[2:] if text[0] == "+" else f"-{text[2:]}"

    def _value(self, term: Term, value: Number) -> str:
        if term.sort is BOOL:
            return str(bool(value))
        if term.sort is REAL:
            return repr(floats.decode(value))
        return self.system.tags.get(term, {}).get(int(value)) or _numeral(value)


def _is_long(term: Term) -> bool:
    sizes: dict[Term, int] = {}
    for each in walk((term,)):
        sizes[each] = 1 + sum(sizes[arg] for arg in each.args)
    return sizes[term] > _LARGEST_SPELT * (20 if term.op in ("le", "eq") else 1)


def _plain(value: Any) -> Any:
    return int(value) if value == int(value) else value


def _numeral(value: Number) -> str:
    if type(value) is int and abs(value) < floats.EXACT:
        return str(value)
    if type(value) is int and value < floats.INFINITY and value.bit_count() == 1:
        return f"{'-' * (value < 0)}2**{abs(value).bit_length() - 1}"
    return repr(floats.decode(value))
