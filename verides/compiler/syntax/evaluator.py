"""The evaluator: runs Python's syntax on symbolic values, and emits what cannot be folded.

This class is the hub. Each kind of syntax or value has a module of its own.
"""

from __future__ import annotations

import ast
import inspect
import sys
import types
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from verides.compiler.actions import Exit
from verides.compiler.errors import DeadEnd, TooLarge, Unsupported, advice_for
from verides.compiler.flow.flattening import shape_of, stored
from verides.compiler.flow.paths import Paths, Style
from verides.compiler.flow.symbolic import (
    UNBOUND,
    Compound,
    OneOf,
    Ref,
    Routine,
    Stored,
    Unusable,
    Value,
    compound,
    is_known,
    kind_of,
)
from verides.compiler.ir import Operand
from verides.compiler.shapes import Atom, Product, Shape, Tags, within
from verides.compiler.syntax import calls, statements
from verides.compiler.syntax.captures import Captures
from verides.compiler.syntax.frames import Frame
from verides.compiler.syntax.source import Definition
from verides.compiler.values import comparisons, constants, iterating, objects, sequences
from verides.compiler.values.intrinsics import Intrinsic
from verides.compiler.values.whitelist import INTRINSICS
from verides.kernel.contracts import Breach
from verides.kernel.errors import LimitError
from verides.kernel.places import Place

MOST_STEPS = 3_000_000
_PYTHON_FRAMES = 12_000
"""Each call that is inlined takes some thirty of the compiler's own."""
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.WrapperDescriptorType)
_HOPELESS = (type(None), bool, int, float)


class Evaluator(Paths):
    def __init__(self, style: Style, tags: Tags, captures: Captures, contract: str | Exit) -> None:
        super().__init__(style, tags, contract)
        self.captures = captures
        self.active: list[object] = []
        """The functions being inlined, outermost first."""
        self.opened: dict[int, Shape] = {}
        """The shapes of the stored records whose fields were read, by id."""
        self._steps = 0
        self._tables: dict[int, tuple[Value, Stored]] = {}

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Around a whole function: whatever stops the compiler becomes a placed refusal."""
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _PYTHON_FRAMES))
        try:
            yield
        except DeadEnd:
            pass
        except Unsupported as error:
            raise self.placed(error) from error.__cause__
        except RecursionError:
            raise Unsupported("calls nested this deeply", "use a loop", self.place) from None
        except Exception as error:
            raise Unsupported(f"this code ({error!r})", "", self.place) from error
        finally:
            sys.setrecursionlimit(limit)

    def reach(self, frame: Frame, node: ast.stmt | ast.expr) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise TooLarge("this much code in one function", "use a loop over a vd.Array")
        if (file := frame.file) and (file, node.lineno) != self.place:
            self.place = Place(file, node.lineno)

    # The modules reach one another through these.

    def call(self, function: Value, /, *args: Value, **named: Value) -> Value:
        if not isinstance(function, OneOf):
            return calls.call(self, function, args, named)
        if method := constants.shared_method(self, function):
            return self.call(*method, *args, **named)
        return self.cases(function, lambda known: calls.call(self, known, args, named))

    def intrinsic(self, function: Value, args: tuple[Value, ...]) -> Intrinsic | None:
        return INTRINSICS.get(function) if isinstance(function, _NAMED) else None

    def define(self, frame: Frame, node: Definition) -> Routine:
        return calls.define(self, frame, node)

    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None:
        statements.assign(self, frame, target, value)

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Compound) and owner.leaves is not None and owner.shape:
            self.opened[id(owner.shape)] = owner.shape
        return objects.attribute(self, owner, name)

    def truth(self, value: Value) -> Any:
        return comparisons.truth(self, value)

    # Values.

    def tuple_of(self, *items: Value) -> Value:
        return compound(tuple, items)

    def spread(self, iterable: Value) -> tuple[Value, ...]:
        return sequences.fixed(iterating.collected(self, iterable), "a sequence")

    def table(self, items: tuple[Value, ...]) -> Stored:
        if id(items) not in self._tables:
            self._tables[id(items)] = items, stored(self, items)
        return self._tables[id(items)][1]

    def allocate(self, kind: type, content: Value) -> Ref:
        ref = Ref(kind)
        self.store[ref] = content
        return ref

    def held(self, key: Hashable) -> Value:
        if key not in self.store:
            raise Unsupported("a value that is used after the loop or call that made it")
        value = self.store[key]
        if isinstance(value, Unusable):
            raise value.error
        return value

    def defined(self, value: Value, name: str) -> Value:
        """The value of a variable or a field, on the paths where it has one."""
        if value is UNBOUND or (isinstance(value, OneOf) and _may_be_unbound(value)):
            unbound = comparisons.identical(self, value, UNBOUND)
            self.require(self.compute("not", unbound), f"`{name}` has no value yet")
            return self.narrowed(value)
        return value

    def bind(
        self, signature: inspect.Signature, args: tuple[Value, ...], named: Mapping[str, Value]
    ) -> dict[str, Value]:
        try:
            return signature.bind(*args, **named).arguments
        except TypeError as error:
            self.fail(f"TypeError: {error}")

    def run(self, function: Callable[..., Any], /, *args: Value, **named: Value) -> Value:
        """Call a pure function now. If it raises, so will the model on this path."""
        for at, value in enumerate(args):
            if isinstance(value, OneOf):
                return self.cases(value, partial(self._run_with, function, args, named, at))
        for value in (*args, *named.values()):
            if not self.captures.is_inert(value):
                which = f"a {type(value).__name__}" if is_known(value) else "a value that varies"
                raise Unsupported(f"{getattr(function, '__name__', 'this')}(...) of {which}")
        try:
            return function(*args, **named)
        except LimitError as error:
            self.fail(str(error), Exit.LIMIT)
        except Breach as error:
            self.fail(error.detail, error.contract)
        except Exception as error:
            self.fail(f"{type(error).__name__}: {error}", error=type(error))

    def _run_with(
        self, function: Any, args: tuple[Value, ...], named: dict[str, Value], at: int, arg: Value
    ) -> Value:
        return self.run(function, *args[:at], arg, *args[at + 1 :], **named)

    @contextmanager
    def changing_nothing(self, what: str, instead: str) -> Iterator[None]:
        """Refuse code that assigns to a variable from before it, or changes such a list."""
        before = {**self.store}
        yield
        if any(self.store.get(key, old) is not old for key, old in before.items()):
            raise Unsupported(what, instead)

    # Declining.

    def reject(self, what: str, *operands: Value) -> NoReturn:
        """An operation that does not apply: an error in the model, if Python surely agrees."""
        kinds = [kind_of(operand) for operand in operands]
        names = " and ".join(kind.__name__ for kind in kinds)
        if all(kind in _HOPELESS for kind in kinds):
            self.fail(f"TypeError: {what}: {names}")
        raise Unsupported(f"{what}: {names}", advice_for(*kinds))

    def give_up_unless(self, condition: Operand, reason: str) -> None:
        self.require(condition, reason, Exit.UNMODELLED)

    def need_hashable(self, value: Value) -> None:
        if isinstance(value, Ref):
            raise Unsupported(f"a {value.kind.__name__} as a key", "use a tuple")
        for shape in within(shape_of(self, value)):
            kind = shape.kind if isinstance(shape, Product) else type(getattr(shape, "value", 0))
            if isinstance(shape, Product | Atom) and not issubclass(kind, Hashable):
                raise Unsupported(f"a {kind.__name__} as a key", "use a tuple")


def _may_be_unbound(value: OneOf) -> bool:
    return any(variant is UNBOUND for variant in value.variants.values())
