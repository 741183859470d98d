"""The random inputs of a model: which there are, where each is used, and what it looks like.

No one way finds them all. Declarations and the compiled form give those that are fixed, however
rarely they are drawn. A short run gives the streams, and what functions of the state return.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from attrs import define, field

from verides.compiler import Program, Purpose, actions
from verides.compiler.ir import Table, Var
from verides.drawing import worded
from verides.flow.timetable import Timetable
from verides.kernel import distributions
from verides.kernel.distributions import Constant, Distribution, as_distribution
from verides.kernel.events import setting
from verides.kernel.fields import ADDRESS, cut
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.kernel.records import part_at
from verides.notations import Spec
from verides.validation.portrait import curves
from verides.validation.portrait.formulas import formula_of, nodes_of
from verides.validation.portrait.parts import origin_of, settings
from verides.validation.portrait.watching import Watched

MOST_INPUTS, _MOST_NAMES, _MOST_CASES, _MOST_APART = 36, 8, 4, 3
_TIMES = frozenset(
    ("time", "duration", "gap", "service", "delay", "after", "patience", "arrival", "arrivals")
)
_LONG_NUMBER = re.compile(r"(?<![\w.'])\d+\.\d{9,}(?:e[-+]\d+)?")
_FAMILIES = frozenset(
    name
    for name, kind in vars(distributions).items()
    if isinstance(kind, type) and issubclass(kind, Distribution) and kind is not Distribution
)


class Use(NamedTuple):
    stream: str
    law: Distribution[Any] | None
    """None for a function that gives one."""
    where: str
    is_time: bool = False
    formula: str = ""


@define
class _Stream:
    laws: dict[str, Distribution[Any]] = field(factory=dict)
    uses: dict[str, None] = field(factory=dict)
    is_time: bool = False
    varies: bool = False
    formula: str = ""


def inputs(spec: Spec, run: Sequence[Watched], program: Program | None) -> dict[str, Any]:
    model = spec.model
    streams: dict[str, _Stream] = defaultdict(_Stream)
    for use in (*_declared(model), *_drawn(run), *_compiled(program)):
        _note(streams[use.stream], use)
    known = {text for stream in streams.values() for text in stream.laws}
    written = list(_written(model))
    undrawn = [
        use
        for use in written
        if (use.stream not in streams if use.law is None else _text(use.law) not in known)
    ]
    for use in written:
        if use.law is None and use.stream in streams:
            _note(streams[use.stream], use._replace(where=next(iter(streams[use.stream].uses))))
    formulas = {stream.formula for stream in streams.values()}
    undrawn = [use for use in undrawn if use.law is not None or use.formula not in formulas]
    for use in undrawn:
        _note(streams[use.stream], use)
    groups = _grouped(streams)
    sources = spec.about.sources
    notes = [
        f"The spec gives a source for `{key}`, but no input's name starts so."
        for key in sources
        if not any(_covers(key, name) for name in streams)
    ]
    if undrawn:
        names = ", ".join(dict.fromkeys(use.stream for use in undrawn[:_MOST_NAMES]))
        notes.append(f"Named as in the spec, since a short run did not show its stream: {names}.")
    if origin_of(model) is None and not _is_analysed(program):
        notes.append(
            f"The model cannot be analysed, so these are the inputs that it declares or drew in "
            f"its first {len(run) - 1:,} events. A rarer one may be missing."
        )
    entries = [_entry(spec, names, law, streams) for names, law in groups[:MOST_INPUTS]]
    omitted = sum(len(names) for names, _ in groups[MOST_INPUTS:])
    return {"inputs": entries, "inputs_omitted": omitted, "input_notes": notes}


def _is_analysed(program: Program | None) -> bool:
    return program is not None and program.purpose is Purpose.ANALYSE


def _text(law: Distribution[Any] | None) -> str:
    """Exactly as it is parameterised."""
    text = ADDRESS.sub("", repr(law))
    return re.sub(r"(?<=Truncated\()base=|(?<=Clipped\()base=|, low=-inf|, high=inf", "", text)


def _rounded(law: Distribution[Any]) -> str:
    """To eight digits, since a rate of 3 need not show as a mean of sixteen threes."""
    return _LONG_NUMBER.sub(lambda found: f"{float(found[0]):.8g}", _text(law))


def _note(stream: _Stream, use: Use) -> None:
    if use.law is None:
        stream.varies = True
    elif len(stream.laws) <= _MOST_CASES and use.law not in stream.laws.values():
        text = _text(use.law)  # Long lists of data are abridged, and may then read alike.
        stream.laws[text + " " * sum(t.rstrip() == text for t in stream.laws)] = use.law
    stream.uses[use.where] = None
    stream.is_time |= use.is_time
    stream.formula = stream.formula or use.formula


def _title(rule: Rule, args: tuple[Any, ...] = ()) -> str:
    names = rule.titles
    return names[0] if len(names) == 1 else rule.called(args[:1])[0]


def _declared(model: Model[Any]) -> Iterator[Use]:
    functions = {each.owner: each.value for each in settings(origin_of(model)) if _is_timing(each)}
    for rule in model.plan.rules:
        for _, source, stream in rule.draws:
            law, where = as_distribution(source), f"drawn in {_title(rule)}"
            yield Use(stream, law, where, formula="" if law is not None else worded(source))
    for rule in model.plan.timers:
        assert rule.when
        state, after = part_at(model.initial, rule.scope.path), rule.when.after
        for member in rule.when.members:
            stream, title = rule.timer_stream(member), _title(rule, member)
            function = functions.get(title) if origin_of(model) else after
            law = None
            with suppress(Exception):  # It need make sense only while its guard holds.
                law = as_distribution(setting(after, state, member))
            if law is not None:
                yield Use(stream, law, _before(title), True)
            if callable(function) and (law is not None or origin_of(model)):
                yield Use(stream, None, _before(title), True, worded(function))


def _is_timing(each: Any) -> bool:
    return each.field in ("rate", "delay") and callable(each.value)


def _drawn(run: Sequence[Watched]) -> Iterator[Use]:
    for step in run:
        delays = [each for each in step.asked if each.delayed and each.law is each.value]
        for stream, law, value, delayed in step.asked:
            if not isinstance(law, Distribution):
                continue
            # A value that was drawn first, and then handed on as a delay.
            passed = [d.delayed for d in delays if d.value is value and type(value) is float]
            if delayed := delayed or next(iter(passed), None):
                names = delayed.titles
                named = [name for name in names if stream.endswith(f".{name}")]
                yield Use(stream, law, _before((named or [_title(delayed)])[0]), True)
            else:
                where = f"in {_title(step.rule, step.args)}" if step.rule else "at the start"
                yield Use(stream, law, f"drawn {where}")


def _compiled(program: Program | None) -> Iterator[Use]:
    for event in program.events if program else ():
        instructions = list(event.fire.instructions) if event.fire else []
        made = {id(result): each for each in instructions for result in each.results}
        for each in instructions:
            action = each.action
            if isinstance(action, actions.Drew) and not action.stream.keys:
                law, where = as_distribution(action.law), f"drawn in {_title(event.rule)}"
                yield Use(action.stream.pieces[0], law, where)
            elif isinstance(action, actions.Schedule) and program:
                delay = made.get(id(each.args[0]))
                if delay and isinstance(delay.action, actions.Delay):
                    where = _before(_title(program.events[action.rule].rule))
                    yield from _delay(delay.action, delay.args, where)


def _delay(action: actions.Delay, args: Sequence[Any], where: str) -> Iterator[Use]:
    leaves = args[2 + action.stream.keys :]
    if action.stream.keys or any(isinstance(leaf, Var) for leaf in leaves):
        kind = getattr(action.layout.shape, "kind", object)
        if not action.stream.keys and issubclass(kind, Distribution):
            yield Use(action.stream.pieces[0], None, where, True)
        return
    given = action.layout.decode([x.rows if isinstance(x, Table) else x for x in leaves])
    if (law := as_distribution(given)) is not None:
        yield Use(action.stream.pieces[0], law, where, True)


def _written(model: Model[Any]) -> Iterator[Use]:
    for owner, _, name, value in settings(origin_of(model)):
        stream, where = (
            (f"{owner}.{name}", f"`{name}` of {owner}") if owner else (name, f"`{name}`")
        )
        if (law := as_distribution(value)) is not None:
            yield Use(stream, law, where, name in _TIMES)
        elif isinstance(value, Timetable) and name == "rate":
            yield Use(f"{owner}.gap", None, where, True, "the rate follows a timetable")
        elif callable(value) and (formula := formula_of(value)) and _gives_law(value, formula):
            yield Use(stream, None, where, name in _TIMES, cut(formula))


def _gives_law(function: Any, formula: str) -> bool:
    """Whether its text names a family. One that only looks a law up is known by being drawn."""
    names = (getattr(node, "attr", getattr(node, "id", "")) for node in nodes_of(function))
    return not _FAMILIES.isdisjoint([*names, *re.findall(r"(\w+)\(", formula)])


def _before(event: str) -> str:
    activity = event.removeprefix("end ")
    return f"the delay before {event}" if activity == event else f"the duration of {activity}"


def _grouped(streams: Mapping[str, _Stream]) -> list[tuple[list[str], Distribution[Any] | None]]:
    """A stream with a few laws is shown once for each, and many streams with one law just once."""
    alike: dict[tuple[str, bool, bool], list[str]] = defaultdict(list)
    for name, stream in streams.items():
        texts = list(stream.laws) or [""]
        for text in texts if len(texts) <= _MOST_CASES else texts[:1]:
            alike[text, stream.is_time, _varies(stream)].append(name)
    groups: list[tuple[list[str], Distribution[Any] | None]] = []
    for (text, _, varies), names in alike.items():
        laws = [streams[name].laws.get(text) for name in names]
        if isinstance(laws[0], Constant) and not varies:
            continue
        if len(names) > _MOST_APART and all(law == laws[0] for law in laws):
            groups.append((names, laws[0]))
        else:
            groups += [([name], law) for name, law in zip(names, laws, strict=True)]
    order = {name: position for position, name in enumerate(streams)}
    return sorted(groups, key=lambda group: order[group[0][0]])


def _varies(stream: _Stream) -> bool:
    return stream.varies or len(stream.laws) > 1


def _covers(key: str, name: str) -> bool:
    return name == key or name.startswith((f"{key}.", f"{key}[")) or name.endswith(f".{key}")


def _entry(
    spec: Spec, names: list[str], law: Distribution[Any] | None, streams: Mapping[str, _Stream]
) -> dict[str, Any]:
    stream, sources = streams[names[0]], spec.about.sources
    keys = [max((k for k in sources if _covers(k, n)), key=len, default=None) for n in names]
    source = " ".join(dict.fromkeys(sources[key] for key in keys if key is not None))
    uses = list(dict.fromkeys(use for name in names for use in streams[name].uses))
    blank = dict.fromkeys(("mean", "sd", "low", "high", "plot"))
    figures = blank if law is None else curves.figures(law)
    return {
        "name": names[0],
        "streams": names[:_MOST_NAMES],
        "count": len(names),
        "uses": uses[:_MOST_NAMES],
        "family": None if law is None else curves.family(law),
        "law": (stream.formula or "A function of the state") if law is None else _rounded(law),
        **figures,
        "unit": spec.time_unit * stream.is_time,
        "is_time": stream.is_time,
        "depends_on_state": _varies(stream),
        "note": " ".join(_remarks(stream, law, figures)),
        "source": None if None in keys else source,
    }


def _remarks(
    stream: _Stream, law: Distribution[Any] | None, figures: Mapping[str, Any]
) -> Iterator[str]:
    if _varies(stream):
        how = f": {stream.formula}" if stream.formula and law is not None else ""
        yield f"It depends on the state, the entity or the time{how}."
        yield "A short run did not draw it." if law is None else "This is one case of it."
    if isinstance(law, distributions.Sequence):
        yield "Its values are taken in order, and not at random."
        if law.then is not None:
            yield "The mean and sd are those of what follows them."
    elif law is not None and figures["mean"] is not None and figures["sd"] is None:
        yield "Its variance is not finite, so intervals that rest on it may be too narrow."
