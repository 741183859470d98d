"""Reading labels, and refusing by name whatever is left in an element once it has been read."""

from __future__ import annotations

import math
import re

from verides.notations.pnml.elements import Element, quoted
from verides.notations.spec import SpecError

COLOURS = "colours (high-level nets)"
TIMED_ARCS = "timed arcs (tokens with ages)"
GUARDS = "data guards"
_COSMETIC_TAGS = frozenset({
    "arcpath", "comment", "description", "graphics", "label", "labels", "name", "note",
    "orientation", "stategroup",
})  # fmt: skip
_COSMETIC_ATTRIBUTES = frozenset({
    "angle", "displayName", "id", "invisible", "markingOffsetX", "markingOffsetY", "name",
    "nameOffsetX", "nameOffsetY", "positionX", "positionY",
})  # fmt: skip
_CONSTRUCTS = {
    **dict.fromkeys(
        ("declaration", "hlinitialMarking", "hlinscription", "structure", "multiset"), COLOURS
    ),
    **dict.fromkeys(("condition", "guard"), GUARDS),
    **dict.fromkeys(("delay", "interval", "time"), "firing intervals (time Petri nets)"),
    **dict.fromkeys(("transportArc", "colorinterval", "colorinvariant"), TIMED_ARCS),
    **dict.fromkeys(("module", "instance", "include", "interface"), "modules and included files"),
}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def unsupported(element: Element, construct: str, evidence: str) -> SpecError:
    return element.refusal(f"{construct} are not supported: {evidence}")


def called(element: Element) -> str:
    name = element.attributes.get("id")
    return f"<{element.tag}>" if name is None else f"{element.tag} {quoted(name)}"


def finish(element: Element, owner: str | None = None) -> None:
    """All that may remain is what changes only a drawing."""
    for child in element.children:
        if child.tag not in _COSMETIC_TAGS:
            raise _leftover(child, child.tag, f"{owner or called(element)} has <{child.tag}>")
    for name, value in element.attributes.items():
        if name not in _COSMETIC_ATTRIBUTES:
            raise _leftover(element, name, f"{owner or called(element)} has {name}={quoted(value)}")
    if element.pieces:
        raise _leftover(element, "", f"{owner or called(element)} holds {quoted(element.text)}")


def _leftover(element: Element, word: str, evidence: str) -> SpecError:
    if word in _CONSTRUCTS:
        return unsupported(element, _CONSTRUCTS[word], evidence)
    return element.refusal(f"{evidence}, which is unknown here and may change how the net behaves")


def text_in(label: Element) -> str:
    """A label's value. Editors put it in <text>, in <value>, in an attribute, or bare."""
    found = [label.attributes.pop("value", "").strip(), label.text]
    label.pieces.clear()
    if (inner := label.take("text", "value")) is not None:
        found.append(text_in(inner))
    for section in label.take_all("toolspecific"):
        section.take_all("tokengraphics")
        if section.children:
            raise _leftover(section, "", f"<{label.tag}> has <{section.children[0].tag}>")
    finish(label)
    values = set(filter(None, found))
    if len(values) > 1:
        raise label.refusal(f"<{label.tag}> has two values")
    return values.pop() if values else ""


def label(element: Element, tag: str) -> str | None:
    """The value of the child or attribute of this name. None if it is absent or blank."""
    attribute = element.attributes.pop(tag, "").strip()
    child = element.take(tag)
    text = "" if child is None else text_in(child)
    if attribute and text and attribute != text:
        raise element.refusal(f"{called(element)} has two values for {tag}")
    return attribute or text or None


def flag(element: Element, tag: str) -> bool | None:
    text = label(element, tag)
    if text is not None and text.lower() not in ("true", "false", "1", "0"):
        raise element.refusal(f"{tag} of {called(element)} is true or false, not {quoted(text)}")
    return None if text is None else text.lower() in ("true", "1")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip())) and math.isfinite(float(text))


def number(element: Element, text: str, what: str) -> float:
    if not is_number(text):
        raise element.refusal(f"{what} is a number such as 2.5, not {quoted(text)}")
    return float(text)


def title(element: Element) -> str | None:
    """What the editor shows as its name."""
    for name in element.take_all("name"):
        inner = [each.text for each in name.children if each.tag in ("text", "value")]
        return next(filter(None, [*inner, name.text]), None)
    return element.attributes.get("name") or None


def position(element: Element) -> tuple[float, float] | None:
    x, y = element.attributes.get("positionX", ""), element.attributes.get("positionY", "")
    for graphics in element.take_all("graphics"):
        for point in graphics.take_all("position"):
            x, y = point.attributes.get("x", ""), point.attributes.get("y", "")
    return (float(x), float(y)) if is_number(x) and is_number(y) else None
