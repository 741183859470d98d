"""Random functions, full of aliasing, loops and mixed types, do what Python does."""

import itertools
import random
import re
import textwrap

import pytest

from tests.campaigns import one_in
from tests.compiler.twin import assert_agrees
from tests.generated import load
from verides.compiler import Unsupported

TEMPLATE = """
from typing import NamedTuple
from attrs import evolve, frozen

@frozen
class R:
    n: int
    v: object = None

class P(NamedTuple):
    x: int
    y: object

TABLE = {0: 1, 1: None, 2: 2.5, 3: (1, 2)}

def function(t, i):
    j, k, u, v, w, r, a, b, d, z = 1, 0, t[:2], None, (), R(0), list(t), [i], {}, set()
    fuel = calls = 0

    def counted(x):
        nonlocal calls
        calls += 1
        return x

    def summary():
        return j, k, u, v, w, r, tuple(a), tuple(b), tuple(d.items()), tuple(sorted(z)), calls

    <step>
    <step>
    <step>
    return summary()
"""
# For each symbol: phrases that end the expansion, then those that nest. A bar starts a new line.
GRAMMAR = {
    "index": ("i; j; k; 0; 1; -1", "i; j; k; 2"),
    "int": (
        "i; j; k; 1; r.n",
        """(<int> + <int>); (<int> * <index> % 3); len(<items>); (<int> if <test> else <int>);
        counted(<int>); sum(<int> for k in <items>); d.get(<index>, 0); max(<items>, default=0);
        (a.pop() if a else 0); next((k for k in <items> if <test>), 0)""",
    ),
    "test": (
        "i > 0; j < 2; k % 2; v is None; a; v; isinstance(v, R); a is b",
        """<int> < <int>; (<test> and <test>); (<test> or not <test>); <int> in <items>;
        <int> in z; <int> in d; <any> == <any>; <any> in w; any(<test> for k in <items>)""",
    ),
    "items": ("t; u; a; b; range(i)", "t; a; b; <tuple>"),
    "tuple": (
        "t; u; (); (i, j); tuple(a)",
        """<tuple>[<index>:]; <tuple>[:<index>]; (*<items>, <int>)[-7:]; (<tuple> or <tuple>);
        tuple(<int> for k in <items> if <test>); tuple(sorted(<items>));
        tuple(p - q for p, q in zip(<items>, <items>))""",
    ),
    "any": (
        "v; None; i; 0.5; True; 's'; r.v",
        """R(<int>, None); R(j, 0.5); P(<index>, u); <tuple>; TABLE.get(<index>); (<any> or <any>);
        (<any> if <test> else <any>); (w[<index> % len(w)] if w else None)""",
    ),
    "change": (
        "a = b; a, b = b, a; a.reverse(); b.sort(); j = i; k += 1",
        """j = <int> % 5 - 1; u = <tuple>; v = <any>; w = (*w, <any>)[-6:]; w = w[<index>:];
        if len(a) < 7: a.append(<int>); if len(b) < 7: b.insert(j, <int>); a = list(<items>);
        if a: a[<index> % len(a)] += <int>; b = a if <test> else b; r = evolve(r, n=<int>);
        d[<index>] = <int>; d.pop(<index>, None); z.add(<int>); z = z ^ set(<items>)""",
    ),
    "exit": ("pass", "pass; if <test>: break; if <test>: continue; if <test>: return summary()"),
    "step": (
        "<change>",
        """<change>; if <test>:|    <step>|else:|    <step>|    <change>;
        for k in <items>:|    <step>|    <exit>|    <change>|else:|    <change>;
        while fuel < 5 and <test>:|    fuel += 1|    <exit>|    <step>;
        match v:|    case R(n, None):|        j = n|    case int() if <test>:|        <step>""",
    ),
}


def expanded(text, chance, depth):
    def phrase(match):
        choices = GRAMMAR[match["symbol"]][depth > 0]
        chosen = chance.choice(choices.split(";")).strip().replace("|", "\n")
        return textwrap.indent(expanded(chosen, chance, depth - 1), match["indent"] or "")

    return re.sub(r"(?P<indent>^ +)?<(?P<symbol>[a-z]+)>", phrase, text, flags=re.MULTILINE)


@pytest.mark.parametrize("seed", one_in(2, range(20)))
def test_agrees_with_python(seed):
    chance = random.Random(seed)
    function = load(expanded(TEMPLATE, chance, depth=4)).function
    tuples = chance.choice([[(3, 1, 2), (0, 0, 1)], [(), (1,), (3, 1, 2), (2, 2, 5, 0, 1, 2)]])
    try:
        assert_agrees(function, list(itertools.product(tuples, range(-1, 4))))
    except Unsupported as refusal:
        assert "two names" in str(refusal)
