"""Other programs' <toolspecific> sections: which can be passed over, and what to say of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from verides.nets.nodes import Mover
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import COLOURS, called, is_number
from verides.notations.spec import SpecError

OWN, STOCHASTIC, PIPE = "verides", "StochasticPetriNet", "PIPE"


class Tool(NamedTuple):
    idle: frozenset[str]
    """Elements that have no bearing on how the net behaves."""
    simulated: Mapping[str, tuple[float, ...]] = {}
    """Elements for the tool's own simulator, each with the values at which it says nothing."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOOLS = {
    "WoPeD": Tool(
        _words(
            "bounds scale treeWidth treeWidthRight treeHeightOverview treePanelVisible "
            "overviewPanelVisible verticalLayout resources simulations partnerLinks variables "
            "trigger operator subprocess timeUnit orientation route displayProbabilityOn "
            "displayProbabilityPosition transitionResource textualDescription "
            "assign invoke reply wait receive empty"
        ),
        {"time": (0,), "probability": (0, 1)},
    ),
    "Yasper": Tool(
        _words("roles role cost tokenCaseSensitive collector emitor"),
        {"processingTime": (0,), "connectionWeight": (1,)},
    ),
    "ProM": Tool(_words("logevent spline")),
    "nupn": Tool(_words("size structure")),
    "GreatSPN-tags": Tool(_words("tag graphics")),
}
_TELLING = re.compile(
    r"inhibit|reset|capacit|guard|condition|priorit|delay|distribution|interval|duration|weight"
    r"|server|stochastic|immediate|marking|arctype|colou?rset|^rate|rate$|^timed?$|^[el]ft$",
    re.IGNORECASE,
)


class Remarks:
    """What was passed over. Each kind is said once, with the first place where it is."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}

    def add(self, element: Element, remark: str) -> None:
        self.first.setdefault(remark, element.place)

    def cautions(self) -> tuple[str, ...]:
        return tuple(f"{place}: {remark}" for remark, place in self.first.items())


def sections(owner: Element, remarks: Remarks, *wanted: str) -> dict[str, Element]:
    """The sections of the wanted tools. The others are vetted and dropped."""
    found: dict[str, Element] = {}
    for section in owner.take_all("toolspecific"):
        tool = section.attributes.pop("tool", "")
        if tool not in wanted:
            section.attributes.pop("version", None)
            _pass_over(section, tool, owner, remarks)
        elif found.setdefault(tool, section) is not section:
            raise section.refusal(f"{called(owner)} has two sections for {tool}")
    return found


def _pass_over(section: Element, name: str, owner: Element, remarks: Remarks) -> None:
    tool = _TOOLS.get(name, Tool(frozenset()))
    for child in section.children:
        if child.tag in tool.simulated:
            idle = tool.simulated[child.tag]
            if not all(is_number(text) and float(text) in idle for text in _values(child)):
                remarks.add(
                    child,
                    f"<{child.tag}> is for {name}'s own simulator and is not read. The reachable "
                    "markings are right, but a run takes no account of it",
                )
    unknown = [
        c for c in section.children if c.tag not in tool.idle and c.tag not in tool.simulated
    ]
    for element in (section, *unknown, *(e for child in unknown for e in child.descendants())):
        if element.tag == "font":
            continue
        if owner.tag == "arc" and "type" in (element.tag, *element.attributes):
            raise element.refusal(f"the section for {quoted(name)} gives {called(owner)} a type")
        keys = [element.attributes.get(key, "") for key in ("key", "name")]
        if owner.tag == "arc":  # There a value can be its kind.
            keys += [text for text in (element.text, *element.attributes.values()) if text]
        for word in filter(_TELLING.search, (element.tag, *element.attributes, *keys)):
            raise element.refusal(
                f"the section for {quoted(name)} in {called(owner)} sets `{word}`, which is "
                "unknown here and may change how the net behaves"
            )
    if unknown or (name not in _TOOLS and (section.pieces or section.attributes)):
        remarks.add(section, f"what the file keeps for the tool {quoted(name)} is not read")


def _values(element: Element) -> list[str]:
    return [each.text for each in (element, *element.descendants()) if each.text]


class Cases:
    """In Yasper an emitor starts cases, and a join waits for tokens of the same case."""

    def __init__(self, name_of: Mapping[Element, str]) -> None:
        def flagged(tag: str) -> set[str]:
            return {
                name
                for node, name in name_of.items()
                for section in node.children
                for flag in section.children
                if flag.tag == tag and "true" in _values(flag)
            }

        self.sensitive = flagged("tokenCaseSensitive") if flagged("emitor") else set()

    def vet(self, transitions: Iterable[Mover]) -> None:
        """Until a transition looks at two such tokens at once, their cases make no difference."""
        for node in transitions if self.sensitive else ():
            arcs = (*node.inputs.items(), *node.inhibitors.items())
            weights = [weight for place, weight in arcs if place in self.sensitive]
            if weights not in ([], [1]):
                raise SpecError(
                    f"{node.place}: Yasper's cases, which are {COLOURS}, are not supported: "
                    f"transition {quoted(node.name)} matches tokens by the case of their emitor"
                )
