"""What a flow's own functions can see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, cast

from attrs import frozen

if TYPE_CHECKING:
    from verides.flow.lowering.plant import Plant
    from verides.flow.resources import Pool, Stock, Variable

T = TypeVar("T")


def _name(thing: Pool | Stock | Variable[Any] | str) -> str:
    return thing if isinstance(thing, str) else thing.name


@frozen(slots=False)  # Quicker to make.
class World:
    """The model at one moment. A pool, a stock or a variable may be given by its name."""

    _plant: Plant
    _state: Any
    _now: float | None = None
    _born: float | None = None
    _turn: int | None = None

    @property
    def now(self) -> float:
        if self._now is None:
            raise ValueError("a standing test or a claim cannot read the clock")
        return self._now

    @property
    def age(self) -> float:
        """How long the entity has been in the system."""
        if self._born is None:
            raise ValueError("there is no entity here to have an age")
        return self.now - self._born

    @property
    def turn(self) -> int:
        """How many turns of the innermost `repeat` or `route` are done."""
        if self._turn is None:
            raise ValueError("turn is known only within repeat or route")
        return self._turn

    @property
    def inside(self) -> int:
        """How many entities are in the system."""
        return cast(int, self._state.inside)

    def waiting(self, at: Pool | Stock | str) -> int:
        """How many queue for a pool, to draw from a stock, or at the step of this name."""
        return self._plant.queues[_name(at)].length(self._state)

    def busy(self, pool: Pool | str) -> int:
        return self._plant.pools[_name(pool)].busy(self._state)

    def capacity(self, pool: Pool | str) -> float:
        """The units that are on duty and not broken."""
        return self._plant.pools[_name(pool)].capacity(self._state)

    def free(self, pool: Pool | str) -> float:
        return max(0, self.capacity(pool) - self.busy(pool))

    def level(self, stock: Stock | str) -> float:
        return cast(float, getattr(self._state, self._plant.levels[_name(stock)]))

    def __getitem__(self, variable: Variable[T] | str) -> T:
        return cast(T, getattr(self._state, self._plant.variables[_name(variable)]))

    def part(self, name: str) -> Any:
        """The state of one of the flow's `parts`."""
        return getattr(self._state, name)
