"""Distributions as a chain needs them: delays as phases, and draws as lists of chances."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from verides.chains.refusals import NoChain
from verides.compiler import Program, actions
from verides.compiler.actions import Compute, operation
from verides.compiler.ir import INT, Function, Instruction, Operand
from verides.compiler.layout import Layout
from verides.compiler.shapes import Atom, Product, atom
from verides.kernel import distributions as laws

_PHASE_TYPE = (laws.Exponential, laws.Erlang, laws.Gamma, laws.Hyperexponential)
_NEGLIGIBLE_TAIL = 1e-17
_MOST_VALUES = 4096


def known_law(delay: actions.Delay) -> Any:
    shape = delay.layout.shape
    return shape.value if isinstance(shape, Atom) else None


def kind_of(delay: actions.Delay) -> type:
    shape = delay.layout.shape
    return shape.kind if isinstance(shape, Product) else type(known_law(delay))


def complaint(delay: actions.Delay) -> str:
    law, kind = known_law(delay), kind_of(delay)
    what = f"{law}" if law else kind.__name__ if issubclass(kind, laws.Distribution) else "fixed"
    return f"{title(delay)} is {what}, which is not made of exponential phases"


def wildcard(name: actions.Name) -> str:
    """With `*` for each key."""
    return "*".join(name.pieces).replace("**", "*")


def title(delay: actions.Delay) -> str:
    return f"the delay `{wildcard(delay.stream)}`"


def vet(program: Program) -> None:
    """Refuse a distribution that is plainly of no use, before any machine code is made."""
    for function in program.functions:
        for each in function.instructions:
            law = isinstance(each.action, actions.Delay) and known_law(each.action)
            if law and type(law) not in _PHASE_TYPE and law.high > 0 and law.low < math.inf:
                raise NoChain(complaint(each.action))  # type: ignore[arg-type]


def parameters(each: Instruction) -> Mapping[str, Operand]:
    """Those of a phase-type delay, by names such as `rate` and `means[1]`. Any other has none."""
    delay = each.action
    assert isinstance(delay, actions.Delay)
    if kind_of(delay) not in _PHASE_TYPE:
        return {}
    if (law := known_law(delay)) is None:
        names = (leaf.name for leaf in delay.layout.leaves)
        return dict(zip(names, each.args[2 + delay.stream.keys :], strict=True))
    if isinstance(law, laws.Hyperexponential):
        pairs = (("chances", law.chances), ("means", law.means))
        return {f"{name}[{at}]": x for name, listed in pairs for at, x in enumerate(listed)}
    return {n: getattr(law, n) for n in ("k", "rate", "shape", "scale") if hasattr(law, n)}


@lru_cache(maxsize=64)
def chances_from(law: Any) -> tuple[int, tuple[float, ...]] | None:
    """The least value of a distribution of whole numbers, and the chance of each from there."""
    if not (isinstance(law, laws.Distribution) and law.whole and math.isfinite(law.low)):
        return None
    least, most = int(law.low), law.high
    if most == math.inf:
        most = law._invert(_NEGLIGIBLE_TAIL, True, law.low, law.high)
    if most - least >= _MOST_VALUES:
        return None
    if law.outcomes is None:
        return least, tuple(law._mass(value, value) for value in range(least, int(most) + 1))
    chances = [0.0] * (int(most) - least + 1)
    for value, chance in law.outcomes:
        if chance > 0:
            chances[value - least] += chance
    return least, tuple(chances)


def prepare(program: Program) -> None:
    """Change the program's functions so that more of their values can be known."""
    vet(program)
    for event in program.events:
        if event.fire:
            _join_draws_to_delays(event.fire)
            for each in event.fire.instructions:
                now = event.fire.parameters[0]
                if operation(each) == "sub" and each.args[0] is each.args[1] is now:
                    each.action, each.args = Compute("add"), (0.0, 0.0)
                elif (
                    isinstance(each.action, actions.Sample)
                    and each.results[0].type is INT
                    and (listed := chances_from(each.action.law))
                ):
                    each.args = (float(listed[0]), float(listed[0] + len(listed[1]) - 1))


def _join_draws_to_delays(function: Function) -> None:
    """A time that is drawn and then used once as a delay is a delay with that distribution."""
    has_loop = function.has_loop
    drawn = {
        each.results[0]: (each.action.law, block)
        for block in function.blocks
        for each in block.instructions
        if isinstance(each.action, actions.Sample) and type(each.action.law) in _PHASE_TYPE
    }
    uses = Counter(e.args[0] for e in function.instructions if isinstance(e.action, actions.Delay))
    for block in function.blocks:
        for each in block.instructions:
            if isinstance(each.action, actions.Delay) and each.args[0] in drawn:
                (law, home), stream = drawn[each.args[0]], each.action.stream
                is_plain = each.args[0] is each.args[1] and uses[each.args[0]] == 1
                if is_plain and (home is block or not has_loop):
                    each.action = actions.Delay(stream, Layout(atom(law)))
                    each.args = (0.0, math.inf, *each.args[2 : 2 + stream.keys])
