"""What a hierarchy needs before it can run, beyond IDEF0's own rules."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

from verides.authoring.mistakes import NotationError, vet_chances, vet_number, vet_time
from verides.idef0.boxes import Box, Fault
from verides.kernel.distributions import as_distribution
from verides.kernel.spelling import hint

if TYPE_CHECKING:
    from verides.idef0.firing import FlatModel, Store
    from verides.idef0.hierarchy import Hierarchy
    from verides.idef0.wiring import Source


def _tried(place: str, vet: Callable[..., None], *args: Any, **options: Any) -> Iterator[Fault]:
    try:
        vet(*args, **options)
    except NotationError as error:
        yield Fault(place, error.problem)


def _vet_arrivals(label: str, given: Any) -> None:
    law = as_distribution(given)
    vet_time(f"the {'rate of' if law is None else 'gap between'} arrivals of `{label}`", given)
    if law is not None and law.high == 0:
        raise NotationError(f"every gap between arrivals of `{label}` is 0")


def setting_faults(model: Hierarchy) -> Iterator[Fault]:
    """Those that can be judged without following an arrow."""
    for node, box in model.boxes.items():
        yield from _of_box(f"{node} {box.name}", box, model.is_timed)

    def taken(sides: str) -> list[str]:
        return [label for box in model.leaves.values() for _, label in box.arrows(sides)]

    def strands(sides: str) -> list[str]:
        return [strand for label in taken(sides) for strand in model.strands(label)]

    wanted: dict[str, tuple[Collection[str], str]] = {
        "units": (strands("M"), "mechanism"),
        "arrivals": (strands("ICM"), "incoming arrow"),
        "stocks": (taken("IC"), "input or control"),
        "shared": (taken("IC"), "input or control"),
        "standing": (taken("C"), "control"),
    }
    for setting, (known, kind) in wanted.items():
        for label in getattr(model, setting):
            if label not in known:
                mend = hint(label, known)
                if label in model.bundles:
                    mend = f" It is a bundle: name its parts, {', '.join(model.bundles[label])}."
                problem = f"`{label}` is under {setting}, but is no leaf's {kind}.{mend}"
                yield Fault(model.place_of(setting, label), problem)
    whole = partial(vet_number, whole=True, endless=True)
    for setting in ("units", "stocks"):
        for label, number in getattr(model, setting).items():
            yield from _tried(
                model.place_of(setting, label), whole, f"`{label}` under {setting}", number
            )
    for label, given in model.arrivals.items():
        yield from _tried(model.place_of("arrivals", label), _vet_arrivals, label, given)


def _of_box(title: str, box: Box, is_timed: bool) -> Iterator[Fault]:
    has_amounts = any(box.side(side)[label] != 1 for side, label in box.arrows())
    if box.children and (box.time is not None or box.chances or box.priority or has_amounts):
        problem = "has children, and only leaves run: move its time, chances, priority and amounts"
        yield Fault(box.place, f"{title} {problem} to them")
    elif box.time is not None:
        yield from _tried(box.place, vet_time, f"the time of {title}", box.time)
    elif is_timed and not box.children:
        yield Fault(box.place, f"{title} has no time, though other leaves do. Give it one, even 0")
    yield from _tried(
        box.place, vet_number, f"the priority of {title}", box.priority, least=-math.inf, whole=True
    )
    wrong: list[Fault] = []
    for label, chance in box.chances.items():
        wrong += _tried(box.place, vet_number, f"the chance of `{label}`", chance)
        if label not in box.outputs:
            mend = hint(str(label), box.outputs)
            yield Fault(box.place, f"{title} has no output `{label}` to give a chance.{mend}")
    yield from wrong
    if box.chances and not wrong:
        yield from _tried(box.place, vet_chances, f"of {title}", box.chances.values())


def supply_faults(flat: FlatModel) -> Iterator[Fault]:
    model, faults = flat.model, []
    for store in flat.stores:
        node, label = next(iter(store.takers)), store.label
        box, outside = model.leaves[node], [s.strand for s in store.sources if not s.node]
        unfed = [strand for strand in outside if strand not in model.arrivals]
        if store.is_pool and unfed and label not in model.units:
            problem = f"the mechanism `{label}` has no count. Give it `units`, or inf for no limit"
            faults.append(Fault(box.place, problem))
        elif not store.is_pool and unfed and label not in model.stocks:
            problem = f"{node} {box.name} takes `{unfed[0]}` from outside, and none comes"
            mend = f"Give it `arrivals`, or give `{label}` `stocks`, which may be inf"
            faults.append(Fault(box.place, f"{problem}. {mend}"))
    for store in flat.limited:
        for source in store.sources:
            own = model.leaves[source.node] if source.node and source.node in store.takers else None
            is_loop = own and source.label not in own.chances and store.label in own.inputs
            if (
                own
                and is_loop
                and len(store.takers) == 1
                and _has_other_supply(model, store, source)
            ):
                problem = (
                    f"{source.node} {own.name} would take back every `{store.label}` that it makes"
                )
                faults.append(
                    Fault(own.place, f"{problem}. Label its output for what it has become")
                )
    entering = {s.strand for store in flat.stores for s in store.sources if not s.node}
    for label in model.arrivals:
        if label not in entering:
            problem = f"`{label}` has arrivals, but no leaf uses up any that come from outside"
            faults.append(Fault(model.place_of("arrivals", label), problem))
    for one, other in combinations([s for s in flat.stores if s.label in model.shared], 2):
        is_queue = not (one.is_pool or other.is_pool)
        if is_queue and one.label == other.label and set(one.sources) & set(other.sources):
            takers = " and ".join([*one.takers, *other.takers])
            problem = f"`{one.label}` is shared, but {takers} get it from different boxes"
            faults.append(
                Fault(model.place_of("shared", one.label), f"{problem}. Relabel one arrow")
            )
    return iter(faults or _unworkable(flat))


def _has_other_supply(model: Hierarchy, store: Store, own: Source) -> bool:
    return any(s.node or s.strand in model.arrivals for s in store.sources if s.node != own.node)


def _unworkable(flat: FlatModel) -> Iterator[Fault]:
    """Leaves that nothing holds back, and leaves that can never start."""
    model = flat.model
    live: set[str | None] = set()
    taken: dict[str, list[Store]] = defaultdict(list)
    fed: dict[str | None, set[str]] = defaultdict(set)
    for store in flat.limited:
        for taker in store.takers:
            taken[taker].append(store)
        for source in store.sources:
            fed[source.node].update(store.takers)

    def lacking(node: str) -> list[Store]:
        return [
            store
            for store in taken[node]
            if store.tokens < store.takers[node]
            and not any(
                s.node in live if s.node else s.strand in model.arrivals for s in store.sources
            )
        ]

    waiting = list(model.leaves)
    for node in waiting:
        if node not in live and not lacking(node):
            live.add(node)
            waiting += fed[node]
    for node, box in model.leaves.items():
        if not taken[node]:
            problem = "would start without end. Give it a mechanism with a count, or limit an input"
            yield Fault(box.place, f"{node} {box.name} {problem}")
        for store in lacking(node)[:1]:
            if store.is_pool and not flat.is_made(store):
                why = f"it needs {store.takers[node]} of `{store.label}`. Raise its `units`"
            else:
                why = f"not enough `{store.label}` can reach it. Give that arrow first `stocks`"
                why += ", or list it as `standing`" * (store.label in box.controls)
            yield Fault(box.place, f"{node} {box.name} can never start: {why}")
