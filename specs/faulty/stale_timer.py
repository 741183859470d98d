"""A client's time-out is left running after the reply, and goes off when nothing is awaited."""

import icontract
from attrs import frozen

import verides as vd

thinking = vd.Exponential(mean=2)


@frozen
class Client:
    awaiting: bool = False


def model(repaired: bool = False) -> vd.Model[Client]:
    def ask(s: Client, now: float) -> vd.Outcome[Client]:
        answer = vd.schedule(reply, after=vd.Lognormal(mean=1, sd=1))
        return Client(awaiting=True), [answer, vd.schedule(time_out, after=5)]

    def reply(s: Client, now: float) -> vd.Outcome[Client]:
        effects = [vd.schedule(ask, after=thinking)]
        if repaired:
            effects.append(vd.cancel(time_out))
        return Client(awaiting=False), effects

    @icontract.require(lambda s: s.awaiting)
    def time_out(s: Client, now: float) -> vd.Outcome[Client]:
        return Client(awaiting=False), [vd.cancel(reply), vd.schedule(ask, after=thinking)]

    return vd.Model(initial=Client(), events=[reply, time_out, ask], start=[vd.schedule(ask)])
