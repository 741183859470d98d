"""Steps in TOML. Each is a table with one word of the vocabulary, and that word's options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve

from verides import flow
from verides.flow import Step
from verides.kernel.spelling import hint
from verides.notations.spec import not_among
from verides.notations.toml.flows.scenes import Scene
from verides.notations.toml.tables import Table, Value

if TYPE_CHECKING:
    from verides.notations.toml.flows.shared import Shared

_QUEUEING = ("priority", "patience", "reneged", "balk", "balked", "name")
_SEIZING = ("units", *_QUEUEING, "lost", "preempted")


class Steps:
    """Reads the steps that stand in one scene."""

    def __init__(self, shared: Shared, scene: Scene) -> None:
        self.shared, self.scene, self.given = shared, scene, scene.given
        self.parameters = scene.parameters

    def path(self, value: Value) -> list[Any]:
        return [self._step(each) for each in value.one_or_more()]

    def rework(self, value: Value) -> Any:
        return value.word(self.parameters) if isinstance(value.data, str) else self.path(value)

    def _step(self, value: Value) -> Any:
        if not isinstance(value.data, dict):
            raise value.misfit('a step, such as { delay = 2 } or { leave = "done" }')
        words = [key for key in value.data if key in _WORDS]
        if len(words) > 1:
            raise value.refusal(
                f"`{words[0]}` and `{words[1]}` are two steps: give each its own {{ }}"
            )
        if not words:
            raise value.refusal(_no_word(list(value.data)))
        word = _WORDS[words[0]]
        table = value.table([words[0], *word.options], needs=word.needs, title=f"`{words[0]}`")
        with self.shared.step(value), value.blamed():
            return word.read(self, table[words[0]], table)

    def _options(self, table: Table, *keys: str) -> dict[str, Any]:
        """Each option is read in the same way in every step that has it."""
        readers: dict[str, Callable[[Value], Any]] = {
            **dict.fromkeys(("reneged", "balked", "lost", "otherwise"), self.path),
            **dict.fromkeys(("balk", "until"), self.scene.chance),
            **dict.fromkeys(("units", "times"), self.scene.count),
            "preempted": self.rework,
            "name": Value.text,
            "into": self.scene.into,
        }
        return table.read(**{key: readers.get(key, self.given) for key in keys})

    def _looping(self) -> Steps:
        return Steps(self.shared, evolve(self.scene, in_loop=True))

    def _needs(self, pools: Value, table: Table) -> dict[flow.Pool, Any]:
        if "units" in table and not isinstance(pools.data, str):
            raise table["units"].refusal("with several pools, write { nurse = 2, bed = 1 }")
        if isinstance(pools.data, dict):
            entries = pools.entries().items()
            return {self.shared.pool(each, name): self.scene.count(each) for name, each in entries}
        units = self._options(table, "units").get("units", 1)
        needs = {self.shared.pool(each): units for each in pools.one_or_more()}
        if len(needs) < len(pools.one_or_more()):
            raise pools.refusal("name each pool once, with its units: { nurse = 2, bed = 1 }")
        return needs

    def use(self, pools: Value, table: Table) -> Step[Any]:
        return flow.use(self._needs(pools, table), **self._options(table, "time", *_SEIZING[1:]))

    def seize(self, pools: Value, table: Table) -> Step[Any]:
        return flow.seize(self._needs(pools, table), **self._options(table, *_SEIZING[1:]))

    def release(self, pools: Value, table: Table) -> list[Step[Any]]:
        units = table.read(units=lambda value: value.constant(self.parameters))
        return [self.shared.pool(each).release(**units) for each in pools.one_or_more()]

    def delay(self, time: Value, table: Table) -> Step[Any]:
        return flow.delay(self.given(time), **self._options(table, "name"))

    def take(self, stock: Value, table: Table) -> Step[Any]:
        return self.shared.stock(stock).take(**self._options(table, "amount", *_QUEUEING))

    def put(self, stock: Value, table: Table) -> Step[Any]:
        return self.shared.stock(stock).put(**self._options(table, "amount", *_QUEUEING))

    def wait_until(self, test: Value, table: Table) -> Step[Any]:
        standing = evolve(self.scene, has_clock=False).condition(test)
        return flow.wait_until(standing, **self._options(table, *_QUEUEING))

    def assign(self, attributes: Value, table: Table) -> Step[Any]:
        entries = self.scene.by_attribute(attributes)
        return flow.assign(**{name: self.given(each) for name, each in entries.items()})

    def set(self, variable: Value, table: Table) -> Step[Any]:
        return self.shared.variable(variable).set(self.given(table["value"]))

    def add(self, variable: Value, table: Table) -> Step[Any]:
        return self.shared.variable(variable).add(**self._options(table, "amount"))

    def when(self, test: Value, table: Table) -> Step[Any]:
        given, steps = self.scene.chance(test), self.path(table["then"])
        return flow.when(given, steps, **self._options(table, "otherwise", "name"))

    def either(self, branches: Value, table: Table) -> Step[Any]:
        tables = [each.table(["then"], needs=["chance"]) for each in branches.items()]
        pairs = [
            (each["chance"].number(self.parameters), each.read(then=self.path).get("then", []))
            for each in tables
        ]
        return flow.either(*pairs, **self._options(table, "name"))

    def _branches(self, table: Table) -> dict[Any, Any]:
        return {key: self.path(each) for key, each in table["branches"].keyed().items()}

    def choose(self, key: Value, table: Table) -> Step[Any]:
        options = self._options(table, "otherwise", "name")
        return flow.choose(self.given(key), self._branches(table), **options)

    def repeat(self, steps: Value, table: Table) -> Step[Any]:
        inner = self._looping()
        options = self._options(table, "times", "name") | inner._options(table, "until")
        return flow.repeat(inner.path(steps), **options)

    def route(self, stops: Value, table: Table) -> Step[Any]:
        inner = self._looping()
        if isinstance(stops.data, list):
            listed = [each.key() for each in stops.items()]
        else:
            listed = inner.given(stops)
        return flow.route(listed, inner._branches(table), **self._options(table, "name"))

    def batch(self, size: Value, table: Table) -> Step[Any]:
        options = self._options(table, "into", "patience", "name")
        return flow.batch(self.scene.count(size), self.path(table["then"]), **options)

    def combine(self, size: Value, table: Table) -> Step[Any]:
        return flow.combine(
            self.scene.count(size), **self._options(table, "into", "patience", "name")
        )

    def split(self, number: Value, table: Table) -> Step[Any]:
        return flow.split(self.scene.count(number), **self._options(table, "name"))

    def spawn(self, steps: Value, table: Table) -> Step[Any]:
        return flow.spawn(self.path(steps), **self._options(table, "name"))

    def together(self, branches: Value, table: Table) -> Step[Any]:
        return flow.together(*map(self.path, branches.items()), **self._options(table, "name"))

    def record(self, measure: Value, table: Table) -> Step[Any]:
        self.shared.recorded.append(measure.text())
        return flow.record(measure.text(), **self._options(table, "value", "key"))

    def leave(self, name: Value, table: Table) -> Step[Any]:
        lost = table.read(lost=lambda value: value.truth(self.parameters))
        return flow.leave(None if name.data is True else name.text(), **lost)

    def do(self, name: Value, table: Table) -> list[Any]:
        return self.shared.named_steps(name, self)


class _Word(NamedTuple):
    read: Callable[[Steps, Value, Table], Any]
    options: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


_WORDS: Mapping[str, _Word] = {
    "use": _Word(Steps.use, _SEIZING, ("time",)),
    "seize": _Word(Steps.seize, _SEIZING),
    "release": _Word(Steps.release, ("units",)),
    "delay": _Word(Steps.delay, ("name",)),
    "take": _Word(Steps.take, ("amount", *_QUEUEING)),
    "put": _Word(Steps.put, ("amount", *_QUEUEING)),
    "wait_until": _Word(Steps.wait_until, _QUEUEING),
    "assign": _Word(Steps.assign),
    "set": _Word(Steps.set, (), ("value",)),
    "add": _Word(Steps.add, ("amount",)),
    "when": _Word(Steps.when, ("otherwise", "name"), ("then",)),
    "either": _Word(Steps.either, ("name",)),
    "choose": _Word(Steps.choose, ("otherwise", "name"), ("branches",)),
    "repeat": _Word(Steps.repeat, ("times", "until", "name")),
    "route": _Word(Steps.route, ("name",), ("branches",)),
    "batch": _Word(Steps.batch, ("into", "patience", "name"), ("then",)),
    "combine": _Word(Steps.combine, ("into", "patience", "name")),
    "split": _Word(Steps.split, ("name",)),
    "spawn": _Word(Steps.spawn, ("name",)),
    "together": _Word(Steps.together, ("name",)),
    "record": _Word(Steps.record, ("value", "key")),
    "leave": _Word(Steps.leave, ("lost",)),
    "do": _Word(Steps.do),
}


def _no_word(keys: list[str]) -> str:
    if "emit" in keys:
        return "`emit` hands effects to events of your own, so it needs a Python spec"
    options = {key for word in _WORDS.values() for key in (*word.options, *word.needs)}
    strangers = [key for key in keys if key not in options]
    if not strangers:
        return f"a step needs one of the words {', '.join(_WORDS)}"
    likely = next((key for key in strangers if hint(key, _WORDS)), strangers[0])
    return not_among("step", likely, _WORDS)
