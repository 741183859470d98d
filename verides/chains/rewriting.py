"""A function cut down to its slice, which notes the rates, chances and measures that it meets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

from verides.chains import laws
from verides.chains.runtime import slots, steps
from verides.chains.runtime.calendar import ENDLESS, NO_DELAY
from verides.chains.slicing import ChainSlice
from verides.checking.exploration.rewriting import POSSIBLE, Rewriting
from verides.compiler import actions
from verides.compiler.actions import Call, Require
from verides.compiler.ir import BOOL, FLOAT, INT, Instruction, Operand, Rows, Table, Var
from verides.kernel.distributions import DiscreteUniform, Exponential
from verides.native.runtime.search import choices

SET_RATE, WEIGH, NOTE = Call("put_float"), Call(steps.weigh.__name__), Call("note_value")
REFUSAL = "refusal: "
"""Starts the name of a contract that is no fault of the model's, but ends its chain."""
ON_THE_CLOCK = "what happens in {} depends on the clock, a continuous draw or a Sequence"
_MOST_PHASES = 2**20


class ChainRewriting(Rewriting):
    cut: ChainSlice

    def _insist(self, condition: Operand, reason: str) -> None:
        self._emit(Require(REFUSAL + reason, "", None), condition)

    def _either(self, options: Operand) -> Var:
        self._insist(self._make(BOOL, "eq", options, 1), self._on_the_clock)
        return self._make(BOOL, "eq", options, 0)

    @property
    def _on_the_clock(self) -> str:
        return ON_THE_CLOCK.format(f"`{self.unit.function.name}`")

    def _result(self, each: Instruction) -> Var | None:
        if isinstance(each.action, actions.Delay):
            return self._phases(each, each.action)
        if not isinstance(each.action, actions.Record):
            return super()._result(each)
        *keys, value = each.args
        is_known = not (isinstance(value, Var) and value in self.cut.lacking)
        site, key = self.cut.records.index(each), self._value(keys[0]) if keys else 0
        self._emit(NOTE, site, key, self._value(value) if is_known else 0.0)
        return None

    # Draws.

    def _item(self, values: Sequence[Operand], place: Var) -> Operand:
        if not any(isinstance(value, Var) for value in values):
            rows = tuple((cast(float, value),) for value in values)
            return self._make(FLOAT, "get", Table(Rows((FLOAT,)), rows), place)
        found = values[0]
        for at, value in enumerate(values[1:], 1):
            found = self._make(FLOAT, "select", self._make(BOOL, "eq", place, at), value, found)
        return found

    def _pick(self, chances: Sequence[Operand]) -> Var:
        chosen = self._make(INT, choices.pick, 0, len(chances), choices.OUTCOME)
        chance = self._item(chances, chosen)
        self._emit(WEIGH, chance)
        self._emit(POSSIBLE, self._make(BOOL, "lt", 0.0, chance))
        return chosen

    def _outcome(self, chances: Sequence[Operand]) -> Var:
        if not all(map(self.dependence.knows, chances)):
            return self._refused(self._on_the_clock)
        return self._pick([self._value(chance) for chance in chances])

    def _whole_number(self, law: object, low: Operand, high: Operand) -> Var:
        if law is DiscreteUniform or isinstance(law, DiscreteUniform):
            count = self._make(FLOAT, "add", self._make(FLOAT, "sub", high, low), 1.0)
            self._emit(WEIGH, self._make(FLOAT, "div", 1.0, count))
            return super()._whole_number(law, low, high)
        if listed := laws.chances_from(law):
            return self._make(INT, "add", self._pick(listed[1]), listed[0])
        return self._refused(f"the chances of a draw in `{self.unit.function.name}` are not listed")

    def _refused(self, reason: str) -> Var:
        zero = self._make(INT, "add", 0, 0)
        self._insist(self._make(BOOL, "eq", zero, 1), reason)
        return zero

    # Delays. Each leaves the rate of its phases in the frame, and gives their number.

    def _phases(self, each: Instruction, delay: actions.Delay) -> Var:
        given, (low, high) = laws.parameters(each), each.args[:2]
        if not all(map(self.dependence.knows, (low, high, *given.values()))):
            subject = laws.title(delay)
            return self._refused(f"{subject} depends on the clock or on an earlier continuous draw")
        kind, complaint = laws.kind_of(delay), laws.complaint(delay)
        known = {name: self._value(operand) for name, operand in given.items()}
        if not {"rate", "scale", "means[0]"}.isdisjoint(known):
            rate, count = self._rate_and_count(known, kind, complaint)
            self._emit(SET_RATE, slots.RATE, rate)
            return self._make(INT, "add", count, 0)
        is_zero = self._make(BOOL, "eq", self._value(high), 0.0)
        is_endless = self._make(BOOL, "eq", self._value(low), math.inf)
        self._insist(self._make(BOOL, "or", is_zero, is_endless), complaint)
        return self._make(INT, "select", is_zero, NO_DELAY, ENDLESS)

    def _rate_and_count(
        self, known: Mapping[str, Any], kind: type, complaint: str
    ) -> tuple[Operand, Operand]:
        if "rate" in known:
            return known["rate"], 1 if kind is Exponential else known["k"]
        if "scale" in known:
            self._insist(self._make(BOOL, "le", known["shape"], float(_MOST_PHASES)), complaint)
            count = self._make(INT, "floor", known["shape"])
            is_whole = self._make(BOOL, "eq", self._make(FLOAT, "float", count), known["shape"])
            self._insist(is_whole, complaint)
            return self._make(FLOAT, "div", 1.0, known["scale"]), count
        chances, means = (
            [value for name, value in known.items() if name.startswith(f"{field}[")]
            for field in ("chances", "means")
        )
        return self._make(FLOAT, "div", 1.0, self._item(means, self._pick(chances))), 1
