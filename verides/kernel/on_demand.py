"""What fills a `vd.draws()` parameter: draws on demand, for as long as one event runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import Stream

if TYPE_CHECKING:
    from verides.kernel.plan import Scope

Supply: TypeAlias = Callable[[str, Distribution[Any]], Any]


class OnDemand:
    """A rule holds one with no supply. The kernel opens a copy; the compiler supplies `draw`."""

    __slots__ = ("given", "scope", "stream", "supply")
    __hash__ = None  # type: ignore[assignment]  # A cache would answer without drawing.

    def __init__(self, scope: Scope, stream: str, supply: Supply | None = None) -> None:
        self.scope, self.stream, self.supply = scope, stream, supply
        self.given: list[Any] = []

    def __call__(self, distribution: Any, stream: Stream | None = None) -> Any:
        law = as_distribution(distribution)
        if law is None:
            raise TypeError(f"chance takes a distribution, not {distribution!r}")
        return self.draw(self.stream if stream is None else self.scope.stream(stream), law)

    def __repr__(self) -> str:
        return f"<chance {self.stream}>"

    def draw(self, stream: str, law: Distribution[Any]) -> Any:
        self.given.append((self.supply or _refuse)(stream, law))
        return self.given[-1]

    def opened(self, supply: Supply) -> OnDemand:
        return OnDemand(self.scope, self.stream, supply)

    def close(self) -> None:
        self.supply = _refuse

    def rewind(self) -> None:
        """From now on it gives the same values again."""
        values = iter(tuple(self.given))
        self.supply = lambda stream, law: next(values)


def _refuse(stream: str, law: Distribution[Any]) -> NoReturn:
    raise RuntimeError("this `chance` was kept beyond its event: keep the values that it drew")
