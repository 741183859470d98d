"""A snapshot that no event made, held to every contract."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from verides.flow import hosting as flows
from verides.kernel.contracts import check_value
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.records import field_names, with_field
from verides.kernel.sets import with_sorted_sets
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import Firing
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
        check_value(draft.state, None, "the state")
        if net := net_of(model):
            nets.vet_marking(net, draft.state)
        draft.state = with_sorted_sets(draft.state) if model.plan.holds_sets else draft.state
        draft.take_in(())
        if net:
            nets.vet_activities(model, draft.state, draft.calendar)
    except Exception as error:
        raise draft.explained(error, None) from None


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
