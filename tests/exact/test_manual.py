"""The examples in docs/exact.md run."""

from tests.exact.rig import verides
from tests.manual import DOCS, Page


def test_the_sessions():
    Page("exact.md").run_sessions()


def test_the_commands(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    for line in "".join(Page("exact.md").blocks("sh")).splitlines():
        assert verides(line.removeprefix("verides ")).stdout
