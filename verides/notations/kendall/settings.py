"""From a string's parts and its parameters to a whole queue."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

from verides.display.words import counted
from verides.files.inputs import MOST_CLASSES, MOST_COUNT, MOST_ENTITIES, MOST_PHASES
from verides.kernel import distributions as laws
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.errors import ModelError
from verides.notations.expressions.vocabulary import normal
from verides.notations.kendall.queue import Discipline, Queue, Traffic
from verides.notations.kendall.strings import COUNTS, Symbols, discipline
from verides.notations.parameters import interpreted
from verides.notations.spec import SpecError, unknown

_SIDES = ("arrival", "service")
_BY_CLASS = tuple(side + end for end in ("_rate", "_scv", "", "_phases") for side in _SIDES)
_NAMES = (*_BY_CLASS, *COUNTS, "abandonment_rate", "discipline")
_SYMBOLS = {
    **dict.fromkeys(("lambda", "λ"), "arrival_rate"),
    **dict.fromkeys(("mu", "μ"), "service_rate"),
    **dict.fromkeys(("theta", "θ"), "abandonment_rate"),
}
_FAMILIES: Mapping[str, type] = {
    "M": laws.Exponential,
    "D": laws.Constant,
    "E": laws.Erlang,
    "H": laws.Hyperexponential,
    "G": Distribution,
}
_AGREEMENT = 1e-4
"""How near a figure that is given twice must be, since people type 0.33333 for a third."""


def described(symbols: Symbols, given: Mapping[str, Any]) -> tuple[Queue, dict[str, Any]]:
    """The queue, and its parameters under their full names."""
    values = _values(symbols, given)
    try:
        order = _discipline(symbols, values)
        queue = Queue(
            notation=symbols.notation,
            classes=_classes(symbols, values, order),
            discipline=order,
            abandonment_rate=_abandonment(symbols, values),
            **_counts(symbols, values),
        )
        _vet(queue)
    except (ModelError, ArithmeticError) as error:
        raise SpecError(f"{symbols.notation}: {error}") from None
    return queue, values


def full_name(symbols: Symbols, word: str) -> str:
    """Of a parameter, which may be given by a letter of the string or by its usual symbol."""
    letters = {c: name for name, c in reversed(list(symbols.counts.items())) if isinstance(c, str)}
    letters = {letter.swapcase(): name for letter, name in letters.items()} | letters
    if phased := [side for side in _SIDES if getattr(symbols, side) == "Ek"]:
        letters["k"] = f"{phased[0]}_phases"
    plain = normal(word).lower().replace("-", "_")
    return letters.get(word) or _SYMBOLS.get(plain, plain)


def _values(symbols: Symbols, given: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for word, value in given.items():
        name = full_name(symbols, word)
        if name not in _NAMES:
            raise SpecError(unknown("parameter", word, symbols.notation, _NAMES))
        if name in values:
            raise SpecError(f"{name} is set twice")
        found = interpreted(word, value, "" if name == "discipline" else None)
        if found is not None:
            values[name] = tuple(found) if isinstance(found, list) else found
    return values


def _number(name: str, value: Any, *, zero: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= sys.float_info.max and (zero or value)):
        raise ModelError(
            f"{name} is a number{', 0 or more' if zero else ' above 0'}, not {value!r:.60}"
        )
    return float(value)


def _count(name: str, value: Any) -> float:
    if value == math.inf:
        return math.inf
    if not (_number(name, value).is_integer() and value <= MOST_COUNT):
        raise ModelError(f"{name} is a whole number up to {MOST_COUNT:.0e}, or inf, not {value!r}")
    return int(value)


def _counts(symbols: Symbols, values: Mapping[str, Any]) -> dict[str, float]:
    counts = {name: _count(name, values[name]) for name in COUNTS if name in values}
    by_letter: dict[str, float] = {}
    for name, written in symbols.counts.items():
        if isinstance(written, str):
            count = counts.get(name) or by_letter.get(written)
            if count is None:
                raise ModelError(f"{written} needs a value: give {name}=NUMBER")
            written = by_letter.setdefault(written, count)
        if counts.setdefault(name, written) != written:
            raise ModelError(
                f"the string makes {name} {written}, not {counts[name]}. "
                f"To set it by a parameter, write {COUNTS[name][0]} in its place"
            )
    return counts


def _discipline(symbols: Symbols, values: Mapping[str, Any]) -> Discipline:
    if "discipline" not in values:
        return symbols.discipline or "fifo"
    given = discipline(str(values["discipline"]))
    if symbols.discipline not in (None, given):
        raise ModelError("the discipline is given twice, in the string and as a parameter")
    return given


def _abandonment(symbols: Symbols, values: Mapping[str, Any]) -> float:
    if symbols.abandons and "abandonment_rate" not in values:
        raise ModelError("+M needs abandonment_rate=RATE")
    rate = _number("abandonment_rate", values.get("abandonment_rate", 0), zero=True)
    if rate and not symbols.abandons:
        raise ModelError("abandonment_rate goes with +M, as in M/M/5+M")
    return rate


def _classes(symbols: Symbols, values: Mapping[str, Any], order: Discipline) -> tuple[Traffic, ...]:
    missing = [s for s in _SIDES if s not in values and f"{s}_rate" not in values]
    if missing:
        raise ModelError(f"give {' and '.join(f'{side}_rate=RATE' for side in missing)}")
    arrivals = values.get("arrival_rate", values.get("arrival"))
    size = len(arrivals) if isinstance(arrivals, tuple) else 1
    has_priority = order in ("priority", "preemptive")
    if has_priority and size == 1:
        raise ModelError(
            "priority needs classes, the most urgent first, as in arrival_rate=0.3,0.2"
        )
    if not has_priority and size > 1:
        raise ModelError(
            "several arrival rates are classes, which go with PRIORITY or PREEMPTIVE. "
            "Decimals take a point"
        )
    if size > MOST_CLASSES:
        raise ModelError(f"there are {size:,} classes, and the limit is {MOST_CLASSES}")
    listed = {n: v if isinstance(v, tuple) else (v,) * size for n, v in values.items()}
    for name in _BY_CLASS:
        if name in listed and not 0 < len(listed[name]) == size:
            raise ModelError(
                f"{name} has {len(listed[name])} values, but there are arrivals of "
                f"{counted(size, 'class', 'classes')}. "
                "A comma parts classes, and decimals take a point"
            )

    def traffic(own: Mapping[str, Any]) -> Traffic:
        arrival_rate, arrival = _times("arrival", symbols.arrival, own)
        service_rate, service = _times("service", symbols.service, own)
        return Traffic(
            arrival_rate=arrival_rate, service_rate=service_rate, arrival=arrival, service=service
        )

    return tuple(traffic({n: listed[n][i] for n in _BY_CLASS if n in listed}) for i in range(size))


def _times(side: str, code: str, values: Mapping[str, Any]) -> tuple[float, Distribution[float]]:
    """One side's rate and distribution. Whatever is given must agree with the rest."""
    rate, scv, phases = (values.get(f"{side}_{end}") for end in ("rate", "scv", "phases"))
    rate = rate if rate is None else _number(f"{side}_rate", rate)
    scv = scv if scv is None else _number(f"{side}_scv", scv, zero=True)
    if code[0] == "E" and code != "Ek" and phases in (None, int(code[1:])):
        phases = int(code[1:])
    elif code != "Ek" and phases is not None:
        raise ModelError(f"{side}_phases goes with Ek, not {code}")
    law = (
        _given(side, code, values[side]) if side in values else _made(side, code, rate, scv, phases)
    )
    found = {"rate": 1 / law.mean}
    if scv is not None:
        found["scv"] = law.variance / law.mean**2
    if phases is not None:
        found["phases"] = round(law.mean**2 / law.variance)
    for figure, stated in (("rate", rate), ("scv", scv), ("phases", phases)):
        if stated is not None and not math.isclose(stated, found[figure], rel_tol=_AGREEMENT):
            raise ModelError(f"{side}_{figure} is {stated:g}, but {law} has {found[figure]:g}")
    return found["rate"] if side in values or rate is None else rate, law


def _given(side: str, code: str, value: Any) -> Distribution[float]:
    law = as_distribution(value)
    if law is None or not (law.numeric and law.low >= 0 and 0 < law.mean < math.inf):
        raise ModelError(
            f"{side} is a distribution with a finite mean above 0 and no negative value, such as "
            f"Uniform(low=1, high=3), not {value!r}"
        )
    if not isinstance(law, _FAMILIES[code[0]]):
        raise ModelError(f"{law} is not {code}: write G in its place")
    return law


def _made(side: str, code: str, rate: Any, scv: float | None, phases: Any) -> Distribution[float]:
    if code[0] == "E":
        if phases is None:
            raise ModelError(f"Ek needs {side}_phases=NUMBER, or write it as in E3")
        if _number(f"{side}_phases", phases) > MOST_PHASES or phases % 1:
            raise ModelError(f"{side}_phases is a whole number up to {MOST_PHASES:,}, not {phases}")
        return laws.Erlang(k=int(phases), mean=1 / rate)
    if code == "M" or (code != "D" and scv == 1):
        return laws.Exponential(rate=rate)
    if code == "D" or (code == "G" and scv == 0):
        return laws.Constant(value=1 / rate)
    if scv is None:
        raise ModelError(
            f"{code} needs {side}_scv=, the variance over the squared mean, or a distribution as "
            f"{side}="
        )
    if code == "G":
        return laws.Gamma(shape=1 / scv, mean=1 / rate)
    if scv < 1:
        raise ModelError(f"H2 has an scv of 1 or more, not {scv:g}: write G in its place")
    usual = (1 + math.sqrt((scv - 1) / (scv + 1))) / 2
    chances = (usual, 1 - usual)
    return laws.Hyperexponential(chances=chances, rates=[2 * each * rate for each in chances])


def _vet(queue: Queue) -> None:
    rates = [rate for each in queue.classes for rate in (each.arrival_rate, each.service_rate)]
    if not all(1e-100 <= rate <= 1e100 for rate in (*rates, queue.abandonment_rate or 1)):
        raise ModelError("a rate is from 1e-100 to 1e100")
    if queue.capacity < queue.servers == math.inf:
        raise ModelError(f"with a capacity of {queue.capacity}, write as many servers and not inf")
    if queue.capacity < queue.servers:
        raise ModelError(
            f"the capacity K counts those in service too, so it is at least {queue.servers}, "
            f"not {queue.capacity}"
        )
    if MOST_ENTITIES < queue.population < math.inf:
        raise ModelError(
            f"a population is at most {MOST_ENTITIES:,}. For a larger one leave N out, and give "
            "the arrival rate of them all"
        )
    if len(queue.classes) > 1 and queue.population < math.inf:
        raise ModelError("a finite population has only one class. For several, write a flow")
    if queue.discipline == "preemptive" and queue.abandonment_rate:
        raise ModelError("+M does not go with pre-emption. For both, write a flow")
