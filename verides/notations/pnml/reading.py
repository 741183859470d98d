"""A PNML file as a spec."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verides.authoring.keywords import RUN_SETTINGS
from verides.authoring.mistakes import NotationError, written_at
from verides.experiments import Experiment
from verides.kernel.errors import ModelError
from verides.nets import Activity, PetriNet, Place, Transition
from verides.nets.formulas import Formula, among
from verides.notations.addresses import readdressed
from verides.notations.expressions.folding import one_allowance
from verides.notations.pnml import extension, nodes, timing
from verides.notations.pnml.arcs import Wiring
from verides.notations.pnml.context import Context
from verides.notations.pnml.elements import Element, opened, quoted
from verides.notations.pnml.foreign import vet_root
from verides.notations.pnml.labels import (
    COLOURS,
    called,
    finish,
    flag,
    label,
    text_in,
    title,
    unsupported,
)
from verides.notations.pnml.pages import Sheet
from verides.notations.pnml.sections import PIPE, STOCHASTIC, Cases, sections
from verides.notations.pnml.workflows import implied_end, is_from_a_workflow_tool
from verides.notations.spec import Spec, SpecError, unknown

FINAL = "ends only in a final marking"
_PLAIN_TYPE = re.compile(r"ptnet|p/t net|pt-net|coremodel|epnml|^$", re.IGNORECASE)
_COLOURED_TYPE = re.compile(r"symmetric|highlevel|hlpn|hlnet|hlcore|colou?r|refnet", re.IGNORECASE)
_FEATURES = {"isColored": COLOURS, "isStochastic": "TAPAAL's stochastic nets"}
_STOCHASTIC_DEFAULTS = ("distribution", "value", "weight", "firingMode")


def read(path: Path, given: Mapping[str, Any]) -> Spec:
    root = opened(path)
    vet_root(root)
    others = dict(given)
    chosen = {"net": str(others.pop("net"))} if "net" in others else {}
    file = _File(root, chosen.get("net"))
    try:
        with written_at(root.place), one_allowance():
            net = file.net(path.stem)
            Experiment(**net.settings)  # A wrong length is refused here, with its place.
            model = net.lowered()
    except (SpecError, NotationError) as error:
        raise SpecError(str(error)) from None
    except ModelError as error:
        raise root.refusal(str(error)) from None
    model, changed = readdressed(model, others, str(path), ())
    return Spec(
        model=model,
        name=model.name,
        path=path,
        time_unit=file.time_unit,
        parameters=chosen | changed,
        changed=chosen | changed,
        cautions=file.context.remarks.cautions(),
    )


class _File:
    def __init__(self, root: Element, chosen: str | None) -> None:
        self.root, self.context, self.time_unit = root, Context(), ""
        self.nets = self._chosen(root.take_all("net"), chosen)
        self.shared = {
            (node.tag.removeprefix("shared-"), node.required("name")): node
            for node in root.take_all("shared-place", "shared-transition")
        }
        self.name_of: dict[Element, str] = {}
        self.own: dict[Element, dict[str, str]] = {}
        self.final: dict[str, int] = {}
        """The final marking, where each place gives its own part."""
        self.finals: list[dict[str, int]] = []

    def _chosen(self, nets: list[Element], chosen: str | None) -> list[Element]:
        ids = [net.attributes.get("id", "") for net in nets]
        if chosen is not None:
            if ids.count(chosen) != 1:
                raise SpecError(unknown("net", chosen, self.root.file, ids))
            nets[ids.index(chosen)].attributes.pop("active", None)
            return [nets[ids.index(chosen)]]
        nets = [net for net in nets if flag(net, "active") is not False]
        if not nets:
            raise self.root.refusal("the file holds no <net>")
        if len(nets) > 1:
            listed = ", ".join(called(net).removeprefix("net ") for net in nets[:8])
            remark = f"its {len(nets)} nets ({listed}) are read side by side. For one, give net=ID"
            self.context.remarks.add(self.root, remark)
        return nets

    def net(self, stem: str) -> PetriNet:
        first, context = self.nets[0], self.context
        section = extension.section_of(first) if len(self.nets) == 1 else None
        claims = section.take_all("claim") if section else []
        own = extension.settings_in(section)
        name = own.pop("name", stem)
        self.time_unit = own.pop("time_unit", "")
        is_workflow = len(self.nets) == 1 and is_from_a_workflow_tool(first)
        sheets = [self._sheet(net) for net in self.nets]
        self._read_preamble(sheets)
        self._name_nodes(sheets)
        cases = Cases(self.name_of)
        context.places = self._places(sheets)
        transitions = self._transitions(sheets)
        cases.vet(transitions)
        for net, sheet in zip(self.nets, sheets, strict=True):
            self._read_finals(net, sheet)
            finish(net)
        if not (context.places or transitions):
            raise first.refusal("the net has no places and no transitions")
        more: dict[str, Any] = extension.claims(claims, context)
        if is_workflow and not self.finals and (end := implied_end(context.places, transitions)):
            self.finals.append({end: 1})
            remark = f"this is a workflow net, so its final marking is one token in {quoted(end)}"
            context.remarks.add(first, remark)
        if self.finals:
            final = Formula(FINAL, "at_end", among(self.finals, list(context.places)), first.place)
            vars(claim := final.claim())["finals"] = self.finals
            more["at_end"][FINAL], more["may_deadlock"] = claim, True
        more |= extension.values(first, own, extension.NET_SETTINGS, context)
        more["settings"] = extension.values(first, own, RUN_SETTINGS, context)
        extension.vet_spent(first, own)
        places = context.places.values()
        return PetriNet(name=name, places=places, transitions=transitions, **more)

    def _sheet(self, net: Element) -> Sheet:
        context, kind = self.context, net.attributes.pop("type", "")
        if _COLOURED_TYPE.search(kind):
            raise unsupported(net, COLOURS, f"the net is of type {quoted(kind)}")
        if not _PLAIN_TYPE.search(kind):
            context.remarks.add(net, f"the type {quoted(kind)} is read as a place/transition net")
        context.is_pipe |= bool(net.take_all("token", "tokenclass"))
        for definition in net.take_all("definition"):
            context.constants[definition.required("id")] = definition.required("expression")
        if policy := sections(net, context.remarks, STOCHASTIC).get(STOCHASTIC):
            self.time_unit = timing.read_policy(policy, context)
        net.take_all("variables")
        self.root.children += net.take_all("queries")
        title(net)
        sheet = Sheet(context.remarks)
        sheet.gather(net)
        return sheet

    def _read_preamble(self, sheets: list[Sheet]) -> None:
        """What TAPAAL keeps beside its nets, and the signs of who wrote the file."""
        root, context = self.root, self.context
        for constant in root.take_all("constant"):
            context.constants[constant.required("name")] = constant.required("value")
        if queries := root.take_all("query", "queries", "k-bound"):
            context.remarks.add(queries[0], "TAPAAL's queries are not read. Use --invariant")
        for feature in root.take_all("feature"):
            for name, construct in _FEATURES.items():
                if flag(feature, name):
                    raise unsupported(feature, construct, f"the file sets {name}")
            for node in (node for sheet in sheets for node in sheet.nodes("transition")):
                for name in _STOCHASTIC_DEFAULTS:
                    node.attributes.pop(name, None)
        sections(root, context.remarks)
        finish(root)
        for node in (node for sheet in sheets for node in sheet.by_id.values()):
            for child in node.children:
                context.is_pipe |= child.tag in ("orientation", "infiniteServer")
                # pm4py signs only silent transitions in this way, and never a place.
                context.is_prom |= node.tag == "place" and child.attributes.get("tool") == "ProM"

    def _name_nodes(self, sheets: list[Sheet]) -> None:
        """By id. If two nets use one id for different things, each net's id goes in front."""
        listed = [[*sheet.nodes("place"), *sheet.nodes("transition")] for sheet in sheets]
        keys = Counter((node.tag, node.attributes["id"]) for each in listed for node in each)
        do_clash = any(n > 1 and key not in self.shared for key, n in keys.items())
        ids = [net.attributes.get("id") for net in self.nets]
        if do_clash and (None in ids or len(set(ids)) < len(ids)):
            raise self.nets[-1].refusal("each net of a file needs an id of its own")
        taken: dict[tuple[str, str], Element] = {}
        for net, each in zip(ids, listed, strict=True):
            for node in each:
                is_shared = (node.tag, node.attributes.get("name")) in self.shared
                name = node.attributes["name" if is_shared else "id"]
                own = self.own[node] = extension.settings_in(extension.section_of(node))
                name = own.pop("name", f"{net}.{name}" if do_clash and not is_shared else name)
                if (
                    first := taken.setdefault((node.tag, name), node)
                ) is not node and not is_shared:
                    raise node.refusal(f"{quoted(name)} already names the one of line {first.line}")
                self.name_of[node] = name

    def _places(self, sheets: list[Sheet]) -> dict[str, Place]:
        places: dict[str, Place] = {}
        for node in (node for sheet in sheets for node in sheet.nodes("place")):
            name, own = self.name_of[node], self.own[node]
            if "within" in own:
                continue
            if shared := self.shared.get(("place", name)):
                node.attributes |= shared.attributes
            if pipe := sections(node, self.context.remarks, PIPE).get(PIPE):
                for idle in ("version", "markingDefinition"):  # The marking is written out too.
                    pipe.attributes.pop(idle, None)
                finish(pipe)
            if (final := label(node, "finalMarking")) and (n := node.whole(final, "a marking")):
                self.final[name] = n
            places[name] = nodes.place(node, name, own, self.context)
            extension.vet_spent(node, own)
        return places

    def _transitions(self, sheets: list[Sheet]) -> list[Transition | Activity]:
        context = self.context
        listed = [node for sheet in sheets for node in sheet.nodes("transition")]
        context.movers = [self.name_of[node] for node in listed if "ends" not in self.own[node]]
        context.activities = [self.name_of[node] for node in listed if "duration" in self.own[node]]
        wirings: dict[str, Wiring] = defaultdict(Wiring)
        for link in (link for sheet in sheets for link in sheet.links()):
            place, node = link[1:] if link.source.tag == "place" else link[:0:-1]
            if "within" not in self.own[place]:
                wirings[self.name_of[node]].add(link, self.name_of[place], context)
            elif self.own[place]["within"] != self.own[node].get("ends", self.name_of[node]):
                raise link.arc.refusal(f"{called(place)} is the inside of another's activity")
        endings = self._endings(listed, wirings)
        built: dict[str, Transition | Activity] = {}
        is_preselecting = False
        for node in listed:
            name, own = self.name_of[node], self.own[node]
            if "ends" in own:
                continue
            if shared := self.shared.get(("transition", name)):
                node.attributes |= shared.attributes
            settings = nodes.transition_settings(node, name, own, context)
            settings |= wirings[name].settings(node)
            with written_at(node.place):
                if "duration" in settings:
                    built[name], is_preselecting = Activity(name, **settings), True
                elif "duration" in own and not settings.pop("outputs"):
                    settings |= extension.values(node, own, extension.ACTIVITY_SETTINGS, context)
                    built[name] = extension.activity(node, name, settings, endings.pop(name, []))
                else:
                    settings |= extension.values(node, own, extension.TRANSITION_SETTINGS, context)
                    settings |= {"memory": own.pop("memory")} if "memory" in own else {}
                    built[name] = Transition(name, **settings)
            extension.vet_spent(node, own)
        for name in endings:
            raise self.nets[0].refusal(f"a transition ends {quoted(name)}, which is no activity")
        return timing.preselected(built.values()) if is_preselecting else list(built.values())

    def _endings(
        self, listed: list[Element], wirings: Mapping[str, Wiring]
    ) -> dict[str, list[tuple[Any, Mapping[str, Any]]]]:
        endings = defaultdict(list)
        for node in listed:
            if "ends" in (own := dict(self.own[node])):
                arcs = wirings[self.name_of[node]].settings(node)
                if arcs["inputs"] or arcs["inhibitors"] or arcs["resets"]:
                    raise node.refusal(f"{called(node)} ends an activity, so it has only outputs")
                chance = extension.values(node, own, ("chance",), self.context).get("chance")
                endings[own.pop("ends")].append((chance, arcs["outputs"]))
                extension.vet_spent(node, own)
                finish(node)
        return endings

    def _read_finals(self, net: Element, sheet: Sheet) -> None:
        """ProM and pm4py list the markings in which a case is rightly over."""
        for group in net.take_all("finalmarkings"):
            for marking in group.take_all("marking"):
                final = {}
                for entry in marking.take_all("place"):
                    place = sheet.node(entry, "idref")
                    if place.tag != "place" or self.name_of[place] not in self.context.places:
                        raise entry.refusal(f"a final marking has tokens in {called(place)}")
                    if tokens := entry.whole(text_in(entry) or "0", "a final marking"):
                        final[self.name_of[place]] = tokens
                finish(marking)
                if final:  # They write an empty one where none is known.
                    self.finals.append(final)
            finish(group)
        if self.final and self.final not in self.finals:
            self.finals.append(self.final)
        if self.finals and len(self.nets) > 1:
            raise net.refusal("final markings belong to one net. Choose it with net=ID")
