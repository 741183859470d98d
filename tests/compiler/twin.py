"""Holds a compiled function against Python's own answer."""

import itertools

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.compiler.interpreter import Failed, Unknown, assert_well_formed, interpret
from verides.compiler import Purpose, compile_model
from verides.compiler.actions import Exit


@frozen
class Boxed:
    value: object


@frozen
class Call:
    a: object = None
    b: object = None
    c: object = None
    result: object = None


def model_of(function, args):
    size = len(args)

    def event(s, now):
        return evolve(s, result=Boxed(function(*(s.a, s.b, s.c)[:size]))), []

    return vd.Model(initial=Call(*args), events=[event], start=[vd.schedule(event)])


def compiled(function, examples, purpose=Purpose.RUN):
    model = model_of(function, examples[0])
    snapshots = [evolve(vd.start(model), state=Call(*args)) for args in examples]
    program = compile_model(model, purpose, snapshots=snapshots)
    for each in program.functions:
        assert_well_formed(each, program.leaves)
    return program


def answer(program, args):
    (event,), leaves = program.events, program.state.encode(Call(*args))
    values = {**dict(zip(program.leaves, leaves, strict=True)), event.fire.parameters[0]: 0.0}
    for place, value in zip(event.writes, interpret(event.fire, values), strict=True):
        leaves[place] = value
    return program.state.decode(leaves).result.value


def assert_agrees(function, examples, may_give_up=False):
    """The same value of the same type, or an error in both. Some example must succeed."""
    for purpose in Purpose:
        program, successes = compiled(function, examples, purpose), 0
        for args in examples:
            try:
                expected = repr(function(*args))
            except Exception:
                expected = "an error"
            try:
                found = repr(answer(program, args))
                successes += 1
            except (Failed, Unknown) as failure:
                gave_up = isinstance(failure, Unknown) or failure.contract is Exit.UNMODELLED
                assert may_give_up or not gave_up, (purpose, args, failure)
                found = expected if gave_up else "an error"
            assert found == expected, (purpose, args)
        assert successes


class Cases:
    """A decorator that lists a function, to be tried on every combination of some values."""

    def __init__(self):
        self.all = []

    def __call__(self, *columns, may_give_up=False):
        def register(function):
            examples = list(itertools.product(*columns))
            name = f"{function.__name__}-{function.__code__.co_firstlineno}"
            self.all.append(pytest.param(function, examples, may_give_up, id=name))
            return function

        return register
