"""Files that are not PNML: whose they are, and how to get PNML from that program."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from verides.notations.spec import SpecError

if TYPE_CHECKING:
    from verides.notations.pnml.elements import Element

_EXPORT = "Export it as PNML from there"
_CPN = "a CPN Tools model, and colours (high-level nets) are not supported"
ENDINGS = {
    ".pnpro": f"a GreatSPN project. {_EXPORT}",
    ".cpn": _CPN,
    ".net": f"in the text format of Tina or GreatSPN. {_EXPORT}",
    ".ndr": f"a Tina drawing. {_EXPORT}",
    ".lola": "in LoLA's text format. Convert it to PNML",
    ".apt": "in APT's text format. Convert it to PNML",
    ".pflow": f"a PNEditor file. {_EXPORT}",
    ".rnw": f"a Renew drawing. {_EXPORT}",
    ".xpn": "an ORIS model. Only PNML is read",
    ".spped": f"a Snoopy net. {_EXPORT}",
    ".andl": f"a Snoopy net. {_EXPORT}",
}
_ROOTS = {
    "property-set": "a file of formulas. Name the net, and give this as --properties",
    "project": ENDINGS[".pnpro"],
    "workspaceElements": _CPN,
    "Snoopy": ENDINGS[".spped"],
    "TPN": "a Roméo net, and firing intervals (time Petri nets) are not supported",
    "definitions": "a BPMN or DMN diagram. Convert it to a Petri net",
    "log": "an event log, from which a net must first be discovered",
}


def refuse(path: Path) -> NoReturn:
    raise SpecError(f"by its name, {path} is {ENDINGS[path.suffix.lower()]}")


def vet_root(root: Element) -> None:
    if root.tag != "pnml":
        guess = f". It looks like {_ROOTS[root.tag]}" if root.tag in _ROOTS else ""
        raise root.refusal(f"this is not PNML: its root is <{root.tag}>, not <pnml>{guess}")
