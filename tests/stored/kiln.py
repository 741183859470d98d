"""A kiln that fires one batch every 4 hours, while batches come every `gap` hours."""

import enum

from attrs import evolve, frozen

import verides as vd


class Glaze(enum.Enum):
    MATT = 1
    GLOSS = 2


@frozen
class Batch:
    came: float
    glaze: Glaze


@frozen
class Shop:
    waiting: vd.Queue[Batch] = vd.Queue(capacity=5)
    is_firing: bool = False


def model(gap=5.0):
    def come(s, now, *, is_matt=vd.draw(vd.Bernoulli(p=0.5))):
        batch, again = (
            Batch(now, Glaze.MATT if is_matt else Glaze.GLOSS),
            vd.schedule(come, after=gap),
        )
        if s.is_firing:
            return evolve(s, waiting=s.waiting.push(batch)), [again]
        return evolve(s, is_firing=True), [again, vd.schedule(finish, batch, after=4)]

    def finish(s, now, batch):
        stay = vd.observe("stay", now - batch.came)
        if not s.waiting:
            return evolve(s, is_firing=False), [stay]
        following, rest = s.waiting.pop()
        return evolve(s, waiting=rest), [stay, vd.schedule(finish, following, after=4)]

    return vd.Model(
        initial=Shop(),
        events=[finish, come],
        start=[vd.schedule(come)],
        averages={"firing": lambda s: s.is_firing},
    )
