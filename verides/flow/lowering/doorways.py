"""Between a pool's door and its queue, where those who can use what an entity gave back go first.

No other entity may come to the door meanwhile, or it could take the room. So a few lines are served
within the same event. A copy of many at each door would be quadratic, so they grant through their
own events, which all come before any other move.
"""

from __future__ import annotations

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.contests import Contest
from verides.flow.lowering.groups import Group
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.lines import Line, Waiter
from verides.flow.lowering.plant import Moment, Move, State, Turn
from verides.flow.lowering.releases import giving
from verides.flow.lowering.supplies import MOST_LINES_SERVED_INLINE


class Doorway:
    def __init__(self, b: Builder, line: Line, context: Context, then: Move) -> None:
        self.b, self.line, self.owed, self.then = b, line, context.owed, then
        self.give, self.paid = giving(context, context.owed)
        self.going_on = then
        b.lastly(self._find_those_ahead)

    def _find_those_ahead(self) -> None:
        contests = [Contest(lender) for lender, _ in self.owed if not lender.prompt]
        contests = [contest for contest in contests if self.line in contest.lines]
        if not contests:
            return
        contest, then = contests[-1], self.then
        if len(contest.lines) <= MOST_LINES_SERVED_INLINE:
            self.going_on = lambda s, m, token: then(contest.serve_all(s, m), m, token)
            return
        plant, name = self.b.plant, self.line.name
        passing = Group(self.b, f"{name} passing", self.paid)

        def go_on(s: State, m: Moment) -> State:
            s, member = passing.pop(s, 0)
            return then(s, m, member.token)

        def is_there(s: State) -> bool:
            return len(passing.members(s)) > 0

        plant.place = self.line.place
        plant.conditional(f"{name}.pass", is_there, go_on, Turn.PASSING, first=True)
        self.going_on = lambda s, m, token: passing.push(s, token, None)

    def through(self, s: State, m: Moment, waiter: Waiter) -> State:
        s, token = self.give(s, m, waiter.token)
        return self.going_on(s, m, token)
