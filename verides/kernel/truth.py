"""Whether a claim's answer says yes. Some answers are true to Python whatever the state."""

from collections.abc import Iterator
from types import MethodType

SUSPECTS = (list, MethodType, Iterator)


def truth_of(answer: object) -> bool:
    if type(answer) is bool:
        return answer
    vet_answer(answer)
    return bool(answer)


def vet_answer(answer: object) -> None:
    if isinstance(answer, MethodType):
        raise TypeError("the claim gives a method, which is always true: call it, with ()")
    if isinstance(answer, Iterator) or (
        isinstance(answer, list) and len(answer) > 0 and isinstance(answer[0], bool)
    ):
        raise TypeError("the claim gives many answers, which count as true: put all(...) around it")
