"""What became of saved counterexamples when they were run again."""

from collections import Counter
from collections.abc import Iterable
from textwrap import indent
from typing import Any, Literal, NamedTuple, TypeAlias

from attrs import frozen

from verides.checking.chances import Lenient
from verides.checking.evidence import Script
from verides.checking.properties import Kind, contract_kind, examined, properties_of
from verides.checking.replaying import NotReproduced, lead_in, reproduce
from verides.checking.runs import Play
from verides.checking.trace import Trace
from verides.kernel.errors import ModelError
from verides.kernel.model import Model

Outcome: TypeAlias = Literal["violated", "inconclusive", "pass"]
_WORST_FIRST: dict[Outcome, str] = {
    "violated": "Violated: the fault is there.",
    "inconclusive": "Inconclusive: the model no longer follows the saved run. Check it afresh.",
    "pass": "Pass: nothing is violated in what was saved. Only `check` speaks for other runs.",
}


class Rerun(NamedTuple):
    name: str
    verdict: Outcome
    detail: str
    trace: Trace | None = None
    """If the run still shows the property."""

    def __str__(self) -> str:
        title = "is shown again" if self.trace else "is not shown"
        return f'"{self.name}" {title}:\n{indent(str(self.trace or self.detail), "    ")}'


@frozen
class Replay:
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

    def __str__(self) -> str:
        return "\n\n".join([self.title, *map(str, self.runs), _WORST_FIRST[self.verdict]])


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
