"""The prover's place in the portfolio."""

from collections.abc import Callable

from verides.checking.evidence import Findings
from verides.checking.inquiry import Inquiry
from verides.checking.pacing import Turn
from verides.kernel import stopwatch

METHOD = "induction"
_SHARE, _SHARE_AT_FIRST = 0.6, 0.8
"""The first attempt gets more, since a check has no proof at all until it ends."""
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
        is_dear = turn.is_over or deadline - stopwatch.now() < _SECONDS_BEFORE_GIVING_WAY
        if give_way and is_dear and not inquiry.violated:
            others, give_way = give_way, None
            others()
            inquiry.begin(METHOD)
            deadline = _deadline(inquiry)
        return set(inquiry.cases) - inquiry.open, min(deadline, inquiry.deadline)

    try:
        program = inquiry.program
        names = [name for name in inquiry.cases if name in inquiry.open]
        at_first = _deadline(inquiry, _SHARE_AT_FIRST)
        findings = proof.prove(inquiry.model, program, names, at_first, meanwhile)
    except Exception as error:
        inquiry.give_up(error)
    else:
        inquiry.receive(findings)


def _deadline(inquiry: Inquiry, share: float = _SHARE) -> float:
    return stopwatch.now() + inquiry.remaining * share
