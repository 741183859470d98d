"""Where names are looked up."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import DOUBTFUL, UNBOUND, Value

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


class Frame(NamedTuple):
    function: Any
    """The real function whose text this is. It has the globals and the outermost closure."""
    file: str | None
    """Only if it is the model's. Errors in other code are placed at the line that called it."""
    variables: Mapping[str, Hashable]
    """Each name's key in the store."""
    depth: int = 0
    """1 in the function's own body, and more in an inner function or a comprehension."""
    definition: Any = None
    """The syntax of the innermost function."""
    generators: Any = None
    """Each generator expression that this call has made, with the keys of its own variables."""
    returns: object = None
    breaks: object = None
    continues: object = None
    yields: Callable[[Value], object] | None = None

    def nested(self, names: Iterable[str]) -> Frame:
        variables = {**self.variables, **{name: object() for name in names}}
        return Frame(self.function, self.file, variables, self.depth + 1, *self[4:])


def load(ev: Evaluator, frame: Frame, name: str) -> Value:
    if name in frame.variables:
        value = ev.store.get(key := frame.variables[name], UNBOUND)
        return ev.defined(ev.held(key), name) if type(value) in DOUBTFUL else value
    function, name = frame.function, mangled(frame, name)
    if name in function.__code__.co_freevars:
        cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
        return ev.captures.read(cell, name, lambda: cell.cell_contents)
    scope, built_in = function.__globals__, function.__builtins__
    if name not in scope and name not in built_in:
        ev.captures.read(scope, (name, "is defined"), lambda: name in scope)
        ev.fail(f"NameError: `{name}` is not defined")
    return ev.captures.read(scope, name, lambda: scope[name] if name in scope else built_in[name])


def implied_by_super(ev: Evaluator, frame: Frame) -> tuple[Value, Value]:
    """The class and the object that a bare `super()` stands for."""
    if frame.depth > 1:
        raise Unsupported("super() in an inner function or a comprehension", "call it before that")
    return load(ev, frame, "__class__"), load(ev, frame, frame.function.__code__.co_varnames[0])


def store(ev: Evaluator, frame: Frame, name: str, value: Value) -> None:
    if name not in frame.variables:
        raise Unsupported(
            f"assigning to `{name}`, which outlives the event", "keep it in the state"
        )
    ev.store[frame.variables[name]] = value


def mangled(frame: Frame, name: str) -> str:
    """Within a class, Python puts the class's name before a private one."""
    if not name.startswith("__") or name.endswith("__"):
        return name
    path = frame.function.__code__.co_qualname.split(".")
    classes = [a for a, b in pairwise(path) if not a.startswith("<") and b != "<locals>"]
    owner = classes[-1].lstrip("_") if classes else ""
    return f"_{owner}{name}" if owner else name
