"""Pools, stocks, variables and named steps in TOML. Each is read when it is first needed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from verides.files.inputs import DEEPEST_DEFINITIONS, DEEPEST_TOML, MOST_STEPS
from verides.flow import Failure, Pool, Stock, Timetable, Variable
from verides.kernel.distributions import Distribution
from verides.notations.expressions import Vocabulary
from verides.notations.spec import not_among
from verides.notations.toml.flows.scenes import Scene
from verides.notations.toml.flows.steps import Steps
from verides.notations.toml.tables import Table, Value, vet_identifier

KEYS = ("units", "pool", "stock", "variables", "steps")
_POOL = ("units", "order", "room", "full", "overtaking", "off_shift", "evicted", "fails")


def level_or_timetable(value: Value, names: Vocabulary) -> float | Timetable:
    if not isinstance(value.data, dict | list):
        level: float = value.whole(names)
        return level
    if isinstance(value.data, list) or any(key[:1].isdigit() for key in value.data):
        raise value.refusal(
            "a timetable is { values = [2, 4, 3], every = 8 } or "
            "{ values = { 0 = 2, 8 = 4 }, period = 24 }"
        )
    table = value.table(["every", "period", "per"], needs=["values"])
    numbers = {key: each.number(names) for key, each in table.items() if key != "values"}
    per, values = numbers.pop("per", None), table["values"]
    if per is not None and not 0 < per < math.inf:
        raise table["per"].misfit("a length of time above 0")
    for each in values.entries().values() if isinstance(values.data, dict) else ():
        if isinstance(each.data, dict):
            raise each.refusal('a time with a decimal point goes in quotes, as in { "7.5" = 2 }')
    listed = values.constant(names)
    if not isinstance(listed, dict | tuple):
        raise values.misfit("a list, or a table by starting time")
    with value.blamed():
        whole = Timetable(listed, **numbers)
        if per is None:
            return whole
        rates = {time: n / per for time, n in zip(whole.times, whole.values, strict=True)}
        return Timetable(rates, period=whole.period)


def _step_names(data: Any) -> Iterator[str]:
    """Of the steps that are queues, which an expression may name before they are read."""
    if isinstance(data, dict) and data.keys() & {"wait_until", "batch", "combine"}:
        yield from filter(lambda name: isinstance(name, str), [data.get("name")])
    for inner in (
        data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    ):
        yield from _step_names(inner)


class Shared:
    def __init__(self, top: Table, parameters: Vocabulary) -> None:
        self.parameters = parameters
        self.recorded: list[str] = []
        """The measures of `record` steps."""
        self.attributes: tuple[str, ...] = ()
        """Of all sources: a pool's own steps may meet any of them."""
        self._units, self._tables = top.within("units"), top.within("pool")
        self._steps = top.within("steps")
        self._pools: dict[str, Pool | None] = dict.fromkeys([*self._units, *self._tables])
        self._stocks = {name: self._stock(name, v) for name, v in top.within("stock").items()}
        self._variables = {n: self._variable(n, v) for n, v in top.within("variables").items()}
        self._paths: dict[str, list[Any]] = {}
        self._reading: list[Value] = []
        self._count = self._depth = 0
        queues = [*self._pools, *self._stocks, *_step_names(top.whole.data)]
        things = {"pool": list(self._pools), "stock": list(self._stocks), "queue": queues}
        self.scene = Scene(parameters, self._variables, things)

    def all(self) -> list[Pool | Stock | Variable[Any]]:
        for name, value in self._steps.items():
            if name not in self._paths:
                raise value.refusal(f'nobody takes these steps. Use them with {{ do = "{name}" }}')
        pools = [self.pool(value, name) for name, value in (self._units | self._tables).items()]
        return [*pools, *self._stocks.values(), *self._variables.values()]

    @contextmanager
    def step(self, value: Value) -> Iterator[None]:
        self._count += 1
        if self._count > MOST_STEPS:
            raise value.refusal(f"the flow has over {MOST_STEPS:,} steps. Use `route` or a network")
        if self._depth == DEEPEST_TOML:
            raise value.refusal(f"with each `do` written out, steps nest over {DEEPEST_TOML} deep")
        self._depth += 1
        yield
        self._depth -= 1

    @contextmanager
    def _within(self, definition: Value, mention: Value) -> Iterator[None]:
        if definition in self._reading:
            raise mention.refusal(f"{definition.title} is defined in terms of itself")
        if len(self._reading) > DEEPEST_DEFINITIONS:
            raise mention.refusal(
                f"definitions lead to one another over {DEEPEST_DEFINITIONS} deep"
            )
        self._reading.append(definition)
        yield
        self._reading.pop()

    def named_steps(self, mention: Value, steps: Steps) -> list[Any]:
        """Read at each use, to vet it there. All uses get the same steps, and so share batches."""
        name = mention.choice("list of steps named", self._steps)
        with self._within(self._steps[name], mention):
            return self._paths.setdefault(name, steps.path(self._steps[name]))

    def stock(self, mention: Value) -> Stock:
        return self._stocks[mention.choice("stock", self._stocks)]

    def variable(self, mention: Value) -> Variable[Any]:
        return self._variables[mention.choice("variable", self._variables)]

    def pool(self, mention: Value, name: str | None = None) -> Pool:
        name = mention.text() if name is None else name
        if name not in self._pools:
            declare = f" Declare a pool as [pool.{name}], or under `units`"
            raise mention.refusal(not_among("pool", name, self._pools) + declare)
        if (pool := self._pools[name]) is None:
            definition = self._tables.get(name) or self._units[name]
            with self._within(definition, mention), definition.blamed():
                pool = self._pools[name] = Pool(name, **self._pool_settings(name))
        return pool

    def _pool_settings(self, name: str) -> dict[str, Any]:
        names, steps = self.parameters, self._steps_of_anyone()
        settings = {}
        if name in self._tables:
            settings = (
                self._tables[name]
                .table(_POOL)
                .read(
                    units=lambda value: level_or_timetable(value, names),
                    room=lambda value: value.whole(names),
                    overtaking=lambda value: value.truth(names),
                    evicted=steps.rework,
                    fails=lambda value: [self._failure(each) for each in value.one_or_more()],
                    **dict.fromkeys(
                        ("order", "full", "off_shift"), lambda value: value.word(names)
                    ),
                )
            )
        if name in self._units:
            if "units" in settings:
                raise self._units[name].refusal(f"[pool.{name}] gives its units too: keep one")
            settings["units"] = level_or_timetable(self._units[name], names)
        return settings

    def _steps_of_anyone(self) -> Steps:
        return Steps(self, evolve(self.scene, attributes=self.attributes, has_entity=True))

    def _failure(self, value: Value) -> Failure:
        repairing = Steps(self, self.scene)
        settings = value.table(["work", "clock", "name"], needs=["gap", "repair"]).read(
            gap=self.scene.given,
            repair=lambda each: (
                repairing.path if isinstance(each.data, list | dict) else self.scene.given
            )(each),
            work=self._steps_of_anyone().rework,
            clock=lambda each: each.word(self.parameters),
            name=Value.text,
        )
        with value.blamed():
            return Failure(**settings)

    def _stock(self, name: str, value: Value) -> Stock:
        names = self.parameters
        settings = value.table(["level", "capacity", "order", "overtaking"]).read(
            **dict.fromkeys(("level", "capacity"), lambda each: each.number(names)),
            order=lambda each: each.word(names),
            overtaking=lambda each: each.truth(names),
        )
        with value.blamed():
            return Stock(name, **settings)

    def _variable(self, name: str, value: Value) -> Variable[Any]:
        vet_identifier(name, value, "a variable")
        if isinstance(initial := value.constant(self.parameters), Distribution | dict):
            raise value.misfit("the variable's first value, such as 0")
        with value.blamed():
            return Variable(name, initial)
