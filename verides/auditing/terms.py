"""What a log's rows say, in a model's terms: its events or, for a flow, what entities do."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from verides.acd.cycles import Cycles
from verides.auditing.cells import fields
from verides.auditing.logs import HEADERS, Log, Row
from verides.authoring.mistakes import NotationError
from verides.experiments.tracing import END, START
from verides.flow.chart import Chart
from verides.flow.lowering import lower
from verides.flow.lowering.points import names_of
from verides.flow.story import Happening
from verides.flow.walking import everything
from verides.kernel import clock
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.kernel.spelling import hint
from verides.nets.net import net_of
from verides.notations.kendall.lowering import as_flow
from verides.notations.kendall.queue import Queue
from verides.tabular.rows import name_of
from verides.tabular.values import TRUTH

_WORDS = {
    "arrives": "arrive arrived arrival enter enters entered",
    "queues": "queue queued wait waits wait_begins request requests requested asks",
    "starts": "start started begin begins seize seizes seized",
    "ends": "end ended finish finishes finished complete completed done release releases released",
    "gives up": "give_up gave_up renege reneges reneged abandon abandons abandoned",
    "balks": "balk balked",
    "is lost": "lost rejected",
    "is interrupted": "interrupted preempted",
    "resumes": "resume resumed",
    "is copied": "copied",
    "leaves": "leave left depart departs departed departure exit exits",
}
_MEANT = {each: word for word, more in _WORDS.items() for each in (name_of(word), *more.split())}
_MOST_WORDS = max(each.count("_") for each in _MEANT) + 1
_OF_ENTITIES = re.compile(r"\.(done|go|renege|arrive|grant|preempt|evict)(#\d+)?$")


class Statement(NamedTuple):
    """One row, understood."""

    row: Row
    ticks: int
    word: str
    at: str
    entity: str | None
    call: str
    """The event with its arguments, if the row gives them in brackets."""


def chart_of(model: Model[Any]) -> Chart | None:
    if isinstance(model.origin, Queue) and model.is_as_made:
        model = as_flow(model.origin)
    return model.origin if isinstance(model.origin, Chart) and model.is_as_made else None


def tells_itself(rule: Rule) -> bool:
    """Whether, in a flow's log, an event has a row under its own name, as a failure has."""
    return bool(rule.scope.path) or not _OF_ENTITIES.search(rule.name)


class Terms:
    def __init__(self, model: Model[Any], log: Log) -> None:
        self.log, chart = log, chart_of(model)
        titles = [name_of(source.title) for source in chart.sources] if chart else []
        self.entity = log.find("entity", *titles, *(f"{t}_id" for t in titles)) if chart else None
        self.is_flow = self.entity is not None
        self.model = lower(chart, narrated=True) if chart and self.is_flow else model
        self.at = log.find("at") if self.is_flow else None
        rules = self.model.plan.rules
        self.rules: dict[str, tuple[Rule, int | None]] = {}
        """By the name that people use, with the member of a family that it stands for."""
        for rule in rules:
            if rule.names:
                self.rules |= {title: (rule, member) for member, title in enumerate(rule.titles)}
            elif not self.is_flow or tells_itself(rule):
                self.rules[rule.name] = rule, None
        self.named = [not self.is_flow or tells_itself(rule) for rule in rules]
        self.parameters = [[name_of(name) for name in rule.parameters] for rule in rules]
        self.loosely_keyed: set[int] = set()
        """The rules that have been scheduled with a first argument that is no plain int."""
        self.places = _places(chart) if chart and self.is_flow else {}
        self._renamed = {name_of(name): meant for name, meant in log.reading.events.items()}
        self.meaning = lru_cache(maxsize=4096)(self._meaning)
        self.recorded: set[tuple[str, str]] = set()
        """The kinds of row that the log has, as (word, place). Each must then always be there."""
        self.is_complete = "all" in log.reading.recorded or "before_window" in log.names
        self.recorded.update(self._option(name) for name in log.reading.recorded if name != "all")
        self.outside = {self._option(name)[0] for name in log.reading.outside}
        self._columns()
        types = model.origin.entities if isinstance(model.origin, Cycles) else ()
        self.serial = "number" if types else None
        self.ids: list[str] = []
        """The columns that may say whose activity a row starts or ends."""
        if (net := net_of(model)) and net.activities:
            titles = [name_of(name) + end for name in types for end in ("", "_id")]
            self.ids = [*HEADERS["entity"], *titles]

    def who(self, row: Row) -> str | None:
        return self.given(row, *self.ids) or None

    def _columns(self) -> None:
        log = self.log
        self.columns = {name: at for at, name in enumerate(log.names) if at not in log.used}
        inputs = {name for names in self.parameters for name in names}
        inputs |= {name_of(draw[0]) for rule in self.model.plan.rules for draw in rule.draws}
        self.views: dict[str, int] = {}
        """The columns that hold the other tool's view of a field."""
        for path in fields(self.model.initial):
            if path in log.headers and log.headers.index(path) not in log.used:
                at: int | None = log.headers.index(path)
            else:
                at = self.columns.get(name_of(path))
            at = self.columns.get(name_of(f"state.{path}"), None if name_of(path) in inputs else at)
            if at is not None and at not in self.views.values():
                self.views[path] = at
        self.columns = {n: at for n, at in self.columns.items() if at not in self.views.values()}
        self.calendar = None if self.is_flow else self.columns.get("calendar")
        for at in (*self.views.values(), *(self.columns[n] for n in inputs & self.columns.keys())):
            log.vet_single(at)
        log.used.update(at for at in (*self.views.values(), self.calendar) if at is not None)

    def _option(self, name: str) -> tuple[str, str]:
        if (meant := self.meaning(name, "")) is None:
            raise NotationError(self._unknown(name), "the options")
        return meant[:2]

    def _meaning(self, text: str, at: str) -> tuple[str, str, str] | None:
        text = self._renamed.get(name_of(text), text)
        if text in ("", START, END) or text in self.rules:
            return text, "", ""
        if "(" in text and (name := text.partition("(")[0].strip()) in self.rules:
            return name, "", name + text[text.index("(") :]
        if len(alike := [name for name in self.rules if name_of(name) == name_of(text)]) == 1:
            return alike[0], "", ""
        if not self.is_flow or (at and name_of(at) not in self.places):
            return None
        words = name_of(text).split("_")
        for cut in range(min(len(words), _MOST_WORDS), 0, -1):
            for word, rest in ((words[:cut], words[cut:]), (words[-cut:], words[:-cut])):
                place = "_".join(rest) or name_of(at)
                if (meant := _MEANT.get("_".join(word))) and place in ("", *self.places):
                    # People's logs often name the pool on every row.
                    is_loose = meant in ("arrives", "leaves") and self.places.get(place) == "pool"
                    return meant, "" if is_loose else place, ""
        return None

    def _unknown(self, text: str, at: str = "") -> str:
        text = text[:100]
        if at and name_of(at) not in self.places:
            return f"the flow has no place `{at[:100]}`.{hint(at[:100], self.places)}"
        known = [*(_WORDS if self.is_flow else ()), *self.rules]
        mend = hint(text, known) or f" It has {', '.join(known[:12])}."
        if chart_of(self.model) and not self.is_flow:
            mend += " For rows about entities, name their column with --column entity=HEADER."
        return (
            f"the model has no event `{text}`.{mend} Say what it means with "
            f"--event '{text}=NAME', or skip its rows with --event '{text}='"
        )

    def statement(self, row: Row) -> Statement:
        log = self.log
        text, at = log.word(row, log.event), log.word(row, self.at)
        if not text:
            raise NotationError(
                "this row names no event. Name it, or delete the row", log.place(row)
            )
        if (meant := self.meaning(text, at)) is None:
            raise NotationError(self._unknown(text, at), log.place(row))
        if "before_window" in self.columns and TRUTH.get(self.given(row, "before_window").lower()):
            problem = "this log opens in mid-run, and an audit starts from the initial state"
            raise NotationError(problem, log.place(row))
        entity = log.word(row, self.entity) or None
        if entity is None and meant[0] == "arrives" and self.is_flow:
            raise NotationError("this arrival names no entity", log.place(row))
        ticks = clock.instant_ticks(row.time, self.model.plan.per_unit, log.place(row))
        return Statement(row, ticks, meant[0], meant[1], entity, meant[2])

    def learn(self, statements: Iterable[Statement]) -> None:
        self.recorded.update((each.word, each.at) for each in statements)
        self.is_complete |= (START, "") in self.recorded

    def shows(self, told: Happening) -> bool:
        """Whether the log has rows of this kind."""
        return (
            self.is_complete
            or (told.word, told.at) in self.recorded
            or (not told.aside and (told.word, "") in self.recorded)
        )

    def given(self, row: Row, *names: str) -> str:
        """The cell in the first of these columns that has one."""
        for name in names:
            if (at := self.columns.get(name)) is not None and (cell := self.log.cell(row, at)):
                self.log.used.add(at)
                return cell
        return ""

    def drawn(self, row: Row, stream: str, parameter: str, turn: int) -> str:
        """What a row says was drawn. A `draws` column holds lists by stream, as JSON."""
        if listed := self.given(row, "draws"):
            try:
                return str(json.loads(listed)[stream][turn])
            except LookupError:
                pass
            except (ValueError, TypeError, RecursionError):
                problem = '`draws` holds JSON such as {"size": [3, 1]}'
                raise NotationError(problem, self.log.place(row)) from None
        return "" if turn else self.given(row, key(stream), key(parameter))


key = lru_cache(maxsize=4096)(name_of)


def _places(chart: Chart) -> dict[str, str]:
    things = list(everything((*chart.sources, *chart.shared)))
    steps = [*names_of(things).values(), *(source.title for source in chart.sources)]
    steps += [f"{thing.name}.door" for thing in chart.shared]
    return dict.fromkeys(map(name_of, steps), "step") | {
        name_of(thing.name): "pool" for thing in chart.shared
    }
