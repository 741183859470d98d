"""The Model Checking Contest's reachability formulas."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal
from xml.sax.saxutils import escape

from verides.kernel.spelling import hint
from verides.nets import PetriNet
from verides.nets.formulas import All, AnyOf, AtMost, Condition, Fireable, Formula, Not, Tokens
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import finish, unsupported

_KINDS: dict[tuple[str, str], Literal["always", "sometimes"]] = {
    ("all-paths", "globally"): "always",
    ("exists-path", "finally"): "sometimes",
}
_OLD_KINDS: dict[str, Literal["always", "sometimes"]] = {
    "invariant": "always",
    "possibility": "sometimes",
}
_TEMPORAL = ("all-paths", "exists-path", "globally", "finally", "next", "until")
_COMPARISONS = tuple(f"integer-{sign}" for sign in ("le", "lt", "ge", "gt", "eq", "ne"))


def formulas_in(root: Element, net: PetriNet) -> list[Formula]:
    if root.tag != "property-set":
        raise root.refusal(f"a file of formulas starts with <property-set>, not <{root.tag}>")
    reader, formulas = _Reader(net), dict[str, Formula]()
    for entry in root.take_all("property"):
        formula = reader.formula(entry)
        if formulas.setdefault(formula.name, formula) is not formula:
            raise entry.refusal(f"two properties have the id {quoted(formula.name)}")
    finish(root)
    if not formulas:
        raise root.refusal("the file holds no <property>")
    return list(formulas.values())


def _operands(element: Element, count: int | None = None) -> list[Element]:
    operands, element.children = element.children, []
    finish(element)
    if len(operands) != count and not (count is None and operands):
        wanted = {None: "one or more elements", 0: "nothing", 1: "one element", 2: "two elements"}
        raise element.refusal(f"<{element.tag}> holds {wanted[count]}, not {len(operands)}")
    return operands


def _leaf(element: Element) -> str:
    text = element.text
    element.pieces.clear()
    _operands(element, 0)
    return text


class _Reader:
    def __init__(self, net: PetriNet) -> None:
        self.places = dict.fromkeys(place.name for place in net.places)
        self.transitions = dict.fromkeys(node.name for node in net.transitions)
        self.has_activities = bool(net.activities)

    def formula(self, entry: Element) -> Formula:
        name, formula = entry.take("id"), entry.take("formula")
        if name is None or not name.text or formula is None:
            raise entry.refusal("a <property> has an <id> and a <formula>")
        entry.take_all("tags", "expected-result")
        finish(entry)
        (top,) = _operands(formula, 1)
        kind = _OLD_KINDS.get(top.tag)
        if top.tag == "place-bound":
            raise unsupported(top, "UpperBounds formulas", f"{name.text} asks for a number")
        if kind is None and len(top.children) == 1:
            kind = _KINDS.get((top.tag, top.children[0].tag))
            top = _operands(top, 1)[0] if kind else top
        if kind is None:
            raise self._temporal(top)
        return Formula(_leaf(name), kind, self.condition(*_operands(top, 1)), entry.place)

    def _temporal(self, element: Element) -> Exception:
        return unsupported(
            element,
            "CTL and LTL formulas",
            f"<{element.tag}> stands here, and a formula must be all-paths globally or "
            "exists-path finally, of a condition on one marking",
        )

    def condition(self, element: Element) -> Condition:
        match element.tag:
            case "conjunction" | "disjunction":
                operands = tuple(map(self.condition, _operands(element)))
                return All(operands) if element.tag == "conjunction" else AnyOf(operands)
            case "negation":
                return Not(self.condition(*_operands(element, 1)))
            case "true" | "false":
                _operands(element, 0)
                return All(()) if element.tag == "true" else AnyOf(())
            case "is-fireable":
                return Fireable(self._names(element, "transition", self.transitions))
            case "deadlock":
                _operands(element, 0)
                if self.has_activities:
                    raise element.refusal("<deadlock> is for nets without activities")
                return Not(Fireable(tuple(self.transitions)))
            case tag if tag in _COMPARISONS:
                return _compared(tag[-2:], *map(self.amount, _operands(element, 2)))
            case tag if tag in _TEMPORAL:
                raise self._temporal(element)
        raise element.refusal(f"<{element.tag}> is not a condition that is known here")

    def amount(self, element: Element) -> Tokens:
        match element.tag:
            case "integer-constant":
                return Tokens(constant=element.whole(_leaf(element), "a constant"))
            case "tokens-count":
                return Tokens(self._names(element, "place", self.places))
            case "integer-sum":
                terms = [self.amount(each) for each in _operands(element)]
                places = tuple(place for term in terms for place in term.places)
                return Tokens(places, sum(term.constant for term in terms))
        raise element.refusal(f"<{element.tag}> is not a number that is known here")

    def _names(self, element: Element, tag: str, known: Collection[str]) -> tuple[str, ...]:
        names = []
        for each in _operands(element):
            if each.tag != tag:
                raise each.refusal(f"<{element.tag}> lists <{tag}>, not <{each.tag}>")
            if (name := _leaf(each)) not in known:
                mend = hint(name, known) or " Are these the formulas of another net?"
                raise each.refusal(f"the net has no {tag} {quoted(name)}.{mend}")
            names.append(name)
        return tuple(names)


def _compared(sign: str, left: Tokens, right: Tokens) -> Condition:
    below, above = AtMost(left, right), AtMost(right, left)
    equal = All((below, above))
    signs: dict[str, Condition] = {"le": below, "ge": above, "eq": equal}
    return signs.get(sign) or Not(signs[{"gt": "le", "lt": "ge", "ne": "eq"}[sign]])


def formula_text(formula: Formula) -> str:
    """A file that holds only this formula."""
    path, moment = next(tags for tags, kind in _KINDS.items() if kind == formula.kind)
    body = _tagged("formula", _tagged(path, _tagged(moment, _condition_text(formula.condition))))
    return _tagged("property-set", _tagged("property", _tagged("id", escape(formula.name)), body))


def _tagged(tag: str, *inside: str) -> str:
    return f"<{tag}>{''.join(inside)}</{tag}>"


def _condition_text(condition: Condition) -> str:
    match condition:
        case AtMost(left, right):
            return _tagged("integer-le", _amount_text(left), _amount_text(right))
        case Not(operand):
            return _tagged("negation", _condition_text(operand))
        case All(()):
            return "<true/>"
        case AnyOf(()) | Fireable(()):
            return "<false/>"
        case Fireable(names):
            return _tagged("is-fireable", *(_tagged("transition", escape(n)) for n in names))
        case All(operands) | AnyOf(operands):
            tag = "conjunction" if isinstance(condition, All) else "disjunction"
            return _tagged(tag, *map(_condition_text, operands))


def _amount_text(amount: Tokens) -> str:
    constant = _tagged("integer-constant", str(amount.constant))
    count = _tagged("tokens-count", *(_tagged("place", escape(p)) for p in amount.places))
    if amount.places and amount.constant:
        return _tagged("integer-sum", count, constant)
    return count if amount.places else constant
