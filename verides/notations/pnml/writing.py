"""A net as P/T PNML. What that has no word for goes into our own <toolspecific> sections."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from attrs import fields_dict

from verides.kernel.places import shown
from verides.nets import Activity, PetriNet, Place, Transition
from verides.nets.nodes import Mover, Node
from verides.notations.expressions.spelling import Unspellable, spelt
from verides.notations.markings import text_of
from verides.notations.pnml import extension
from verides.notations.pnml.sections import OWN
from verides.notations.spec import SpecError

_GRAMMAR = "http://www.pnml.org/version-2009/grammar"
_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_AS_TEXT = "In a TOML net it can be an expression, which is written"


def to_pnml(net: PetriNet, time_unit: str = "") -> str:
    root = _Writer(net).document(time_unit)
    for element in root.iter():
        for text in (element.text or "", *element.attrib.values()):
            if _NOT_XML.search(text):
                raise SpecError(f"{text!r} cannot be written as PNML: XML has no such character")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def left_out(net: PetriNet) -> list[str]:
    """Sentences on what the file does not keep. None of that changes what the net does."""
    names = [name for kind, name, f in _claims(net) if kind != "stop" and not _is_written(f)]
    listed = ", ".join(f'"{name}"' for name in (*names, *net.levels, *net.derived))
    return [f"PNML cannot hold these claims and measures: {listed}"] if listed else []


def _claims(net: PetriNet) -> Iterator[tuple[str, str, Any]]:
    for kind in extension.CLAIMS:
        for name, function in getattr(net, kind).items():
            if not hasattr(function, "finals"):
                yield kind, name, function


def _is_written(function: Any) -> bool:
    return hasattr(function, "vocabulary")


def _label(parent: Element, tag: str, text: object) -> None:
    SubElement(SubElement(parent, tag), "text").text = str(text)


def _section(parent: Element, settings: Mapping[str, str]) -> Element:
    section = SubElement(parent, "toolspecific", tool=OWN, version=str(extension.VERSION))
    SubElement(section, "settings", dict(settings))
    return section


class _Writer:
    def __init__(self, net: PetriNet) -> None:
        self.net = net
        self.ids: dict[Node, str] = {}
        self.taken: set[str] = set()
        for node in (*net.places, *net.transitions):
            if _ID.fullmatch(node.name) and node.name not in self.taken:
                self.ids[node] = node.name
                self.taken.add(node.name)
        self.serials: dict[str, Iterator[int]] = {}
        self.page = Element("page", id=self.fresh("page"))
        self.place_ids: dict[str, str] = {}
        self.arcs: list[Element] = []

    def fresh(self, stem: str) -> str:
        numbered = (f"{stem}{n}" for n in self.serials.setdefault(stem, count(1)))
        return next(name for name in numbered if name not in self.taken)

    def document(self, time_unit: str) -> Element:
        net = self.net
        if net.extra is not None:
            raise SpecError(
                f"{shown(net.place)}: {net.name} cannot be written as PNML: it keeps `extra` "
                "state, such as entities with attributes, beside its tokens"
            )
        root = Element("pnml", xmlns=f"{_GRAMMAR}/pnml")
        top = SubElement(root, "net", id=self.fresh("net"), type=f"{_GRAMMAR}/ptnet")
        _label(top, "name", net.name)
        own = {"name": net.name} | ({"time_unit": time_unit} if time_unit else {})
        own |= self.changed(net, extension.NET_SETTINGS)
        own |= {key: self.text(net, key, value) for key, value in net.settings.items()}
        section = _section(top, own)
        for kind, name, function in _claims(net):
            if kind == "stop" or _is_written(function):
                value = self.text(net, f'stop rule "{name}"', function)
                SubElement(section, "claim", kind=kind, name=name, value=value)
        top.append(self.page)
        for place in net.places:
            self.place(place)
        for node in net.transitions:
            self.mover(node)
        self.page.extend(self.arcs)
        self.finals(top)
        return root

    def text(self, owner: Node | PetriNet, setting: str, value: Any) -> str:
        def spell(constant: Any) -> str:
            return spelt(constant, inf="1e999" if "inf" in self.net.row_of else "inf")

        try:
            if (text := text_of(value, spell) if callable(value) else spell(value)) is not None:
                return text
            reason = f"is a Python function. {_AS_TEXT}"
        except Unspellable as error:
            reason = f"has {error}"
        raise SpecError(
            f"{shown(owner.place)}: {owner.name} cannot be written as PNML: its {setting} {reason}"
        )

    def changed(self, owner: Node | PetriNet, settings: tuple[str, ...]) -> dict[str, str]:
        """Those that are not at their defaults."""
        defaults = fields_dict(type(owner))
        return {
            setting: self.text(owner, setting, value)
            for setting in settings
            if (value := getattr(owner, setting)) != defaults[setting].default
        }

    def node(self, tag: str, node: Node, own: dict[str, str]) -> Element:
        element = SubElement(self.page, tag, id=self.ids.get(node) or self.fresh(tag[0]))
        _label(element, "name", node.title)
        if node.position is not None:
            x, y = (repr(float(each)) for each in node.position)
            SubElement(SubElement(element, "graphics"), "position", x=x, y=y)
        if node not in self.ids:
            own["name"] = node.name
        if node.title != node.title.strip() or "\r" in node.title:
            own["label"] = node.title  # XML's readers would tidy it.
        if own:
            _section(element, own)
        return element

    def place(self, place: Place) -> None:
        own = {} if place.capacity is None else {"capacity": str(place.capacity)}
        element = self.node("place", place, own)
        self.place_ids[place.name] = element.attrib["id"]
        if place.tokens:
            _label(element, "initialMarking", place.tokens)

    def mover(self, node: Transition | Activity) -> None:
        for hook in node.hooks:
            raise SpecError(
                f"{shown(node.place)}: {node.name} cannot be written as PNML: its `{hook}` is a "
                "Python function"
            )
        if isinstance(node, Activity):
            own = self.changed(node, extension.ACTIVITY_SETTINGS)
        else:
            own = self.changed(node, extension.TRANSITION_SETTINGS)
            own |= {} if node.memory == "enabling" else {"memory": node.memory}
        name = self.node("transition", node, own).attrib["id"]
        for place, weight in node.inputs.items():
            self.arc(node, self.place_ids[place], name, weight)
        for place, weight in node.inhibitors.items():
            self.arc(node, self.place_ids[place], name, weight, "inhibitor")
        for place in node.resets:
            self.arc(node, self.place_ids[place], name, 1, "reset")
        if isinstance(node, Activity):
            self.endings(node, name)
        else:
            self.outputs(node, name, node.outputs)

    def outputs(self, node: Mover, source: str, arcs: Mapping[str, Any]) -> None:
        for place, weight in arcs.items():
            self.arc(node, source, self.place_ids[place], weight)

    def endings(self, activity: Activity, start: str) -> None:
        """To other programs, a place for its instances and a transition for each way to end."""

        def part(tag: str, title: str, own: dict[str, str]) -> str:
            element = SubElement(self.page, tag, id=self.fresh(tag[0]))
            _label(element, "name", title)
            _section(element, own)
            return element.attrib["id"]

        name = activity.name
        within = part("place", f"active.{name}", {"within": name})
        self.arc(activity, start, within, 1)
        for branch in activity.branches or [None]:
            chance = {"chance": self.text(activity, "chance", branch.chance)} if branch else {}
            end = part("transition", f"end {name}", {"ends": name} | chance)
            self.arc(activity, within, end, 1)
            outputs = dict(activity.outputs)
            for place, weight in branch.outputs.items() if branch else ():
                if place in outputs and (callable(weight) or callable(outputs[place])):
                    raise SpecError(
                        f"{shown(activity.place)}: {name} cannot be written as PNML: it has "
                        f"two arcs to {place}, and one depends on the marking"
                    )
                outputs[place] = outputs[place] + weight if place in outputs else weight
            self.outputs(activity, end, outputs)

    def arc(
        self, node: Mover, source: str, target: str, weight: Any, kind: str | None = None
    ) -> None:
        if weight == 0:
            return
        arc = Element("arc", id=self.fresh("a"), source=source, target=target)
        self.arcs.append(arc)
        if callable(weight):
            _section(arc, {"weight": self.text(node, "arc's weight", weight)})
        elif weight != 1:
            _label(arc, "inscription", weight)
        if kind:  # A reader that knew neither spelling would take it for an input.
            SubElement(arc, "type", value=kind)
            _label(arc, "arctype", kind)

    def finals(self, top: Element) -> None:
        for claim in self.net.at_end.values():
            if hasattr(claim, "finals"):
                group = SubElement(top, "finalmarkings")
                for final in claim.finals:
                    marking = SubElement(group, "marking")
                    for place, tokens in final.items():
                        entry = SubElement(marking, "place", idref=self.place_ids[place])
                        SubElement(entry, "text").text = str(tokens)
