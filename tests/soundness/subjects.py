"""A model under test: its source, and what brute force knows of it."""

import linecache
import math
import random
import sys
import tempfile
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from types import ModuleType

from attrs import evolve

from tests.brute_force import explore
from tests.generated import CLAIMS
from tests.soundness.drafts import LARGER, UNBOUNDED, tags_of
from verides.kernel.step import is_settled, upcoming

_MOST_STATES = {LARGER: 400, UNBOUNDED: 80}
_USUAL_STATES = 120
_FEWEST_STATES = 4
ENFORCED = ("invariants", "settled", "at_end")


def digest(source):
    return sha256(source.encode()).hexdigest()[:16]


@contextmanager
def imported(source):
    """A module from a real file, since the compiler reads source. Both go afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        module = ModuleType(f"subject_{Path(folder).name}")
        module.__file__ = str(Path(folder, "subject.py"))
        sys.modules[module.__name__] = module
        try:
            _append(module, "", source)
            yield module
        finally:
            del sys.modules[module.__name__]
            linecache.cache.pop(module.__file__, None)


def _append(module, source, more):
    Path(module.__file__).write_text(source + more, encoding="utf-8")
    linecache.cache.pop(module.__file__, None)
    padded = "\n" * source.count("\n") + more
    exec(compile(padded, module.__file__, "exec", dont_inherit=True), vars(module))


class Subject:
    """The graph is that of the model without its claims, so that no false claim hides another."""

    def __init__(self, module, source, seeds=0, events=0):
        """Where brute force does not reach every state, so many seeded runs add to the graph."""
        self.module, self.source, self.tags = module, source, tags_of(source)
        self.bare = evolve(module.model, **{kind: {} for kind in CLAIMS})
        self.graph = explore(self.bare, _MOST_STATES.get(self.tags[0], _USUAL_STATES))
        self.graph.complete &= UNBOUNDED not in self.tags  # Such a model may read the time.
        for seed in range(0 if self.graph.complete else seeds):
            self.graph.add_run(self.bare, seed, events)
        everywhere = self.graph.snapshots
        going = {key: each for key, each in everywhere.items() if each.stopped is None}
        self.judged_at = dict.fromkeys(CLAIMS, everywhere) | {
            "settled": {key: each for key, each in going.items() if is_settled(self.bare, each)},
            "at_end": {key: each for key, each in going.items() if not upcoming(self.bare, each)},
        }

    @property
    def model(self):
        return self.module.model

    @property
    def is_worth_testing(self):
        known = self.graph.complete or UNBOUNDED in self.tags
        return known and len(self.graph.snapshots) >= (2 if self.graph.failing else _FEWEST_STATES)

    def refutations(self, kind, claim):
        """The states that show an enforced claim to be false."""
        return self.judged_at[kind].keys() - self.graph.where(claim)

    def broken(self):
        """The contracts and enforced claims that some run is known to break."""
        claims = self.model.plan.claims
        false = (c.name for kind in ENFORCED for c in claims[kind] if self.refutations(kind, c))
        return {*false, *self.graph.violated}

    def sharpen(self, probes):
        """Add claims that are only just true or only just false."""
        chance = random.Random(self.source)
        enforced = ["invariants", "settled", *["at_end"] * 3 * bool(self.judged_at["at_end"])]
        # A false claim ends runs and voids the proofs that rely on it, so half have none.
        wanted = [(chance.choice(enforced), True), (chance.choice([*enforced, "at_end"]), True)]
        wanted += [(chance.choice(enforced), False)] * (chance.random() < 0.5)
        wanted += [("sometimes", True), ("sometimes", False), ("recoverable", None)]
        chance.shuffle(wanted)
        claims = {kind: [] for kind in CLAIMS}
        for number, (kind, true) in enumerate(wanted):
            if text := self._claim(kind, true, chance.sample(probes, len(probes)), chance):
                head = "lambda s, pending" if "pending" in text else "lambda s"
                claims[kind].append(f'        "{kind} {number}": {head}: {text},\n')
        groups = (
            f"    {kind}={{\n{''.join(rows)}    }},\n" for kind, rows in claims.items() if rows
        )
        more = f"\nmodel = evolve(\n    model,\n{''.join(groups)})\n"
        _append(self.module, self.source, more)
        self.source += more

    def _claim(self, kind, true, probes, chance):
        snapshots = list((self.judged_at[kind] or self.graph.snapshots).values())
        columns = []
        for probe in probes:
            with suppress(Exception):  # A probe may divide by zero, say.
                columns.append((f"({probe})", self._values(probe, snapshots)))
            if sum(len({*values}) > 1 for _, values in columns) == 2:
                break
        if chance.random() < 0.85:
            columns.sort(key=lambda column: len({*column[1]}) == 1)
        if not columns:
            return None
        if kind == "recoverable":
            probe, values = columns[0]
            return f"{probe} == {_literal(chance.choice(values))}"
        # A `sometimes` claim is true where an invariant is false.
        wanted = kind == "sometimes"
        text = _edge(columns, true != wanted, chance)
        return f"not ({text})" if wanted else text

    def _values(self, probe, snapshots):
        function = eval(f"lambda s, pending: {probe}", vars(self.module))
        resolve = self.bare.plan.root.resolve

        def value(snapshot):
            def pending(event, *leading, paused=False):
                entries = snapshot.paused if paused else snapshot.calendar
                wanted = resolve(event), leading
                return sum((e.event, e.args[: len(leading)]) == wanted for e in entries)

            return function(snapshot.state, pending)

        return [value(snapshot) for snapshot in snapshots]


def _edge(columns, true, chance):
    """A condition that holds of every row with nothing to spare, or that just fails to."""
    probe, values = columns[0]
    form = chance.choice(["bound", "bound", "case", "last"])
    if form == "last" and len(columns) > 1:  # Only the farthest combination, or one never met.
        other, others = columns[1]
        met = dict.fromkeys(zip(values, others, strict=True))
        unmet = [(x, y) for x, _ in met for _, y in met if (x, y) not in met]
        if unmet or not true:
            x, y = chance.choice(unmet) if true else list(met)[-1]
            return f"{probe} != {_literal(x)} or {other} != {_literal(y)}"
    unless = ""
    if form == "case" and len(columns) > 1:
        other, others = columns[1]
        case = chance.choice(others)
        values = [x for x, y in zip(values, others, strict=True) if y == case] or values
        unless = f"{other} != {_literal(case)} or "
    sign, extreme = chance.choice([("<", max), (">", min)])
    return f"{unless}{probe} {sign}{'=' * true} {_literal(extreme(values))}"


def _literal(number):
    endless = isinstance(number, float) and not math.isfinite(number)
    return (
        repr(number).replace("inf", "math.inf").replace("nan", "math.nan")
        if endless
        else repr(number)
    )
