"""What routines stand on: the frame, memory, and the ways back to Python.

The frame is an array of words that belongs to one run, so runs on other threads share nothing.
A word is reached either always by its slot (`get`, `put`) or always by its address (`load`,
`store`): LLVM is told that the two never meet.
"""
# mypy: disable-error-code="empty-body"

from collections.abc import Callable
from itertools import count, islice

from verides.compiler import primitive
from verides.native.linker import assembly, inline, intrinsic, local

WORD = 8
MIXER = 0x9E3779B97F4A7C15 - 2**64
"""For hashing: 2**64 over the golden ratio, as a signed word."""

# The frame's first slots.
HOST, THREAD, LANDING, STATUS, REQUEST, FIRST, SECOND, THIRD = range(8)
ANSWER, FUEL, ARENA, ARENA_END, MACHINE_SLOTS = range(8, 13)

# Why native code was left.
RETURNED, BROKEN, OVERFLOW, UNMODELLED, RAISED = range(5)

# What Python can be asked for. Higher numbers are an engine's own.
POLL, ALLOCATE, RELEASE, GROW_ARENA, GROW_POOL, COMPUTE, DIVIDE, LINK, MACHINE_REQUESTS = range(9)

FULL_TANK = 2**20
"""How many turns of a loop may pass before Python gets to see to signals."""

# A pool of blocks of one size is two slots. A free block's first word points to the next.
FREE, BLOCK_SIZE = range(2)

_SLOT = "{out}.p = getelementptr inbounds i64, ptr %frame, i64 {0}\n"
_FIELD = "{out}.a = inttoptr i64 {0} to ptr\n{out}.p = getelementptr i64, ptr {out}.a, i64 {1}\n"


@intrinsic(_SLOT + "{out} = load i64, ptr {out}.p, {frame}")
def get(slot: int) -> int: ...


@intrinsic(_SLOT + "store i64 {1}, ptr {out}.p, {frame}")
def put(slot: int, word: int) -> None: ...


@intrinsic(_SLOT + "{out} = load double, ptr {out}.p, {frame}")
def get_float(slot: int) -> float: ...


@intrinsic(_SLOT + "store double {1}, ptr {out}.p, {frame}")
def put_float(slot: int, number: float) -> None: ...


@intrinsic(_SLOT + "{out} = ptrtoint ptr {out}.p to i64")
def address_at(slot: int) -> int: ...


@intrinsic(_FIELD + "{out} = load i64, ptr {out}.p, {memory}")
def load(address: int, field: int) -> int: ...


@intrinsic(_FIELD + "store i64 {2}, ptr {out}.p, {memory}")
def store(address: int, field: int, word: int) -> None: ...


@intrinsic(_FIELD + "{out} = load double, ptr {out}.p, {memory}")
def load_float(address: int, field: int) -> float: ...


@intrinsic(_FIELD + "store double {2}, ptr {out}.p, {memory}")
def store_float(address: int, field: int, number: float) -> None: ...


@intrinsic(_FIELD + "call void @llvm.prefetch.p0(ptr {out}.p, i32 0, i32 3, i32 1)")
def prefetch(address: int, field: int) -> None: ...


@intrinsic(
    "{out}.to = inttoptr i64 {0} to ptr\n{out}.from = inttoptr i64 {1} to ptr\n"
    "call void @llvm.memmove.p0.p0.i64(ptr {out}.to, ptr {out}.from, i64 {2}, i1 false)"
)
def move(target: int, source: int, size: int) -> None: ...


@intrinsic("{out}.z = call i64 @llvm.ctlz.i64(i64 {0}, i1 true)\n{out} = xor i64 {out}.z, 63")
def highest_bit(word: int) -> int:
    """The position of the highest bit that is set. There must be one."""


@intrinsic("{out} = call i64 @llvm.cttz.i64(i64 {0}, i1 true)")
def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set. There must be one."""


@primitive
def rarely(condition: bool) -> bool:
    """The condition. What a branch on it leads to is laid out of the usual way."""


@primitive
def leave(status: int) -> None:
    """Go straight back to Python, dropping every call in progress."""


@primitive
def call_host() -> None:
    """Have Python answer the request in the frame. If that raises, native code is left."""


def slot_numbering() -> Callable[..., int]:
    """A function that gives the first of so many more slots, beyond the machine's own."""
    slots = count(MACHINE_SLOTS)
    return lambda words=1: min(islice(slots, words))


def _slot(name: str, slot: int) -> str:
    return f"%{name} = getelementptr i64, ptr %frame, i64 {slot}"


_THREADS = "ptr @PyEval_SaveThread()", "void @PyEval_RestoreThread(ptr)"
assembly(
    "i64 @enter(ptr %frame, ptr %function, i64 %a, i64 %b) nounwind",
    f"""
    %landing = alloca [128 x i64], align 16
    {_slot("landing.p", LANDING)}
    {_slot("thread.p", THREAD)}
    store ptr %landing, ptr %landing.p
    %thread = call ptr @PyEval_SaveThread()
    store ptr %thread, ptr %thread.p
    %jumped = call i32 @_setjmp(ptr %landing) returns_twice
    %first = icmp eq i32 %jumped, 0
    br i1 %first, label %run, label %done
    run:
    %returned = call i64 %function(ptr %frame, i64 %a, i64 %b)
    br label %done
    done:
    %result = phi i64 [%returned, %run], [0, %0]
    call void @PyEval_RestoreThread(ptr %thread)
    ret i64 %result""",
    *_THREADS,
    "i32 @_setjmp(ptr) returns_twice",
)

assembly(
    "void @leave(ptr %frame, i64 %status) cold noreturn nounwind",
    f"""
    {_slot("status.p", STATUS)}
    {_slot("landing.p", LANDING)}
    store i64 %status, ptr %status.p
    %landing = load ptr, ptr %landing.p
    call void @_longjmp(ptr %landing, i32 1)
    unreachable""",
    "void @_longjmp(ptr, i32) noreturn",
)

# Through the C API, since a callback made by ctypes would swallow KeyboardInterrupt.
assembly(
    "void @call_host(ptr %frame) cold nounwind",
    f"""
    {_slot("thread.p", THREAD)}
    {_slot("host.p", HOST)}
    %thread = load ptr, ptr %thread.p
    %host = load ptr, ptr %host.p
    call void @PyEval_RestoreThread(ptr %thread)
    %answer = call ptr @PyObject_CallNoArgs(ptr %host)
    call void @Py_DecRef(ptr %answer)
    call ptr @PyEval_SaveThread()
    %raised = icmp eq ptr %answer, null
    br i1 %raised, label %away, label %back
    back:
    ret void
    away:
    call void @leave(ptr %frame, i64 {RAISED})
    unreachable""",
    *_THREADS,
    "ptr @PyObject_CallNoArgs(ptr)",
    "void @Py_DecRef(ptr)",
)


@local
def ask(request: int, first: int, second: int) -> int:
    put(REQUEST, request)
    put(FIRST, first)
    put(SECOND, second)
    call_host()
    return get(ANSWER)


@inline
def link_routine(number: int) -> int:
    return ask(LINK, number, 0)


def add_to(slot: int, amount: int) -> int:
    total = get(slot) + amount
    put(slot, total)
    return total


@inline
def spend(work: int) -> None:
    if rarely(add_to(FUEL, -work) < 0):
        ask(POLL, 0, 0)


@inline
def turn(loop: int) -> None:
    """One turn of a loop in the model's own code, which may have no end."""
    if rarely(add_to(FUEL, -1) < 0):
        ask(POLL, loop, 0)


@inline
def take_block(pool: int) -> int:
    block = get(pool + FREE)
    if rarely(block == 0):
        block = ask(GROW_POOL, pool, 0)
    put(pool + FREE, load(block, 0))
    return block


def give_block(pool: int, block: int) -> None:
    store(block, 0, get(pool + FREE))
    put(pool + FREE, block)
