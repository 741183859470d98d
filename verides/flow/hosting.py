"""A running flow, changed from outside. None of this is compiled, or part of the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from verides.flow.lowering.contests import Contest
from verides.flow.lowering.deadlock import Circle
from verides.flow.lowering.entrances import Entrance
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import SHIFTS, Moment, Plant, State, added, as_event, put
from verides.flow.lowering.rotas import Rota
from verides.flow.lowering.stages import Bench, Job
from verides.flow.network import QueueingNetwork
from verides.kernel import clock
from verides.kernel.calendar import Calendar
from verides.kernel.draft import Draft
from verides.kernel.effects import schedule
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.plan import Claim, Rule, Scope
from verides.kernel.records import field_names, part_at, with_part
from verides.kernel.spelling import hint
from verides.kernel.values import Queue


def owner_of(rule: Rule) -> object:
    return getattr(rule.function, "__owner__", None)


def sources(model: Model[Any]) -> dict[str, tuple[Rule, Entrance]]:
    """By name, those of the model's parts included."""
    if sources not in model.kept:
        model.kept[sources] = {
            rule.scope.prefix + owner.source.title: (rule, owner)
            for rule in model.plan.rules
            if isinstance(owner := owner_of(rule), Entrance)
        }
    found: dict[str, tuple[Rule, Entrance]] = model.kept[sources]
    return found


def own_sources(model: Model[Any]) -> dict[str, tuple[Rule, Entrance]]:
    """None unless the model itself is a flow."""
    return {name: each for name, each in sources(model).items() if not each[0].scope.path}


def plants_of(model: Model[Any]) -> dict[Plant, Rule]:
    return {entrance.plant: rule for rule, entrance in sources(model).values()}


def fields(model: Model[Any]) -> dict[str, str]:
    """The field of the state that holds each stock and variable."""
    plants = (entrance.plant for _, entrance in own_sources(model).values())
    return next((plant.levels | plant.variables for plant in plants), {})


def stranded(model: Model[Any], state: Any) -> int:
    return sum(part_at(state, rule.scope.path).inside for rule in plants_of(model).values())


def is_circular_wait(claim: Claim) -> bool:
    account = getattr(claim.function, "__falsity__", None)
    return getattr(account, "__func__", None) is Circle.account


def entity_maker(entrance: Entrance, given: Any) -> Callable[[State, Moment], Any]:
    """`given` is an entity, some of its attributes, or None."""
    kind, title = entrance.kind, entrance.source.title
    if isinstance(given, kind):
        return lambda s, m: given
    if not isinstance(given, Mapping | None):
        raise ModelError(f"{title} brings a {kind.__name__}, or its attributes by name: {given!r}")
    values, known = dict(given or {}), field_names(kind) or ()
    for name in values:
        if name not in known:
            raise ModelError(f"a {title} has no attribute `{name}`.{hint(name, known)}")

    def make(s: State, m: Moment) -> Any:
        rest = ((name, each) for name, each in entrance.attributes.items() if name not in values)
        return kind(**{n: each.value(s, m, entrance.plant.blank) for n, each in rest}, **values)

    return make


def arrival(
    model: Model[Any], name: str, args: tuple[Any, ...], values: Mapping[str, Any]
) -> Rule | None:
    """An event that brings one more entity, and leaves the source's own stream alone."""
    found = sources(model).get(name) or sources(model).get(name.removesuffix(".arrive"))
    if found is None:
        return None
    rule, entrance = found
    if len(args) + bool(values) > 1:
        raise ModelError(f"{name} takes one entity, or its attributes by name")
    make, plant = entity_maker(entrance, args[0] if args else values), entrance.plant
    members = entrance.members

    def enter(s: State, m: Moment) -> State:
        token = plant.token(make(s, m), m.now)
        plant.count(m, entrance.total)
        s = members.take(s, 1) if members else s
        return entrance.then(added(s, "inside", 1), m, token)

    # A population's event keeps its guard, so that it is refused when no member is away.
    return evolve(rule, function=as_event(rule.name, enter, entrance.source.place))


@contextmanager
def moment(draft: Draft, rule: Rule) -> Iterator[Moment]:
    """Draws and effects, as an event of this rule's flow would have them."""
    m = Moment(draft.time, (chance := rule.chances[0][1].opened(draft.draw)), [])
    try:
        yield m
    finally:
        chance.close()
    for effect in m.effects:
        draft.apply(rule.scope, effect)


def wind_on(model: Model[Any], draft: Draft, tick: int) -> None:
    """Start an empty flow at this tick: its timetables are where they would be by then."""
    rules, began = model.plan.rules, draft.ticks
    own = {rule.index: entrance for rule, entrance in own_sources(model).values()}
    last = {index: tick - 1 for index, entrance in own.items() if entrance.source.times}
    for rule in rules:
        if not rule.scope.path and (isinstance(owner_of(rule), Rota) or rule.name == SHIFTS):
            last[rule.index] = tick
    for scope, effect in model.plan.start:
        draft.ticks = tick if scope.path else began
        draft.apply(scope, effect)
    while entry := next((e for e in draft.calendar if e.due <= last.get(e.event, -1)), None):
        draft.ticks, draft.calendar = entry.due, draft.calendar.removing(entry)
        with moment(draft, rule := rules[entry.event]) as m:
            if entrance := own.get(entry.event):
                draft.state = entrance.passed_over(draft.state, m)
            else:
                draft.state, effects = rule.function(draft.state, m.now, *entry.args)
                m.effects.extend(effects)
    draft.ticks = tick
    for index, entrance in own.items():
        coming = draft.calendar.matching(index, ())
        is_fixed = entrance.source.times or entrance.source.first is not None or tick == began
        if coming and not (is_fixed and coming[0].due >= tick):
            _draw_next(draft, rules[index], entrance)


def _draw_next(draft: Draft, rule: Rule, entrance: Entrance) -> None:
    with moment(draft, rule) as m:
        entrance.draw_again(part_at(draft.state, rule.scope.path), m)


def adjust(model: Model[Any], draft: Draft) -> None:
    """After a change of parameters: new units serve those who wait, and shut sources open."""
    if isinstance(model.origin, QueueingNetwork) and model.is_as_made:
        _adjust_network(model.origin, model, draft)
    for plant, rule in plants_of(model).items():
        for bench in plant.places:
            if isinstance(bench, Bench):
                _refile(draft, rule.scope, bench)
        for units in plant.pools.values():
            if not units.watched and units.lines:
                with moment(draft, rule) as m:
                    s = Contest(units).serve_all(part_at(draft.state, rule.scope.path), m)
                    draft.state = with_part(draft.state, rule.scope.path, s)
    for rule, entrance in sources(model).values():
        if not rule.when and entrance.source.times is None:
            coming = draft.calendar.matching(rule.index, ())
            is_shut = entrance.source.rate == 0
            if not coming or coming[0].due == clock.NEVER or is_shut:
                _draw_next(draft, rule, entrance)


def vet_waiters(model: Model[Any], state: Any) -> None:
    """Those who joined a line under another model drew only what that model asked of them."""
    for plant, rule in plants_of(model).items():
        for line in plant.places:
            if isinstance(line, Line) and line.has_any(s := part_at(state, rule.scope.path)):
                first = line.waiters(s)[0]
                for what, is_needed, given in (
                    ("an amount", line.varies, first.amounts),
                    ("a priority", line.fixed_rank is None, first.rank),
                    ("a place among all who wait", line.ticketed, first.ticket),
                ):
                    if is_needed and given is None:
                        raise ModelError(
                            f"each who waits at `{line.name}` needs {what} of its own, and those "
                            "there now have none. Write that step alike in both models"
                        )


def _refile(draft: Draft, scope: Scope, bench: Bench) -> None:
    """The earlier model may have kept these jobs by urgency and this one not, or the reverse."""
    s, event = part_at(draft.state, scope.path), scope.resolve(bench.event)
    jobs = sorted(bench.jobs(s), key=bench.key)
    draft.state = with_part(draft.state, scope.path, put(s, bench.field, Queue(jobs)))
    waiters = (w for line in bench.plant.places if isinstance(line, Line) for w in line.waiters(s))
    jobs += [Job(w.job[0], w.token, None) for w in waiters if w.job]
    by_ticket = {job.ticket: job for job in jobs}

    def refiled(calendar: Calendar) -> Calendar:
        for entry in calendar.matching(event, ()):
            if job := by_ticket.get(entry.args[0]):
                args = (job.ticket, bench.rank(job)) if bench.ranked_by else (job.ticket,)
                if args != entry.args:
                    calendar = calendar.removing(entry).adding(entry._replace(args=args))
        return calendar

    draft.calendar, draft.paused = refiled(draft.calendar), refiled(draft.paused)


def _adjust_network(network: QueueingNetwork, model: Model[Any], draft: Draft) -> None:
    """Also, new members of a population join its first station."""
    rules, s = {rule.name: rule for rule in model.plan.rules}, draft.state
    finish = rules["finish"]
    for at, station in enumerate(network.stations):
        while (node := s.stations[at]).waiting and node.busy < station.servers:
            job, waiting = node.waiting.pop()
            node = evolve(node, busy=node.busy + 1, waiting=waiting)
            s = evolve(s, stations=s.stations.set(at, node), queued=s.queued - 1)
            stream = f"{station.name}.service"
            ending = schedule(finish.function, at, job, after=station.times, stream=stream)
            draft.apply(finish.scope, ending)
    if s.entered < (network.population or 0):
        populate = rules["populate"]
        if not draft.calendar.matching(populate.index, ()):
            draft.apply(populate.scope, schedule(populate.function))
    draft.state = s
