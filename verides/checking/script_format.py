"""The JSON form of a script, from which a counterexample is replayed."""

from typing import Any

from verides.checking.evidence import Chosen, Decision, Listed, Script
from verides.files.stored import Format, member, naming
from verides.kernel.violation import Drawn

FORMAT = Format("verides trace", 1, "a stored trace")


def script_to_json(name: str, script: Script) -> dict[str, Any]:
    return {
        **FORMAT.header,
        "property": name,
        "events": script.events,
        "seed": script.seed,
        "lead_in": script.lead_in,
        "decisions": [_written(decision) for decision in script.decisions],
    }


def script_from_json(data: Any) -> tuple[str, Script]:
    """The name of the property that a stored trace is about, and its script."""
    with naming("the trace"):
        FORMAT.require(data)
        decisions = tuple(map(_read, member(data, "decisions", list)))
        numbers = (member(data, key, int) for key in ("events", "seed", "lead_in"))
        return member(data, "property", str), Script(decisions, *numbers)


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
