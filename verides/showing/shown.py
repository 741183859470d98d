"""What `show` gives: a description at once, and a drawing when it is asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import asdict, evolve, frozen

from verides.display import (
    Blocks,
    Cell,
    Displayed,
    Heading,
    More,
    Note,
    Picture,
    Table,
    Text,
    first,
)
from verides.display.words import some
from verides.drawing import Diagram, DrawingError, Overview, to_dot, to_svg, worded
from verides.drawing.layout import MOST_RANKED
from verides.files.writing import write_atomically
from verides.nets import PetriNet, net_of
from verides.notations import Spec, pnml

if TYPE_CHECKING:
    from verides.showing.events import DerivedGraph

OVERVIEWS = {
    "verides.acd.cycles": "verides.acd.diagram",
    "verides.cyclone.operation": "verides.cyclone.diagram",
    "verides.eventgraph.graph": "verides.eventgraph.diagram",
    "verides.flow.chart": "verides.flow.diagram",
    "verides.flow.network": "verides.flow.network_diagram",
    "verides.idef0.hierarchy": "verides.idef0.diagram",
    "verides.nets.net": "verides.nets.diagram",
    "verides.notations.kendall.queue": "verides.notations.kendall.diagram",
}
"""From the module of a model's origin to the one that has its `overview`."""
SUFFIXES = (".svg", ".dot", ".pnml")
_MOST_LISTED, _MOST_CLAIMS = 16, 8
_MOST_COMPILED = 40
"""Events. Beyond this, a description does not wait to learn what they record."""
_CHANGED = "The model was changed after it was made, and those changes are not shown."


@frozen(repr=False)
class Shown(Displayed):
    spec: Spec
    as_events: bool = False
    """Whether the event graph was asked for, whatever the notation."""

    @cached_property
    def overview(self) -> Overview:
        origin, rules = self.spec.model.origin, self.spec.model.plan.rules
        if module := OVERVIEWS.get(type(origin).__module__):
            found: Overview = import_module(module).overview(origin)
            return found
        counts = {"conditional_events": sum(rule.when is not None for rule in rules)}
        return Overview("Python events", counts, lambda: [self.graph.diagram(self.spec.title)])

    @cached_property
    def graph(self) -> DerivedGraph:
        """The event graph, for which the model is compiled."""
        from verides.showing.events import event_graph

        return event_graph(self.spec.model)

    @property
    def _is_drawn_as_events(self) -> bool:
        return self.as_events or type(self.spec.model.origin).__module__ not in OVERVIEWS

    @cached_property
    def pages(self) -> tuple[Diagram, ...]:
        """One diagram, or one for each page of IDEF0."""
        if self._is_drawn_as_events:
            return (self.graph.diagram(self.spec.title),)
        first, *rest = self.overview.pages()
        title = first.title if rest else self.spec.title
        return evolve(first, title=title, notes=(*first.notes, *self._changes)), *rest

    @property
    def _changes(self) -> list[str]:
        return [_CHANGED] * (not self._is_drawn_as_events and not self.spec.model.is_as_made)

    @property
    def notes(self) -> list[str]:
        """What a drawing that has been asked for leaves out."""
        return list(
            filter(None, [self.graph.missing] if self._is_drawn_as_events else self._changes)
        )

    def to_svg(self) -> str:
        return to_svg(self.pages)

    def to_dot(self) -> str:
        return to_dot(self.pages)

    def to_pnml(self) -> str:
        return pnml.to_pnml(self._net, self.spec.time_unit)

    @property
    def _net(self) -> PetriNet:
        net = net_of(self.spec.model)
        if net is None or self.as_events:
            kind = (
                "an event graph" if self.as_events else f"this notation ({self.overview.notation})"
            )
            raise DrawingError(f"PNML holds Petri nets, and {kind} is not one. Write .svg or .dot")
        if not self.spec.model.is_as_made:
            raise DrawingError(
                f"{self.spec.name} was changed after it was made, so its net is not all of it"
            )
        return net

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Write a .svg, .dot or .pnml file, and say what it leaves out."""
        suffix = _vetted_suffix(path, self.spec)
        render = {".svg": self.to_svg, ".dot": self.to_dot, ".pnml": self.to_pnml}[suffix]
        write_atomically(path, render())
        return self.pnml_notes if suffix == ".pnml" else self.notes

    @property
    def pnml_notes(self) -> list[str]:
        """What its PNML leaves out."""
        lowered = "The file holds the net on which the model runs, and not its own notation."
        is_net = self._net is self.spec.model.origin
        return [*[lowered] * (not is_net), *pnml.left_out(self._net)]

    @cached_property
    def _lists(self) -> Mapping[str, Sequence[str]]:
        plan = self.spec.model.plan
        measures = [average.name for average in plan.averages] + list(plan.counts)
        if len(plan.rules) <= _MOST_COMPILED and not isinstance(self.spec.model.origin, PetriNet):
            from verides.showing.events import recorded

            measures += recorded(self.spec.model)
        measures += [scope.name(name) for scope, name, _ in plan.derived]
        return {
            "events": list(dict.fromkeys(name for rule in plan.rules for name in rule.titles)),
            "claims": [claim.name for claims in plan.claims.values() for claim in claims],
            "measures": list(dict.fromkeys(measures)),
            "experiments": list(self.spec.experiments),
        }

    @cached_property
    def parameters(self) -> Mapping[str, Any]:
        """The spec's own, and then those that its notation offers by address."""
        return {**self.spec.parameters, **getattr(self.spec.model.origin, "parameters", {})}

    def _links(self) -> Iterator[dict[str, str]]:
        for link in self.graph.links:
            ends = {"source": self.graph.name(link.source), "target": self.graph.name(link.target)}
            yield asdict(link) | ends

    def to_json(self) -> dict[str, Any]:
        findings = self.overview.findings()
        links = {"links": list(self._links()), "notes": self.notes} if self.as_events else {}
        return {
            "name": self.spec.name,
            "description": self.spec.description,
            "notation": self.overview.notation,
            **self.overview.counts,
            "parameters": {name: _plain(value) for name, value in self.parameters.items()},
            **self._lists,
            **(findings.to_json() if findings else {}),
            **links,
        }

    def _gist(self) -> str:
        return f"{self.spec.title!r}: {self.overview.notation}"

    def blocks(self, full: bool = False) -> Blocks:
        yield Heading(self.spec.title)
        yield Text(" ".join(self.spec.description.strip().partition("\n\n")[0].split()))
        yield Picture(f"A diagram of {self.spec.title}", self._drawn)
        yield Table((), list(self._facts(full)))
        if findings := self.overview.findings():
            yield from findings.blocks(full)
        if self.as_events:
            if links := [list(link.values()) for link in self._links()]:
                yield Table(("event", "may", "event", "after", "if"), first(links, "link", full))
            yield from map(Note, self.notes)

    def _facts(self, full: bool) -> Iterator[tuple[str, Cell] | More]:
        yield "notation", self.overview.notation
        for name, count in self.overview.counts.items():
            if count:
                yield name.replace("_", " "), f"{count:,}"
        settings = [f"{name}={worded(value)}" for name, value in self.parameters.items()]
        for heading, items in {"parameters": settings, **self._lists}.items():
            if heading == "claims":
                for at, claim in enumerate(first(items, "claim", full, _MOST_CLAIMS)):
                    yield claim if isinstance(claim, More) else ("" if at else heading, claim)
            elif items:
                yield heading, some(items, None if full else _MOST_LISTED)

    def _drawn(self) -> str | Note:
        """A notebook is not kept waiting for a large picture."""
        try:
            sizes = [len(part) for page in self.pages for part in (page.nodes, page.edges)]
            if max(sizes) <= MOST_RANKED:
                return self.to_svg()
        except DrawingError as error:
            return Note(f"{error}.")
        return Note("it is too large to draw here. Use vd.show(model, 'FILE.svg').")


def _vetted_suffix(path: str | os.PathLike[str], spec: Spec) -> str:
    file = Path(path)
    if file.suffix.lower() not in SUFFIXES:
        raise DrawingError(f"{file}: give a file that ends in .svg, .dot or .pnml")
    if spec.path and file.exists() and file.samefile(spec.path):
        raise DrawingError(f"{file} is the spec itself. Give another file")
    return file.suffix.lower()


def _plain(value: Any) -> Any:
    is_json = type(value) in (bool, int, str, type(None))
    return (
        value if is_json or (type(value) is float and abs(value) < float("inf")) else worded(value)
    )
