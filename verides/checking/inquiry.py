"""What the methods share: the time left, the evidence so far, and the only ways to add to it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve

from verides.checking.deciders import Faithful
from verides.checking.evidence import Findings, Script
from verides.checking.properties import LOOPS, PURE, Kind, contract_kind, properties_of
from verides.checking.purity import impurity
from verides.checking.remarks import Remarks
from verides.checking.replaying import NotReproduced, lead_in, reproduce
from verides.checking.result import Check
from verides.checking.runs import Play
from verides.checking.shrinking import shrink
from verides.checking.ties import Ties
from verides.checking.trace import Trace
from verides.checking.vacuity import constant_claims, vacuous
from verides.checking.verdicts import Case, Verdict, judge, unmet_premises
from verides.display.words import counted, in_brief
from verides.kernel import stopwatch
from verides.kernel.contracts import TIME_ADVANCES
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.limits import Runaway
from verides.kernel.model import Model
from verides.libraries import lacking

if TYPE_CHECKING:
    from verides.compiler import Program

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_ONCE_VIOLATED = 3.0
_FEW_EVENTS = 2_000
_WORK_ON_A_COUNTEREXAMPLE, _WORK_ON_A_WITNESS = 20_000, 2_000


class Progress(NamedTuple):
    method: str
    seconds: float
    budget: float
    decided: int
    total: int


class Inquiry:
    def __init__(
        self,
        model: Model[Any],
        budget: float,
        seed: int,
        progress: Callable[[Progress], object] | None,
    ) -> None:
        self.model, self.budget, self.seed = model, budget, seed
        self.began, self._thread = stopwatch.now(), threading.get_ident()
        self._began_on_the_wall = time.monotonic()
        self.end = self.began + budget
        self._end_of_share = self._last_call = self.end
        self.turns = 0
        self.cases = {name: Case.of(kind) for name, kind in properties_of(model)}
        self.open = set(self.cases)
        self.violated = False
        """Whether a fault has been found that calls for repair before more time is spent."""
        self.only_run: Play | None = None
        """A run that went as far as it could with no draw or choice, so that there is no other."""
        self.compiles = True
        """Until the compiler says otherwise."""
        self.method = ""
        self.obstacles: dict[str, str] = {}
        """What held up every property, by topic, so that each is told once."""
        self.notes: dict[object, str] = {}
        self.fired: set[str] = set()
        self.idle: set[str] = set()
        self.constant: set[str] = set()
        """The claims whose truth was seen not to depend on the state."""
        self.ties = Ties(model)
        self._events_watched = 0
        self._runaway: Runaway | None = None
        """It ends the check, since proofs assume that every step ends."""
        self._reporting = threading.Lock()
        self._tried: dict[str, None] = {}
        self._runs: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._longest: Counter[str] = Counter()
        self._progress, self._reported = progress, self.began

    @cached_property
    def program(self) -> "Program":
        """The model compiled for analysis, once for all methods. Raises `Unsupported`."""
        from verides.compiler import Purpose, compile_model

        program = compile_model(self.model, Purpose.ANALYSE)
        if any(block.is_open for function in program.functions for block in function.blocks):
            self._case(LOOPS)
            self._take_stock()
        return program

    @property
    def deadline(self) -> float:
        """When the current method must stop. After a violation, the rest get only a moment."""
        return min(self._end_of_share, self._last_call)

    @property
    def remaining(self) -> float:
        return 0.0 if self._runaway else self.deadline - stopwatch.now()

    @property
    def active(self) -> bool:
        return bool(self.open) and self.remaining > 0

    @property
    def worth_searching(self) -> bool:
        """A property whose proof waits on another cannot be broken before that one is."""
        unproved = any(self.cases[name].proof is None for name in self.open)
        return self.active and self.only_run is None and unproved

    @property
    def never_fired(self) -> list[str]:
        """Nothing is said where a violation ends the runs, since it may hide any event."""
        if any(case.trace and case.kind.is_safety for case in self.cases.values()):
            return []
        return [rule.name for rule in self.model.plan.rules if rule.name not in self.fired]

    def begin(self, method: str) -> None:
        self.method = method
        if not self.violated:
            self._tried[method] = None
        self.turns += 1
        self.report(at_once=True)

    @contextmanager
    def share(self, seconds: float) -> Iterator[None]:
        whole = self._end_of_share
        self._end_of_share = min(whole, stopwatch.now() + seconds)
        try:
            yield
        finally:
            self._end_of_share = whole

    def _halfway(self) -> float:
        """A run that is found is shrunk and replayed out of the whole budget, not the share."""
        return (stopwatch.now() + self.end) / 2

    def report(self, at_once: bool = False) -> None:
        now = stopwatch.now(self._thread)
        if self._progress and (at_once or now - self._reported > _SECONDS_BETWEEN_REPORTS):
            self._reported, total = now, len(self.cases)
            decided = total - len(self.open)
            with self._reporting:
                self._progress(Progress(self.method, now - self.began, self.budget, decided, total))

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Go on reporting while a solver or a compiler holds this thread."""
        done = threading.Event()

        def beat() -> None:
            with suppress(Exception):  # The caller's own thread will meet it too.
                while not done.wait(2 * _SECONDS_BETWEEN_REPORTS):
                    self.report()

        thread = threading.Thread(target=beat, daemon=True)
        if self._progress:
            thread.start()
        try:
            yield
        finally:
            done.set()
            if self._progress:
                thread.join()

    # Evidence.

    def count(self, events: int) -> None:
        self._runs[self.method] += 1
        self._events[self.method] += events
        self._longest[self.method] = max(self._longest[self.method], events)
        self.report()

    def tally(self, play: Play) -> None:
        """Count a run towards the effort, whatever it showed."""
        self.count(play.events)
        self.fired |= play.fired
        self._events_watched += play.events
        if play.hindrance:
            self.cut_short(play.hindrance)
        broken = self.cases.get(play.violation.contract) if play.violation else None
        ends_ill = broken is not None and broken.kind is Kind.AT_END  # Other claims stay open.
        if play.over and not (play.recorder.decisions or play.origin or ends_ill):
            self.only_run = play
        for name, error in play.failed_claims.items():
            self.notes.setdefault(name, f'"{name}" cannot be judged in some states: {error}')

    def news(self, play: Play) -> list[str]:
        """What the run shows that no trace on file does."""
        return [name for name in play.hits if not self.has_trace(name)]

    def has_trace(self, name: str) -> bool:
        return name in self.cases and self.cases[name].trace is not None

    def admit(self, play: Play) -> None:
        """Shrink and replay what a run shows, and file what the replay confirms."""
        pending = [play]
        while pending:
            play = pending[-1]
            if not (names := self.news(play)):
                pending.pop()
                continue
            trace = self._confirmed(play, names[0])
            if trace is None:
                return
            self.file(trace)
            if len(names) > 1 and trace.script != play.script(play.hits[names[0]].moment):
                # The shrunk run may show the others too, which saves shrinking again.
                shorter = Play(self.model, Faithful(trace.script.decisions), self.open)
                pending.append(shorter.run(trace.events))

    def _confirmed(self, play: Play, name: str) -> Trace | None:
        if name == TIME_ADVANCES and not play.origin:
            # The reference kernel has just made all of this very long run, and it cannot shrink.
            return play.trace(name, play.hits[name])
        script = play.script(play.hits[name].moment)
        if script.decisions and not play.origin:
            work = _WORK_ON_A_COUNTEREXAMPLE + 20 * script.events
            if self._case(name).kind is Kind.SOMETIMES:
                work = _WORK_ON_A_WITNESS
            script = shrink(self.model, name, script, work, self._halfway())
        try:
            return self._replayed(name, script, play)
        except NotReproduced as error:
            self._case(name).obstacles[:] = [f"One run showed it, but on replay {error}."]
            self.test_purity(play)
            self._take_stock()
            return None

    def _replayed(self, name: str, script: Script, play: Play) -> Trace:
        """Whole, unless the reference kernel would need over half the time that is left."""
        if not play.origin:
            return reproduce(self.model, name, script)
        own = lead_in(self.model, script, self._halfway())
        trace = reproduce(self.model, name, script, own or play.origin)
        if own:
            return trace
        caveat = (
            f"The reference kernel replayed only the last {trace.events - script.lead_in:,} "
            f"events, from the native engine's snapshot after {script.lead_in:,}. "
            "`verides replay` runs them all."
        )
        return evolve(trace, detail=f"{trace.detail}\n{caveat}")

    def test_purity(self, play: Play) -> None:
        if not self.has_trace(PURE) and (trace := impurity(play, self.deadline)):
            self.file(trace)

    def file(self, trace: Trace) -> None:
        case = self._case(trace.name)
        # Proofs of these two rest on stated assumptions, which a run may well refute.
        if case.proof and trace.name not in self.open and trace.name not in (PURE, TIME_ADVANCES):
            self.notes["conflict"] = (
                f'a run contradicts the proof about "{trace.name}", so every proof is withdrawn. '
                "This is a fault in verides: please report it."
            )
            for other in self.cases.values():
                other.proof = None
        case.trace, case.found_by = trace, self.method
        self._take_stock()

    def receive(self, findings: Findings) -> None:
        for name, proof in findings.proofs.items():
            if self._case(name).kind is not Kind.SOMETIMES:
                self.cases[name].proof = proof
        for name, proof in findings.unreachable.items():
            if self._case(name).kind is Kind.SOMETIMES:
                self.cases[name].proof = proof
        for name, obstacle in findings.obstacles.items():
            self._case(name).obstacles.append(obstacle)
        for name, premises in unmet_premises(self.cases).items():
            for premise in premises:
                if premise not in self.cases:
                    self._case(premise).obstacles.append(f'The proof of "{name}" relies on it.')
        self._take_stock()
        for script in findings.scripts:
            play = Play(self.model, Faithful(script.decisions), self.cases)
            self.admit(play.run(script.events))

    def note_idle(self, events: list[str]) -> None:
        self.idle.update(events)
        self.notes["idle"] = f"these events can never fire: {in_brief(events, 10)}."

    def cut_short(self, reason: Exception) -> None:
        if isinstance(reason, Runaway):
            self._runaway = reason
        self.obstacles.setdefault("cut short", f"A run was cut short: {reason}")

    def give_up(self, error: Exception) -> None:
        """The current method cannot go on. The others still can."""
        from verides.compiler.errors import Unsupported

        if isinstance(error, Unsupported):
            self.compiles = False
            self._tried.pop(self.method, None)
            reason = f"The model does not compile, which a proof needs: {error}"
        elif isinstance(error, LimitError):
            return self.cut_short(error)
        elif isinstance(error, ModelError):
            raise error
        elif library := lacking(error):
            reason = f"There was no {self.method}: {library}"
        else:
            reason = f"A fault in verides stopped {self.method}: {error!r}"
        self.obstacles[self.method] = reason

    def _case(self, name: str) -> Case:
        if name not in self.cases:
            self.cases[name] = Case(contract_kind(name))
        return self.cases[name]

    def _take_stock(self) -> None:
        results = judge(self.cases, (), "")
        self.open = {result.name for result in results if result.verdict is Verdict.UNDECIDED}
        faults = {result.kind for result in results if result.verdict is Verdict.VIOLATED}
        asked = {result.kind for result in results if result.verdict is Verdict.UNDECIDED}
        faults -= {Kind.ALWAYS, Kind.SOMETIMES}
        if Kind.SOMETIMES in asked:  # Nothing follows an end, so it hides nothing.
            faults -= {Kind.AT_END}
        self.violated = bool(faults) and Kind.ALWAYS not in asked
        if self.violated:
            self._last_call = min(self._last_call, stopwatch.now() + _SECONDS_ONCE_VIOLATED)

    # The outcome.

    def conclude(self) -> Check:
        if self._runaway and not self.violated:
            raise self._runaway
        effort = "\n".join([*self.obstacles.values(), self._effort()])
        results = judge(self.cases, list(self._tried), effort)
        races, others = tuple(self.ties.races.values()), tuple(self.notes.values())
        others += tuple(getattr(self.model.origin, "diagnosis", list)())
        if "program" in vars(self):
            self.constant.update(constant_claims(self.program))
        proved = (result.name for result in results if result.verdict is Verdict.PROVED)
        others += tuple(vacuous(self.model, self.constant, proved))
        cut_short = self.remaining <= 0 and self._events_watched < _FEW_EVENTS
        unseen = () if cut_short else tuple(self.never_fired)
        known = frozenset(self.fired), frozenset(self.idle)
        remarks = Remarks(races, unseen, self._events_watched, others, *known)
        return Check(tuple(results), remarks, time.monotonic() - self._began_on_the_wall)

    def _effort(self) -> str:
        if self.violated:  # How far the last moments got depends on the load, and helps nobody.
            return "The search stopped early: repair what is violated, and check again."
        searches = "; ".join(
            f"{method}, {self._events[method]:,} events in {counted(runs, 'run')} "
            f"of up to {self._longest[method]:,}"
            for method, runs in self._runs.items()
        )
        if self.only_run:
            reason = "It draws and chooses nothing, so the model has no other run."
        elif self.remaining <= 0:
            reason = f"The budget of {self.budget:g} s ran out."
        else:
            reason = ""
        return f"No run decided it: {searches}.\n{reason}"
