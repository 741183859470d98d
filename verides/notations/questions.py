"""Claims that come with a request to check, and not with the model: typed, or in a formula file."""

from __future__ import annotations

import ast
import enum
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from attrs import evolve

from verides.authoring.functions import placed
from verides.checking.properties import examined, properties_of
from verides.checking.saving import Question
from verides.flow.chart import Chart
from verides.flow.resources import Pool, Stock, Variable
from verides.flow.steps import Batch, WaitUntil
from verides.flow.walking import everything
from verides.kernel.contracts import Collection
from verides.kernel.model import Model, amended
from verides.kernel.records import field_names
from verides.nets import PetriNet, net_of
from verides.nets.formulas import Formula
from verides.nets.game import Game
from verides.notations import pnml
from verides.notations.expressions import ExpressionError, Term, Vocabulary, known, parse, varying
from verides.notations.expressions.terms import NO_FIGURES, vet_claim
from verides.notations.markings import marking_names
from verides.notations.pnml import elements, properties, reading
from verides.notations.spec import Spec, SpecError
from verides.notations.toml.flows.scenes import Scene

Expressions: TypeAlias = str | Iterable[str] | Mapping[str, str]
"""Expressions, each of which is its own name unless it is given one."""
Claims: TypeAlias = dict[str, dict[str, Callable[[Any], Any]]]
_MOST_LISTED = 24


def questions(
    spec: Spec, invariants: Expressions, sometimes: Expressions, file: str | os.PathLike[str] | None
) -> list[Question]:
    """In the form in which they are saved with a counterexample."""
    asked = []
    if file is not None:
        for formula in pnml.read_formulas(Path(file), _net(spec)):
            text = properties.formula_text(formula)
            asked.append(Question(formula.name, "formula", text, formula.place))
    taken = {name for name, *_ in (*asked, *properties_of(examined(spec.model)))}
    for kind, typed in (("invariant", invariants), ("sometimes", sometimes)):
        for name, text in _named(typed):
            while name in taken:
                name = f"{kind} {name}"
            taken.add(name)
            asked.append(Question(name, kind, text, f"--{kind}"))
    return asked


def _named(typed: Expressions) -> Iterable[tuple[str, str]]:
    texts = [typed] if isinstance(typed, str) or not isinstance(typed, Iterable) else typed
    named = texts if isinstance(texts, Mapping) else {text: text for text in texts}
    for name, text in named.items():
        if not (isinstance(name, str) and isinstance(text, str)):
            raise SpecError(f'a claim is given here as text, such as "busy <= 2", not {text!r}')
    return [(" ".join(name.split()), text) for name, text in named.items()]


def _net(spec: Spec) -> PetriNet:
    if (net := net_of(spec.model)) is None:
        raise SpecError(
            f"a file of formulas is about a Petri net, which {spec.name} is not. Use --invariant"
        )
    return net


def asking(spec: Spec, asked: Sequence[Question]) -> Model[Any]:
    """The spec's model with these claims too. None of them changes what it does."""
    model, net = spec.model, net_of(spec.model)
    if not asked:
        return model
    chart = model.origin if isinstance(model.origin, Chart) and model.is_as_made else None
    names = _of_net(net) if net else _of_flow(chart) if chart else _of_state(model)
    parameters = {name: known(v) for name, v in spec.parameters.items() if name.isidentifier()}
    names = names.over(parameters, {})
    claims: Claims = {"always": {}, "sometimes": {}}
    for question in asked:
        if question.kind == "formula":
            formula = _formula(question, _net(spec))
            claims[formula.kind][question.name] = formula.claim()
        else:
            kind = "always" if question.kind == "invariant" else "sometimes"
            first = None if net or chart else model.initial
            claims[kind][question.name] = _claim(question, names, first, in_flow=bool(chart))
    if net:
        return _net_asking(model, net, claims, any(q.kind == "formula" for q in asked))
    if chart:
        joined = {kind: {**chart.claims.get(kind, {}), **claims[kind]} for kind in claims}
        return evolve(chart, claims={**chart.claims, **joined}).lowered()
    return _with(model, claims)


def _joined(owner: Any, claims: Claims) -> dict[str, Any]:
    return {kind: {**getattr(owner, kind), **more} for kind, more in claims.items()}


def _with(model: Model[Any], claims: Claims) -> Model[Any]:
    return amended(model, **_joined(model, claims))


def _net_asking(model: Model[Any], net: PetriNet, claims: Claims, has_formulas: bool) -> Model[Any]:
    if model.origin is not net or not model.is_as_made:
        read = Game(net).reading
        seen = {kind: {n: read(n, f) for n, f in each.items()} for kind, each in claims.items()}
        return _with(model, seen)
    if has_formulas:  # Such a file says itself whether deadlock is in question.
        at_end = {name: claim for name, claim in net.at_end.items() if name != reading.FINAL}
        net = evolve(net, may_deadlock=True, at_end=at_end)
    asked: PetriNet = evolve(net, **_joined(net, claims))
    return asked.lowered()


def _formula(question: Question, net: PetriNet) -> Formula:
    root = elements.parsed(question.text.encode(errors="replace"), question.name)
    return evolve(properties.formulas_in(root, net)[0], place=question.place)


def _claim(question: Question, names: Vocabulary, first: Any, *, in_flow: bool) -> Any:
    """`first` is a state on which to try it, if it reads the state itself."""
    try:
        term = parse(question.text, names)
        if term.may_be_random or any(isinstance(each, NO_FIGURES) for each in term.examples):
            raise ExpressionError("this is not a condition")
        vet_claim("a claim", term.value if term.is_constant else None)
        _vet_comparisons(question.text, names)
        if first is not None:
            _try(term, first)
    except ExpressionError as error:
        mend = _known_names(names) if str(error).startswith("nothing is named") else ""
        problem = str(error).partition(" If it is text")[0]
        raise SpecError(f'in the {question.kind} "{question.text}": {problem}{mend}') from None
    evaluate = term.evaluate
    claim = (lambda world: evaluate((None, world))) if in_flow else (lambda s: evaluate(s))
    return placed(claim, question.place)


def _try(term: Term, state: Any) -> None:
    try:
        term.evaluate(state)
    except TypeError as error:
        raise ExpressionError(f"{error}. For the length of a queue, write len(...)") from None
    except (ArithmeticError, LookupError, ValueError):
        return  # The check reports it, as it would in any other state.


def _vet_comparisons(text: str, names: Vocabulary) -> None:
    """`mode != 'broken'` would be proved of an enum for no better reason than its type."""

    def sort(node: ast.expr) -> type | None:
        term = names.values.get(ast.unparse(node))
        value = term.examples[0] if term and term.examples else getattr(node, "value", None)
        if value is None or isinstance(value, ast.AST):
            return None
        sorts = (str, Real, enum.Enum, object)
        return next(each for each in sorts if isinstance(value, each))

    for node in ast.walk(ast.parse(" ".join(text.split()), mode="eval")):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            sides = node.left, node.comparators[0]
            if len(sorts := set(map(sort, sides))) == 2 and None not in sorts:
                mend = "Write a member as CLASS.NAME" if enum.Enum in sorts else ""
                mend = mend or "For the length of a queue, write len(...)" * (object in sorts)
                left, right = map(ast.unparse, sides)
                raise ExpressionError(f"`{left}` and `{right}` are never equal. {mend}".strip())


def _known_names(names: Vocabulary) -> str:
    listed = [name for name in names.values if not name.startswith("world.")]
    listed.sort(key=lambda name: names.values[name].is_constant)
    calls = [f"{name}(...)" for name in names.lookups]
    shown = [*listed[:_MOST_LISTED], *["..."] * (len(listed) > _MOST_LISTED), *calls]
    has_odd_ids = "tokens" in names.lookups and not all(
        n.replace(".", "_").isidentifier() for n in listed
    )
    quoting = " Write any other id as tokens('an id')." * has_odd_ids
    return f" There are: {', '.join(shown) or 'none'}.{quoting}"


def _of_net(net: PetriNet) -> Vocabulary:
    kinds = (net.places, net.transitions, net.activities)
    places, transitions, activities = ([node.name for node in each] for each in kinds)
    return marking_names(places, transitions, activities)


def _of_flow(chart: Chart) -> Vocabulary:
    pools, stocks, variables = (
        [thing.name for thing in chart.shared if isinstance(thing, kind)]
        for kind in (Pool, Stock, Variable)
    )
    lines = (step for step in everything(chart.sources) if isinstance(step, WaitUntil | Batch))
    queues = [*pools, *stocks, *(step.name for step in lines if step.name)]
    things = {"pool": pools, "stock": stocks, "queue": queues}
    return Scene(Vocabulary(), variables, things, has_clock=False).names()


def _of_state(model: Model[Any]) -> Vocabulary:
    """Its fields, and the present value of whatever it averages over time."""
    own = (each for each in model.plan.averages if each.scope is model.plan.root)
    levels = {each.name: _level(each.function, each.member) for each in own}
    fields = dict(_fields("state", lambda s: s, model.initial))
    return Vocabulary(levels | fields)


def _level(function: Callable[..., float], member: tuple[int, ...]) -> Term:
    return varying(lambda s: function(s, *member))


def _fields(name: str, read: Callable[[Any], Any], value: Any) -> Iterator[tuple[str, Term]]:
    """The state itself, and every field of every record in it, by its path."""
    yield name, varying(read, *[value] * (not isinstance(value, tuple | dict)))
    if isinstance(value, enum.Enum):
        kind = type(value)
        yield from ((f"{kind.__name__}.{n}", known(each)) for n, each in kind.__members__.items())
    elif not isinstance(value, Collection):
        for each in field_names(type(value)) or ():
            path = each if name == "state" else f"{name}.{each}"
            yield from _fields(path, _field(read, each), getattr(value, each))


def _field(read: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    return lambda s: getattr(read(s), name)
