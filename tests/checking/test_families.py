"""A family of claims is one property, which every method judges over all its members."""

import pytest

import verides as vd
from verides.checking.exploration.counting import explore


def ring(size, limit, kind="invariants"):
    """Two tokens go round. Only the last place can hold both, and only if `limit` lets it."""

    def move(s, now, at):
        onward = (at + 1) % size
        return s.set(at, s[at] - 1).set(onward, s[onward] + 1), []

    def may_move(s, at):
        return s[at] > 0 and s[(at + 1) % size] < (limit if at == size - 2 else 1)

    names = vd.Names(f"p{at}" for at in range(size))
    return vd.Model(
        initial=vd.Array([1, 1] + [0] * (size - 2)),
        events=[vd.when(may_move, move, over=size, after=vd.Exponential(mean=1))],
        **{kind: {"safe": vd.each(names, lambda s, at: s[at] <= 1)}},
    )


@pytest.mark.parametrize("kind", ["invariants", "settled"])
def test_a_family_is_proved_or_broken_as_one(kind):
    assert vd.check(ring(6, 1, kind))["safe"].verdict == "proved"
    result = vd.check(ring(6, 2, kind), budget=120)
    assert result["safe"].verdict == "violated"
    assert "member p5" in " ".join(str(result).split())


def test_the_explorer_asks_every_member():
    assert "safe" not in str(explore(ring(6, 1)))
    assert "safe" in str(explore(ring(6, 2)))
