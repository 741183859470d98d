"""One function of LLVM, written as text.

Every function takes the frame first: the words that belong to one run (see `runtime.machine`).
"""

from __future__ import annotations

import itertools
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from verides.compiler.ir import BOOL, FLOAT, INT, Rows, Type

I1, I64, F64, VOID = "i1", "i64", "double", "void"
_SCALARS = {BOOL: I1, INT: I64, FLOAT: F64}
INLINE, OUTLINE = "alwaysinline", "noinline"

IN_FRAME, IN_MEMORY, LIKELY, UNLIKELY = "!tbaa !3", "!tbaa !4", "!prof !5", "!prof !6"
METADATA = """
!0 = !{!"words"}
!1 = !{!"frame", !0}
!2 = !{!"memory", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"branch_weights", i32 2000, i32 1}
!6 = !{!"branch_weights", i32 1, i32 2000}
"""

INTRINSICS: dict[str, str] = {}
"""Primitives that are a few instructions, by name. See `linker.intrinsic`."""


class Value(NamedTuple):
    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


def literal(number: bool | int | float) -> Value:
    if isinstance(number, float):
        return Value(F64, "0x" + struct.pack(">d", number).hex())
    return Value(I1 if isinstance(number, bool) else I64, str(int(number)))


def words_of(kind: Type) -> tuple[str, ...]:
    """`Rows` take three: a buffer, the address of the first row in it, and a length."""
    return (I64, I64, I64) if isinstance(kind, Rows) else (_SCALARS[kind],)


def result_of(types: Sequence[str]) -> str:
    return VOID if not types else types[0] if len(types) == 1 else f"{{{', '.join(types)}}}"


class Code:
    def __init__(self, name: str, parameters: Sequence[str] = (), result: str = VOID) -> None:
        self.name, self.result = name, result
        self.parameters = [Value(kind, f"%p{place}") for place, kind in enumerate(parameters)]
        self.calls: Counter[str] = Counter()
        """The names of what it calls, in order, and from how many places."""
        self.label = "entry"
        self.lines = ["entry:"]
        self._serial = itertools.count()
        self._exits: dict[int, str] = {}

    def fresh(self) -> str:
        return f"v{next(self._serial)}"

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def value(self, kind: str, instruction: str) -> Value:
        name = f"%{self.fresh()}"
        self.lines.append(f"{name} = {instruction}")
        return Value(kind, name)

    def binary(self, operation: str, a: Value, b: Value | int) -> Value:
        kind = I1 if operation.startswith(("icmp", "fcmp")) else a.type
        return self.value(kind, f"{operation} {a}, {_operand(b).text}")

    def cast(self, operation: str, value: Value, kind: str) -> Value:
        return self.value(kind, f"{operation} {value} to {kind}")

    def select(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return self.value(then.type, f"select {condition}, {then}, {otherwise}")

    def call(self, name: str, *args: Value | int, result: str = VOID) -> Value:
        operands = [_operand(arg) for arg in args]
        if name in INTRINSICS:
            out = f"%{self.fresh()}"
            self.do(INTRINSICS[name].format(*(operand.text for operand in operands), out=out))
            return Value(result, out)
        self.calls[name] += 1
        text = f"call {result} @{name}({', '.join(['ptr %frame', *map(str, operands)])})"
        if result != VOID:
            return self.value(result, text)
        self.do(text)
        return Value(VOID, "")

    def run(self, routine: Any, *args: Value | int, result: str = VOID) -> Value:
        """Call a routine or a primitive of the runtime."""
        return self.call(routine.__name__, *args, result=result)

    def parts(self, pair: Value, types: Sequence[str]) -> list[Value]:
        return [self.value(kind, f"extractvalue {pair}, {at}") for at, kind in enumerate(types)]

    # A word holds a float as its bits, and a bool as 0 or 1.

    def to_word(self, value: Value) -> Value:
        if value.type == I64:
            return value
        return self.cast("zext" if value.type == I1 else "bitcast", value, I64)

    def from_word(self, word: Value, kind: str) -> Value:
        return word if kind == I64 else self.cast("trunc" if kind == I1 else "bitcast", word, kind)

    def get(self, slot: int, kind: str = I64) -> Value:
        if kind == F64:
            return self.call("get_float", slot, result=F64)
        return self.from_word(self.call("get", slot, result=I64), kind)

    def put(self, slot: int, value: Value) -> None:
        if value.type == F64:
            self.call("put_float", slot, value)
        else:
            self.call("put", slot, self.to_word(value))

    def load(self, address: Value, field: int, kind: str = I64) -> Value:
        if kind == F64:
            return self.call("load_float", address, field, result=F64)
        return self.from_word(self.call("load", address, field, result=I64), kind)

    def store(self, address: Value, field: int, value: Value) -> None:
        if value.type == F64:
            self.call("store_float", address, field, value)
        else:
            self.call("store", address, field, self.to_word(value))

    # Control.

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def require(self, condition: Value, status: int) -> None:
        """Go on if the condition holds, and otherwise leave native code with this status."""
        onward, away = self.fresh(), self._exits.setdefault(status, f"exit{status}")
        self.calls["leave"] = 1
        self.do(f"br {condition}, label %{onward}, label %{away}, {LIKELY}")
        self.start(onward)

    @contextmanager
    def unless(self, usual: Value) -> Iterator[None]:
        """A rare path, which ends by returning."""
        onward, rare = self.fresh(), self.fresh()
        self.do(f"br {usual}, label %{onward}, label %{rare}, {LIKELY}")
        self.start(rare)
        yield
        self.start(onward)

    @contextmanager
    def provided(self, condition: Value, is_rare: bool = False) -> Iterator[None]:
        then, onward = self.fresh(), self.fresh()
        odds = f", {UNLIKELY}" if is_rare else ""
        self.do(f"br {condition}, label %{then}, label %{onward}{odds}")
        self.start(then)
        yield
        self.do(f"br label %{onward}")
        self.start(onward)

    def cases(self, selector: Value, numbers: Sequence[int]) -> Iterator[int]:
        """Each case in turn, for the caller to fill. The selector is one of the numbers."""
        name = self.fresh()
        arms = " ".join(f"i64 {number}, label %{name}.{number}" for number in numbers)
        self.do(f"switch {selector}, label %{name}.none [{arms}]")
        self.start(f"{name}.none")
        self.do("unreachable")
        for number in numbers:
            self.start(f"{name}.{number}")
            yield number
            self.do(f"br label %{name}")
        self.start(name)

    def finish(self, *values: Value) -> None:
        if len(values) < 2:
            self.do(f"ret {values[0] if values else VOID}")
            return
        whole = Value(self.result, "poison")
        for place, value in enumerate(values):
            whole = self.value(self.result, f"insertvalue {whole}, {value}, {place}")
        self.do(f"ret {whole}")

    @property
    def arguments(self) -> str:
        return ", ".join(["ptr %frame", *map(str, self.parameters)])

    @property
    def signature(self) -> str:
        # LLVM would copy two words as one vector, which stalls if they were just stored apart.
        return f"{self.result} @{self.name}({self.arguments}) nounwind noimplicitfloat"

    def definition(self, placement: str | None = None) -> str:
        """The function as INLINE or OUTLINE within its module or, by default, for export."""
        head = f"internal {self.signature} {placement}" if placement else self.signature
        exits = [
            f"{label}:\ncall void @leave(ptr %frame, i64 {status})\nunreachable"
            for status, label in self._exits.items()
        ]
        return "\n".join([f"define {head} {{", *self.lines, *exits, "}"])


def _operand(operand: Value | int) -> Value:
    return operand if isinstance(operand, Value) else literal(operand)
