"""What became of saved counterexamples when they were run again."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

from attrs import frozen

from verides.checking.deciders import Lenient
from verides.checking.evidence import Script
from verides.checking.properties import Kind, contract_kind, examined, properties_of
from verides.checking.replaying import NotReproduced, lead_in, reproduce
from verides.checking.runs import Play
from verides.checking.trace import Trace
from verides.display import (
    Blocks,
    Displayed,
    Heading,
    Section,
    Text,
    Verdict,
    first,
)
from verides.display.words import counted
from verides.kernel.errors import ModelError
from verides.kernel.model import Model

Outcome: TypeAlias = Literal["violated", "inconclusive", "pass"]
_MOST_RUNS = 2
_WORST_FIRST: dict[Outcome, str] = {
    "violated": "the fault is there.",
    "inconclusive": "the model no longer follows the saved run.",
    "pass": "nothing is violated in what was saved.",
}


class Rerun(NamedTuple):
    name: str
    verdict: Outcome
    detail: str
    trace: Trace | None = None
    """If the run still shows the property."""

    def section(self, full: bool) -> Section:
        if self.trace:
            return Section(f'"{self.name}" is shown again', [*self.trace.blocks(full)])
        return Section(f'"{self.name}" is not shown', [Text(self.detail)])


@frozen(repr=False)
class Replay(Displayed):
    title: str
    runs: tuple[Rerun, ...]

    @property
    def verdict(self) -> Outcome:
        return min((run.verdict for run in self.runs), key=list(_WORST_FIRST).index)

    def to_json(self) -> dict[str, Any]:
        runs = [
            {**run._asdict(), "trace": run.trace.to_json() if run.trace else None}
            for run in self.runs
        ]
        return {"verdict": self.verdict, "properties": runs}

    def _gist(self) -> str:
        return f"of {counted(len(self.runs), 'run')}: {self.verdict}"

    def blocks(self, full: bool = False) -> Blocks:
        runs = sorted(self.runs, key=lambda run: list(_WORST_FIRST).index(run.verdict))
        yield Heading(self.title)
        yield from first((run.section(full) for run in runs), "run", full, _MOST_RUNS)
        yield Verdict(self.verdict, _WORST_FIRST[self.verdict])


def rerun(title: str, model: Model[Any], runs: Iterable[tuple[str, Script]]) -> Replay:
    model = examined(model)
    return Replay(title, tuple(_rerun(title, model, name, script) for name, script in runs))


def _rerun(title: str, model: Model[Any], name: str, script: Script) -> Rerun:
    kinds = dict(properties_of(model))
    if contract_kind(name) in (Kind.COUNT, Kind.CAPACITY):  # Its record may be made by an event.
        kinds.setdefault(name, contract_kind(name))
    is_witness = kinds.get(name) is Kind.SOMETIMES
    try:
        origin = lead_in(model, script)
    except NotReproduced as error:
        return Rerun(name, "violated", str(error))
    try:
        trace = reproduce(model, name, script, origin)
        return Rerun(name, "pass" if is_witness else "violated", trace.detail, trace)
    except NotReproduced as error:
        reason = str(error)
    # A repair may change the order of events, so each stream now gives its own values in turn.
    asked = {name} if kinds.get(name) is Kind.ALWAYS else set()
    play = Play(model, Lenient(script.decisions), asked, origin).run(script.events)
    if asked & play.hits.keys():
        return Rerun(name, "violated", play.hits[name].detail, play.trace(name, play.hits[name]))
    if name not in kinds and name not in play.hits:
        raise ModelError(f'{title} has no property "{name}". Is it the right spec?')
    if play.violation:
        hit = play.hits.get(name)
        detail = f"with the saved draws, {play.violation}"
        return Rerun(name, "violated", detail, play.trace(name, hit) if hit else None)
    unused = Counter(script.decisions) - Counter(play.recorder.decisions)
    # No run shows that a claim can be recovered, nor that it is never true.
    if not (kinds[name].is_safety or asked) or play.hindrance or play.failed_claims or unused:
        return Rerun(name, "inconclusive", reason)
    return Rerun(name, "pass", f"with the saved draws, {play.events:,} events break nothing")
