"""The JSON form of a script, from which a counterexample is replayed."""

from typing import Any

from verides.checking.evidence import Chosen, Decision, Listed, Script
from verides.kernel.errors import ModelError
from verides.kernel.violation import Drawn

FORMAT = "verides trace"
VERSION = 1


def script_to_json(name: str, script: Script) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "property": name,
        "events": script.events,
        "seed": script.seed,
        "lead_in": script.lead_in,
        "decisions": [_written(decision) for decision in script.decisions],
    }


def script_from_json(data: Any) -> tuple[str, Script]:
    """The name of the property that a stored trace is about, and its script."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ModelError(f'this is not a stored trace: it lacks "format": "{FORMAT}"')
    require_version(data, VERSION)
    decisions = tuple(map(_read, member(data, "decisions", list)))
    numbers = (member(data, key, int) for key in ("events", "seed", "lead_in"))
    return member(data, "property", str), Script(decisions, *numbers)


def require_version(data: dict[str, Any], known: int) -> None:
    found = member(data, "version", int)
    if found != known:
        advice = ". A newer verides wrote it" * (found > known)
        raise ModelError(f"the trace has version {found}; only {known} is known{advice}")


def _written(decision: Decision) -> dict[str, Any]:
    if isinstance(decision, Chosen):
        return {"choose": decision.event, "arguments": list(decision.arguments)}
    stream, value = decision
    if isinstance(value, Listed):
        return {"draw": stream, "outcome": value.position, "shown": value.shown}
    return {"draw": stream, "value": value}


def _read(entry: Any) -> Decision:
    if isinstance(entry, dict) and "choose" in entry:
        members = (
            member({"arguments": x}, "arguments", int) for x in member(entry, "arguments", list)
        )
        return Chosen(member(entry, "choose", str), tuple(members))
    stream = member(entry, "draw", str)
    if "outcome" in entry:
        return Drawn(stream, Listed(member(entry, "outcome", int), member(entry, "shown", str)))
    return Drawn(stream, member(entry, "value", bool, int, float, str))


def member(entry: Any, key: str, *types: type) -> Any:
    value: Any = entry.get(key) if isinstance(entry, dict) else None
    if types == (int,) and type(value) is float and value.is_integer():
        value = int(value)  # JSON has one kind of number.
    if type(value) not in types or (types == (int,) and value < 0):
        raise ModelError(f'the stored trace is damaged: "{key}" is {value!r:.60}')
    return value
