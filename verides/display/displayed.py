"""What every result inherits: `str`, `repr` and its look in a notebook."""

from typing import Any

from verides.display.blocks import Blocks
from verides.display.words import cut, printable

_LONGEST_GIST = 160


class Displayed:
    """An attrs class that inherits this must say `repr=False`."""

    __slots__ = ()

    def blocks(self, full: bool = False) -> Blocks:
        """Its summary. Unless `full`, that is short however large the model."""
        raise NotImplementedError

    def _gist(self) -> str:
        """One line, for `repr`."""
        raise NotImplementedError

    def text(self, *, full: bool = False, width: int | None = None) -> str:
        """The summary as plain text, wrapped if a `width` is given."""
        from verides.display.plain import Page

        return Page(width, full=full).text(self.blocks(full))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {printable(cut(self._gist(), _LONGEST_GIST))}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How Hypothesis shows an example. It would otherwise list every field."""
        if not type(printer).__module__.startswith("hypothesis"):
            printer.text(repr(self))  # IPython asks this of the members of a list.
            return
        for line in self.text().splitlines():
            printer.break_()
            printer.text(line)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from verides.display.notebook import bundle

        return bundle(self.blocks())
