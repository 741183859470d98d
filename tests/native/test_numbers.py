"""Native arithmetic is Python's to the last bit, or else native code gives up."""

import itertools
import math

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.native.twins import natively, outcome
from verides import native

WHOLE = (0, 1, -1, 3, -7, 63, 64, 2**31, 2**53 + 1, -(2**53) - 3, 2**63 - 1, -(2**63))
REAL = (0.0, -0.0, 0.5, -2.5, 3.5, 1e-320, 2.0**53, 2.0**63, -(2.0**63), 1e300, math.inf, math.nan)


@frozen
class Sum:
    which: int = 0
    a: int = 0
    b: int = 0
    x: float = 0.0
    y: float = 0.0
    result: object = None


ON_WHOLE = (
    *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b),
    *(lambda a, b: a // b, lambda a, b: a % b, lambda a, b: a >> b, lambda a, b: a << b % 70),
    *(lambda a, b: -a, lambda a, b: abs(b), lambda a, b: a // 8, lambda a, b: (a & b) ^ a % 4),
)
ON_MIXED = (lambda a, x: a < x, lambda a, x: a == x, lambda a, x: a >= x, lambda a, x: a * x)
ON_REAL = (
    *(lambda x, y: x / y, lambda x, y: x % y, lambda x, y: x // y, lambda x, y: math.pow(x, y)),
    *(lambda x, y: round(x), lambda x, y: math.floor(y), lambda x, y: int(x), math.atan2),
    *(math.hypot, lambda x, y: round(x, 1), lambda x, y: math.log(x) + math.erf(y)),
    *(lambda x, y: math.gamma(x), lambda x, y: min(x, y), lambda x, y: x * y + x),
    *(lambda x, y: math.hypot(x, 2.0, y), lambda x, y: math.dist((x, y, 1), (0, 2, y))),
)


def calculator(functions, left, right):
    def work(s, now):
        for which, function in enumerate(functions):
            if s.which == which:
                return evolve(s, result=function(left(s), right(s))), []
        return s, []

    return vd.Model(initial=Sum(), events=[work], start=[vd.schedule(work)])


@pytest.mark.parametrize(
    ("functions", "left", "right", "names", "values"),
    [
        (ON_WHOLE, lambda s: s.a, lambda s: s.b, "ab", (WHOLE, WHOLE)),
        (ON_MIXED, lambda s: s.a, lambda s: s.x, "ax", (WHOLE, REAL)),
        (ON_REAL, lambda s: s.x, lambda s: s.y, "xy", (REAL, REAL)),
    ],
)
def test_operations_at_their_edges(functions, left, right, names, values):
    model = calculator(functions, left, right)
    first = vd.start(model)
    for which, *operands in itertools.product(range(len(functions)), *values):
        snapshot = evolve(first, state=Sum(which, **dict(zip(names, operands, strict=True))))
        try:
            assert outcome(natively, model, snapshot) == outcome(vd.advance, model, snapshot)
        except native.Outgrown:
            result = functions[which](*operands)
            assert max(abs(number) for number in (result, *operands)) >= 2**63, snapshot.state


def test_an_integer_past_64_bits_hands_over_just_before_its_event():
    def triple(n, now):
        return n * 3, [vd.schedule(triple, after=1)]

    model = vd.Model(initial=1, events=[triple], start=[vd.schedule(triple)])
    with pytest.raises(native.Outgrown, match="64 bits") as caught:
        natively(model, until=100)
    assert caught.value.snapshot == vd.advance(model, vd.start(model), events=39).snapshot
    large = vd.advance(model, vd.start(model), events=45).snapshot
    with pytest.raises(native.Outgrown) as caught:
        natively(model, large, until=100)
    assert caught.value.snapshot is large
