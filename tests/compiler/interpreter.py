"""Runs IR by the definitions in `operations`, and checks its form on the way."""

from verides.compiler.actions import Compute, Require
from verides.compiler.ir import Branch, Jump, Return, Table, Var, type_of
from verides.compiler.operations import OPERATIONS


class Failed(Exception):
    def __init__(self, requirement):
        super().__init__(requirement)
        self.contract = requirement.contract


class Unknown(Exception):
    """The IR does not say what happens."""


def constant(operand):
    if isinstance(operand, Table):
        return tuple(tuple(map(constant, row)) for row in operand.rows)
    return operand


def interpret(function, values, act=None):
    """`values` gives each parameter and each leaf. `act` does whatever is not pure."""
    values = dict(values)

    def read(operands):
        return [values[o] if isinstance(o, Var) else constant(o) for o in operands]

    def write(variables, results):
        for variable, result in zip(variables, results, strict=True):
            assert type(result) is getattr(variable.type, "value", tuple), (variable, result)
            values[variable] = result

    block = function.blocks[0]
    while True:
        for instruction in block.instructions:
            action, args = instruction.action, read(instruction.args)
            if isinstance(action, Require):
                if not args[0]:
                    raise Failed(action)
            elif isinstance(action, Compute):
                if action.name == "if_known" and not args[0]:
                    raise Unknown
                if action.name in ("get", "set", "delete", "insert"):
                    assert 0 <= args[1] < len(args[0]) + (action.name == "insert")
                result = OPERATIONS[action.name](*args)
                write(instruction.results, result if action.name == "get" else [result])
            else:
                write(instruction.results, act(action, args) or ())
        match block.ending:
            case Jump(target, args):
                write(target.parameters, read(args))
                block = target
            case Branch(condition, then, otherwise):
                block = then if read([condition])[0] else otherwise
            case Return(args):
                return read(args)
            case _:
                raise AssertionError("an unreachable block was reached")


def assert_well_formed(function, leaves):
    """Each use is dominated by its assignment, and each jump fits its target."""
    available = {function.blocks[0]: {*leaves, *function.parameters}}
    for position, block in enumerate(function.blocks):
        known = available[block] | set(block.parameters)
        for instruction in block.instructions:
            assert all(arg in known for arg in instruction.args if isinstance(arg, Var))
            known.update(instruction.results)
        assert all(arg in known for arg in block.operands if isinstance(arg, Var))
        for successor in block.successors:
            given = [type_of(arg) for arg in getattr(block.ending, "args", ())]
            assert given == [parameter.type for parameter in successor.parameters]
            if isinstance(block.ending, Branch):
                assert successor not in available
            if function.blocks.index(successor) > position:
                available[successor] = available.get(successor, known) & known
            else:
                assert available[successor] <= known
