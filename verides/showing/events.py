"""The event graph of any model, read from its compiled form."""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from verides.compiler import Program, Purpose, Unsupported, actions, compile_model
from verides.compiler.ir import Operand, Table, Var
from verides.compiler.program import Event
from verides.compiler.shapes import Product
from verides.drawing import Diagram, Edge, Node, worded
from verides.kernel.distributions import Distribution
from verides.kernel.effects import Schedule
from verides.kernel.model import Model
from verides.kernel.plan import Plan, Rule
from verides.showing.conditions import ALWAYS, Condition, Reading, either

START = -1
_VARIES = "delay varies"
_SCHEDULED, _CONDITIONAL = 0, 1
_TONES = {"cancel": 4, "pause": 3, "resume": 2, "enable": _CONDITIONAL}
_KEYS = {
    "cancel": "A dashed edge cancels, unless it says that it pauses or resumes.",
    "enable": "A double ring is a conditional event. A dotted edge writes what its guard reads.",
}


@frozen
class Link:
    source: int
    action: str
    """schedule, cancel, pause, resume, or enable: to write what a conditional event reads."""
    target: int
    delay: str = ""
    condition: str = ""
    """Empty if it always happens. It speaks of the state before the event."""


@frozen
class EventGraph:
    plan: Plan
    links: tuple[Link, ...]
    missing: str = ""

    def name(self, rule: int) -> str:
        return "(start)" if rule == START else self.plan.rules[rule].name

    def diagram(self, title: str) -> Diagram:
        nodes = [Node(START, "oval", "start")] if self.plan.start else []
        done = {link.action for link in self.links}
        notes = [text for action, text in _KEYS.items() if action in done]
        if any(link.condition for link in self.links):
            notes.append("A wave marks a condition, which speaks of the state before the event.")
        nodes += map(_node, self.plan.rules)
        return Diagram(title, nodes, map(_edge, self.links), notes=[*notes, self.missing])


def event_graph(model: Model[Any]) -> EventGraph:
    started = tuple(dict.fromkeys(_started(model.plan)))
    try:
        program = _compiled(model)
    except Unsupported as error:
        missing = f"What each event schedules, cancels or enables is missing: {error}"
        if error.place:  # A folder would make the picture differ from one machine to the next.
            missing = missing.replace(str(error.place), str(error.place).rpartition("/")[2])
        return EventGraph(model.plan, started, missing)
    links = [link for event in program.events for link in _links(program, event)]
    missing = "Delays are missing: this model compiles to be run, but not to be analysed."
    return EventGraph(model.plan, (*started, *links), missing * (program.purpose is Purpose.RUN))


def _compiled(model: Model[Any]) -> Program:
    try:
        return compile_model(model, Purpose.ANALYSE)
    except Unsupported:
        return compile_model(model, Purpose.RUN)


def _delay(given: Any) -> str:
    return "" if (text := worded(given)) == "0" else text


def _started(plan: Plan) -> Iterator[Link]:
    delays: dict[int, set[str]] = defaultdict(set)
    for scope, effect in plan.start:
        if isinstance(effect, Schedule):
            delays[plan.schedulable(scope, effect.event).index].add(_delay(effect.after))
    for rule, texts in delays.items():
        yield Link(START, "schedule", rule, _VARIES if len(texts) > 1 else texts.pop())


def _parameters(rule: Rule) -> list[str]:
    parameters = inspect.signature(rule.function).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)][
        2:
    ]


def _names(program: Program, event: Event) -> dict[Var, str]:
    """Of the state's leaves, the event's arguments and its draws. A union's tag has none."""
    assert event.fire
    leaves = zip(program.leaves, program.state.leaves, strict=True)
    names = {var: leaf.name for var, leaf in leaves if not leaf.tags}
    now, *arguments = event.fire.parameters
    for var, leaf in zip(arguments, event.arguments.leaves, strict=True):
        for position, parameter in enumerate(_parameters(event.rule)):
            if leaf.name.startswith(f"[{position}]") and not leaf.tags:
                names[var] = parameter + leaf.name.partition("]")[2]
    draws = {stream: parameter for parameter, _, stream in event.rule.draws}
    for each in event.fire.instructions:
        if isinstance(drew := each.action, actions.Drew) and len(each.args) == 1:
            name, (value,) = draws.get(drew.stream.pieces[0]), each.args
            if name and isinstance(value, Var) and not any(f.tags for f in drew.layout.leaves):
                names.setdefault(value, name)
    return names | {now: "now"}


def _links(program: Program, event: Event) -> Iterator[Link]:
    if event.fire is None:
        return
    reading, source = Reading(event.fire, _names(program, event)), event.rule.index
    found: dict[tuple[str, int, str], list[Condition]] = defaultdict(list)
    for block in event.fire.blocks:
        for each in block.instructions:
            if isinstance(each.action, actions.Schedule):
                delays = (
                    _delays(reading, each.args[0]) if program.purpose is Purpose.ANALYSE else []
                )
                delay = " or ".join(text or "0" for text in delays) if any(delays) else ""
                found["schedule", each.action.rule, delay].append(reading.reached[block])
            elif isinstance(each.action, actions.Alter):
                found[each.action.how, each.action.rule, ""].append(reading.reached[block])
    for (action, target, delay), conditions in found.items():
        if when := either(conditions):
            yield Link(source, action, target, delay, "" if when == ALWAYS else reading.spelt(when))
    for other in program.events:
        guard = other.weight or other.wanted
        if guard and other is not event and not guard.reads.isdisjoint(event.writes):
            yield Link(source, "enable", other.rule.index)


def _delays(reading: Reading, ticks: Operand) -> list[str]:
    if (cases := reading.given(ticks)) is not None:
        return list(dict.fromkeys(text for case, _ in cases for text in _delays(reading, case)))
    made = reading.made.get(ticks) if isinstance(ticks, Var) else None
    if made is None or not isinstance(made.action, actions.Delay):
        return [_VARIES]
    layout, leaves = made.action.layout, made.args[2 + made.action.stream.keys :]
    if not any(isinstance(leaf, Var) for leaf in leaves):
        values = [leaf.rows if isinstance(leaf, Table) else leaf for leaf in leaves]
        return [_delay(layout.decode(values))]
    if isinstance(layout.shape, Product) and issubclass(layout.shape.kind, Distribution):
        return [f"{layout.shape.kind.__name__}(…)"]
    return [(len(leaves) == 1 and reading.term(leaves[0])) or _VARIES]


def _node(rule: Rule) -> Node:
    parameters = ", ".join(_parameters(rule))
    title = f"{rule.name}({parameters})" if parameters else rule.name
    if rule.when is None:
        return Node(rule.index, "oval", title, tone=_SCHEDULED)
    guard, after, over = worded(rule.when.guard), rule.when.after, rule.when.over
    details = [f"when {guard}", "" if after is None else f"after {worded(after)}"]
    details += ["" if over is None else f"a family of {over:,}"]
    return Node(rule.index, "ring", title, details, tone=_CONDITIONAL)


def _edge(link: Link) -> Edge:
    label = [link.action * (link.action in ("pause", "resume"))]
    label += [f"({link.condition})" * (link.condition not in ("", "…")), link.delay]
    return Edge(
        link.source,
        link.target,
        label,
        line="solid"
        if link.action == "schedule"
        else "dotted"
        if link.action == "enable"
        else "dashed",
        tone=_TONES.get(link.action),
        is_conditional=bool(link.condition),
    )
