"""What the parts of a file share: named constants, the colour of its tokens, and who wrote it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import define, field

from verides.nets import Place
from verides.notations.expressions import ExpressionError, Vocabulary
from verides.notations.markings import marking_names, of_marking
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import COLOURS, is_number, number, unsupported
from verides.notations.pnml.sections import Remarks

_COLOURED = re.compile(r"\s*([^\W\d][^,()]*),((?:[^,()]|\([^()]*\)|[()])*)(?:,|$)")
_PIPE_PLACE = re.compile(r"(#|cap)\(([^(),]*)(?:,([^(),]*))?\)")
_PIPE_REST = re.compile(r"(?:ceil|floor|[0-9.eE+\-/()\s]|\*(?!\*))*")


@define(slots=False)
class Context:
    remarks: Remarks = field(factory=Remarks)
    constants: dict[str, str] = field(factory=dict)
    """TAPAAL's constants and PIPE's rate parameters."""
    colour: str | None = None
    is_pipe: bool = False
    is_prom: bool = False
    memory: str = "enabling"
    places: Mapping[str, Place] = field(factory=dict)
    movers: list[str] = field(factory=list)
    activities: list[str] = field(factory=list)

    @cached_property
    def names(self) -> Vocabulary:
        return marking_names(self.places, self.movers, self.activities)

    def expression(self, element: Element, text: str, what: str) -> Any:
        """A constant, or a function of the marking."""
        try:
            return of_marking(text, self.names, element.place)
        except (ExpressionError, OverflowError) as error:
            raise element.refusal(f"in {what}, {quoted(text)}: {error}") from None

    def uncoloured(self, element: Element, text: str) -> str:
        """PIPE writes `Default,2,Red,0`. With tokens of only one colour, it is a plain net."""
        if "," not in text:
            return self._resolved(text)
        amount, end = "0", 0
        while end < len(text):
            if not (pair := _COLOURED.match(text, end)):
                return text
            colour, count, end = pair[1].strip(), pair[2].strip(), pair.end()
            if count not in ("", "0"):
                self._use(element, colour)
                if amount != "0":
                    return text
                amount = count
        return amount

    def _resolved(self, text: str) -> str:
        return text if is_number(text) else self.constants.get(text, text).strip()

    def _use(self, element: Element, colour: str) -> None:
        self.colour = self.colour or colour
        if colour != self.colour:
            evidence = f"there are both {quoted(self.colour)} and {quoted(colour)} tokens"
            raise unsupported(element, COLOURS, evidence)

    def pipe_expression(self, element: Element, text: str, what: str) -> Any:
        """PIPE's arithmetic, in which `#(P0)` is a place's tokens and `cap(P0)` its capacity."""
        text = self._resolved(text)
        if is_number(text):
            return float(text)

        def translated(mention: re.Match[str]) -> str:
            word, name, colour = map(str.strip, mention.groups(""))
            if name not in self.places:
                raise element.refusal(f"{what} names {quoted(name)}, which is the id of no place")
            if colour:
                self._use(element, colour)
            return f"tokens({name!r})" if word == "#" else str(self.places[name].capacity or 0)

        if not _PIPE_REST.fullmatch(_PIPE_PLACE.sub("", text)):
            raise element.refusal(
                f"{what} is a number such as 2.5, or arithmetic such as 2 * #(P0), "
                f"not {quoted(text)}"
            )
        value = self.expression(element, _PIPE_PLACE.sub(translated, text), what)
        return value if callable(value) else number(element, str(value), what)
