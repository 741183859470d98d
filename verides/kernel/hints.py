"""The likely mend, for errors of Python's own that a first model tends to meet."""

import re
from types import FunctionType

from verides.kernel import distributions

_DRAW = (
    "A distribution has no value until it is drawn. Give it as `after=`, or draw it as a "
    "parameter: `def event(s, now, *, x=vd.draw(distribution))`."
)
_HINTS = {
    r"FrozenInstanceError|can't set attribute": (
        "The state never changes in place. Return a new one: `replace(s, field=value)`."
    ),
    r"schedule\(\) got an unexpected keyword argument '(at|time|when|delay)'": (
        "The delay is `after=`. For a time of the clock, write `after=time - now`."
    ),
    r"schedule\(\) got an unexpected keyword": (
        "An event's arguments go by position: `vd.schedule(event, first, second, after=delay)`."
    ),
    r"'(Queue|Stack|PriorityQueue)' object has no attribute '(append|put|add|popleft|get)'": (
        "`line.push(item)` gives the longer line, and `line.pop()` the next item and the rest."
    ),
    r"'Array' object does not support item assignment": "`row.set(index, item)` gives a new one.",
}


def hint_for(error_text: str) -> str | None:
    for pattern, hint in _HINTS.items():
        if re.search(pattern, error_text):
            return hint
    is_operand = re.match(r"TypeError: .*(operand|not supported between|must be)", error_text)
    named = re.findall(r"'(\w+)'", error_text) if is_operand else []
    return _DRAW if any(map(_is_undrawn, named)) else None


def not_an_effect(given: object) -> str:
    if isinstance(given, list):
        return "a list is not an effect: put its items among the others with `*`, as in [a, *more]"
    if isinstance(given, FunctionType):
        return f"{given.__name__} is not an effect: write vd.schedule({given.__name__})"
    return f"{given!r} is not an effect, such as vd.schedule(...) makes"


def _is_undrawn(name: str) -> bool:
    kind = getattr(distributions, name, None)
    return name == "Draw" or (
        isinstance(kind, type) and issubclass(kind, distributions.Distribution)
    )
