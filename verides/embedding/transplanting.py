"""A run carried over to another model, by the names of its classes, fields and events."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import islice
from types import FunctionType
from typing import Any, cast

from attrs import evolve

from verides.checkpoints.reach import Reach
from verides.checkpoints.values import Packer, Unpacker
from verides.embedding.editing import changed, editing
from verides.embedding.events import addresses
from verides.embedding.injecting import Injection
from verides.flow import hosting as flows
from verides.flow.network import QueueingNetwork
from verides.kernel import clock
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.contracts import Collection
from verides.kernel.errors import ModelError
from verides.kernel.fields import leaves
from verides.kernel.model import Model
from verides.kernel.outside import Awaited
from verides.kernel.records import field_names, part_at
from verides.kernel.rope import Branch, rope
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.step import blank
from verides.nets.net import net_of

Change = Mapping[str, Any] | Callable[[Any], Any] | None
_PROBED = 8


def reach(model: Model[Any]) -> Reach:
    found: Reach = model.kept.get(Reach) or model.kept.setdefault(Reach, Reach(model))
    return found


def transplanted(
    old: Model[Any], snapshot: Snapshot[Any], new: Model[Any], change: Change
) -> Snapshot[Any]:
    if not (change is None or callable(change) or isinstance(change, Mapping)):
        raise ModelError(f"state is a dict of fields or a function of the state, not {change!r}")
    if new is not old:
        try:
            snapshot = _Move(old, new).snapshot(snapshot, change)
            if not change:
                _vet_populations(new, snapshot.state)
            if not callable(change):
                flows.vet_waiters(new, snapshot.state)
        except ModelError as error:
            raise ModelError(f"the run does not fit {new.name}: {error}") from None
    with editing(new, snapshot) as draft:
        if change is not None:
            state = draft.state
            draft.state = change(state) if callable(change) else changed(new, state, change)
        flows.adjust(new, draft)
    made = draft.snapshot()
    outside = made.outside.noting("changed the state" if new is old else "changed model", made.time)
    made = evolve(made, outside=outside)
    return made if new is old else warmed_up(made)


def _vet_populations(model: Model[Any], state: Any) -> None:
    """Nothing says which of those who are inside should vanish."""
    counts = [
        (entrance.members.busy(part_at(state, rule.scope.path)), entrance.members.most)
        for rule, entrance in flows.sources(model).values()
        if entrance.members
    ]
    if isinstance(network := model.origin, QueueingNetwork) and network.population:
        counts.append((state.entered, network.population))
    for inside, population in counts:
        if inside > population:
            raise ModelError(
                f"its population is {population:,}, and {inside:,} are inside. To try a smaller "
                "one, fork a run that has not begun"
            )


class _Move:
    def __init__(self, old: Model[Any], new: Model[Any]) -> None:
        self.old, self.new = old, new
        theirs = reach(new).things
        self.shares_classes = all(
            id(thing) in theirs for thing in reach(old).things.values() if isinstance(thing, type)
        )

    def value(self, value: Any) -> Any:
        if self.shares_classes and not self._holds_own(value):
            return value
        return self._copied(value)

    def _copied(self, value: Any) -> Any:
        packer = Packer(reach(self.old))
        items = packer.items([value])
        return Unpacker(reach(self.new), packer.names, packer.rows).values(items)[0]

    def _holds_own(self, value: Any) -> bool:
        """Whether it holds a function of the old model's. A queue's first items stand for all."""
        if isinstance(value, FunctionType):
            return id(value) in reach(self.old).things and id(value) not in reach(self.new).things
        if isinstance(value, Collection | Branch):
            parts = list(islice(cast(Any, value), _PROBED))
        elif isinstance(value, dict):
            parts = list(value.items())
        elif isinstance(value, tuple | frozenset):
            parts = list(value)
        else:
            parts = [getattr(value, name) for name in field_names(type(value)) or ()]
        return any(map(self._holds_own, parts))

    def ticks(self, ticks: int) -> int:
        old, new = self.old.plan.per_unit, self.new.plan.per_unit
        if old == new or ticks >= clock.BEYOND:
            return ticks
        return clock.instant_ticks(ticks / old, new, "a pending event's time")

    def snapshot(self, snapshot: Snapshot[Any], change: Change) -> Snapshot[Any]:
        try:
            state = self._state(snapshot.state, change is not None)
        except ModelError:
            if not callable(change):
                raise
            state = snapshot.state  # The host's function is to make a new one of it.
        awaited = rope(
            Awaited(self.ticks(due), *self.value(tuple(rest)))
            for due, *rest in snapshot.outside.awaited
        )
        for each in awaited:
            Injection(self.new, each.name, each.args, dict(each.values))
        now = self.ticks(snapshot.ticks)
        return evolve(
            snapshot,
            ticks=now,
            per_unit=self.new.plan.per_unit,
            state=state,
            calendar=self._calendar(snapshot.calendar),
            paused=self._calendar(snapshot.paused),
            statistics=blank(self.new).statistics.cleared(now),
            outside=snapshot.outside._replace(awaited=awaited),
        )

    def _state(self, state: Any, is_adjusted: bool) -> Any:
        mend = "Give state= a function from the old state to a new one"
        rows = [getattr(net_of(model), "rows", None) for model in (self.old, self.new)]
        if rows[0] != rows[1]:
            raise ModelError(f"its places differ. {mend}")
        try:
            state, first = self.value(state), self.value(self.old.initial)
        except ModelError as error:
            raise ModelError(f"{error}. {mend}") from None
        before, after = leaves(first), leaves(self.new.initial)
        if before.keys() != after.keys():
            odd = sorted(before.keys() ^ after.keys())[0]
            raise ModelError(f"only one of the two states has `{odd}`. {mend}")
        differing = [name for name in before if before[name] != after[name]]
        if differing and not is_adjusted:
            raise ModelError(
                f"it starts with another `{differing[0]}`, and a run under way would not feel "
                "that. Say what it is to be now with state={...}, or keep it with state={}"
            )
        return state

    def _calendar(self, calendar: Calendar) -> Calendar:
        def outline(model: Model[Any]) -> object:
            rules = addresses(model).items()
            kinds = [(n, r.index, r.priority, bool(r.when), leading) for n, (r, leading) in rules]
            return model.plan.per_unit, kinds

        entries = calendar.entries
        if not self.shares_classes or self._holds_own(entries):
            args = self._copied(tuple(entry.args for entry in entries))
            entries = rope(e._replace(args=own) for e, own in zip(entries, args, strict=True))
        if outline(self.old) == outline(self.new):
            return calendar if entries is calendar.entries else Calendar(entries)
        return Calendar.of(filter(None, map(self._entry, entries)))

    def _entry(self, entry: Entry) -> Entry | None:
        before = self.old.plan.rules[entry.event]
        name = before.called(entry.args)[0]
        rule, leading = addresses(self.new).get(name, (None, ()))
        if before.when and not (rule and rule.when and rule.when.after is not None):
            return None  # Timers follow from the state, and the new model runs no such timer.
        if rule is None or (rule.when and not before.when):
            raise ModelError(f"`{name}` is pending, and it has no such event to schedule")
        priority = rule.priority if entry.priority == before.priority else entry.priority
        args = (*leading, *entry.args[len(leading) :])
        return Entry(self.ticks(entry.due), priority, entry.sequence, rule.index, args)
