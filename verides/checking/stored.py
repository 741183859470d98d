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
    if data.get("version") != VERSION:
        raise ModelError(f"the trace has version {data.get('version')!r}; only {VERSION} is known")
    decisions = tuple(map(_read, _field(data, "decisions", list)))
    numbers = (_field(data, key, int) for key in ("events", "seed", "lead_in"))
    return _field(data, "property", str), Script(decisions, *numbers)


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
            _field({"arguments": x}, "arguments", int) for x in _field(entry, "arguments", list)
        )
        return Chosen(_field(entry, "choose", str), tuple(members))
    stream = _field(entry, "draw", str)
    if "outcome" in entry:
        return Drawn(stream, Listed(_field(entry, "outcome", int), _field(entry, "shown", str)))
    return Drawn(stream, _field(entry, "value", bool, int, float, str))


def _field(entry: Any, key: str, *types: type) -> Any:
    value: Any = entry.get(key) if isinstance(entry, dict) else None
    if type(value) not in types or (types == (int,) and value < 0):
        raise ModelError(f'the stored trace is damaged: "{key}" is {value!r:.60}')
    return value
