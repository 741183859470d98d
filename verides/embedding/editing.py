"""A snapshot that no event made, held to every contract."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from verides.flow import hosting as flows
from verides.kernel.contracts import Collection
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing
from verides.kernel.keeping import check_value, vet_counts
from verides.kernel.model import Model
from verides.kernel.records import field_names, with_field
from verides.kernel.sets import as_kept
from verides.kernel.snapshot import Snapshot
from verides.kernel.values import Array, Queue, Stack
from verides.nets import hosting as nets
from verides.nets.net import net_of
from verides.notations.spec import unknown


@contextmanager
def editing(model: Model[Any], snapshot: Snapshot[Any]) -> Iterator[Firing]:
    """A draft to change at will. On leaving, timers are set and everything is checked."""
    draft = Firing(model.plan, snapshot, None)
    try:
        draft.in_kernel = True
        yield draft
        draft.state = _as_declared(draft.state, snapshot.state, model.initial)
        draft.state = as_kept(draft.state) if model.plan.needs_keeping else draft.state
        check_value(draft.state, None, "the state")
        vet_counts(draft.state, snapshot.state)
        if net := net_of(model):
            nets.vet_marking(net, draft.state)
        draft.take_in(())
        if net:
            nets.vet_activities(model, draft.state, draft.calendar)
    except Exception as error:
        raise draft.explained(error, None) from None


def _as_declared(value: Any, before: Any, first: Any) -> Any:
    """A collection that the host gave takes its kind and its capacity from the first state."""
    if value is before:
        return value
    if isinstance(first, Collection):
        kind: Any = type(first)
        if kind in (Queue, Stack, Array) and type(value) in (list, tuple):
            value = kind(value)
        if isinstance(value, Collection) and value.capacity is None and first.capacity is not None:
            value = with_field(value, "capacity", first.capacity)
    elif type(value) is type(first) and (names := field_names(type(first))):
        for name in names:
            part = getattr(value, name)
            new = _as_declared(part, getattr(before, name, None), getattr(first, name))
            value = value if new is part else with_field(value, name, new)
    elif type(value) is type(first) is tuple and len(value) == len(first):
        olds = before if type(before) is tuple and len(before) == len(first) else first
        return tuple(map(_as_declared, value, olds, first))
    if type(value) is type(first) is Array and len(value) == len(first):
        for index, (part, model_part) in enumerate(zip(value, first, strict=True)):
            if (new := _as_declared(part, None, model_part)) is not part:
                value = value.set(index, new)
    return value


def changed(model: Model[Any], state: Any, changes: Mapping[str, Any]) -> Any:
    """Keys are a net's places, a flow's stocks and variables, or fields, as in `ward.busy`."""
    if net_of(model):
        return nets.marked(model, state, changes)
    fields = flows.fields(model)
    for name, value in changes.items():
        state = _with(state, fields.get(name, str(name)).split("."), value)
    return state


def _with(record: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    if path[0] not in (names := field_names(type(record)) or ()):
        raise ModelError(unknown("field", path[0], type(record).__name__, names))
    return with_field(record, path[0], _with(getattr(record, path[0]), path[1:], value))
