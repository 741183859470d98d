"""IR as text, for people to read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from verides.compiler.actions import Action, Compute, Delay, Drew, Invoke, Law, Require
from verides.compiler.ir import Branch, Function, Jump, Operand, Return, Table, Var
from verides.compiler.program import Program


def program_listing(program: Program) -> str:
    names = {
        var: f"`{leaf.name}`"
        for var, leaf in zip(program.leaves, program.state.leaves, strict=True)
    }
    return "\n\n".join(listing(function, names) for function in program.functions)


def listing(function: Function, state: Mapping[Var, str] | None = None) -> str:
    local: dict[Var, str] = {}
    labels = {block: f"b{number}" for number, block in enumerate(function.blocks)}

    def text(operand: Operand) -> str:
        if isinstance(operand, Var):
            return (state or {}).get(operand) or local.setdefault(operand, f"%{len(local)}")
        return f"<{len(operand.rows)} rows>" if isinstance(operand, Table) else repr(operand)

    def texts(operands: Iterable[Operand]) -> str:
        return ", ".join(map(text, operands))

    lines = [f"{function.name}({texts(function.parameters)})"]
    for block in function.blocks:
        lines.append(f"  {labels[block]}({texts(block.parameters)}):")
        for instruction in block.instructions:
            call = f"{_title(instruction.action)} {texts(instruction.args)}"
            lines.append(f"    {texts(instruction.results)} = {call}".replace("     = ", "    "))
        match block.ending:
            case Jump(target, args):
                lines.append(f"    jump {labels[target]}({texts(args)})")
            case Branch(condition, then, otherwise):
                lines.append(f"    if {text(condition)} {labels[then]} else {labels[otherwise]}")
            case Return(args):
                lines.append(f"    return {texts(args)}")
    return "\n".join(lines)


def _title(action: Action) -> str:
    if isinstance(action, Compute):
        return action.name
    if isinstance(action, Require):
        return f"Require({action.contract}: {action.reason})"
    if isinstance(action, Invoke):
        return f"Invoke({action.function.name})"
    if isinstance(action, Delay | Law | Drew):
        return f"{type(action).__name__}({action.stream})"
    return repr(action)
