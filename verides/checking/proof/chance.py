"""Draws and delays: anything that the distribution allows."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from verides.checking.assumptions import MODEST_DRAWS
from verides.checking.proof import floats
from verides.checking.proof.arithmetic import python_value
from verides.checking.proof.bags import Bag, Listed, Value
from verides.checking.proof.horn import Segment
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    ZERO,
    Term,
    any_of,
    between,
    equal,
    implies,
    ite,
    magnitude,
    number,
    truth,
    variable,
)
from verides.compiler import ir
from verides.compiler.layout import Layout
from verides.compiler.shapes import Atom, Product, Shape, Union, types_of
from verides.kernel import clock
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.distributions.base import Clipped, Truncated
from verides.kernel.records import field_names

LARGEST_DRAW = 2**128


def sample(segment: Segment, kind: ir.Type, low: Term, high: Term) -> Term:
    beyond = [end.low is None or end.low < -floats.LARGEST for end in (low, -high)]
    if any(beyond):
        segment.system.assumptions[MODEST_DRAWS] = None
    # A finite bound on one side moves the limit on the other, so some value is always left.
    least = ite(floats.is_finite(low), low, -_size(high) - LARGEST_DRAW)
    most = ite(floats.is_finite(high), high, _size(low) + LARGEST_DRAW)
    sort = INT if kind is ir.INT else REAL
    drawn = variable("draw", sort, *_span(least, most, sort is INT))
    possible = between(least, drawn, most) & floats.is_finite(drawn)
    sensible = floats.compare("le", low, high) & (low <= floats.LARGEST) & (high >= -floats.LARGEST)
    segment.assume(implies(sensible, possible))
    return drawn


def _size(bound: Term) -> Term:
    return ite(floats.is_finite(bound), magnitude(bound), ZERO)


def _span(least: Term, most: Term, whole: bool) -> tuple[Any, Any]:
    """A range holds on every path, so it must not be empty even where the bounds are wrong."""
    if least.low is None or most.high is None:
        return None, None
    low, high = (least.low // 1, most.high // 1) if whole else (least.low, most.high)
    return max(min(low, high, floats.LARGEST), -floats.LARGEST), min(
        max(high, low, -floats.LARGEST), floats.LARGEST
    )


def choice(segment: Segment, chances: Sequence[Term]) -> Term:
    position = variable("choice", INT, 0, len(chances) - 1)
    possible = [chance > 0 for chance in chances]
    chosen = any_of(equal(position, at) & each for at, each in enumerate(possible))
    segment.assume(implies(any_of(possible), chosen))
    return position


def delay(per_unit: float, layout: Layout, low: Term, high: Term, leaves: Sequence[Value]) -> Term:
    """Its ticks, of which only three cases are told apart: none, some, and never."""
    continuous, finite = _traits(layout.shape, leaves, low < high)
    if low.op == "const" and low.data >= 0 and low.data != floats.NAN:
        rounds_up = truth(clock.delay_ticks(python_value(low), per_unit, exact=True) > 0)
    else:
        rounds_up = low * Fraction(per_unit) >= Fraction(3, 4)
    none = (high <= 0) | (~continuous & ~rounds_up & variable("no delay", BOOL))
    never = ~finite & (high > floats.LARGEST) & variable("infinite delay", BOOL)
    some = variable("ticks", INT, 1, clock.BEYOND)
    return ite(none, ZERO, ite(never, number(clock.NEVER), some))


def fixed_law(layout: Layout, leaves: Sequence[Value]) -> Distribution[Any] | None:
    """The distribution that these leaves spell, if it is the same in every state."""
    try:
        return as_distribution(layout.decode([_plain(leaf) for leaf in leaves]))
    except _Varies:
        return None


def measured(segment: Segment, per_unit: float, low: Term, high: Term, ticks: Term) -> Term:
    """The ticks of a `delay`, held to its bounds. Each rounds at least down and at most up."""
    if low.op == high.op == "const" and 0 <= low.data <= high.data < floats.NAN:
        least = clock.delay_ticks(python_value(low), per_unit, exact=True)
        most = clock.delay_ticks(python_value(high), per_unit, exact=low is high)
        if least == most:
            return number(least)
        within = variable("ticks", INT, max(least, 1), most)
        return ite(ticks <= 0, ZERO, ite(ticks >= clock.NEVER, number(clock.NEVER), within))
    least_time, most_time = (floats.multiply(x, floats.constant(per_unit)) for x in (low, high))
    valid = between(0, low, high) & floats.is_number(high)
    segment.assume(implies(valid & (least_time <= 2**62), ticks + 1 > least_time))
    segment.assume(implies(valid & (most_time <= 2**62), (ticks - 1 < most_time) | (ticks <= 1)))
    return ticks


def _traits(shape: Shape, leaves: Sequence[Value], spread: Term) -> tuple[Term, Term]:
    """Whether a delay is surely continuous, and whether it is surely finite."""
    if isinstance(shape, Union):
        tag, continuous, finite = leaves[0], FALSE, FALSE
        assert isinstance(tag, Term)
        variants = _split(shape.variants.values(), leaves[1:])
        for value, (variant, own) in zip(shape.variants, variants, strict=True):
            traits = _traits(variant, own, spread)
            continuous |= equal(tag, value) & traits[0]
            finite |= equal(tag, value) & traits[1]
        return continuous, finite
    if isinstance(shape, Atom) and (known := as_distribution(shape.value)) is not None:
        return _traits_of(known)
    if not (isinstance(shape, Product) and issubclass(shape.kind, Distribution)):
        return FALSE, FALSE
    try:
        return _traits_of(Layout(shape).decode([_plain(leaf) for leaf in leaves]))
    except _Varies:
        pass
    if issubclass(shape.kind, Truncated | Clipped):
        parts = dict(zip(field_names(shape.kind) or (), _split(shape.parts, leaves), strict=True))
        continuous, finite = _traits(*parts["base"], spread)
        return continuous if shape.kind is Truncated else FALSE, finite
    names = "continuous", "whole", "exact"
    if all(getattr(shape.kind, name) is getattr(Distribution, name) for name in names):
        return spread, spread
    unlisted = shape.kind.outcomes is Distribution.outcomes
    return FALSE, truth(unlisted and shape.kind.exact is Distribution.exact)


def _traits_of(distribution: Distribution[Any]) -> tuple[Term, Term]:
    exact = type(distribution).exact
    continuous = distribution.continuous and exact in (Distribution.exact, Clipped.exact)
    while isinstance(distribution, Truncated | Clipped):
        continuous = continuous and type(distribution.base).exact is Distribution.exact
        distribution = distribution.base
    plain = type(distribution).exact is Distribution.exact
    return truth(continuous), truth(plain and (distribution.continuous or distribution.whole))


def _split(shapes: Any, leaves: Sequence[Value]) -> Iterator[tuple[Shape, Sequence[Value]]]:
    for shape in shapes:
        width = len(types_of(shape))
        yield shape, leaves[:width]
        leaves = leaves[width:]


class _Varies(Exception):
    """A value is not a constant."""


def _plain(value: Value) -> Any:
    if isinstance(value, Bag) and value.in_order and isinstance(value.members, Listed):
        return tuple(tuple(map(_plain, row)) for row in value.members.rows)
    if isinstance(value, Bag) or value.op != "const":
        raise _Varies
    return python_value(value)
