"""Searches as far as the answer needs, solves the chain, and says what was found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve, frozen

from verides.chains import steady
from verides.chains.deriving import FOR_EVER, Figure
from verides.chains.graph import Chain, Source, chain_of
from verides.chains.linear import Unsure, Weights
from verides.chains.measures import Identities, Ledger, figures
from verides.chains.refusals import Budget, Drifts, Exhausted, NoChain
from verides.chains.transient import course
from verides.checking.exploration import memory
from verides.kernel.model import Model
from verides.kernel.tuning import is_free

_SETTLED, _NEARLY_SETTLED, _LOST = 1e-9, 1e-6, 1e-15
_FIRST_STAGE, _FIRST_TRANSIENT, _FIRST_FLAT, _FIRST_WIDE = 20_000, 256, 150_000, 600_000
_GROWTH, _LEAD, _LARGE = 3, 5, 300_000
_COARSE = 0.01  # of a rate times a tick
_LINE = 64
"""A search whose frontier is no wider than this is following one queue."""
_LONGEST_LINE = 1_500_000
_BYTES_PER_EDGE = 60
_SHOWN = 6


@frozen
class Answer:
    measures: Mapping[str, Figure]
    left_out: Mapping[str, str]
    """Measures that a run has and the chain cannot give, with the reason."""
    notes: tuple[str, ...]
    states: int
    rates: int
    """The ordered pairs of different states that a rate joins."""
    is_truncated: bool
    classes: int | None = None
    is_absorbed: bool = False
    has_transient_states: bool = False


class Solver:
    def __init__(
        self,
        model: Model[Any],
        source: Source,
        budget: Budget,
        identities: Identities,
        max_states: int | None = None,
    ) -> None:
        self.plan, self.source, self.budget = model.plan, source, budget
        self.rounds = not is_free(model)  # Otherwise a run gets as fine a clock as it needs.
        self.identities, self.max_states = identities, max_states or 2**30

    def _extend(self, states: int) -> None:
        source = self.source
        if source.frontier:
            if source.expanded + source.frontier >= self.max_states:
                raise Exhausted(f"it needs over {self.max_states:,} states")
            source.extend(min(states, self.max_states), self.budget)
        if source.obstacle:
            raise Exhausted(f"its search met {source.obstacle} after {source.expanded:,} states")
        if source.edges * _BYTES_PER_EDGE > memory.default_limit():
            raise Exhausted(f"memory is too short for its first {source.expanded:,} states")
        self.budget.check(f"finding its states, of which there are {source.expanded:,} so far")

    def _chain(self, states: int) -> Chain:
        graph = self.source.graph(states)
        early = graph.edges[np.flatnonzero(graph.is_tangible[:_FIRST_TRANSIENT])]
        if self.rounds and early.data.max(initial=0.0) > _COARSE * self.plan.per_unit:
            raise NoChain("its resolution is so coarse that delays are no longer exponential")
        return chain_of(graph, self.budget)

    # The long run.

    def _look_ahead(self, states: int) -> None:
        """Searching costs less than solving, and may show that no truncation is needed."""
        source = self.source
        is_wide = source.frontier**2 > 30 * source.expanded
        states = max(_LEAD * states, _FIRST_WIDE if is_wide else _FIRST_FLAT)
        is_closing = False
        while 0 < (frontier := source.frontier) < self.max_states - source.expanded:
            found = source.expanded + frontier
            if found >= states and not is_closing:
                break
            self._extend(min(2 * found, states) if found < states else 2 * found)
            is_closing = source.frontier < frontier
            if source.expanded + source.frontier < min(2 * found, states):
                break  # Its states are costly.

    def _stages(self) -> Iterator[Chain]:
        """Ever larger truncations, and then the whole chain if it has an end."""
        source, states = self.source, _FIRST_STAGE
        self._extend(states)
        while True:
            if source.frontier > _LINE:
                self._look_ahead(states)
            size = min(states, source.expanded) if source.frontier else source.expanded
            yield self._chain(size)
            states = _GROWTH * size
            if size == source.expanded:
                self._extend(_GROWTH * (size + source.frontier))

    def _unsettled(self, found: steady.LongRun) -> float:
        """The greatest part of any measure that hangs on the truncation."""
        parts = [found.lost + found.fringe.sum()]
        for columns in (np.abs(found.chain.levels), abs(found.chain.rewards)):
            whole = np.maximum(found.shares.values @ columns, _NEARLY_SETTLED)
            parts.append((found.fringe @ columns / whole).max(initial=0.0))
        if found.before:
            parts.append(found.before.error / (found.before.values.sum() or 1.0))
        return float(max(parts))

    def _truncated(self, chain: Chain) -> tuple[steady.LongRun | None, float]:
        """Its answer if it has one, and how far that is from settled."""
        source, found, doubt = self.source, None, 1.0
        is_line, drifts = source.frontier <= _LINE, False
        with suppress(Unsure):
            if not (drifts := is_line and steady.drifts_outward(chain, self.budget)):
                found = steady.long_run(chain, self.budget)
                doubt = self._unsettled(found)
                drifts = found.lost + found.shares.values[found.chain.leak > 0].sum() > 0.1
        if is_line and drifts and source.expanded > _LONGEST_LINE:
            raise Drifts(
                f"its chain has no end in {source.expanded:,} states, and nothing draws it back. "
                "Something grows without limit, so there is no steady state. "
                "`--at` gives the measures up to a time"
            )
        return found, doubt

    def steady_state(self) -> Answer:
        best, doubt, tried = None, 1.0, 0
        try:
            for chain in self._stages():
                if not self.source.frontier:
                    return self._in_the_long_run(steady.long_run(chain, self.budget), False)
                (best, doubt), tried = self._truncated(chain), chain.size
                if doubt <= (_SETTLED if tried < _LARGE else _NEARLY_SETTLED):
                    break
        except Exhausted as error:
            if not tried or (doubt > _NEARLY_SETTLED and not self.source.frontier):
                raise  # A chain that has an end cannot be unstable.
            if doubt > _NEARLY_SETTLED:
                raise Exhausted(
                    f"{error}. The answer had not settled by {tried:,} states, so the model may "
                    "be unstable"
                ) from None
        assert best is not None
        return self._in_the_long_run(best, True)

    def _in_the_long_run(self, found: steady.LongRun, is_truncated: bool) -> Answer:
        chain, shares, notes = found.chain, found.shares, []
        ledger, is_ergodic = Ledger(self.plan, chain, self.identities), found.classes == 1
        levels, stops = figures(shares, chain.levels), bool(chain.is_stopped.any())
        ledger.add_averages(None if stops else levels, levels if stops else None)
        if stops:
            notes.append("A run can stop, so `.last` gives each average's value in the end.")
        else:
            ledger.add_records(figures(shares, chain.rewards), is_ergodic)
            ledger.add_derived(FOR_EVER, found.is_recurrent if is_ergodic else None)
        measures, left_out = ledger.listed(FOR_EVER)
        if found.is_absorbed:
            notes.append("Every run comes to a state in which nothing more happens.")
        if found.before:
            (end,) = figures(found.before, np.ones((chain.size, 1)))
            totals = Ledger(self.plan, chain, self.identities)
            totals.add_records(self._totals(chain, found.before), False)
            measures |= totals.listed(1.0)[0] | {"time_to_absorption": end}
        if not is_ergodic:
            notes.append(
                f"The long run depends on chance: a run ends up in one of {found.classes:,} closed "
                "classes of states. These are means over all runs."
            )
        if is_truncated:
            notes.append(
                f"The chain was truncated at {chain.size:,} states, where the answer had settled. "
                "The errors include an estimate for that."
            )
        left_out = {name: why for name, why in left_out.items() if name not in measures}
        answer = _answer(chain, measures, left_out, notes, is_truncated)
        return evolve(
            answer,
            classes=found.classes,
            is_absorbed=found.is_absorbed,
            has_transient_states=not found.is_recurrent.all(),
        )

    def _totals(self, chain: Chain, times: Weights, span: float = 1.0) -> list[Figure]:
        pairs = zip(figures(times, chain.rewards), chain.first_rewards.tolist(), strict=True)
        return [
            Figure(x + first, e + 1e-15 * abs(first)).times(1 / span) for (x, e), first in pairs
        ]

    # From the start to a time.

    def until(self, time: float) -> Answer:
        span, states = time - self.plan.start_ticks / self.plan.per_unit, _FIRST_TRANSIENT
        if span < 0:
            raise NoChain(f"the model starts after time {time:g}")
        while True:
            if self.source.expanded < states:
                self._extend(2 * states)
            if self.source.graph(states).is_tangible.any() or not self.source.frontier:
                chain = self._chain(states if self.source.frontier else self.source.expanded)
                found = course(chain, span, self.budget)
                if found.lost <= _LOST * (1 + 100 * (chain.start.sum() != 1)):
                    break
            states = _GROWTH * min(states, self.source.expanded)
        ledger, stops = Ledger(self.plan, chain, self.identities), bool(chain.is_stopped.any())
        lasts = figures(found.last, chain.levels)
        means = [f.times(1 / span) for f in figures(found.times, chain.levels)] if span else lasts
        ledger.add_averages(None if stops else means, lasts)
        ledger.add_records(self._totals(chain, found.times, span or 1.0), False)
        notes = [f"`.last` is the value at time {time:g}. The rest are over the time until then."]
        if stops:
            notes.append("A run can stop sooner, so its time averages are left out.")
        elif span:
            ledger.add_derived(span, None)
        if is_truncated := bool(chain.leak.any()):
            notes.append(
                f"The chain was truncated at {chain.size:,} states. The chance of going beyond "
                f"them by then is under {max(2 * found.lost, _LOST):.0e}."
            )
        return _answer(chain, *ledger.listed(span or 1.0), notes, is_truncated)


def _answer(
    chain: Chain,
    measures: Mapping[str, Figure],
    left_out: Mapping[str, str],
    notes: list[str],
    is_truncated: bool,
) -> Answer:
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
        notes.append(f"Left out, as {reason}: {', '.join(names[:_SHOWN])}{more}.")
    size = chain.size, chain.rates.nnz
    return Answer(measures, left_out, tuple(notes), *size, is_truncated)
