"""How the compiler declines."""

from verides.kernel.errors import ModelError
from verides.kernel.violation import Place

_LOOK_IT_UP = "docs/compiling.md lists what compiles"


class Unsupported(ModelError):
    """The model is outside the compiled subset. The reference kernel still runs it."""

    def __init__(self, what: str, instead: str = "", place: Place | None = None) -> None:
        super().__init__(what, instead, place)
        self.what, self.instead, self.place = what, instead, place

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        return f"{where}cannot compile {self.what}; {self.instead or _LOOK_IT_UP}"


class TooLarge(Unsupported):
    """No other way of compiling the same code would do better, so none is tried."""


class DeadEnd(Exception):
    """The path being followed goes no further: it has returned, broken out, or failed."""
