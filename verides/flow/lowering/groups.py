"""Entities that wait for other entities, and not for a supply."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, NamedTuple

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import State, Token, put
from verides.kernel.values import Queue


class Member(NamedTuple):
    token: Token
    mark: Any
    """When it came, or the ticket of what it waits for."""


def _mark(member: Member) -> Any:
    return member.mark


class Group:
    """A place whose members are in order of their marks."""

    event: Any = None

    def __init__(self, b: Builder, name: str, context: Context) -> None:
        self.context, self.field = context, b.plant.field(name, Queue())
        b.plant.places.append(self)

    def members(self, s: State) -> Queue[Member]:
        members: Queue[Member] = getattr(s, self.field)
        return members

    def total(self, s: State, hold: Hold) -> int:
        return sum(hold.amount(member.token) for member in self.members(s))

    def push(self, s: State, token: Token, mark: Any) -> State:
        return put(s, self.field, self.members(s).push(Member(token, mark)))

    def insert(self, s: State, at: int, member: Member) -> State:
        return put(s, self.field, self.members(s).insert(at, member))

    def position(self, s: State, mark: Any) -> int:
        return bisect_left(self.members(s), mark, key=_mark)

    def has(self, s: State, at: int, mark: Any) -> bool:
        return at < len(self.members(s)) and bool(self.members(s)[at].mark == mark)

    def pop(self, s: State, at: int) -> tuple[State, Member]:
        member, rest = self.members(s).pop_at(at)
        return put(s, self.field, rest), member
