"""The examples in docs/modelling.md run, and print what the page shows."""

import doctest
import re
from pathlib import Path

from tests.generated import load

MANUAL = Path(__file__).parents[2] / "docs" / "modelling.md"


def blocks(language):
    text = MANUAL.read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def test_the_manual_shows_what_its_examples_print():
    names = dict(vars(load(blocks("python"))))
    session = doctest.DocTestParser().get_doctest(blocks("pycon"), names, MANUAL.name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert attempted
    assert not failed
