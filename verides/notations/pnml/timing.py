"""Rates, delays, weights and priorities: PIPE's and Storm's labels, and ProM's and pm4py's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from verides.kernel.distributions import (
    Constant,
    Distribution,
    Exponential,
    Gamma,
    Lognormal,
    Normal,
    Uniform,
)
from verides.kernel.errors import ModelError
from verides.nets import Activity, Transition
from verides.notations.pnml.context import Context
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import called, finish, flag, label, number, text_in, unsupported

_MEMORIES = {"enabling": "enabling", "age": "age", "resampling": "resample"}
_IDLE_PROPERTIES = ("invisible", "trainingData", "version")


def of_gspn(transition: Element, section: Element | None, context: Context) -> dict[str, Any]:
    """<rate> is a timed transition's rate, and an immediate one's weight."""
    name = called(transition)
    is_timed, rate = flag(transition, "timed"), label(transition, "rate")
    is_infinite, priority = flag(transition, "infiniteServer"), label(transition, "priority")
    if section is not None:
        section.attributes.pop("version", None)
        if (parameter := section.attributes.pop("rateDefinition", None)) is not None:
            if parameter not in context.constants:
                raise section.refusal(f"the rate of {name} is {quoted(parameter)}, never defined")
            rate = parameter
        finish(section, f"PIPE's section in {name}")
    level = transition.whole(priority or "0", f"the priority of {name}")
    if rate is None:
        if is_timed:
            raise transition.refusal(f"{name} is timed, but has no <rate>")
        if level and is_timed is None:
            raise transition.refusal(
                f"{name} has a priority, and programs differ on whether high or low goes first. "
                "It is read only beside <timed>, as PIPE writes it"
            )
        return {"priority": level}
    if is_timed is None:
        raise transition.refusal(f"{name} has a <rate>, but no <timed> to say what that means")
    amount = context.pipe_expression(transition, rate, f"the rate of {name}")
    if not is_timed:
        return {"weight": amount, "priority": level}
    if level > 1 and not context.is_pipe:  # PIPE saves one for each, and ignores it if timed.
        raise unsupported(transition, "priorities of timed transitions", f"{name} has {level}")
    return {"rate": amount, "servers": math.inf if is_infinite else 1}


def _lognormal(mu: float, sigma: float) -> Distribution[float]:
    mean = math.exp(mu + sigma**2 / 2)
    return Lognormal(mean=mean, sd=mean * math.sqrt(math.expm1(sigma**2)))


def _unshifted(shift: float, law: Distribution[float]) -> Distribution[float]:
    if shift:
        raise ModelError(f"shifted distributions are not supported, and this starts at {shift:g}")
    return law


Laws = Mapping[tuple[str, int], Callable[..., Distribution[Any]]]
_LAWS: Laws = {
    ("DETERMINISTIC", 1): lambda value: Constant(value=value),
    ("NORMAL", 2): lambda mean, sd: Normal(mean=mean, sd=sd) if sd else Constant(value=mean),
    ("LOGNORMAL", 2): _lognormal,
    ("GAMMA", 2): lambda shape, scale: Gamma(shape=shape, scale=scale),
    ("LOGNORMAL", 3): lambda s, at, scale: _unshifted(at, _lognormal(math.log(scale), s)),
    ("GAMMA", 3): lambda shape, at, scale: _unshifted(at, Gamma(shape=shape, scale=scale)),
}
# The two programs share a format, and mean different things by these.
_PROM: Laws = {
    ("EXPONENTIAL", 1): lambda mean: Exponential(mean=mean),
    ("UNIFORM", 2): lambda low, high: Uniform(low=low, high=high),
}
_PM4PY: Laws = {
    ("EXPONENTIAL", 1): lambda rate: Exponential(rate=rate),
    ("UNIFORM", 2): lambda low, width: Uniform(low=low, high=low + width),
}


def _properties(section: Element, known: tuple[str, ...]) -> dict[str, str]:
    found = {}
    for entry in section.take_all("property"):
        key = entry.required("key")
        if key in found or key in section.attributes:
            raise entry.refusal(f"the property {quoted(key)} is given twice")
        found[key] = text_in(entry)
    found |= section.attributes
    section.attributes.clear()
    finish(section)
    for key in sorted(found.keys() - {*known, *_IDLE_PROPERTIES}):
        raise section.refusal(
            f"the property {quoted(key)} is unknown here and may change how the net behaves"
        )
    return found


def read_policy(section: Element, context: Context) -> str:
    """ProM's settings for a whole net. Give its unit of time."""
    found = _properties(section, ("executionPolicy", "timeUnit"))
    policy = found.get("executionPolicy", "race (enabling memory)")
    memories = [memory for word, memory in _MEMORIES.items() if word in policy.lower()]
    if not (policy.lower().startswith("race") and len(memories) == 1):
        evidence = f"the policy is {quoted(policy)}"
        raise unsupported(section, "execution policies other than races", evidence)
    context.is_prom, context.memory = True, memories[0]
    unit = found.get("timeUnit", "").lower().removesuffix("s")
    return "" if unit == "unspecified" else unit


def of_stochastic(transition: Element, section: Element, context: Context) -> dict[str, Any]:
    name = called(transition)
    keys = ("distributionType", "distributionParameters", "priority", "weight")
    found = _properties(section, keys)
    kind = found.get("distributionType", "IMMEDIATE").upper()
    weight = number(section, found.get("weight") or "1", f"the weight of {name}")
    priority = section.whole(found.get("priority") or "0", f"the priority of {name}")
    if kind == "IMMEDIATE":
        return {"weight": weight, "priority": priority}
    if weight != 1 and context.is_prom:
        context.remarks.add(section, "timed transitions race, so their weights are not used")
    texts = filter(str.strip, found.get("distributionParameters", "").split(";"))
    numbers = [number(section, text, f"each parameter of {name}") for text in texts]
    make = {**_LAWS, **(_PROM if context.is_prom else _PM4PY)}.get((kind, len(numbers)))
    if make is None:
        construct = f"{kind[:40]} distributions with {len(numbers)} parameters"
        raise unsupported(section, construct, f"{name} has one")
    try:
        law = make(*numbers)
        if law.low < 0:
            law = law.truncated(low=0)
            context.remarks.add(section, "a delay that could be negative is truncated at 0")
    except (ValueError, ArithmeticError) as error:
        raise section.refusal(f"in the {kind} delay of {name}: {error}") from None
    if not context.is_prom:
        return {"duration": law, "weight": weight}
    if priority > 1:
        raise unsupported(section, "priorities of timed transitions", f"{name} has {priority}")
    return {"delay": law, "memory": context.memory}


def preselected(nodes: Iterable[Transition | Activity]) -> list[Transition | Activity]:
    """pm4py draws among all enabled transitions by weight alone, and only then takes the time.

    So beside its timed transitions, an immediate one has no precedence: it is an activity too.
    """
    kept = ("inputs", "outputs", "inhibitors", "resets", "weight", "label", "position", "place")
    return [
        node
        if isinstance(node, Activity) or node.is_timed
        else Activity(node.name, duration=0, **{key: getattr(node, key) for key in kept})
        for node in nodes
    ]
