"""Event graphs in TOML: the same results as in Python, and mistakes refused at their line."""

import re
from pathlib import Path

import pytest

import verides as vd
from tests.manual import Page

ROOT = Path(__file__).parents[2]
HEAD = """\
parameters = { c = 2 }
state = { Q = 0, S = [1, 1], line = { queue = "fifo" } }
vertex.Run.edges = { to = "A", args = 0 }
[vertex.A]
parameters = "k"
"""


def test_the_page_gives_one_model_in_both_forms(tmp_path):
    results = []
    for language, ending in (("python", "py"), ("toml", "toml")):
        (path := tmp_path / f"queue.{ending}").write_text(
            Page("event-graphs.md").blocks(language)[0]
        )
        results.append(vd.run(path, until=50_000, reps=2, engine="native").to_json()["measures"])
        assert vd.check(path, budget=120).verdict == "proved"
    assert results[0] == results[1]
    assert results[0]["wait"]["mean"] == pytest.approx(1 / 3, rel=0.08)  # M/M/2 at half load


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('do = "Q++"', 6, "Write Q += 1"),
        ('do = """\nQ += 1\nQ -= kk\n"""', 8, "Did you mean `k`"),
        ('do = ["Q += 1",\n"QQ = 1"]', 7, "Did you mean `Q`"),
        ('do = "c = 1"', 6, "cannot change"),
        ('do = "Q == 1"', 6, "not a state change"),
        ('do = "import os"', 6, "not a state change"),
        ('do = "while Q: Q -= 1"', 6, "not a state change"),
        ("do = \"Q = open('x')\"", 6, "not a distribution or a known function"),
        ('do = "Q = Q.__class__"', 6, "nothing is named"),
        ('do = "Q = now - line.pop()"', 6, "first write NAME = QUEUE.pop()"),
        ('do = "now = 1"', 6, "no variable `now`"),
        ('do = "S += 1"', 6, "say which item"),
        ('do = "S[2] = 1"', 6, "no item 2"),
        ('do = "Q[k] = 1"', 6, "an index too many"),
        ('do = "line = 1"', 6, "is a queue"),
        ('do = "Q.push(1)"', 6, "not a queue"),
        ('do = "line.push(1, 2)"', 6, "not a priority queue"),
        ('do = "if Q: x = 1\\nQ = x"', 6, "may not be set yet"),
        ('do = "Q = pending(A)"', 6, "only in claims"),
        ('do = "count(x); observe(x, 1)"', 6, "two measures"),
        ('edges = "B"', 6, "no vertex `B`"),
        ('edges = "Run"', 6, "fires once"),
        ('edges = { to = "A", after = 1 }', 6, "takes 1 argument"),
        ('edges = { to = "A", args = 1 }', 6, "A -> A is a zero-delay loop"),
        ('edges = { to = "A", args = 1, after = -1 }', 6, "0 or more"),
        ('edges = { to = "A", args = 1, after = "Normal(mean=1, sd=1)" }', 6, "truncated"),
        ('edges = { to = "A", args = 1, after = 1, priority = 0.5 }', 6, "whole number"),
        ('edges = { cancel = "A", after = 1 }', 6, "no key `after`"),
        ('edges = [{ cancel = "A" }, { cancel_all = "A", args = 1 }]', 6, "must say which"),
        ("[vertex.B]", 6, "can never fire"),
        ('[invariants]\nx = "now < 5"', 7, "only in a vertex"),
        ('[invariants]\nx = "Q == 0 or Bernoulli(p=0.5)"', 7, "cannot be a distribution"),
        ('[invariants]\nx = "pending(B) < 2"', 7, "no vertex `B`"),
        ('[derived]\nx = "mean(wait)"', 7, "no measure `wait`"),
    ],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, text, line, message):
    (path := tmp_path / "graph.toml").write_text(HEAD + text)
    with pytest.raises(vd.SpecError, match=f"graph.toml:{line}: .*{re.escape(message)}"):
        vd.load(path)
