"""Twins that turn on sequence numbers in flight."""

from typing import NamedTuple

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


class Link(NamedTuple):
    sent: int = 0
    unacked: int | None = None
    expected: int = 0


@twin("acknowledged means delivered")
def stop_and_wait(broken=False):
    def transmit(s, now):
        if s.unacked is None:
            s = s._replace(sent=s.sent + 1, unacked=s.sent)
        packet = vd.schedule(receive, False, s.unacked, after=work)
        return s, [packet, vd.schedule(transmit, after=gap)]

    def receive(s, now, is_ack, number):
        if is_ack:
            return s._replace(unacked=None) if broken or number == s.unacked else s, []
        s = s._replace(expected=s.expected + (number == s.expected))
        return s, [vd.schedule(receive, True, number, after=work)]

    return vd.Model(
        initial=Link(),
        events=[transmit, receive],
        start=[vd.schedule(transmit)],
        invariants={
            "acknowledged means delivered": lambda s: s.unacked is not None or s.expected == s.sent
        },
    )


@twin("nothing unsent arrives")
def go_back(broken=False):
    def resend(s, now):
        sent = s.sent + 1
        again = [vd.schedule(receive, n, after=work) for n in range(s.expected, sent + broken)]
        return s._replace(sent=sent), [*again, vd.schedule(resend, after=gap)]

    def receive(s, now, number):
        return s._replace(expected=s.expected + (number == s.expected)), []

    return vd.Model(
        initial=Link(),
        events=[resend, receive],
        start=[vd.schedule(resend)],
        invariants={"nothing unsent arrives": lambda s: s.expected <= s.sent},
    )
