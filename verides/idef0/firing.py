"""The firing rule that IDEF0 lacks: leaves become a net's activities, and arrows its places."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from attrs import define, field

from verides.authoring.mistakes import written_at
from verides.idef0.boxes import Box
from verides.idef0.wiring import Source, Wiring
from verides.kernel import families
from verides.kernel.distributions import as_distribution
from verides.kernel.statistics import Measures
from verides.nets import Activity, Branch, Marking, PetriNet, Place, Transition
from verides.nets.game import throughput

if TYPE_CHECKING:
    from verides.idef0.hierarchy import Hierarchy


@define(eq=False)
class Store:
    """Where the items of an arrow wait, or the free units of a mechanism."""

    label: str
    sources: list[Source]
    tokens: float
    takers: Counter[str] = field(factory=Counter)
    """How many each leaf takes, by node number."""
    is_pool: bool = False
    name: str = ""


class FlatModel:
    """The leaves of a hierarchy, and the stores between them."""

    def __init__(self, model: Hierarchy) -> None:
        self.model, self.wiring = model, Wiring(model)
        stores: dict[object, Store] = {}
        for node, box in model.leaves.items():
            for key, store, amount in self._needs(node, box):
                kept = stores.setdefault(key, store)
                kept.sources += [each for each in store.sources if each not in kept.sources]
                kept.takers[node] += amount
        self.stores = list(stores.values())
        uses = Counter(store.label for store in self.stores)
        for store in self.stores:
            is_alone = store.is_pool or uses[store.label] == 1
            store.name = store.label + f" to {' and '.join(store.takers)}" * (not is_alone)
        names = Counter(box.name for box in model.leaves.values())
        self.titles = {
            node: box.name if names[box.name] == 1 else f"{node} {box.name}"
            for node, box in model.leaves.items()
        }

    def _needs(self, node: str, box: Box) -> Iterator[tuple[object, Store, int]]:
        model = self.model
        for side, label in box.arrows("IC"):
            sources = self.wiring.sources(node, side, label)
            flows = any(each.node or each.strand in model.arrivals for each in sources)
            is_waited_for = (flows or label in model.stocks) and label not in model.standing
            if side == "C" and (label in box.inputs or not is_waited_for):
                continue
            key = (label, frozenset(sources)) if label in model.shared else (label, node)
            yield key, Store(label, sources, model.stocks.get(label, 0)), box.side(side)[label]
        for label, amount in box.mechanisms.items():
            for strand in model.strands(label):
                sources = self.wiring.sources_of([(node, "M", label, strand)])
                yield (
                    strand,
                    Store(strand, sources, model.units.get(strand, 0), is_pool=True),
                    amount,
                )

    @cached_property
    def limited(self) -> list[Store]:
        return [store for store in self.stores if store.tokens < math.inf]

    @cached_property
    def exits(self) -> dict[str, list[Source]]:
        found = {s: self.wiring.sources_of(points) for s, points in self.wiring.leaving.items()}
        return {
            strand: sources for strand, sources in found.items() if any(s.node for s in sources)
        }

    @cached_property
    def _outlets(self) -> dict[str | None, list[tuple[str, str]]]:
        """By box, each place that it feeds, with the label of what goes there."""
        ends = [(store.name, store.sources) for store in self.limited]
        ends += [(f"{strand} out", sources) for strand, sources in self.exits.items()]
        outlets: dict[str | None, list[tuple[str, str]]] = {}
        for name, sources in ends:
            for source in sources:
                outlets.setdefault(source.node, []).append((name, source.label))
        return outlets

    def fed_by(self, node: str | None, made: Mapping[str, int]) -> Counter[str]:
        """Every branch of a fork gets a copy."""
        fed: Counter[str] = Counter()
        for name, label in self._outlets.get(node, ()):
            if label in made:
                fed[name] += made[label]
        return fed

    def is_made(self, store: Store) -> bool:
        return any(each.node or each.strand in self.model.arrivals for each in store.sources)


def net_of(flat: FlatModel) -> PetriNet:
    model = flat.model
    order = sorted(model.leaves, key=lambda node: model.leaves[node].priority)
    transitions: list[Transition | Activity] = []
    for label, given in model.arrivals.items():
        timing = {"rate" if as_distribution(given) is None else "delay": given}
        with written_at(model.place_of("arrivals", label)):
            transitions.append(
                Transition(f"{label} arrives", {}, flat.fed_by(None, {label: 1}), **timing)
            )
    transitions += [_activity(flat, node, -order.index(node)) for node in model.leaves]
    with written_at(model.place):
        transitions += [
            Transition(f"{label} leaves", f"{label} out", priority=1) for label in flat.exits
        ]
        places = [Place(store.name, int(store.tokens)) for store in flat.limited]
        places += [Place(f"{label} out") for label in flat.exits]
    claims: dict[str, Any] = defaultdict(
        dict, {kind: dict(of) for kind, of in model.claims.items()}
    )
    claims["invariants"] = dict(_conservation(flat)) | claims["invariants"]
    runs_out = any(
        not (store.is_pool or flat.is_made(store)) or _is_stocked(store) for store in flat.limited
    )
    return PetriNet(
        name=model.name,
        places=places,
        transitions=transitions,
        settings=model.settings,
        levels=dict(_averages(flat)),
        averages=model.averages,
        derived=dict(_derived(flat)) | dict(model.derived),
        may_deadlock=runs_out,
        automatic=False,
        resolution=model.resolution,
        place=model.place,
        **claims,
    )


def _is_stocked(store: Store) -> bool:
    """Whether it holds a stock from outside, whose end is the end of the work."""
    return not store.is_pool and store.tokens > 0 and any(not each.node for each in store.sources)


def _activity(flat: FlatModel, node: str, rank: int) -> Activity:
    box = flat.model.leaves[node]
    taken = [store for store in flat.limited if node in store.takers]
    returned = Counter({store.name: store.takers[node] for store in taken if store.is_pool})
    sure = {label: amount for label, amount in box.outputs.items() if label not in box.chances}
    with written_at(box.place):
        branches: Any = [
            Branch(chance, flat.fed_by(node, {label: box.outputs[label]}))
            for label, chance in box.chances.items()
        ]
        return Activity(
            flat.titles[node],
            {store.name: store.takers[node] for store in taken},
            returned + flat.fed_by(node, sure),
            duration=box.time,
            branches=branches,
            priority=rank,
        )


def _in_use(flat: FlatModel, pool: Store) -> Callable[[Marking], int]:
    users = tuple((flat.titles[node], amount) for node, amount in pool.takers.items())
    return lambda m: sum([m.active(title) * amount for title, amount in users])


def _conservation(flat: FlatModel) -> Iterator[tuple[str, Callable[[Marking], bool]]]:
    def claim(pool: Store) -> Callable[[Marking], bool]:
        name, units, in_use = pool.name, pool.tokens, _in_use(flat, pool)
        return lambda m: m[name] + in_use(m) == units

    for store in flat.limited:
        if store.is_pool and not flat.is_made(store):
            yield f"{store.name} is conserved", claim(store)


def _averages(flat: FlatModel) -> Iterator[tuple[str, Callable[..., Any]]]:
    def share(in_use: Callable[[Marking], int], units: float) -> Callable[[Marking], float]:
        return lambda m: in_use(m) / units

    # The marking's rows are the limited stores, the exits, and then the leaves.
    first, leaves = len(flat.limited) + len(flat.exits), families.Names(flat.titles.values())
    yield "*.active", families.each(leaves, lambda m, k: m.tokens[first + k])
    if rows := tuple(row for row, store in enumerate(flat.limited) if not store.is_pool):
        queues = families.Names(flat.limited[row].name for row in rows)
        yield "*.queue", families.each(queues, lambda m, k: m.tokens[rows[k]])
    for store in flat.stores:
        if store.is_pool and (store.tokens == math.inf or flat.is_made(store)):
            yield f"{store.name}.busy", _in_use(flat, store)
        elif store.is_pool:
            yield f"{store.name}.utilization", share(_in_use(flat, store), store.tokens)


def _derived(flat: FlatModel) -> Iterator[tuple[str, Callable[[Measures], float]]]:
    def wait(store: Store) -> Callable[[Measures], float]:
        def by_little(found: Measures) -> float:
            takers = ((found[f"firings.{flat.titles[n]}"], k) for n, k in store.takers.items())
            used = sum((firings.total or 0.0) * amount for firings, amount in takers)
            return (found[f"{store.name}.queue"].total or 0.0) / used if used else math.nan

        return by_little

    for label in flat.exits:
        yield f"{label}.throughput", partial(throughput, f"firings.{label} leaves")
    for store in flat.limited:
        if not store.is_pool:
            yield f"{store.name}.wait", wait(store)
