"""Reading our own <toolspecific> sections, which hold what P/T PNML has no word for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from verides.authoring import keywords
from verides.authoring.mistakes import here
from verides.files.inputs import MOST_TOKENS
from verides.kernel.distributions import Distribution
from verides.nets import Activity, Branch
from verides.notations.expressions import Vocabulary, varying
from verides.notations.expressions.spelling import spelt
from verides.notations.expressions.terms import ExpressionError, vet_claim
from verides.notations.markings import as_setting
from verides.notations.pnml.context import Context
from verides.notations.pnml.elements import Element, quoted
from verides.notations.pnml.labels import called, finish
from verides.notations.pnml.sections import OWN

VERSION = 1
CLAIMS = (*keywords.CLAIMS, "averages", "stop")
NET_SETTINGS = ("may_deadlock", "automatic", "resolution")
TRANSITION_SETTINGS = ("guard", "priority", "weight", "rate", "delay", "servers", "late")
ACTIVITY_SETTINGS = ("guard", "priority", "weight", "duration", "servers", "eager")
_SWITCHES = ("may_deadlock", "automatic", "eager", "late", "guard")


def section_of(owner: Element) -> Element | None:
    ours = [
        c for c in owner.children if c.tag == "toolspecific" and c.attributes.get("tool") == OWN
    ]
    if len(ours) > 1:
        raise ours[1].refusal(f"{called(owner)} has two sections for {OWN}")
    for section in ours:
        owner.children.remove(section)
        del section.attributes["tool"]
        return section
    return None


def settings_in(section: Element | None) -> dict[str, str]:
    if section is None:
        return {}
    if (version := section.required("version")) != str(VERSION):
        raise section.refusal(
            f"this section is in version {quoted(version)} of the format, and this release reads "
            f"{VERSION}. Upgrade verides"
        )
    found: dict[str, str] = {}
    if (settings := section.take("settings")) is not None:
        found, settings.attributes = settings.attributes, {}
        finish(settings)
    finish(section)
    return found


def values(
    owner: Element, own: dict[str, str], keys: tuple[str, ...], context: Context
) -> dict[str, Any]:
    found = {}
    for key in filter(own.__contains__, keys):
        what, text = f"`{key}` of {called(owner)}", own.pop(key)
        found[key] = context.expression(owner, text, what)
        if not _fits(key, found[key]):
            raise owner.refusal(f"{what} cannot be {quoted(text)}")
    if "guard" in found:
        found["guard"] = _function(found["guard"])
    return found


def _fits(key: str, value: Any) -> bool:
    if callable(value):
        return key in ("guard", "weight", "rate", "delay", "duration")
    if isinstance(value, Distribution):
        return key in ("delay", "duration")
    if isinstance(value, bool) or key in _SWITCHES:
        return isinstance(value, bool) and key in _SWITCHES
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= MOST_TOKENS)


def _function(value: Any) -> Any:
    """Guards and claims are functions even where they are constant."""
    if callable(value):
        return value
    return as_setting(varying(lambda m: value), spelt(value), Vocabulary(), here())


def vet_spent(owner: Element, own: Mapping[str, str]) -> None:
    for key in own:
        raise owner.refusal(f"{called(owner)} cannot have the setting `{key}`")


def arc_weight(section: Element, context: Context, what: str) -> Any:
    own = settings_in(section)
    weight = context.expression(section, own.pop("weight", ""), what)
    vet_spent(section, own)
    if not (callable(weight) or (type(weight) is int and weight <= MOST_TOKENS)):
        raise section.refusal(f"{what} is a whole number, not {weight!r}")
    return weight


def claims(entries: list[Element], context: Context) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in entries:
        kind, name, text = map(entry.required, ("kind", "name", "value"))
        if kind not in CLAIMS or name in found[kind]:
            raise entry.refusal(f"a claim has a name of its own, and a kind: {', '.join(CLAIMS)}")
        value = context.expression(entry, text, quoted(name))
        try:
            vet_claim(quoted(name), value if kind in keywords.CLAIMS else None)
        except ExpressionError as error:
            raise entry.refusal(str(error)) from None
        found[kind][name] = _function(value)
        finish(entry)
    return found


def activity(
    node: Element,
    name: str,
    settings: dict[str, Any],
    endings: list[tuple[Any, Mapping[str, Any]]],
) -> Activity:
    """Put together the transitions that start and end it. Each ending has its chance."""
    if not endings:
        raise node.refusal(f"no transition ends the activity {quoted(name)}")
    if len(endings) == 1 and endings[0][0] is None:
        return Activity(name, **settings, outputs=endings[0][1], place=node.place)
    branches: Any = [Branch(chance, outputs) for chance, outputs in endings]
    return Activity(name, **settings, branches=branches, place=node.place)
