"""Whether a condition's answer says yes. Some answers are true to Python whatever the state."""

from collections.abc import Callable, Iterator
from typing import Any

SUSPECTS: tuple[Any, ...] = (list, tuple, set, dict, Callable, Iterator)


def truth_of(answer: object) -> bool:
    if type(answer) is bool:
        return answer
    vet_answer(answer)
    return bool(answer)


def vet_answer(answer: Any) -> None:
    if callable(answer):
        raise TypeError("the condition gives a function, which is always true: call it, with ()")
    if isinstance(answer, Iterator) or _holds_answers(answer):
        raise TypeError(
            "the condition gives many answers, which count as true: put all(...) around them, "
            "or use len(...) > 0 to ask whether there are any"
        )


def _holds_answers(answer: Any) -> bool:
    if type(answer) in (set, dict):
        return any(map(_is_bool, answer if type(answer) is set else answer.values()))
    return type(answer) in (list, tuple) and len(answer) > 0 and _is_bool(answer[0])


def _is_bool(item: object) -> bool:
    return type(item).__name__ == "bool"  # NumPy's has that name too.
