"""The prover's place in the portfolio."""

import time

from verides.checking.inquiry import Inquiry

METHOD = "induction"
_SHARE = 0.6
_SECONDS_ONCE_VIOLATED = 5.0


def prove(inquiry: Inquiry) -> None:
    inquiry.begin(METHOD)
    from verides.checking import proof  # Z3 is slow to load.

    seconds = inquiry.remaining * _SHARE
    if inquiry.violated:
        seconds = min(seconds, _SECONDS_ONCE_VIOLATED)
    deadline = time.monotonic() + seconds
    names = [name for name in inquiry.cases if name in inquiry.open]
    try:
        findings = proof.prove(inquiry.model, names, deadline)
    except Exception as error:
        inquiry.give_up(error)
    else:
        inquiry.receive(findings)
