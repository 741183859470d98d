"""Outside events: what a name means in each notation, and firing it under every contract."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from attrs import evolve

from verides.embedding.events import addresses, located
from verides.flow import hosting as flows
from verides.kernel.advance import Limits, advance_within
from verides.kernel.contracts import Breach
from verides.kernel.distributions import Constant
from verides.kernel.effects import AnyEvent
from verides.kernel.errors import ModelError
from verides.kernel.keeping import admit
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import force
from verides.nets import hosting as nets
from verides.nets.net import net_of
from verides.notations.spec import unknown


class Injection:
    """A request that is known to make sense. Whether it can fire depends on the snapshot."""

    def __init__(
        self,
        model: Model[Any],
        event: str | AnyEvent,
        args: tuple[Any, ...],
        values: Mapping[str, Any],
    ) -> None:
        try:
            admit((*args, *values.values()), "an argument")
        except Breach as breach:
            raise ModelError(breach.detail) from None
        self.model, self.settles_first = model, False
        if not isinstance(event, str):
            rule, args = located(model, event, args)
            event, args = rule.called(args)
        self.name, self.given = event, args
        if arrival := flows.arrival(model, event, args, values):
            self.rule, self.args, self.settles_first = arrival, (), True
        elif event in addresses(model):
            rule, self.args = located(model, event, args)
            self.rule = _with_draws_fixed(vetted(event, rule, self.args), values)
        elif deposit := nets.deposit(model, event, args, values):
            self.rule, self.args = deposit, ()
        else:
            known = [*flows.sources(model), *addresses(model), *nets.places(model)]
            raise ModelError(unknown("event", event, model.name, known))

    def into(self, snapshot: Snapshot[Any]) -> Snapshot[Any]:
        if self.settles_first:  # A newcomer must not overtake those on the move at this instant.
            limits = Limits(snapshot.ticks, None, None)
            snapshot = advance_within(self.model, snapshot, limits).snapshot
        rule, args = self.rule, self.args
        if rule.names and not rule.when and net_of(self.model):
            snapshot, args = self._brought_forward(snapshot)
        after = force(self.model, snapshot, rule, args).after
        return evolve(after, outside=after.outside.noting(f"injected {self.name}", after.time))

    def _brought_forward(self, snapshot: Snapshot[Any]) -> tuple[Snapshot[Any], tuple[Any, ...]]:
        """An activity ends once, so this takes the place of its earliest end, and has its load."""
        leading = self.args if self.given else self.args[:1]
        if not (ends := snapshot.calendar.matching(self.rule.index, leading)):
            raise ModelError(f"{self.name} is not pending at time {snapshot.time:.12g}")
        return evolve(snapshot, calendar=snapshot.calendar.removing(ends[0])), ends[0].args


def vetted(name: str, rule: Rule, args: tuple[Any, ...]) -> Rule:
    if rule.when:
        over = rule.when.over
        if over is None and args:
            raise ModelError(f"{name} takes no arguments")
        if over is not None and not (len(args) == 1 and args[0] in range(over)):
            wanted = "no arguments" if rule.names else f"one member, from 0 to {over - 1}"
            raise ModelError(f"{name} takes {wanted}")
        return rule
    try:
        inspect.signature(rule.function).bind(None, 0.0, *args)
    except TypeError as error:
        raise ModelError(f"{name} cannot take these arguments: {error}") from None
    return rule


def _with_draws_fixed(rule: Rule, values: Mapping[str, Any]) -> Rule:
    drawn = [parameter for parameter, _, _ in rule.draws]
    for name in values:
        if name not in drawn:
            raise ModelError(unknown("draw", name, rule.name, drawn))
    draws = tuple(
        (name, Constant(value=values[name]) if name in values else source, stream)
        for name, source, stream in rule.draws
    )
    return evolve(rule, draws=draws) if values else rule
