"""Lemmas for rates that are worked out from counts, and for each rate's share of their total.

None rests on the shape of a term, which only picks the instances worth stating. Each is either a
fact of real numbers about an exact product or quotient, or says that rounding crosses no float.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from verides.checking.proof import floats, nonlinear
from verides.checking.proof.terms import (
    INT,
    REAL,
    Number,
    Term,
    between,
    cases,
    equal,
    implies,
    mentioned,
    number,
    size,
    summands,
    total,
)

_BITS_OF_A_COUNT, _MOST_BITS = 100, 1000
"""Up to the second, 2**bits and 2**-bits are both normal floats."""
_STEP = 2**32
_MOST_SHARES = 8
_NEARLY = Fraction(1, 2**44)


class Rates:
    def __init__(self) -> None:
        self._known_bits: dict[Term, int] = {}

    def of_counts(self, result: Term) -> Iterator[Term]:
        """Enough to show that such a rate is finite, and is zero just where a count in it is."""
        if any(term.sort is REAL for term in mentioned(result)):
            return
        if (bits := self._bits(result)) > _MOST_BITS:
            return
        if result.data is floats.ROUNDED:
            if floats.is_integer(result.args[0]):
                return
            yield from floats.monotone(result, number(summands(result.args[0])[1], REAL))
            for mark in (2**bits, 1, Fraction(1, 2**bits)):
                for sign in (1, -1):
                    yield from floats.monotone(result, number(mark * sign, REAL))
            yield from floats.monotone_in_summands(result)
        elif result.data in (nonlinear.REAL_PRODUCT, nonlinear.QUOTIENT):
            # Of reals: sizes within 2**±j and 2**±k have a product and a ratio within 2**±(j + k).
            a, b = result.args
            given = _within(a, self._bits(a)) & _within(b, self._bits(b)) & ~equal(b, 0)
            yield implies(given, _within(result, self._bits(a) + self._bits(b)))
            if result.data is nonlinear.QUOTIENT:
                yield implies(b > 0, equal(result <= 1, a <= b) & equal(result >= 1, a >= b))

    def _bits(self, term: Term) -> int:
        """A guess at the k for which the term is zero or has a size from 2**-k to 2**k."""
        if term not in self._known_bits:
            if term.op == "const":
                bits = _bits_of(term.data)
            elif term.sort is INT:
                bits = _BITS_OF_A_COUNT
            elif term.op == "sum":
                parts, offset = summands(term)
                each = [_bits_of(offset), *(_bits_of(k) + self._bits(t) for k, t in parts)]
                bits = max(each) + len(parts).bit_length()
            elif term.op == "ite":
                bits = max(map(self._bits, cases(term)))
            else:
                bits = sum(map(self._bits, term.args))
            self._known_bits[term] = bits
        return self._known_bits[term]


def slow_growth(counts: Iterable[Term], events: Term) -> tuple[Term, ...]:
    """Guesses which, over a run of any length, keep counts small enough for `Rates`."""
    return tuple(side <= events * _STEP for count in counts for side in (count, -count))


def conversion_lemmas(result: Term) -> Iterator[Term]:
    """Of an integer made a float: 1 and the powers of two are floats, so it crosses none."""
    if result.data is floats.ROUNDED and floats.is_integer(exact := result.args[0]):
        most = 2**_BITS_OF_A_COUNT
        yield implies(between(-most // 2, exact, most // 2), between(-most, result, most))
        yield implies(exact >= 1, result >= 1) & implies(exact <= -1, result <= -1)


def _bits_of(value: Number) -> int:
    if not 0 < size(value) <= floats.LARGEST:
        return 0
    return abs(value.numerator.bit_length() - value.denominator.bit_length()) + 1


def _within(x: Term, bits: int) -> Term:
    least, most = Fraction(1, 2**bits), 2**bits
    return between(-most, x, most) & (equal(x, 0) | (x >= least) | (x <= -least))


def share_lemmas(result: Term) -> Iterator[Term]:
    """Of reals: if some numbers add up to nearly d > 0, their ratios to d add up to nearly 1."""
    if result.data is nonlinear.QUOTIENT:
        whole = result.args[1]
        for parts in _ways_to_add_up(whole):
            if len(parts) > 1 and result.args[0] in parts:
                shares = total([nonlinear.quotient(part, whole) for part in parts])
                near = between(whole * (1 - _NEARLY), total(parts), whole * (1 + _NEARLY))
                yield implies((whole > 0) & near, between(1 - _NEARLY, shares, 1 + _NEARLY))


def _ways_to_add_up(whole: Term) -> Iterator[list[Term]]:
    """For `(a + b) + c`: itself, then `a + b` and `c`, then all three."""
    parts = [whole]
    for _ in range(_MOST_SHARES):
        finer = [each for part in parts for each in _addends(part)]
        if finer == parts or len(finer) > _MOST_SHARES:
            return
        yield (parts := finer)


def _addends(term: Term) -> list[Term]:
    made = term.args[1] if term.op == "ite" else term
    if made.op == "apply" and made.data is floats.ROUNDED:
        parts, offset = summands(made.args[0])
        if all(k == 1 and t.sort is REAL and floats.is_stored(t) for k, t in parts):
            return [t for _, t in parts] + [number(offset, REAL)] * bool(offset)
    return [term]
