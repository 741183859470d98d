"""The event graph of any model, read from its compiled form."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from verides.compiler import Program, Purpose, Unsupported, actions, compile_model
from verides.compiler.ir import Operand, Table, Var
from verides.compiler.program import Event
from verides.compiler.shapes import Product
from verides.display.words import call
from verides.drawing import Diagram, Edge, Node, worded
from verides.kernel.bytecode import is_ours
from verides.kernel.distributions import Distribution
from verides.kernel.effects import Schedule
from verides.kernel.model import Model
from verides.kernel.plan import Plan, Rule
from verides.showing.conditions import ALWAYS, Condition, Reachability, either

START = -1
_VARIES = "delay varies"
_SCHEDULED, _CONDITIONAL = 0, 1
_TONES = {"cancel": 4, "pause": 3, "resume": 2, "enable": _CONDITIONAL}
_KEYS = {
    "if": "A wave marks a condition on the state before the event.",
    "cancel": "A red dashed edge cancels.",
    "when": "A double ring is a conditional event.",
    "enable": "A dotted edge changes what a guard reads.",
}
_MOST_DOTTED, _LONGEST_CONDITION = 16, 60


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
class DerivedGraph:
    plan: Plan
    links: tuple[Link, ...]
    missing: str = ""
    program: Program | None = None
    """What it was read from. None if the model does not compile."""

    def name(self, rule: int) -> str:
        return "(start)" if rule == START else self.plan.rules[rule].title

    def diagram(self, title: str) -> Diagram:
        nodes = [Node(START, "oval", "start")] if self.plan.start else []
        links, notes = self.links, [self.missing]
        if sum(link.action == "enable" for link in links) > _MOST_DOTTED:
            links = tuple(link for link in links if link.action != "enable")
            notes.append("Too many events may enable others to draw. `--events` lists them.")
        shown = {link.action for link in links}
        shown |= {"when" for rule in self.plan.rules if rule.when}
        shown |= {"if" for link in links if link.condition}
        keys = [text for sign, text in _KEYS.items() if sign in shown]
        nodes += map(_node, self.plan.rules)
        return Diagram(title, nodes, map(_edge, links), notes=[" ".join(keys), *notes])


def event_graph(model: Model[Any]) -> DerivedGraph:
    started = tuple(dict.fromkeys(_started(model.plan)))
    try:
        program = _compiled(model)
    except Unsupported as error:
        missing = f"What each event schedules, cancels or enables is missing: {error}"
        if error.place:  # A folder would make the picture differ from one machine to the next.
            missing = missing.replace(str(error.place), os.path.basename(str(error.place)))
        return DerivedGraph(model.plan, started, missing)
    links = [link for event in program.events for link in _links(program, event)]
    gaps = []
    if idle := [event.rule.name for event in program.events if event.fire is None]:
        gaps.append(f"Nothing schedules {', '.join(idle)}, so the edges from there are missing.")
    if program.purpose is Purpose.RUN:
        gaps.append("Delays are missing: this model compiles to be run, but not to be analysed.")
    return DerivedGraph(model.plan, (*started, *links), " ".join(gaps), program)


def recorded(model: Model[Any]) -> list[str]:
    """The measures that its events observe or count, with `*` for a key that varies."""
    try:
        events = compile_model(model, Purpose.RUN).events
    except Unsupported:
        return []
    done = (each.action for event in events if event.fire for each in event.fire.instructions)
    names = []
    for name in (action.measure for action in done if isinstance(action, actions.Record)):
        if isinstance(first := name.pieces[0], actions.Pattern):
            names += [name.spelt([member]) for member in range(first.names.size)]
        else:
            names.append(name.spelt("*" * name.keys))
    return names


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


def _names(program: Program, event: Event) -> dict[Var, str]:
    """Of the state's leaves, the event's arguments and its draws. A union's tag has none."""
    assert event.fire
    leaves = zip(program.leaves, program.state.leaves, strict=True)
    names = {var: leaf.name for var, leaf in leaves if not leaf.tags}
    now, *arguments = event.fire.parameters
    for var, leaf in zip(arguments, event.arguments.leaves, strict=True):
        for position, parameter in enumerate(event.rule.parameters):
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
    paths, source = Reachability(event.fire, _names(program, event)), event.rule.index
    found: dict[tuple[str, int, str], list[Condition]] = defaultdict(list)
    for block in event.fire.blocks:
        for each in block.instructions:
            if isinstance(each.action, actions.Schedule):
                delays = (
                    _delays(paths, each.args[0], paths.reached[block])
                    if program.purpose is Purpose.ANALYSE
                    else []
                )
                delay = " or ".join(text or "0" for text in delays) if any(delays) else ""
                found["schedule", each.action.rule, delay].append(paths.reached[block])
            elif isinstance(each.action, actions.Alter):
                found[each.action.how, each.action.rule, ""].append(paths.reached[block])
    for (action, target, delay), conditions in found.items():
        if when := either(conditions):
            yield Link(source, action, target, delay, "" if when == ALWAYS else paths.spelt(when))
    for other in program.events:
        guard = other.weight or other.wanted
        if guard and other is not event and not guard.reads.isdisjoint(event.writes):
            yield Link(source, "enable", other.rule.index)


def _delays(paths: Reachability, ticks: Operand, where: Condition) -> list[str]:
    if paths.given(ticks) is not None:
        cases = paths.possible(ticks, where)
        return list(dict.fromkeys(t for case in cases for t in _delays(paths, case, where)))
    made = paths.made.get(ticks) if isinstance(ticks, Var) else None
    if made is None or not isinstance(made.action, actions.Delay):
        return [_VARIES]
    layout, leaves = made.action.layout, made.args[2 + made.action.stream.keys :]
    known = (paths.possible(leaf, where) for leaf in leaves)
    leaves = tuple(k[0] if len(k) == 1 else leaf for k, leaf in zip(known, leaves, strict=True))
    if not any(isinstance(leaf, Var) for leaf in leaves):
        values = [leaf.rows if isinstance(leaf, Table) else leaf for leaf in leaves]
        return [_delay(layout.decode(values))]
    if isinstance(layout.shape, Product) and issubclass(layout.shape.kind, Distribution):
        return [f"{layout.shape.kind.__name__}(…)"]
    return [(len(leaves) == 1 and paths.term(leaves[0])) or _VARIES]


def _node(rule: Rule) -> Node:
    names, when = rule.titles, rule.when
    is_own = not is_ours(rule.function)
    title = call(rule.title, rule.parameters * is_own)
    members = [f"one of {worded(names)}"] * (len(names) > 1)
    if when is None:
        return Node(rule.index, "oval", title, members, tone=_SCHEDULED)
    details = [f"when {worded(when.guard)}"] * is_own
    details += [f"after {worded(when.after)}" if is_own else "timed"] * (when.after is not None)
    details += members or [f"a family of {when.over:,}" if (when.over or 0) > 1 else ""]
    return Node(rule.index, "ring", title, details, tone=_CONDITIONAL)


def _edge(link: Link) -> Edge:
    is_brief = 0 < len(link.condition) <= _LONGEST_CONDITION and link.condition != "…"
    label = [link.action * (link.action in ("pause", "resume"))]
    label += [f"({link.condition})" * is_brief, link.delay]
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
