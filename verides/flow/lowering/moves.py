"""The move for each kind of step. Those that never wait are here; the rest are handed on."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from verides.authoring.mistakes import NotationError
from verides.flow import steps as kinds
from verides.flow.lowering import batches, copies, leaving, releases, requests
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, State, Token, added, put
from verides.flow.lowering.points import Again, Point, Return, Test, Unload, Vanish
from verides.flow.steps import Path
from verides.kernel.effects import count, observe
from verides.kernel.places import shown
from verides.kernel.records import field_names
from verides.kernel.spelling import hint


def lower_step(b: Builder, point: Point, context: Context) -> Move:
    if context.owed and not releases.leads_to_door(b, point):
        return releases.paying(b, point, context)
    return _LOWERINGS[type(point.step)](b, point.step, point, context)


def _delay(b: Builder, step: kinds.Delay[Any], point: Point, context: Context) -> Move:
    return b.pause(point, context)


def _assign(b: Builder, step: kinds.Assign[Any], point: Point, context: Context) -> Move:
    for name, _ in step.values:
        if context.source and name not in (known := field_names(context.source.kind) or ()):
            mend = hint(name, known) or f" Declare it, as in attributes={{{name!r}: 0}}"
            raise NotationError(
                f"{context.source.title} has no attribute `{name}`.{mend}", step.place
            )
    values = [(name, b.setting(point, context, given, name)) for name, given in step.values]
    then = b.move(point.next, context)

    def assign(s: State, m: Moment, token: Token) -> State:
        for name, setting in values:
            token = put(token, "entity", put(token.entity, name, setting.value(s, m, token)))
        return then(s, m, token)

    return assign


def _change(b: Builder, step: kinds.Change[Any], point: Point, context: Context) -> Move:
    field, edit = b.plant.variables[step.variable.name], added if step.adds else put
    value = b.setting(point, context, step.value, "value")
    then = b.move(point.next, context)
    return lambda s, m, token: then(edit(s, field, value.value(s, m, token)), m, token)


def _record(b: Builder, step: kinds.Record[Any], point: Point, context: Context) -> Move:
    value = b.setting(point, context, step.value, "value")
    keys = b.setting(point, context, step.key, "key")
    measure, counts = step.measure, step.value is None
    first = b.plant.records.setdefault(measure, step)
    if (first.value is None) != (step.value is None):
        mend = f"see {shown(first.place)}, and rename one"
        raise NotationError(f"`{measure}` cannot both count and observe: {mend}", step.place)
    if step.key is None:
        b.plant.records[measure] = step
    then = b.move(point.next, context)

    def record(s: State, m: Moment, token: Token) -> State:
        key = keys.value(s, m, token) if keys.varies else keys.given
        seen = value.value(s, m, token) if value.varies else value.given
        m.effects.append(count(measure, key=key) if counts else observe(measure, seen, key=key))
        return then(s, m, token)

    return record


def _emit(b: Builder, step: kinds.Emit[Any], point: Point, context: Context) -> Move:
    effects = b.setting(point, context, step.effects, "effects")
    then = b.move(point.next, context)

    def emit(s: State, m: Moment, token: Token) -> State:
        m.effects.extend(effects.law(s, m.now, token))
        return then(s, m, token)

    return emit


def _when(b: Builder, step: kinds.When[Any], point: Point, context: Context) -> Move:
    test = b.setting(point, context, step.test, "test")
    yes, no = (
        b.move(b.points.link(steps, point.next, point.scope), context)
        for steps in (step.steps, step.otherwise)
    )
    return lambda s, m, token: yes(s, m, token) if test.holds(s, m, token) else no(s, m, token)


def _switch(
    b: Builder,
    branches: Sequence[tuple[Hashable, Path]],
    otherwise: Path | None,
    following: Point,
    context: Context,
    within: Point,
) -> Callable[[State, Moment, Token, Hashable], State]:
    def taking(steps: Path) -> Move:
        return b.move(b.points.link(steps, following, within.scope), context)

    moves = [(key, taking(steps)) for key, steps in branches]
    rest, name = None if otherwise is None else taking(otherwise), b.name(within.step)

    def switch(s: State, m: Moment, token: Token, chosen: Hashable) -> State:
        for key, move in moves:
            if chosen == key:
                return move(s, m, token)
        if rest is None:
            raise ValueError(f"no branch of {name} has the key {chosen!r}")
        return rest(s, m, token)

    return switch


def _choose(b: Builder, step: kinds.Choose[Any], point: Point, context: Context) -> Move:
    key = b.setting(point, context, step.key, "key")
    switch = _switch(b, step.branches, step.otherwise, point.next, context, point)
    return lambda s, m, token: switch(s, m, token, key.value(s, m, token))


Loop = kinds.Repeat[Any] | kinds.Route[Any]


def _notes(b: Builder, loop: Loop) -> tuple[str, str]:
    """Where a token keeps its turns so far, and how many it is to take."""
    name = b.name(loop)
    return b.once((loop, "notes"), lambda: (b.plant.note(f"{name} turn"), b.plant.note(name)))


def _part_of(b: Builder, kind: type[Test | Again], loop: Loop, point: Point) -> Point:
    step = b.once((loop, kind), lambda: kind(loop, name=b.name(loop), place=loop.place))
    return b.points.at(step, point.next, point.scope._replace(turn=_notes(b, loop)[0]))


def _leaving_loop(b: Builder, loop: Loop, point: Point, context: Context) -> Move:
    then, (turn, turns) = b.move(point.next, context), _notes(b, loop)
    return lambda s, m, token: then(s, m, put(put(token, turn, None), turns, None))


def _loop(b: Builder, step: Loop, point: Point, context: Context) -> Move:
    times = b.setting(point, context, getattr(step, "times", None), "times")
    then, (turn, turns) = b.move(_part_of(b, Test, step, point), context), _notes(b, step)

    def begin(s: State, m: Moment, token: Token) -> State:
        if times.varies:
            token = put(token, turns, times.whole(s, m, token, 0))
        return then(s, m, put(token, turn, 0))

    return begin


def _test(b: Builder, step: Test, point: Point, context: Context) -> Move:
    loop, again = step.loop, _part_of(b, Again, step.loop, point)
    turn, turns = _notes(b, loop)
    if isinstance(loop, kinds.Repeat):
        body, times = b.move(b.points.link(loop.steps, again, point.scope), context), loop.times
        if times is None and loop.until is None and not releases.can_stop_within(loop.steps):
            problem = "this repeats for ever and no time passes: add a delay, `times` or `until`"
            raise NotationError(problem, loop.place)
        if times is None:
            return body
        done = _leaving_loop(b, loop, point, context)

        def count_turns(s: State, m: Moment, token: Token) -> State:
            last = times if getattr(token, turns) is None else getattr(token, turns)
            return body(s, m, token) if getattr(token, turn) < last else done(s, m, token)

        return count_turns
    route = b.setting(point, context, loop.stops, "stops")
    switch = _switch(b, loop.branches, None, again, context, point)
    done = _leaving_loop(b, loop, point, context)

    def next_stop(s: State, m: Moment, token: Token) -> State:
        stops, at = route.law(s, m.now, token), getattr(token, turn)
        return switch(s, m, token, stops[at]) if at < len(stops) else done(s, m, token)

    return next_stop


def _again(b: Builder, step: Again, point: Point, context: Context) -> Move:
    until = b.setting(point, context, getattr(step.loop, "until", None), "until")
    top, turn = b.move(_part_of(b, Test, step.loop, point), context), _notes(b, step.loop)[0]
    done = None if until.given is None else _leaving_loop(b, step.loop, point, context)

    def again(s: State, m: Moment, token: Token) -> State:
        token = added(token, turn, 1)
        if done is not None and until.holds(s, m, token):
            return done(s, m, token)
        return top(s, m, token)

    return again


_LOWERINGS: dict[type, Callable[[Builder, Any, Point, Context], Move]] = {
    kinds.Delay: _delay,
    kinds.Assign: _assign,
    kinds.Change: _change,
    kinds.Record: _record,
    kinds.Emit: _emit,
    kinds.When: _when,
    kinds.Choose: _choose,
    kinds.Repeat: _loop,
    kinds.Route: _loop,
    Test: _test,
    Again: _again,
    kinds.Seize: requests.seize,
    kinds.Transfer: requests.transfer,
    kinds.WaitUntil: requests.wait_until,
    kinds.Release: releases.release,
    Return: releases.finish_use,
    kinds.Batch: batches.gather,
    kinds.Split: copies.split,
    kinds.Spawn: copies.spawn,
    kinds.Together: copies.together,
    kinds.Leave: leaving.leave,
    Vanish: leaving.leave,
    Unload: leaving.leave,
}
