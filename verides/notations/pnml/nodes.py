"""Places and transitions, with the labels that editors give them."""

from __future__ import annotations

from typing import Any

from verides.nets import Place
from verides.notations.pnml import timing
from verides.notations.pnml.context import Context
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import (
    COLOURS,
    GUARDS,
    TIMED_ARCS,
    called,
    finish,
    flag,
    label,
    position,
    title,
    unsupported,
)
from verides.notations.pnml.sections import PIPE, STOCHASTIC, sections

_NO_CAPACITY = ("0", "-1", "inf", "infinity")


def _looks(node: Element, name: str, own: dict[str, str]) -> dict[str, Any]:
    shown = own.pop("label", None) or title(node)
    return {"label": None if shown == name else shown, "position": position(node)}


def _vet_type(node: Element, ordinary: str) -> None:
    """Yasper's stores and XORs have a <type>, and so have coloured places."""
    for kind in node.children:
        if kind.tag == "type" and any(child.tag == "structure" for child in kind.children):
            raise unsupported(kind, COLOURS, f"{called(node)} has a sort")
    if (word := label(node, "type")) and word.lower() != ordinary:
        raise unsupported(node, f"{node.tag}s of type {quoted(word)}", f"{called(node)} is one")


def place(node: Element, name: str, own: dict[str, str], context: Context) -> Place:
    _vet_type(node, "channel")
    invariant = label(node, "invariant") or "< inf"
    if invariant.replace(" ", "") != "<inf":
        evidence = f"{called(node)} has the age invariant {quoted(invariant)}"
        raise unsupported(node, TIMED_ARCS, evidence)
    marking = context.uncoloured(node, label(node, "initialMarking") or "0")
    tokens = node.whole(marking, f"the initial marking of {called(node)}")
    room = context.uncoloured(node, label(node, "capacity") or "0")
    limit = own.pop("capacity", None if room.lower() in _NO_CAPACITY else room)
    capacity = None if limit is None else node.whole(limit, f"the capacity of {called(node)}")
    looks = _looks(node, name, own)
    finish(node)
    return Place(name, tokens, capacity, place=node.place, **looks)


def transition_settings(
    node: Element, name: str, own: dict[str, str], context: Context
) -> dict[str, Any]:
    """The keywords of `Transition`, except its arcs."""
    _vet_type(node, "and")
    guard = node.attributes.pop("guard", "")
    if guard.strip("() ").lower() not in ("", "true"):
        raise unsupported(node, GUARDS, f"{called(node)} has the guard {quoted(guard)}")
    node.take_all("readVariable", "writeVariable")  # With no guard, nothing looks at the data.
    if flag(node, "urgent"):
        raise unsupported(node, TIMED_ARCS, f"{called(node)} is urgent")
    if node.attributes.pop("player", "0") != "0":
        raise unsupported(node, "games", f"{called(node)} belongs to the environment")
    found = sections(node, context.remarks, PIPE, STOCHASTIC)
    settings = timing.of_gspn(node, found.get(PIPE), context)
    if STOCHASTIC in found:
        if settings != {"priority": 0}:
            raise node.refusal(f"{called(node)} has its timing in two formats at once")
        settings = timing.of_stochastic(node, found[STOCHASTIC], context)
    settings |= _looks(node, name, own)
    finish(node)
    return settings
