"""Exploration's place in the portfolio."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from verides.checking import assumptions
from verides.checking.deciders import Faithful, seeded
from verides.checking.evidence import Findings, Proof, Script
from verides.checking.exploration import graphs, memory
from verides.checking.exploration.counting import from_start
from verides.checking.exploration.machine import Machine, Sight, truth_of
from verides.checking.exploration.result import LONGEST_PATH
from verides.checking.exploration.search import Search
from verides.checking.exploration.slicing import Slice
from verides.checking.guided import realise
from verides.checking.inquiry import Inquiry
from verides.checking.properties import LOOPS, PURE, Kind
from verides.checking.replaying import NotReproduced, reproduce
from verides.checking.runs import Play
from verides.compiler import Program, Unsupported
from verides.compiler.actions import Exit
from verides.display.words import counted
from verides.kernel import stopwatch
from verides.kernel.contracts import TIME_ADVANCES
from verides.native.runtime.search import frame as f

METHOD = "exploration"
_FIRST_STATES, _FIRST_SECONDS, _GROWTH = 30_000, 2.0, 8
"""The states end a turn. The seconds are a backstop, for states that are very slow."""
_TRIES_AT_A_TRAP, _MOST_SEARCHES = 4, 4
_ASSUMED = (assumptions.CLOSED, assumptions.LIMITS, assumptions.LOOPS_END)


class Explorer:
    """Its searches take turns with the other methods, and go further each time round."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self.searches: list[Search] = []
        self._slices: Iterator[Slice] = self._worth_trying()
        self._has_begun_all = False
        self._program: Program | None = None
        self._tried: set[tuple[Machine, bool, Sight, int]] = set()
        self._coarsened: list[Machine] = []

    def __call__(self, depth: int) -> None:
        inquiry = self.inquiry
        if not inquiry.compiles or (self._has_begun_all and not self.searches):
            return
        inquiry.begin(METHOD)
        try:
            for search in list(self.searches):
                self._turn(search, depth)
            while inquiry.active and not self._has_begun_all:
                cut = next(self._slices, None)
                self._has_begun_all = cut is None
                if cut:
                    self._begin(Machine(cut), True, depth)
        except Exception as error:
            self.searches, self._has_begun_all = [], True
            if isinstance(error, Unsupported) and self._program:
                inquiry.obstacles[METHOD] = f"The model cannot be explored: {error}"
            else:
                inquiry.give_up(error)

    def _worth_trying(self) -> Iterator[Slice]:
        inquiry = self.inquiry
        self._program = inquiry.program
        dependence = from_start(inquiry.model, self._program)

        def is_wanted(name: str) -> bool:
            return name in inquiry.open or name not in inquiry.cases

        yield (first := Slice(dependence, is_wanted))
        second = Slice(dependence, is_wanted, with_counters=True)
        if any(map(is_wanted, {str(n) for n in {*first.unchecked} - {*second.unchecked}})):
            yield second

    def _begin(self, machine: Machine, timing: bool, depth: int) -> None:
        keeps_edges = not self.inquiry.open.isdisjoint([TIME_ADVANCES, *machine.marked])
        room = memory.default_limit() // _MOST_SEARCHES
        search = Search(machine, timing=timing, keeps_edges=keeps_edges, max_bytes=room)
        self.searches.append(search)
        self._turn(search, depth)

    def _turn(self, search: Search, depth: int) -> None:
        inquiry, machine = self.inquiry, search.machine
        if search not in self.searches or not self._is_active:
            return
        seconds = min(_FIRST_SECONDS * 4 ** min(depth, 8), inquiry.remaining / 2)
        most = _FIRST_STATES * _GROWTH ** min(depth, 5)
        search.advance(stopwatch.now() + seconds, most, inquiry.report)
        self._show_sightings(search)
        if search.is_exact:
            inquiry.fired |= {rule.name for rule in inquiry.model.plan.rules} - {
                *search.idle_rules()
            }
        if search.is_over:
            self.searches.remove(search)
        if search.is_complete:
            self._conclude(search)
            if search.timing:
                self.searches = [other for other in self.searches if other.machine is not machine]
            return
        stop = f", stopped by {search.obstacle}" if search.obstacle else ""
        if not inquiry.violated:
            inquiry.obstacles[METHOD] = (
                f"Exploration is incomplete after {search.states:,} states{stop}."
            )
        if search.has_bounded_delays and machine not in self._coarsened:
            self._coarsened.append(machine)
            self._begin(machine, False, depth)

    @property
    def _is_active(self) -> bool:
        """What has been compiled or found is followed up, even past the end of a turn."""
        return bool(self.inquiry.open) and self._ample() > stopwatch.now()

    def _ample(self) -> float:
        now = stopwatch.now()
        return now + (self.inquiry.end - now) / 3

    # Runs.

    def _script(self, search: Search, state: int, sight: Sight | None = None) -> Script | None:
        inquiry = self.inquiry
        if not self._is_active or len(search.ancestry(state)) > LONGEST_PATH:
            return None
        goal = sight[1] if isinstance(sight, tuple) else sight if isinstance(sight, str) else None
        return realise(inquiry.model, search.path(state, sight), self._ample(), self._program, goal)

    def _show_sightings(self, search: Search) -> None:
        inquiry = self.inquiry
        for sight in search.machine.sights:
            name = sight[1] if isinstance(sight, tuple) else sight
            case = inquiry.cases.get(name) if isinstance(name, str) else None
            if isinstance(sight, tuple):
                is_telling = case is not None and case.kind is Kind.SOMETIMES
            else:
                is_telling = case.kind.is_safety if case else sight is not Exit.LIMIT
            for state in search.sightings(sight) if is_telling else ():
                attempt = (search.machine, search.timing, sight, state)
                if attempt not in self._tried and (name in inquiry.open or case is None):
                    self._tried.add(attempt)
                    if script := self._script(search, state, sight):
                        inquiry.receive(Findings(scripts=[script]))
                    case = inquiry.cases.get(str(name))

    def _show_loss(self, search: Search, name: str, goal: graphs.Flags) -> None:
        """A run into a state from which the claim is out of reach. The replay tests that anew."""
        marks, inquiry = search.marks[:, 0], self.inquiry
        lost = graphs.out_of_reach(search, goal | (marks & f.CUT != 0))
        states = [*np.flatnonzero(lost & (marks & f.SURE != 0))[:1]]
        states += [*np.flatnonzero(lost)[:_TRIES_AT_A_TRAP]]
        states += [*np.flatnonzero(lost & graphs.traps(search, goal))[:_TRIES_AT_A_TRAP]]
        for state in dict.fromkeys(states):
            if name in inquiry.open and (script := self._script(search, int(state))):
                try:
                    model, program = inquiry.model, inquiry.program
                    inquiry.file(reproduce(model, name, script, None, self._ample(), program))
                except NotReproduced:
                    continue

    def _show_stall(self, search: Search) -> None:
        """A run into a state from which the instant never ends."""
        inquiry = self.inquiry
        stalled = graphs.out_of_reach(search, search.marks[:, 0] & (f.SETTLES | f.CUT) != 0)
        if stalled.any() and (script := self._script(search, int(stalled.argmax()))):
            play = Play(inquiry.model, Faithful(script.decisions), inquiry.open).run(script.events)
            if play.snapshot and not play.over:
                play.recorder.chance = seeded(inquiry.model, inquiry.seed)
                inquiry.admit(play.run(play.events + play.snapshot.allowance + 2, self._ample()))

    # Proofs.

    def _conclude(self, search: Search) -> None:
        inquiry, machine, cases = self.inquiry, search.machine, self.inquiry.cases
        inquiry.obstacles.pop(METHOD, None)
        kinds = {name: cases[name].kind for name in cases if name in inquiry.open}
        goals = {name: search.marks[:, at] != 0 for name, at in machine.marked.items()}
        goals = {name: goal for name, goal in goals.items() if name in kinds}
        doubts = {
            name: "No path that is sure to be possible leads back to it from every state."
            for name, goal in goals.items()
            if not graphs.is_always_within_reach(search, goal)
        }
        for name in doubts:
            self._show_loss(search, name, goals[name])
        if TIME_ADVANCES in kinds and graphs.has_timeless_cycle(search):
            doubts[TIME_ADVANCES] = "The explored graph has a cycle of steps that may take no time."
            self._show_stall(search)

        # The graph ends where a contract breaks, so it covers all only if that cannot happen.
        seen = [s for s in machine.sights if isinstance(s, str) and search.sightings(s)]
        breaches = [name for name in seen if name not in cases or cases[name].kind.is_safety]
        # Nothing follows an end, so a claim that fails there hides only its like.
        if ends := {name for name in breaches if name in cases and cases[name].kind is Kind.AT_END}:
            breaches = [name for name in breaches if name not in ends]
            kinds = {n: k for n, k in kinds.items() if k not in (Kind.AT_END, Kind.RECOVERABLE)}
        if search.sightings(Exit.UNMODELLED) or not all(map(self._is_proved, breaches)):
            return
        unchecked = [PURE if name is Exit.UNMODELLED else name for name in machine.cut.unchecked]
        premises = [name for name in unchecked if isinstance(name, str)]
        left = {*premises, *seen, *doubts}
        for name, kind in kinds.items():
            is_watched = truth_of(name) in machine.sights
            is_seen = kind is Kind.SOMETIMES and search.sightings(truth_of(name))
            if not kind.is_safety and (is_seen or not is_watched):
                left.add(name)
        premises = [name for name in premises if name not in cases or cases[name].kind.is_safety]
        premises = [name for name in premises if name != LOOPS]  # A stuck step breaks no claim.
        proofs = {
            name: self._proof(search, name, kind, frozenset([*premises, *breaches]))
            for name, kind in kinds.items()
            if name not in left and not self._has_better_proof(name, premises)
        }
        wanted = {name: proofs.pop(name) for name in list(proofs) if kinds[name] is Kind.SOMETIMES}
        doubts = {n: text for n, text in doubts.items() if text not in cases[n].obstacles}
        inquiry.receive(Findings(proofs=proofs, unreachable=wanted, obstacles=doubts))
        if idle := search.idle_rules():
            inquiry.note_idle(idle)

    def _is_proved(self, name: str) -> bool:
        case = self.inquiry.cases.get(name)
        return bool(case and case.proof and not case.trace and name not in self.inquiry.open)

    def _has_better_proof(self, name: str, premises: list[str]) -> bool:
        """Whether one is on file that may yet stand, where ours would only wait as well."""
        cases = self.inquiry.cases
        waits = any(other not in cases or not cases[other].proof for other in premises)
        return waits and cases[name].proof is not None

    def _proof(self, search: Search, name: str, kind: Kind, premises: frozenset[str]) -> Proof:
        size = f"{counted(search.states, 'state')} that a run may reach"
        detail, assumed = f"it holds in all of the {size}", _ASSUMED
        if kind is Kind.SOMETIMES:
            detail = f"it is true in none of the {size}"
        elif kind is Kind.RECOVERABLE:
            detail = f"some run makes it true from each of the {size}"
        elif name == TIME_ADVANCES:
            detail = f"there is no cycle of steps that take no time among the {size}"
            assumed += (assumptions.long_bursts(self.inquiry.model.plan.burst_limit),)  # type: ignore[assignment]
        relies_on = premises
        if kind is Kind.RECOVERABLE:
            relies_on |= {
                other for other, case in self.inquiry.cases.items() if case.kind.is_safety
            }
        return Proof(method=METHOD, relies_on=relies_on, detail=detail, assumptions=assumed)
