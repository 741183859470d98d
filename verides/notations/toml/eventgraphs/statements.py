"""From the text of `do` to a vertex's changes. It is parsed against a whitelist, and never run."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from verides.authoring.mistakes import written_at
from verides.eventgraph import Add, Count, If, Observe, Pop, Push, Remove, Set, Stop, Subtract
from verides.eventgraph.changes import Change
from verides.eventgraph.formulas import Formula
from verides.files.inputs import DEEPEST_STATEMENTS, LONGEST_EXPRESSION
from verides.notations.expressions import ExpressionError
from verides.notations.expressions.parsing import DECIMALS, has_decimal_comma
from verides.notations.spec import SpecError
from verides.notations.toml.eventgraphs.formulas import Scope
from verides.notations.toml.tables import Value

_LONG_QUOTES = ('"""', "'''")
_FORMS = (
    "NAME = value, NAME += value, QUEUE.push(item), NAME = QUEUE.pop(), QUEUE.remove(item), "
    "observe(NAME, value), count(NAME), stop() and if"
)


class Statements:
    def __init__(self, value: Value) -> None:
        self.value, text = value, value.text()
        if len(text) > LONGEST_EXPRESSION:
            raise value.refusal(f"the state changes have over {LONGEST_EXPRESSION:,} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(text := textwrap.dedent(text))
        except (SyntaxError, ValueError) as error:
            reason = str(getattr(error, "msg", error)).partition(". ")[0]
            mend = "Write Q += 1 for Q++" if "++" in text or "--" in text else ""
            raise SpecError(
                f"{self.place(getattr(error, 'lineno', None) or 1)}: this is not a state change "
                f"({reason}). {mend or f'Part them by ; or by lines. There are {_FORMS}'}"
            ) from None
        except (RecursionError, MemoryError):
            raise value.refusal("the state changes are nested too deeply") from None
        self.lines = re.split("\r\n?|\n", text)
        level: list[ast.AST] = [self.tree]
        for _ in range(DEEPEST_STATEMENTS):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise value.refusal("the state changes are nested too deeply")

    def place(self, line: int) -> str:
        """Text in triple quotes has lines of its own, and drops a first line break."""
        document = self.value.document
        first = document.lines.get(self.value.address, 0)
        opening = document.rows[first - 1].rstrip()
        if not (first and any(quotes in opening for quotes in _LONG_QUOTES)):
            return self.value.place
        return f"{document.path}:{first + line - (not opening.endswith(_LONG_QUOTES))}"

    @property
    def assigned(self) -> list[str]:
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]

    def changes(self, scope: Scope, body: Sequence[ast.stmt] | None = None) -> Iterator[Change]:
        for node in self.tree.body if body is None else body:
            place = self.place(node.lineno)
            try:
                with written_at(place):
                    change = None if isinstance(node, ast.Pass) else self._change(node, scope)
            except ExpressionError as error:
                line = ast.unparse(node).partition("\n")[0]
                raise SpecError(f"{place}: in `{line}`: {error}") from None
            if change:
                yield change

    def _change(self, node: ast.stmt, scope: Scope) -> Change:
        def read(part: ast.expr) -> Formula:
            if isinstance(part, ast.Tuple) and has_decimal_comma(part, self.lines[part.lineno - 1]):
                raise ExpressionError(f"{DECIMALS}. A list takes [ ]")
            for inner in ast.walk(part):
                if isinstance(inner, ast.Attribute) and inner.attr == "pop":
                    raise ExpressionError(
                        "pop changes the queue, so first write NAME = QUEUE.pop()"
                    )
            return scope.of_text(ast.unparse(part))

        def target(part: ast.expr) -> dict[str, Any]:
            at: list[Formula] = []
            while isinstance(part, ast.Subscript):
                at.insert(0, read(part.slice))
                part = part.value
            return {"variable": name(part), "at": at}

        def name(part: ast.expr) -> str:
            if not isinstance(part, ast.Name):
                raise ExpressionError(f"`{ast.unparse(part)}` is not a name. Set one at a time")
            if part.id in scope.parameters.values:
                raise ExpressionError(
                    f"`{part.id}` is a parameter of the spec, which cannot change"
                )
            return part.id

        def measure(part: ast.expr) -> dict[str, Any]:
            if isinstance(part, ast.Subscript):
                return measure(part.value) | {"key": read(part.slice)}
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                return {"measure": part.value}
            if not all(word.isidentifier() for word in ast.unparse(part).split(".")):
                raise ExpressionError("the measure's name goes first, as in observe(wait, now - t)")
            return {"measure": ast.unparse(part)}

        match node:
            case ast.Assign([into], ast.Call(ast.Attribute(queue, "pop"), [], [])):
                parts = into.elts if isinstance(into, ast.Tuple) else [into]
                return Pop(**target(queue), into=list(map(name, parts)))
            case ast.Assign([left], right):
                return Set(**target(left), value=read(right))
            case ast.AugAssign(left, ast.Add(), right):
                return Add(**target(left), amount=read(right))
            case ast.AugAssign(left, ast.Sub(), right):
                return Subtract(**target(left), amount=read(right))
            case ast.AugAssign(left, sign, right):
                return Set(**target(left), value=read(ast.BinOp(left, sign, right)))
            case ast.If(test, then, otherwise):
                return If(read(test), self.changes(scope, then), self.changes(scope, otherwise))
            case ast.Expr(ast.Call(ast.Attribute(queue, verb), given, [])):
                match verb, list(map(read, given)):
                    case "push", [item]:
                        return Push(**target(queue), item=item)
                    case "push", [item, priority]:
                        return Push(**target(queue), item=item, priority=priority)
                    case "pop", []:
                        return Pop(**target(queue))
                    case "remove", [item]:
                        return Remove(**target(queue), item=item)
            case ast.Expr(ast.Call(ast.Name("observe"), [subject, value], [])):
                return Observe(**measure(subject), value=read(value))
            case ast.Expr(ast.Call(ast.Name("count"), [subject], [])):
                return Count(**measure(subject))
            case ast.Expr(ast.Call(ast.Name("count"), [subject, amount], [])):
                return Count(**measure(subject), amount=read(amount))
            case ast.Expr(ast.Call(ast.Name("stop"), [], [])):
                return Stop()
        raise ExpressionError(f"this is not a state change. There are {_FORMS}")
