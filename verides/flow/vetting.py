"""What a modeller's functions read, held against what will be there."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from verides.authoring.mistakes import NotationError
from verides.flow.mentions import named_by
from verides.flow.resources import SHARED, Pool, Shared, Stock, Variable
from verides.flow.world import World
from verides.kernel.bytecode import CONSTANT_LOADS, attributes_read, instructions, is_ours
from verides.kernel.spelling import hint, synonyms

if TYPE_CHECKING:
    from verides.flow.lowering.plant import Plant

_QUESTIONS: dict[type, tuple[str, ...]] = {
    Pool: ("busy", "free", "capacity", "waiting"),
    Stock: ("level", "waiting"),
    Variable: ("[]",),
}
_ASKED = (*_QUESTIONS[Pool], "level")
_SETTABLE = ("units", "most", "room", "order", "capacity", "initial")
_OUTER = ("LOAD_GLOBAL", "LOAD_DEREF")
_USE = ("POP_JUMP", "JUMP_IF", "TO_BOOL", "UNARY_NOT", "RETURN_VALUE", "COMPARE_OP")


def _read(function: Any, parameter: int) -> Iterator[tuple[str, object]]:
    if inspect.isfunction(function) and parameter < function.__code__.co_argcount:
        yield from attributes_read(function, function.__code__.co_varnames[parameter])


def place_of_function(function: Any, otherwise: str) -> str:
    """Where the modeller wrote it, unless a reader of files made it."""
    if not inspect.isfunction(function) or is_ours(function):
        return str(getattr(function, "__place__", otherwise))
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"


def vet_timeless(function: Any, place: str, world: int = 1) -> None:
    """A standing test is asked again only when the state changes, so it cannot follow the clock."""
    for name, _ in _read(function, world):
        if name in ("now", "age"):
            raise NotationError(
                f"this function cannot read `{name}`, as it is asked only when the state changes. "
                "Use a delay, a patience, or a variable that another source sets",
                place_of_function(function, place),
            )


def may_read_state(given: Any) -> bool:
    """False if it is plain that this reads no more than the entity and the clock."""
    if not inspect.isfunction(given):
        return callable(given)
    code = given.__code__
    if code.co_argcount < 2 or (world := code.co_varnames[1]) in code.co_cellvars:
        return True
    for use, then in pairwise(instructions(code)):
        # One instruction may name two variables.
        *earlier, last = use.argval if use.opname.count("FAST") > 1 else [use.argval]
        is_clock = then.opname == "LOAD_ATTR" and then.argval in ("now", "age", "turn")
        if "FAST" in use.opname and (world in earlier or (last == world and not is_clock)):
            return True
    return False


def vet_reads(
    function: Any, kind: type | None, plant: Plant, place: str, *, in_loop: bool, world: int = 1
) -> None:
    """Refuse a misspelt attribute of the entity or the world. `kind` is None if it is not known."""
    for problem in _problems(function, kind, plant, in_loop, world):
        raise NotationError(problem, place_of_function(function, place))


def _unread(function: Any) -> Iterator[str]:
    """`if variable` and `variable == 2` are good Python, and would never change their answer."""
    if not inspect.isfunction(function):
        return
    named, code = named_by(function), list(instructions(function.__code__))
    for load, then, last in zip(code, code[1:], [*code[2:], code[-1]], strict=False):
        thing = named.get(load.argval) if load.opname in _OUTER else None
        is_compared = then.opname.startswith(CONSTANT_LOADS) and last.opname == "COMPARE_OP"
        is_used = then.opname.startswith(_USE) and "NONE" not in then.opname
        if isinstance(thing, Variable) and (is_compared or is_used):
            yield f"`{load.argval}` is the variable itself. Its value is world[{load.argval}]"
        elif isinstance(thing, Stock) and is_compared:
            yield f"`{load.argval}` is the stock itself. Its level is world.level({load.argval})"


def _stale(function: Any, plant: Plant) -> Iterator[str]:
    """A pool or a stock is a description. It knows neither the run nor what is set by address."""
    if not inspect.isfunction(function):
        return
    named = named_by(function)
    for load, then in pairwise(instructions(function.__code__)):
        thing = named.get(load.argval) if load.opname in _OUTER else None
        if isinstance(thing, SHARED) and then.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            name, read, questions = load.argval, then.argval, _QUESTIONS[type(thing)]
            asked = next(each for each in (read, *synonyms(read), *questions) if each in questions)
            mend = f"world[{name}]" if asked == "[]" else f"world.{asked}({name})"
            if not hasattr(thing, read) or read == "level":
                yield f"`{name}.{read}` does not follow the run: ask as in {mend}"
            elif read in _SETTABLE and _differs(thing, read, plant):
                yield (
                    f"`{name}.{read}` is the value that was written, and not the one that is set "
                    "now. Make that a parameter of `model`, and use it in both places"
                )


def _differs(thing: Shared, setting: str, plant: Plant) -> bool:
    current = plant.shared.get(thing.name, thing)
    return bool(getattr(current, setting, None) != getattr(thing, setting))


def _misasked(function: Any, world: int) -> Iterator[str]:
    """Such as `world.level(pool)`."""
    if not inspect.isfunction(function) or world >= function.__code__.co_argcount:
        return
    own, named = function.__code__.co_varnames[world], named_by(function)
    code = list(instructions(function.__code__))
    for start, first, second, third in zip(code, code[1:], code[2:], code[3:], strict=False):
        if start.argval != own or not start.opname.startswith(("LOAD_FAST", "LOAD_DEREF")):
            continue
        is_compared = second.opname.startswith(CONSTANT_LOADS) and third.opname == "COMPARE_OP"
        if (is_compared or second.opname.startswith(_USE)) and _is_question(first):
            yield f"say what is asked about, as in {own}.{first.argval}(...)"
        if second.opname == "BINARY_SUBSCR" or second.argrepr == "[]":
            question, load = "[]", first
        elif first.opname in ("LOAD_METHOD", "LOAD_ATTR") and third.opname.endswith("CALL"):
            question, load = first.argval, second
        else:
            continue
        thing = named.get(load.argval) if load.opname in _OUTER else None
        fitting = _QUESTIONS.get(type(thing))
        if fitting and question not in fitting and any(question in q for q in _QUESTIONS.values()):
            asked = "[{}]" if fitting[0] == "[]" else f".{fitting[0]}({{}})"
            kind = type(thing).__name__.lower()
            yield f"`{load.argval}` is a {kind}: ask as in world{asked.format(load.argval)}"


def _is_question(load: dis.Instruction) -> bool:
    return load.opname == "LOAD_ATTR" and load.argval in _ASKED


def _problems(
    function: Any, kind: type | None, plant: Plant, in_loop: bool, world: int
) -> Iterator[str]:
    yield from _unread(function)
    yield from _stale(function, plant)
    yield from _misasked(function, world)
    for name, _ in _read(function, 0) if kind else ():
        if kind is type(None):
            yield f"there is no entity yet to have `{name}`. Use assign(...) as the first step"
        elif kind and name not in (known := [*dir(kind), *inspect.signature(kind).parameters]):
            yield f"the entity has no attribute `{name}`.{hint(name, known)}"
    pools = dict.fromkeys(("busy", "free", "capacity"), plant.pools)
    tables: dict[str, Any] = {**pools, "waiting": plant.queues, "level": plant.levels}
    tables["__getitem__"] = plant.variables
    for name, argument in _read(function, world):
        if name not in vars(World):
            yield f"the world has no `{name}`.{hint(name, vars(World))}"
        elif name == "turn" and not in_loop:
            yield "`turn` is known only within repeat or route"
        elif isinstance(argument, str) and argument not in tables.get(name, [argument]):
            yield f"there is no `{argument}` to ask for here.{hint(argument, tables[name])}"
