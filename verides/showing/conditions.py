"""When a block of a compiled function is reached, in the model's own words.

A condition is a set of alternatives, each a set of tests. Paths that break a contract are ignored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import TypeAlias

from verides.compiler.actions import Compute
from verides.compiler.ir import BOOL, Block, Branch, Function, Jump, Operand, Return, Table, Var
from verides.drawing import worded

Test: TypeAlias = tuple[str | Var, bool]
"""What is asked, as text if it can be put in words, and the answer."""
Condition: TypeAlias = frozenset[frozenset[Test]]
ALWAYS: Condition = frozenset([frozenset()])
NEVER: Condition = frozenset()
_MOST_ALTERNATIVES, _DEEPEST, _LONGEST_CHAIN = 8, 4, 40
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "floordiv": "//", "mod": "%"}
_COMPARISONS = {"eq": ("==", "!="), "lt": ("<", ">="), "le": ("<=", ">")}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def _opaque() -> Condition:
    """A condition that is too intricate to follow."""
    return frozenset([frozenset([(Var(BOOL), True)])])


def either(conditions: Iterable[Condition]) -> Condition:
    ways = {way for condition in conditions for way in condition}
    while len(ways) <= 2 * _MOST_ALTERNATIVES:
        ways = {way for way in ways if not any(other < way for other in ways)}
        # Beside `a and b`, `a and not b and c` says no more than `a and c`.
        shorter = {
            way - {(what, not answer)}
            for other, way in permutations(ways, 2)
            if len(other - way) == 1
            for what, answer in other - way
            if (what, not answer) in way
        }
        if not shorter:
            break
        ways |= shorter
    return frozenset(ways) if len(ways) <= _MOST_ALTERNATIVES else _opaque()


def both(first: Condition, second: Condition) -> Condition:
    ways = (a | b for a in first for b in second)
    return either([frozenset(w for w in ways if not any((t, not yes) in w for t, yes in w))])


class Reachability:
    def __init__(self, function: Function, names: Mapping[Var, str]) -> None:
        self.names = names
        self.made = {var: each for each in function.instructions for var in each.results}
        self.order = {block: number for number, block in enumerate(function.blocks)}
        self.sources: dict[Block, list[Block]] = defaultdict(list)
        for block in function.blocks:
            for successor in block.successors:
                self.sources[successor].append(block)
        self.homes = {var: block for block in function.blocks for var in block.parameters}
        self.texts: dict[str, tuple[str, str]] = {}
        self._truths: dict[tuple[Var, bool], Condition] = {}
        self._depth = 0
        self.reached: dict[Block, Condition] = {}
        self._after = self._unavoidable(function.blocks)
        self._follow(function.blocks)

    def _unavoidable(self, blocks: tuple[Block, ...]) -> dict[Block, int]:
        """The blocks, as bits, on every way from each to the return. -1 if there is no way."""
        after, is_settled = dict.fromkeys(blocks, -1), False
        while not is_settled:
            is_settled = True
            for block in reversed(blocks):
                common = 0 if isinstance(block.ending, Return) else -1
                for successor in block.successors:
                    common &= after[successor]
                common |= 1 << self.order[block]
                is_settled &= common == after[block]
                after[block] = common
        return after

    def _follow(self, blocks: tuple[Block, ...]) -> None:
        before: dict[Block, int] = {}
        for number, block in enumerate(blocks):
            sources, common = [s for s in self.sources[block] if self.order[s] < number], -1
            for source in sources:
                common &= before[source]
            before[block] = (common if sources else 0) | 1 << number
            dominator = blocks[common.bit_length() - 1] if sources else None
            if dominator is None:
                self.reached[block] = ALWAYS
            elif self._after[dominator] >> number & 1:
                self.reached[block] = self.reached[dominator]
            elif isinstance(fork := dominator.ending, Branch) and sources == [dominator]:
                taken = self._truth(fork.condition, block is fork.then)
                self.reached[block] = both(self.reached[dominator], taken)
            else:
                self.reached[block] = either(self.reached[source] for source in sources)

    def given(self, operand: Operand) -> list[tuple[Operand, Condition]] | None:
        """What a block's parameter can be, and when. None for anything else, and in a loop."""
        home = self.homes.get(operand) if isinstance(operand, Var) else None
        if home is None or any(self.order[s] >= self.order[home] for s in self.sources[home]):
            return None
        place = next(at for at, var in enumerate(home.parameters) if var is operand)
        jumps = [(source.ending, self.reached[source]) for source in self.sources[home]]
        return [(jump.args[place], when) for jump, when in jumps if isinstance(jump, Jump)]

    def possible(self, operand: Operand, where: Condition) -> list[Operand]:
        """What a value can be, where this holds."""
        if (cases := self.given(operand)) is None:
            return [operand]
        return [value for value, when in cases if both(when, where)]

    def _truth(self, operand: Operand, wanted: bool) -> Condition:
        if not isinstance(operand, Var):
            return ALWAYS if bool(operand) == wanted else NEVER
        if (operand, wanted) not in self._truths:
            self._depth += 1
            is_deep = self._depth > _LONGEST_CHAIN
            found = _opaque() if is_deep else self._worked_out(operand, wanted)
            self._truths[operand, wanted], self._depth = found, self._depth - 1
        return self._truths[operand, wanted]

    def _worked_out(self, var: Var, wanted: bool) -> Condition:
        if (cases := self.given(var)) is not None:
            return either(both(when, self._truth(value, wanted)) for value, when in cases)
        name, args = self._computed(var)
        if name == "not":
            return self._truth(args[0], not wanted)
        if name in ("and", "or"):
            left, right = (self._truth(arg, wanted) for arg in args)
            return both(left, right) if (name == "and") == wanted else either([left, right])
        if name == "eq" and (cases := self._constants(args[0])) and not isinstance(args[1], Var):
            return either(when for value, when in cases if (value == args[1]) == wanted)
        texts = self._test(var)
        if texts:
            self.texts[texts[0]] = texts
        return frozenset([frozenset([(texts[0] if texts else var, wanted)])])

    def _computed(self, var: Var) -> tuple[str, tuple[Operand, ...]]:
        made = self.made.get(var)
        if made and isinstance(made.action, Compute):
            return made.action.name, made.args
        return "", ()

    def _constants(self, value: Operand, depth: int = 0) -> list[tuple[Operand, Condition]] | None:
        """The cases of a value that is one of a few constants, as the tag of a union is."""
        if not isinstance(value, Var):
            return [(value, ALWAYS)]
        name, args = self._computed(value)
        cases = self.given(value)
        if name == "select":
            cases = [(args[1], self._truth(args[0], True)), (args[2], self._truth(args[0], False))]
        found = []
        for inner, when in cases or ():
            if depth > _DEEPEST or (deeper := self._constants(inner, depth + 1)) is None:
                return None
            found += [(constant, both(when, also)) for constant, also in deeper]
        return found or None

    def _test(self, var: Var) -> tuple[str, str] | None:
        """In words, and denied."""
        name, args = self._computed(var)
        if name not in _COMPARISONS:
            return (text, f"not {text}") if (text := self.term(var)) else None
        left, right = map(self.term, args)
        if not (left and right):
            return None
        yes, no = _COMPARISONS[name]
        if not isinstance(args[0], Var):
            left, right, yes, no = right, left, _MIRRORED[yes], _MIRRORED[no]
        if left.startswith("len(") and " " not in left and (right, yes) == ("0", ">"):
            no = "=="
        return f"{left} {yes} {right}", f"{left} {no} {right}"

    def term(self, operand: Operand, depth: int = 0) -> str | None:
        if not isinstance(operand, Var):
            return None if isinstance(operand, Table) else worded(operand)
        name, args = self._computed(operand)
        if operand in self.names or depth > _DEEPEST:
            return self.names.get(operand)
        if name == "float":
            return self.term(args[0], depth)
        parts = [self.term(arg, depth + 1) for arg in args]
        if None in parts:
            return None
        if name in _SIGNS:
            text = f"{parts[0]} {_SIGNS[name]} {parts[1]}"
            return f"({text})" if depth else text
        return f"len({parts[0]})" if name == "length" else None

    def spelt(self, condition: Condition) -> str:
        """With `…` for what cannot be put in words."""

        def way(tests: frozenset[Test]) -> str:
            said = sorted(self.texts[t][not yes] for t, yes in tests if isinstance(t, str))
            return " and ".join(said + ["…"] * (len(said) < len(tests)))

        return " or ".join(sorted(set(map(way, condition)), key=lambda text: (text == "…", text)))
