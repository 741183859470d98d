"""What an audit found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import frozen

from verides.auditing.cells import fields, spelt
from verides.display import Blocks, Displayed, Heading, Section, Table, Text, Verdict, first
from verides.display.words import counted
from verides.experiments.plain import plain, violation_json
from verides.kernel.fields import cut
from verides.kernel.violation import Violation

FORMAT_VERSION = 1


class Quoted(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    time: float
    text: str


class Finding(NamedTuple):
    row: Quoted | None
    """None if the initial state is at fault."""
    contract: str
    detail: str
    state: Any
    """The model's, before the row."""
    recent: tuple[Quoted, ...]
    violation: Violation | None
    """The kernel's own account, where the contract is one of the model's."""


@frozen(repr=False)
class Audit(Displayed):
    title: str
    log: str
    verdict: str
    """`kept`, `broken` or `undecided`."""
    rows: int
    """How many were found to fit."""
    finding: Finding | None
    doubt: str | None
    """If the verdict is `undecided`, what the log would have to say."""
    checked: Sequence[str]
    unchecked: Sequence[str]

    @property
    def kept(self) -> bool:
        return self.verdict == "kept"

    def _gist(self) -> str:
        row = self.finding and self.finding.row
        return f"{self.verdict} at row {row.number}" if row else f"{self.verdict}: {self.rows} rows"

    def blocks(self, full: bool = False) -> Blocks:
        yield Heading(f"{self.log} against {self.title}")
        if (finding := self.finding) is None:
            yield Section("Checked", first((Text(x, True) for x in self.checked), "check", full))
            yield Section("Not checked", [Text(x, True) for x in self.unchecked])
            yield Verdict("pass", f"{counted(self.rows, 'row')} kept every contract.")
            return
        short = str if full else cut
        rows = [*finding.recent, *filter(None, [finding.row])]
        yield Table(("row", "text"), [(str(row.number), short(row.text)) for row in rows], [0])
        state = [(name, short(spelt(value))) for name, value in fields(finding.state).items()]
        yield Section("The model's state before it", [Table((), first(state, "field", full))])
        where = f"row {finding.row.number}" if finding.row else "the initial state"
        if self.doubt:
            if finding.detail and finding.violation is None:
                yield Text(f"On the runs that were followed, {finding.detail}.")
            yield Verdict("undecided", f"the model cannot be followed to {where}: {self.doubt}.")
        else:
            yield Verdict("violated", f'{where} breaks "{finding.contract}": {finding.detail}.')

    def to_json(self) -> dict[str, Any]:
        data = {"version": FORMAT_VERSION, "verdict": self.verdict, "rows": self.rows}
        data |= {"checked": list(self.checked), "unchecked": list(self.unchecked)}
        if (finding := self.finding) is None:
            return data
        number, time, text = finding.row or (None, None, None)
        data |= {"row": number, "time": time, "text": text, "state": plain(finding.state)}
        data["recent"] = plain(finding.recent)
        if self.doubt:
            return data | {"reason": self.doubt}
        data |= {"contract": finding.contract, "detail": finding.detail}
        return data | (
            {"violation": violation_json(finding.violation)} if finding.violation else {}
        )
