"""Kendall strings, such as M/M/3/20, as specs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from verides.notations.kendall.queue import Queue, Traffic
from verides.notations.kendall.strings import is_kendall, parse
from verides.notations.spec import Spec

__all__ = ["Queue", "Traffic", "is_kendall", "overridden", "parse", "read"]


def overridden(text: str, earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """A later value replaces an earlier one under any of its names, such as N and population."""
    from verides.notations.kendall.settings import full_name

    symbols = parse(text)
    replaced = {full_name(symbols, word) for word in later}
    kept = {word: v for word, v in earlier.items() if full_name(symbols, word) not in replaced}
    return {**kept, **later}


def read(text: str, given: Mapping[str, Any]) -> Spec:
    from verides.notations.kendall.lowering import lower
    from verides.notations.kendall.settings import described

    queue, parameters = described(parse(text), given)
    unstable = (
        f"the load is {queue.load:.4g} for each server, so this queue has no steady state. "
        "Its measures grow with the length of the run."
    )
    return Spec(
        model=lower(queue),
        name=queue.notation,
        source=queue.notation,
        parameters=parameters,
        changed=parameters,
        cautions=() if queue.is_stable else (unstable,),
    )
