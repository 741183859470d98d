"""Arcs: their kinds and weights, as each editor spells them."""

from __future__ import annotations

import re
from typing import Any

from attrs import define, field

from verides.notations.pnml import extension
from verides.notations.pnml.context import Context
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import (
    TIMED_ARCS,
    called,
    finish,
    flag,
    label,
    title,
    unsupported,
)
from verides.notations.pnml.pages import Link
from verides.notations.pnml.sections import OWN, sections

_KINDS = {
    **dict.fromkeys(("normal", "regular", "ordinary", "standard", "timed"), "normal"),
    **dict.fromkeys(("inhibitor", "inhibition", "inhibitory", "tapninhibitor"), "inhibitor"),
    **dict.fromkeys(("read", "test"), "read"),
    "biflow": "biflow",
    "reset": "reset",
}
_ANY_AGE = "[0,inf)"
_PROM_WEIGHT = re.compile(r"([0-9]+)|.* -\[([0-9]+)\]-> .*")
"""ProM names an arc by its weight."""


@define
class Wiring:
    """One transition's arcs, by place."""

    inputs: dict[str, Any] = field(factory=dict)
    outputs: dict[str, Any] = field(factory=dict)
    inhibitors: dict[str, Any] = field(factory=dict)
    resets: list[str] = field(factory=list)
    reads: dict[str, int] = field(factory=dict)
    seen: dict[tuple[str, str, bool], dict[str | None, Element]] = field(factory=dict)

    def add(self, link: Link, place: str, context: Context) -> None:
        arc, is_input = link.arc, link.source.tag == "place"
        kind = _kind(arc)
        if arc.tag != "arc" and is_input == (arc.tag == "outputArc"):
            raise arc.refusal(f"this <{arc.tag}> leads from {called(link.source)}")
        weight = _weight(arc, kind, context)
        if kind == "reset" and weight != 1:
            raise arc.refusal(f"{called(arc)} resets its place, so it can have no weight")
        _vet_rest(arc, context)
        twins, name = self.seen.setdefault((kind, place, is_input), {}), arc.attributes.get("id")
        if name in twins:
            raise arc.refusal(f"{called(arc)} repeats the arc of line {twins[name].line}")
        twins[name] = arc
        try:
            self._join(kind, place, weight, is_input)
        except TypeError:
            raise arc.refusal(
                f"{called(arc)} doubles another arc, and one of them depends on the marking"
            ) from None

    def _join(self, kind: str, place: str, weight: Any, is_input: bool) -> None:
        if kind == "inhibitor":
            least = min(self.inhibitors[place], weight) if place in self.inhibitors else weight
            self.inhibitors[place] = least
        elif kind == "reset":
            self.resets.append(place)
        elif kind == "read":
            self.reads[place] = max(self.reads.get(place, 0), weight)
        elif weight != 0:
            one_way = [self.inputs if is_input else self.outputs]
            for arcs in [self.inputs, self.outputs] if kind == "biflow" else one_way:
                arcs[place] = arcs[place] + weight if place in arcs else weight

    def settings(self, transition: Element) -> dict[str, Any]:
        """A read arc takes what it must see, and gives it back unless the place is reset."""
        for place, needed in self.reads.items():
            taken, given = self.inputs.get(place, 0), self.outputs.get(place, 0)
            if callable(taken) or callable(given):
                evidence = f"{called(transition)} has both at {quoted(place)}"
                raise unsupported(transition, "read arcs beside marking-dependent ones", evidence)
            if needed > taken:
                self.inputs[place] = needed
                if place not in self.resets:
                    self.outputs[place] = given + needed - taken
        return {key: getattr(self, key) for key in ("inputs", "outputs", "inhibitors", "resets")}


def _kind(arc: Element) -> str:
    words = [word for tag in ("type", "arctype", "arcType") if (word := label(arc, tag))]
    for word in words:
        if word.lower() not in _KINDS:
            construct = TIMED_ARCS if word == "transport" else f"{word[:40]} arcs"
            raise unsupported(arc, construct, f"{called(arc)} is of type {quoted(word)}")
    kinds = {_KINDS[word.lower()] for word in words}
    if arc.tag == "inhibitorArc":
        kinds.add("inhibitor")
    if len(kinds) > 1:
        raise arc.refusal(f"{called(arc)} is of two types: {' and '.join(sorted(kinds))}")
    return kinds.pop() if kinds else "normal"


def _weight(arc: Element, kind: str, context: Context) -> Any:
    what = f"the weight of {called(arc)}"
    inscription, given = label(arc, "inscription"), label(arc, "weight")
    # To TAPAAL, an inscription is an interval of ages, or else a 1 that means nothing.
    if inscription and inscription.startswith(("[", "(")):
        if inscription.replace(" ", "") != _ANY_AGE:
            evidence = f"{called(arc)} takes tokens aged {quoted(inscription)}"
            raise unsupported(arc, TIMED_ARCS, evidence)
        inscription = None
    texts = set(filter(None, (None if given and inscription == "1" else inscription, given)))
    if context.is_prom and not texts and (shown := _PROM_WEIGHT.fullmatch(title(arc) or "")):
        texts = {shown[1] or shown[2]}
    if len(texts) > 1:
        raise arc.refusal(f"{called(arc)} has two weights: {' and '.join(sorted(texts))}")
    if own := sections(arc, context.remarks, OWN).get(OWN):
        return extension.arc_weight(own, context, what)
    written = texts.pop() if texts else "1"
    text = context.uncoloured(arc, written)
    if "(" in text and context.is_pipe:
        weight = context.pipe_expression(arc, text, what)
        if callable(weight):
            return weight
        text = str(weight)
    weight = arc.whole(text, what)
    if weight == 0 and not context.is_pipe:
        raise arc.refusal(f"{what} is 0. Give it 1 or more, or delete the arc")
    # PIPE's inhibitors test for an empty place, and what it saves as their weight may be 0.
    return max(weight, 1) if kind == "inhibitor" else weight


def _vet_rest(arc: Element, context: Context) -> None:
    if flag(arc, "tagged"):
        raise unsupported(arc, "tagged tokens", f"{called(arc)} is tagged")
    if arc.attributes.pop("color", None):
        context.remarks.add(arc, "`color` on an arc is taken as the colour in which it is drawn")
    finish(arc)
