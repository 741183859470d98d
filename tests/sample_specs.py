"""Small specs whose results can be worked out by hand."""

from textwrap import dedent

HEAD = "import enum\n\nfrom attrs import evolve, frozen\n\nimport verides as vd\n"

# Ticks at 1, 2, 3...: the count is k on [k, k + 1), and tick k observes k.
TICKER = """
@frozen
class Clock:
    ticks: vd.Count = 0


def model(period=1.0, limit: int = 10**9):
    def tick(s, now):
        effects = [vd.schedule(tick, after=period), vd.observe("now", now), vd.count("ticks")]
        return evolve(s, ticks=s.ticks + 1), effects

    return vd.Model(
        initial=Clock(),
        events=[tick],
        start=[vd.schedule(tick, after=period)],
        invariants={"below the limit": lambda s: s.ticks < limit},
        averages={"level": lambda s: s.ticks},
    )
"""

# One toss at time 0. Tails record nothing at all.
COIN = """
def model(p=0.5, allowed=True):
    def toss(s, now, *, heads=vd.draw(vd.Bernoulli(p=p))):
        if heads:
            return 1, [vd.observe("prize", 7.0), vd.count("wins")]
        return 0, []

    return vd.Model(
        initial=0,
        events=[toss],
        start=[vd.schedule(toss)],
        invariants={"tails only": lambda s: allowed or s == 0},
        derived={"per win": lambda m: 1 / m["wins"].total},
    )
"""


def written(folder, *parts, name="spec.py"):
    path = folder / name
    path.write_text("\n".join([HEAD, *map(dedent, parts)]), encoding="utf-8")
    return path
