"""Random programs that copy, edit and store sequences, to find a buffer that is wrongly reused."""

import random
import re
from textwrap import indent

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.generated import load
from tests.native.twins import agree

PHRASES = {
    "name": ["a", "b", "c"],
    "test": ["pick % 2", "pick % 3", "pick // 7 % 2", "len($name) % 2", "len($name) > 3"],
    "line": [
        *("$name", "$name", "s.a", "s.b", "FIXED", "vd.Stack()", "bays[pick % 3]", "s.bays[1]"),
        *("$line.push(pick)", "$name.push(len($name))", "($line if $test else $line)"),
        *("without($line, 0)", "without($line, -1)", "without($line, pick)"),
    ],
    "statement": [
        *("$name = $line", "$name = $line", "$name = $line", "$name, $name = $line, $line"),
        "bays = bays.set(pick // 3 % 3, $line)",
        "row = (row + row[pick % 5 :] + (pick,))[-20:]",
        "row, kept = row[1:] + (len($name),), row",
        "cells = cells.set(pick % 9, sum(cells) % 97 + s.cells[pick % 9] % 3)",
        "effects.append(vd.observe('sum', digest($line)))",
        "effects.append(vd.schedule(later, $line, after=pick % 9))",
        "if $test:\n    $statement\n    $statement\nelse:\n    $statement",
        "for _ in range(pick % 3):\n    $statement\n    $statement",
    ],
}
SOURCE = """\
from attrs import evolve, frozen

import verides as vd

FIXED = vd.Stack([1, 2, 3])


@frozen
class State:
    a: vd.Stack[int] = FIXED
    b: vd.Stack[int] = FIXED
    bays: vd.Array[vd.Stack[int]] = vd.Array([FIXED] * 3)
    cells: vd.Array[int] = vd.Array([0] * 9)
    row: tuple[int, ...] = ()
    kept: tuple[int, ...] = ()


def without(line, at):
    return line.pop_at(at % len(line))[1] if line else line


def digest(line):
    return sum((place + 1) * item for place, item in enumerate(line))


def later(s, now, line):
    return evolve(s, b=without(line, 1)), [vd.observe("later", digest(line))]


def mix(s, now, *, pick=vd.draw(vd.DiscreteUniform(low=0, high=999))):
    a, b, c, bays, cells, row, kept = s.a, s.b, FIXED, s.bays, s.cells, s.row, s.kept
    effects = []
{body}
    effects.append(vd.schedule(mix, after=1))
    return State(a, b, bays, cells, row, kept), effects


def everything(s):
    return digest(s.a) + 3 * digest(s.b) + sum(digest(bay) for bay in s.bays) + sum(s.kept)


model = vd.Model(
    initial=State(), events=[later, mix], start=[vd.schedule(mix)], averages={{"all": everything}}
)
"""


def phrase(chance, kind, depth=0):
    options = [text for text in PHRASES[kind] if depth < 2 or f"${kind}" not in text]

    def fill(found):
        text = phrase(chance, found[2], depth + 1 if found[2] == kind else 0)
        return indent(text, found[1]) if found[1] else text

    return re.sub(r"(?m)(^ +)?\$(\w+)", fill, chance.choice(options))


def mixing(seed):
    chance = random.Random(seed)
    body = "\n".join(phrase(chance, "statement") for _ in range(chance.randint(2, 7)))
    return load(SOURCE.format(body=indent(body, "    "))).model


@settings(max_examples=max(1, settings().max_examples // 5))
@given(st.integers(0, 2**32))
def test_no_edit_shows_through_another_name(seed):
    assert agree(mixing(seed), events=200)["stop"] == "events"
