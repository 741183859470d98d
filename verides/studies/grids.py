"""Which points a sweep has: lists, ranges and named scenarios, as typed or as given in Python."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from verides.notations.parameters import Typed, as_typed, assignments
from verides.notations.spec import SpecError, unknown

Values: TypeAlias = Mapping[str, Any]
Baseline: TypeAlias = int | str | Values
MOST_POINTS = 1_000_000
UNCHANGED = "unchanged"
"""The scenario with which a lone one is compared."""
_NUMBER = r"[-+]?(?:\d+/\d+|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\s*:\s*(\d+))?")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_PIECE = re.compile(rf"(?<!\w)(?:{_QUOTED.pattern})|.", re.DOTALL)


class Case(NamedTuple):
    """One point, before it is run."""

    scenario: str | None
    values: Values
    """The parameters that set it apart from the others."""
    swept: tuple[str, ...] = ()
    """Those of them that are not the scenario's."""

    @property
    def label(self) -> str:
        settings = (f"{name}={as_typed(self.values[name])}" for name in self.swept)
        return ", ".join(filter(None, (self.scenario, *settings))) or UNCHANGED


def cases(over: Values, scenarios: Mapping[str, Values] | None = None) -> list[Case]:
    """Every scenario at every combination of values. The last parameter varies fastest."""
    if not isinstance(over, Mapping):
        raise SpecError(f'a sweep is over a dict, as in {{"machines": [1, 2, 3]}}, not {over!r}')
    lists = {name: _listed(name, given) for name, given in over.items()}
    named = _scenarios(scenarios or {})
    if (size := math.prod(map(len, lists.values())) * len(named)) > MOST_POINTS:
        raise SpecError(f"this sweep has {size:,} points, and the most is {MOST_POINTS:,}")
    for scenario, own in named.items():
        for name in own.keys() & lists.keys():
            raise SpecError(f"{name} is both swept and set by the scenario {scenario!r}")
    swept = tuple(lists)
    return [
        Case(scenario, {**own, **dict(zip(lists, chosen, strict=True))}, swept)
        for scenario, own in named.items()
        for chosen in itertools.product(*lists.values())
    ]


def _scenarios(given: Mapping[str, Values]) -> Mapping[Any, Values]:
    if not isinstance(given, Mapping) or not all(
        isinstance(name, str) and isinstance(own, Mapping) for name, own in given.items()
    ):
        raise SpecError(f'scenarios are written as {{"more": {{"machines": 2}}}}, not {given!r}')
    if len(given) == 1 and UNCHANGED not in given and all(given.values()):
        return {UNCHANGED: {}, **given}
    return given or {None: {}}


def _listed(name: str, given: Any) -> list[Any]:
    if isinstance(given, str):
        return alternatives(name, given)
    values = given if isinstance(given, Iterable) else [given]
    values = sorted(values) if isinstance(values, set | frozenset) else values
    listed = list(itertools.islice(values, MOST_POINTS + 1))
    if not listed:
        raise SpecError(f"{name} is swept over no values")
    return [each.tolist() if type(each).__module__ == "numpy" else each for each in listed]


def alternatives(name: str, text: str) -> list[Any]:
    """`1,2,5`, `1..4` and `0.5..0.9:5`. A comma within brackets or quotes is part of a value."""
    found: list[Any] = []
    for item in _split(text, ","):
        if not item:
            raise SpecError(f"{name}={text} has an empty value")
        if span := _RANGE.fullmatch(item):
            found += map(Typed, _spaced(f"{name}={item}", *span.groups()))
        elif re.fullmatch(r"[-+\d.:\s]*\d\s*\.\.[-+\d.:\s]*", item):
            raise SpecError(f"{name}={item}: a range is written as 1..4, or as 0.5..0.9:5")
        else:
            found.append(item[1:-1] if _QUOTED.fullmatch(item) else Typed(item))
    return found


def _spaced(word: str, first: str, last: str, number: str | None) -> list[str]:
    """In exact fractions, so that the third of 0.1..0.5:5 is what 0.3 reads as."""
    try:
        low, high = Fraction(first), Fraction(last)
        float(low), float(high)
    except ArithmeticError:
        raise SpecError(f"{word}: the ends of a range are finite numbers") from None
    if number is None and not all(end.lstrip("+-").isdecimal() for end in (first, last)):
        raise SpecError(f"{word} needs a number of values, as in {word}:5")
    count = int(abs(high - low)) + 1 if number is None else int(number)
    if not (1 if low == high else 2) <= count <= MOST_POINTS:
        raise SpecError(f"{word}: a range has from 2 to {MOST_POINTS:,} values")
    values = (low + (high - low) * step / max(1, count - 1) for step in range(count))
    return [str(each) if each.denominator == 1 else repr(float(each)) for each in values]


def _split(text: str, separators: str) -> list[str]:
    items, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in tuple("([{")) - (piece in tuple(")]}"))
        if depth == 0 and piece in tuple(separators):
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items]


def settings(text: str) -> dict[str, Any]:
    """`a=1 b=2`, each as `verides run` takes it."""
    words = [word.removesuffix(",") for word in _split(text, " \t\n") if word]
    given = assignments(words).items()
    return {name: str(v)[1:-1] if _QUOTED.fullmatch(v) else v for name, v in given}


def typed_scenarios(texts: Iterable[str]) -> dict[str, Values]:
    """Each is `NAME: a=1 b=2`."""
    found: dict[str, Values] = {}
    for text in texts:
        name, _, rest = (part.strip() for part in text.partition(":"))
        if not name or "=" in name:
            raise SpecError(f'a scenario is written as "NAME: a=1 b=2", not as {text!r}')
        if name in found:
            raise SpecError(f"two scenarios are named {name!r}")
        found[name] = settings(rest)
    return found


def place_of(baseline: Baseline, listed: Sequence[Case]) -> int:
    """The first point with this scenario's name or these values; or a position."""
    names = dict.fromkeys(case.scenario for case in listed if case.scenario)
    if isinstance(baseline, int):
        found = [baseline] * (0 <= baseline < len(listed))
    elif isinstance(baseline, str) and (baseline in names or "=" not in baseline):
        if baseline not in names:
            raise SpecError(unknown("scenario", baseline, "the sweep", names))
        found = [at for at, case in enumerate(listed) if case.scenario == baseline]
    else:
        wanted = settings(baseline) if isinstance(baseline, str) else baseline
        found = [at for at, case in enumerate(listed) if _has(case.values, wanted)]
    if not found:
        raise SpecError(f"the sweep has no point {baseline!r}")
    return found[0]


def _has(values: Values, wanted: Values) -> bool:
    return all(n in values and read(values[n]) == read(each) for n, each in wanted.items())


def read(value: Any) -> Any:
    """Typed text as the number that it spells, if it spells one."""
    if not isinstance(value, Typed):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return str(value)
