"""What a flow's own functions can see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from verides.flow.lowering.plant import Plant
    from verides.flow.resources import Pool, Stock, Variable

    _Record = tuple[Any, ...]  # Of a named tuple, a type checker would read `world[x]` as a field.
else:
    _Record = NamedTuple

T = TypeVar("T")
_TIMELESS = "a standing test or a claim cannot read the clock"


class _View(_Record):
    """A tuple is the quickest record to make, and a world is made for each call of a function."""

    plant: Plant
    state: Any
    time: float | None
    born: float | None
    turns: int | None


class World(_View):
    """The model at one moment. A pool, a stock or a variable may be given by its name."""

    __slots__ = ()

    @property
    def now(self) -> float:
        if self.time is None:
            raise ValueError(_TIMELESS)
        return self.time

    @property
    def age(self) -> float:
        """How long the entity has been in the system."""
        if self.born is None:
            raise ValueError("there is no entity here to have an age")
        if self.time is None:
            raise ValueError(_TIMELESS)
        return self.time - self.born

    @property
    def turn(self) -> int:
        """How many turns of the innermost `repeat` or `route` are done."""
        if self.turns is None:
            raise ValueError("turn is known only within repeat or route")
        return self.turns

    @property
    def inside(self) -> int:
        """How many entities are in the system."""
        inside: int = self.state.inside
        return inside

    def waiting(self, at: Pool | Stock | str) -> int:
        """How many queue for a pool, to draw from a stock, or at the step of this name."""
        return self.plant.queues[at if isinstance(at, str) else at.name].length(self.state)

    def busy(self, pool: Pool | str) -> int:
        units = self.plant.pools[pool if isinstance(pool, str) else pool.name]
        busy: int = getattr(self.state, units.used)
        return busy

    def capacity(self, pool: Pool | str) -> float:
        """The units that are on duty and not broken."""
        return self.plant.pools[pool if isinstance(pool, str) else pool.name].capacity(self.state)

    def free(self, pool: Pool | str) -> float:
        return max(0, self.capacity(pool) - self.busy(pool))

    def level(self, stock: Stock | str) -> float:
        field = self.plant.levels[stock if isinstance(stock, str) else stock.name]
        level: float = getattr(self.state, field)
        return level

    def __getitem__(self, variable: Variable[T] | str) -> T:  # type: ignore[override]
        field = self.plant.variables[variable if isinstance(variable, str) else variable.name]
        value: T = getattr(self.state, field)
        return value

    def part(self, name: str) -> Any:
        """The state of one of the flow's `parts`."""
        return getattr(self.state, name)
