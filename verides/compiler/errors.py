"""How the compiler declines."""

import re

from verides.kernel.errors import ModelError
from verides.kernel.places import Place

_LOOK_IT_UP = "docs/compiling.md lists what compiles"


class Unsupported(ModelError):
    """The model is outside the compiled subset. The reference kernel still runs it."""

    def __init__(self, what: str, instead: str = "", place: Place | None = None) -> None:
        super().__init__(what, instead, place)
        self.what, self.instead, self.place = what, instead, place

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        what = re.sub(r"\ba (?=[aeioAEIO])", "an ", self.what)  # Classes' names come after "a".
        return f"{where}cannot compile {what}; {self.instead or _LOOK_IT_UP}"


class TooLarge(Unsupported):
    """No other way of compiling the same code would do better, so none is tried."""


class DeadEnd(Exception):
    """The path being followed goes no further: it has returned, broken out, or failed."""


def advice_for(*kinds: type) -> str:
    """What to write in place of values of these classes, if anything is known."""
    if any(kind.__module__ == "numpy" for kind in kinds):
        return "convert NumPy's values with float(...) or .tolist() outside the event"
    is_special = any(issubclass(kind, dict) and kind is not dict for kind in kinds)
    return "convert it with dict(...) outside the event" if is_special else ""
