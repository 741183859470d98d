"""Student's t for whole degrees of freedom. The tests hold it to SciPy's.

Importing `scipy.special` for this one function takes 0.2 s, twice as long as all of verides and
longer than most runs.
"""

import math
from functools import lru_cache
from statistics import NormalDist

_MANY = 1000


@lru_cache(maxsize=1024)
def critical_value(freedom: float, confidence: float) -> float:
    """The t for which P(|T| <= t) is `confidence`."""
    if confidence >= 1:
        return math.inf
    if freedom > _MANY:
        return _from_normal(freedom, -NormalDist().inv_cdf((1 - confidence) / 2))
    # In the angle atan(t / sqrt(freedom)) the chance is concave, so Newton's steps only rise.
    log_ratio = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    scale, angle = 2 * math.exp(log_ratio) / math.sqrt(math.pi), 0.0
    while True:
        slope = scale * math.cos(angle) ** (freedom - 1)
        step = (confidence - _within(int(freedom), angle)) / slope if slope else 0.0
        further = min(angle + step, math.pi / 2)
        if not further > angle:
            return math.sqrt(freedom) * math.tan(angle)
        angle = further


def _within(freedom: int, angle: float) -> float:
    """The integral of cos ** (freedom - 1) up to the angle, by parts, as a share of its whole."""
    cosine, is_odd = math.cos(angle), freedom % 2
    term, terms = math.sin(angle) * cosine**is_odd, [angle * is_odd]
    for power in range(is_odd, freedom - 1, 2):
        terms.append(term)
        term *= cosine * cosine * (power + 1) / (power + 2)
    return math.fsum(terms) * (2 / math.pi) ** is_odd


def _from_normal(freedom: float, z: float) -> float:
    """Fisher's expansion in powers of 1 / freedom."""
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
