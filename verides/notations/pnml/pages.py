"""From nets, pages, references and subprocesses to flat lists of places, transitions and arcs."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from attrs import define, field

from verides.kernel.spelling import hint
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import called, finish
from verides.notations.pnml.sections import Remarks, sections

_NODES = ("place", "transition")
_REFERENCES = {"referencePlace": "place", "referenceTransition": "transition"}
_ARCS = ("arc", "inputArc", "outputArc", "inhibitorArc")


class Link(NamedTuple):
    arc: Element
    source: Element
    target: Element


@define
class Sheet:
    """One net with all its pages laid together. Its ids are its own."""

    remarks: Remarks
    by_id: dict[str, Element] = field(factory=dict)
    arcs: list[Element] = field(factory=list)
    replaced: set[Element] = field(factory=set)
    """Transitions that only stand for a subprocess."""
    borders: list[tuple[Element, Element, set[str]]] = field(factory=list)
    """Each subprocess's page and transition, with the places that it shares."""

    def gather(self, page: Element, outer: Collection[str] = ()) -> set[str]:
        """Take in a net or a page. Give those ids of `outer` places that it draws again."""
        shared, own = set(), set()
        for node in page.take_all(*_NODES, *_REFERENCES):
            name = node.attributes["id"] = node.required("id")
            first = self.by_id.setdefault(name, node)
            if node.tag == "place" and name in outer and name not in shared:
                shared.add(name)
            elif first is not node:
                raise node.refusal(
                    f"the id {quoted(name)} is already that of the {first.tag} of line {first.line}"
                )
            if node.tag == "place":
                own.add(name)
        self.arcs += page.take_all(*_ARCS)
        for inner in page.take_all("page"):
            if (subprocess := inner.take("net")) is not None:
                self._expand(inner, subprocess, own)
            self.gather(inner)
            self._close(inner)
        return shared

    def _expand(self, page: Element, net: Element, outer: Collection[str]) -> None:
        """WoPeD gives a subprocess's page the id of the transition that stands for it."""
        stub = self.by_id.get(page.attributes.get("id", ""))
        if stub is None or stub.tag != "transition" or stub in self.replaced:
            raise page.refusal(f"{called(page)} holds a subprocess that no transition stands for")
        if not any(child.tag == "transition" for child in net.children):
            return
        self.replaced.add(stub)
        self.borders.append((page, stub, self.gather(net, outer)))
        net.attributes.pop("type", None)
        self._close(net)

    def _close(self, page: Element) -> None:
        sections(page, self.remarks)
        finish(page)

    def nodes(self, tag: str) -> list[Element]:
        own = (node for name, node in self.by_id.items() if node.attributes["id"] == name)
        return [node for node in own if node.tag == tag and node not in self.replaced]

    def _resolve_references(self) -> None:
        for start in [node for node in self.by_id.values() if node.tag in _REFERENCES]:
            node, chain = self.by_id[start.attributes["id"]], dict[Element, None]()
            while node.tag in _REFERENCES:
                if node in chain:
                    raise node.refusal(f"{called(node)} refers to itself, by way of others or not")
                chain[node] = None
                node = self.node(node, "ref")
            for reference in chain:
                if _REFERENCES[reference.tag] != node.tag:
                    raise reference.refusal(f"{called(reference)} refers to {called(node)}")
                self._close(reference)
                self.by_id[reference.attributes["id"]] = node

    def node(self, element: Element, attribute: str) -> Element:
        name = element.required(attribute)
        if name not in self.by_id:
            raise element.refusal(
                f"the {attribute} of {called(element)} is {quoted(name)}, and no place or "
                f"transition of its net has that id.{hint(name, self.by_id)}"
            )
        return self.by_id[name]

    def links(self) -> list[Link]:
        self._resolve_references()
        links = [Link(arc, self.node(arc, "source"), self.node(arc, "target")) for arc in self.arcs]
        around: dict[Element, set[str]] = {stub: set() for stub in self.replaced}
        for arc, source, target in links:
            if source.tag == target.tag:
                raise arc.refusal(f"{called(arc)} joins {called(source)} to {called(target)}")
            for stub, other in ((source, target), (target, source)):
                if stub in around:
                    around[stub].add(other.attributes["id"])
        for page, stub, shared in self.borders:
            for name in sorted(shared ^ around[stub]):
                raise page.refusal(
                    f"place {quoted(name)} must both have an arc to or from {called(stub)} and "
                    "be drawn in its subprocess, or neither"
                )
        return [link for link in links if self.replaced.isdisjoint(link)]
