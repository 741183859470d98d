"""The examples in docs/exact.md run."""

import doctest
import re
from pathlib import Path

from tests.exact.rig import verides

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "exact.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE))


def test_the_sessions():
    examples = doctest.DocTestParser().get_doctest(blocks("pycon"), {}, "exact.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried
    assert not failed


def test_the_commands(monkeypatch):
    monkeypatch.chdir(ROOT)
    for line in blocks("sh").splitlines():
        assert verides(line.removeprefix("verides ")).stdout
