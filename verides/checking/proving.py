"""The prover's place in the portfolio."""

import time
from collections.abc import Callable

from verides.checking.evidence import Findings
from verides.checking.inquiry import Inquiry
from verides.checking.pacing import Turn

METHOD = "induction"
_SHARE = 0.6
_SECONDS_ONCE_VIOLATED = 3.0
_SECONDS_BEFORE_GIVING_WAY, _SECONDS_OF_WORK = 1.0, 1e-5


def prove(inquiry: Inquiry, give_way: Callable[[], object] | None = None) -> None:
    """No attempt proves what is false. So once attempts grow dear, `give_way` is called, once."""
    inquiry.begin(METHOD)
    from verides.checking import proof  # Z3 is slow to load.

    turn = Turn(_SECONDS_BEFORE_GIVING_WAY)
    deadline = _deadline(inquiry)

    def meanwhile(findings: Findings, work: int) -> tuple[set[str], float]:
        nonlocal deadline, give_way
        inquiry.receive(findings)
        turn.spend(work * _SECONDS_OF_WORK)
        if give_way and (turn.is_over or deadline - time.monotonic() < _SECONDS_BEFORE_GIVING_WAY):
            others, give_way = give_way, None
            others()
            inquiry.begin(METHOD)
            deadline = _deadline(inquiry)
        return set(inquiry.cases) - inquiry.open, deadline

    names = [name for name in inquiry.cases if name in inquiry.open]
    try:
        findings = proof.prove(inquiry.model, inquiry.program, names, deadline, meanwhile)
    except Exception as error:
        inquiry.give_up(error)
    else:
        inquiry.receive(findings)


def _deadline(inquiry: Inquiry) -> float:
    seconds = inquiry.remaining * _SHARE
    return time.monotonic() + min(seconds, _SECONDS_ONCE_VIOLATED if inquiry.violated else seconds)
