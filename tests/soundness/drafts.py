"""Sources of tiny models with no claims yet. Those come once the truth is known."""

import re
from typing import NamedTuple

import hypothesis
from hypothesis import strategies as st

from tests import grammar
from tests.generated import CLAIMS, FEATURES, Writer
from tests.soundness.traps import TRAPS

LARGER, UNBOUNDED = "larger", "unbounded"
# Claims are made later, a part's claims would name other events, and brute force has no streams.
_FEATURES = [name for name in FEATURES if name not in ("claims", "parts", "streams")]
_ENDS = "runs end"
_NEED_NO_BOUNDS = ("continuous", "floats")
# These decide the order of events, which is where a checker's abstractions lie.
_FAVOURED = [
    *("draws", "draws", "draws on demand", "draws on demand", "conditional", "timers"),
    *("cancel", "pause", "priorities", "pending"),
]
_FALLIBLE = [
    *("capacities", "capacities", "icontract", "icontract", "queues", "optionals", "assert"),
    *("records", "arrays", "tuples", "division", "pending"),
]


class Draft(NamedTuple):
    source: str
    probes: tuple[str, ...]
    """Expressions of `s` and `pending`, to make claims about."""


def tags_of(source):
    """The traps, features and size that a source's first line names."""
    return source.partition("\n")[0].removeprefix("# ").split(", ")


def drafts(seed, count, trap=None):
    """Up to `count` different drafts, of Hypothesis's choosing."""
    found = {}

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    # Given each choice to make, Hypothesis favours small ones, and its models are much alike.
    @hypothesis.given(st.randoms(use_true_random=True))
    def collect(chance):
        made = _draft(chance, trap)
        found.setdefault(made.source, made)

    collect()
    return list(found.values())


def _draft(chance, trap):
    size = chance.choices(["tiny", LARGER, UNBOUNDED], [95, 1, 4])[0]
    finite = size != UNBOUNDED
    pool = [name for name in _FEATURES if not (finite and name in _NEED_NO_BOUNDS)]
    features = [trap] if trap else [chance.choice(list(TRAPS))] * (chance.random() < 0.5)
    features += chance.sample(_FAVOURED, chance.randint(0, 2 - len(features)))
    features += chance.sample(pool, 3 if size == LARGER else chance.randint(0, 1))
    features += [chance.choice(_NEED_NO_BOUNDS)] * (not finite)
    features += [_ENDS] * (finite and chance.random() < 0.25)
    faulty = chance.random() < 0.25
    features += [chance.choice(_FALLIBLE)] * faulty
    writer = _Tiny(chance, tuple(dict.fromkeys(features)), finite, faulty, size)
    return Draft(writer.module(), writer.probes())


class _Tiny(Writer):
    tables = Writer.tables | TRAPS | {_ENDS: {"field": ["rounds: int = 0"], "int": ["s.rounds"]}}
    deepest, longest = 3, 2

    def __init__(self, chance, features, finite, faulty, size):
        self.size = size
        super().__init__(chance, features, finite, faulty)
        # A feature's own statements would otherwise be lost among the common ones.
        self.phrases["statement"] += 2 * self.phrases["statement"][len(grammar.BASE["statement"]) :]
        self.phrases["drawn"] = [text for text in self.phrases["drawn"] if "Sequence" not in text]
        self.phrases["helper"] = [self.expand(text) for text in self.phrases["helper"]]

    def allows(self, phrase):
        return self.faulty if phrase.startswith("!") else super().allows(phrase)

    def count_events(self):
        return 2 if self.size == LARGER else 1

    def event(self, name, parameter, opening, later):
        if name == "beat":
            if _ENDS in self.features:
                opening = (
                    "s = evolve(s, fuel=2)\nif s.rounds < 1 + $positive:\n"
                    "    s = evolve(s, rounds=s.rounds + 1)\n"
                    "    effects.append(vd.schedule(beat, after=$wait))\n$schedule\n"
                )
            opening += "$trap\n" if self.phrases["trap"] else "$move\n"
            self.phrases["move"] = [
                "s = evolve(s, a=(s.a + $positive) % 4)",
                "s = evolve(s, a=s.a + 1 if s.a < $positive else -$small)",
                "s = evolve(s, a=min(s.a + 1, 3), flag=not s.flag)",
                "s = evolve(s, a=s.b, b=(s.a + 1) % 3)",
            ]
        elif self.faulty and self.chance.random() < 0.7:
            phrases = [text for f in self.features for text in self.tables[f].get("statement", ())]
            if risks := [text[1:] for text in phrases if text.startswith("!")]:
                opening += f"{self.pick(risks)}\n"
        return super().event(name, parameter, opening, later)

    def named(self, kind):
        return "" if kind in CLAIMS else super().named(kind)

    def module(self):
        source = super().module().removeprefix(grammar.PREAMBLE)
        if "s.fuel >" not in source:
            source = re.sub(r".*fuel.*\n", "", source)
        if not self.faulty:  # Or a zero-delay loop would take long to replay.
            source = source.removesuffix(")\n") + "    burst_limit=1000,\n)\n"
        imports, *classes = grammar.PREAMBLE.split("\n\n\n")
        for text in reversed(classes):
            name = re.search(r"class (\w+)", text)[1]
            if re.search(rf"\b{name}\b", source):
                source = f"\n\n\n{text}{source}"
        return f"# {', '.join([self.size, *self.features])}\n{imports}{source}"

    def probes(self):
        common = ["s.a", "s.b", "s.a - s.b", "s.a + s.b", "$int", "$int", "$int", "int($bool)"]
        calendar = ["pending($address)", "pending($address) + s.a", "pending($address) - s.flag"]
        calendar += ["pending($address, paused=True)"] * 2 * ("pause" in self.features)
        timers = [f"pending(timer_0){more}" for more in ("", " - s.a") if self.phrases["timer"]]
        own = [text for text in self.phrases["int"] if text not in grammar.BASE["int"]]
        options = common + calendar + timers + own + 4 * self.phrases["probe"]
        return tuple(self.expand(self.pick(options), 1) for _ in range(12))
