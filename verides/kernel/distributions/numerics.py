"""Numerical helpers, in the compiled subset so that both engines get the same bits."""

import math

_PRECISION = 1e-15


def running_shares(chances: tuple[float, ...]) -> tuple[float, ...]:
    """Cumulative chances, scaled so that the last is exactly 1."""
    sums: tuple[float, ...] = ()
    total = 0.0
    for chance in chances:
        total += chance
        sums = (*sums, total)
    return tuple(partial / total for partial in sums)


def pick(shares: tuple[float, ...], u: float) -> int:
    """The first index whose running share exceeds u. It never has chance zero."""
    first = 0
    if len(shares) <= 8:
        for share in shares:
            first += 1 if share <= u else 0
        return first
    last = len(shares) - 1
    while first < last:
        middle = (first + last) // 2
        if shares[middle] <= u:
            first = middle + 1
        else:
            last = middle
    return first


def normal_tail(z: float, upper: bool) -> float:
    return 0.5 * math.erfc((z if upper else -z) / math.sqrt(2.0))


def decay_tail(hazard: float, upper: bool) -> float:
    """A tail of the standard exponential."""
    return math.exp(-hazard) if upper else -math.expm1(-hazard)


def log_gamma(x: float) -> float:
    """Stirling's series. CPython's `math.lgamma` and the C library's differ in their last bits."""
    shifted = 1.0
    while x < 16.0:
        shifted *= x
        x += 1.0
    r = 1.0 / (x * x)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x
    return (x - 0.5) * math.log(x) - x + 0.5 * math.log(math.tau) + series - math.log(shifted)


def gamma_tail(shape: float, x: float, upper: bool) -> float:
    """The regularised incomplete gamma function: a series below the mean, a fraction above."""
    if x <= 0.0:
        return 1.0 if upper else 0.0
    front = math.exp(shape * math.log(x) - x - log_gamma(shape))
    n = 0.0
    if x < shape + 1.0:
        term = total = 1.0 / shape
        while term > total * _PRECISION:
            n += 1.0
            term *= x / (shape + n)
            total += term
        below = min(front * total, 1.0)
        return 1.0 - below if upper else below
    b = x + 1.0 - shape
    c = math.inf
    d = fraction = 1.0 / b
    change = 0.0
    while front > 0.0 and abs(change - 1.0) > _PRECISION:
        n += 1.0
        b += 2.0
        c = b + n * (shape - n) / c
        d = 1.0 / (b + n * (shape - n) * d)
        change = c * d
        fraction *= change
    above = front * fraction if front > 0.0 else 0.0
    return above if upper else 1.0 - above
