"""Random inputs and delays: real samplers for a run, and all that they could give for a proof."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache, partial

from attrs import frozen

from verides.compiler.actions import (
    Action,
    Choose,
    Delay,
    Drew,
    Law,
    Name,
    Sample,
    Turn,
    Variate,
    pattern,
)
from verides.compiler.errors import Unsupported
from verides.compiler.flow import tabulating
from verides.compiler.flow.flattening import flatten, shape_of
from verides.compiler.flow.symbolic import (
    Compound,
    OneOf,
    Value,
    compound,
    is_known,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.ir import FLOAT, INT, Operand
from verides.compiler.layout import Layout
from verides.compiler.model.subroutines import Subroutines
from verides.compiler.prelude import delays
from verides.compiler.syntax.calls import inline
from verides.compiler.syntax.evaluator import Evaluator
from verides.compiler.values import numbers, sequences
from verides.compiler.values.classes import class_attribute, is_own
from verides.compiler.values.intrinsics import Intrinsic
from verides.compiler.values.whitelist import INTRINSICS
from verides.kernel.apart import is_compiled_apart
from verides.kernel.distributions import (
    Constant,
    DiscreteUniform,
    Distribution,
    Lognormal,
    Sequence,
    Triangular,
    Uniform,
    as_distribution,
)
from verides.kernel.families import Names
from verides.kernel.on_demand import OnDemand
from verides.kernel.plan import Plan
from verides.kernel.streams import Variates

_LARGEST_SCALE = 1e200
"""No sampler multiplies its scale by as much as 1e100, so below this a draw is finite."""
_LONGEST_LIST = 64
"""Numbers with more outcomes than this are described by their bounds."""


@frozen
class Stream:
    """The `Source` that compiled samplers are handed."""

    name: str

    def take(self, variates: Variates) -> float:
        raise NotImplementedError

    def turn(self) -> int:
        raise NotImplementedError


def named(ev: Evaluator, text: Value, use: Callable[[Name, tuple[Operand, ...]], Value]) -> Value:
    """Use a name, which may be one of several and may have keys in it."""

    def one(variant: Value) -> Value:
        if kind_of(variant) is not str and not isinstance(variant, str):
            ev.give_up_unless(False, "the name of a measure or a stream is not a string")
        parts = variant.parts if isinstance(variant, Compound) else (str(variant),)
        return use(Name(parts[::2]), parts[1::2])

    if tabulating.has_many(ev, text) and all(type(each) is str for each in possible(text)):
        member = tabulating.by_tag(ev, text.tag, {tag: at for at, tag in enumerate(text.variants)})
        return use(Name((pattern("*", _names(*possible(text))), "")), (member,))
    return ev.cases(text, one)


@lru_cache(maxsize=64)
def _names(*texts: str) -> Names:
    return Names(texts)


def _take(ev: Evaluator, stream: Value, variates: Value) -> Value:
    def one(kind: Value) -> Value:
        if not is_known(kind):
            raise Unsupported("a kind of variate that an event makes", "make it outside")
        text = ev.attribute(stream, "name")
        return named(ev, text, lambda name, keys: ev.emit(Variate(name, kind), keys, [FLOAT])[0])

    return ev.cases(variates, one)


def _turn(ev: Evaluator, stream: Value) -> Value:
    text = ev.attribute(stream, "name")
    return named(ev, text, lambda name, keys: ev.emit(Turn(name), keys, [INT])[0])


def _spelt(ev: Evaluator, names: Value, name: Value, index: Value) -> Value:
    def one(table: Names, text: Value) -> Value:
        if not is_known(text):
            raise Unsupported("a name that has both a number and a member in it", "use one key")
        key = numbers.index(ev, index)
        if is_known(key):
            return table.spelt(text, key)
        for bound in (ev.compute("le", 0, key), ev.compute("lt", key, table.size)):
            ev.give_up_unless(bound, "a key that `Names.key` did not give")
        return Compound(str, (pattern(text, table), key, ""))

    return ev.cases(names, lambda table: ev.cases(name, lambda text: one(table, text)))


INTRINSICS[Names.spelt] = _spelt


def _on_demand(ev: Evaluator, drawing: OnDemand, stream: Value, law: Value) -> Value:
    if drawing.supply or not isinstance(ev, Sampling):
        raise Unsupported("a `chance` that was kept beyond its event", "pass it as an argument")
    return ev.draw(stream, law)


INTRINSICS.update({Stream.take: _take, Stream.turn: _turn, OnDemand.draw: _on_demand})


class Sampling(Evaluator):
    """Draws as the kernel does."""

    subroutines: Subroutines | None = None

    def intrinsic(self, function: Value, args: tuple[Value, ...]) -> Intrinsic | None:
        subroutines = self.subroutines
        if not (subroutines and is_compiled_apart(function) and is_known(owner := args[0])):
            return super().intrinsic(function, args)

        def body(ev: Evaluator, rest: Value) -> Value:
            return inline(ev, function, (owner, *sequences.unpacked(ev, rest, len(args) - 1)), {})

        name, key = function.__name__, (function, id(owner))
        return lambda ev, _, *rest: subroutines.call(ev, name, key, body, ev.tuple_of(*rest))

    def draw(self, stream: Value, distribution: Value) -> Value:
        source = compound(Stream, [stream])
        return self.cases(
            distribution, lambda law: self.call(self.attribute(law, "sample"), source)
        )

    def delay(self, plan: Plan, now: Value, stream: Value, after: Value) -> Value:
        source = compound(Stream, [stream])

        def ticks(law: Value) -> Value:
            def body(ev: Evaluator, time: Value) -> Value:
                return ev.call(delays.ticks, plan, time, law, source)

            is_drawn = isinstance(law, Distribution) and not isinstance(law, Constant)
            if self.subroutines and is_drawn and type(stream) is str:
                return self.subroutines.call(self, stream, (stream, id(law)), body, now)
            return body(self, now)

        return self.each_law(after, ticks)

    def each_law(self, after: Value, step: Callable[[Value], Value]) -> Value:
        def one(variant: Value) -> Value:
            law = self.call(as_distribution, variant)
            return step(variant if law is None else law)

        return self.cases(after, one)


class Supposing(Sampling):
    """Draws any value that the kernel could."""

    def intrinsic(self, function: Value, args: tuple[Value, ...]) -> Intrinsic | None:
        is_draw = len(args) == 2 and isinstance(args[1], Stream | Compound)
        if is_draw and kind_of(args[1]) is Stream and not isinstance(args[0], OneOf):
            kind = kind_of(args[0])
            if kind not in (Constant, Sequence) and function is class_attribute(kind, "sample"):
                return lambda ev, law, source: self._any_value(law)
        return super().intrinsic(function, args)

    def draw(self, stream: Value, distribution: Value) -> Value:
        def one(law: Value) -> Value:
            self._vet(law)
            if self.attribute(law, "random") is False:
                return Sampling.draw(self, stream, law)
            note(Law, law)
            value = Sampling.draw(self, stream, law)
            note(partial(Drew, law=law if is_known(law) else None), value)
            return value

        def note(action: Callable[[Name, Layout], Action], value: Value) -> None:
            layout, leaves = self._laid_out(value)
            named(self, stream, lambda n, keys: self.emit(action(n, layout), [*keys, *leaves]))

        return self.cases(distribution, one)

    def delay(self, plan: Plan, now: Value, stream: Value, after: Value) -> Value:
        def one(law: Value) -> Value:
            self._vet(law)
            low, high = sequences.unpacked(self, self.call(delays.bounds, law), 2)
            layout, leaves = self._laid_out(law)

            def emit(name: Name, keys: tuple[Operand, ...]) -> Value:
                return self.emit(Delay(name, layout), [low, high, *keys, *leaves], [INT])[0]

            return named(self, stream, emit)

        return self.each_law(after, one)

    def _laid_out(self, value: Value) -> tuple[Layout, list[Operand]]:
        shape = shape_of(self, value)
        return Layout(shape), flatten(self, value, shape)

    def _vet(self, law: Value) -> None:
        """Only the kernel's own distributions are known to keep within the bounds they state."""
        if issubclass(kind_of(law), Distribution):
            if not is_own(kind_of(law)):
                raise Unsupported(f"a proof over {kind_of(law).__name__}", "use vd's distributions")
            if kind_of(law) is Lognormal:  # Its sampler raises where others give infinity.
                self._need_modest_scale(law)
            for part in parts_of(law) or ():
                self.cases(part, self._vet)

    def _need_modest_scale(self, law: Value) -> None:
        modest = self.call(operator.lt, self.attribute(law, "typical"), _LARGEST_SCALE)
        self.give_up_unless(self.truth(modest), "a draw may be too large for a float")

    def _any_outcome(self, outcomes: Value) -> Value:
        listed = parts_of(outcomes)
        if listed is None:  # This takes in those whose chance is zero, which is safe.
            last = self.compute("float", self.compute("sub", sequences.length(self, outcomes), 1))
            (position,) = self.emit(Sample(), [0.0, last], [INT])
            return sequences.item(self, sequences.item(self, outcomes, position), 0)
        values, chances = zip(*(sequences.unpacked(self, pair, 2) for pair in listed), strict=True)
        (position,) = self.emit(Choose(), [self.call(float, p) for p in chances], [INT])
        return sequences.item(self, self.tuple_of(*values), position)

    def _any_value(self, law: Value) -> Value:
        self._vet(law)
        outcomes = None if kind_of(law) is DiscreteUniform else self.attribute(law, "outcomes")
        return self.cases(outcomes, lambda listed: self._any_of(law, listed))

    def _any_of(self, law: Value, outcomes: Value) -> Value:
        if outcomes is not None and not _is_long_list_of_numbers(outcomes):
            return self._any_outcome(outcomes)
        if self.attribute(law, "numeric") is not True:
            raise Unsupported("a choice among values that cannot be listed", "use vd.Discrete")
        bounds = [self.call(float, self.attribute(law, end)) for end in ("low", "high")]

        action = Sample(law if is_known(law) else kind_of(law))

        def any_float() -> Value:
            if kind_of(law) not in (Uniform, Triangular) and not all(map(_is_finite, bounds)):
                self._need_modest_scale(law)
            typical = self.call(float, self.attribute(law, "typical"))
            return self.emit(action, [*bounds, typical], [FLOAT])[0]

        whole = self.truth(self.attribute(law, "whole"))
        return self.either(whole, lambda: self.emit(action, bounds, [INT])[0], any_float)


def _is_long_list_of_numbers(outcomes: Value) -> bool:
    """Bounds say all that matters of plain numbers, but not of bools or an IntEnum's members."""
    is_long = is_known(outcomes) and len(outcomes) > _LONGEST_LIST
    return is_long and {type(value) for value, _ in outcomes} in ({int}, {float})


def _is_finite(bound: Operand) -> bool:
    return isinstance(bound, float) and math.isfinite(bound)
