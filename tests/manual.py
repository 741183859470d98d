"""The code blocks of a page in docs/, run as the page shows them.

page = Page("nets.md")                    # or Page("nets.md", "A heading"), for that section
page.blocks("toml"), page.text("toml")    # each block in a language, or all of them joined
page.module                               # the `python` blocks, run once as one module
page.run_sessions()                       # the `pycon` blocks, as doctests among those names
"""

import doctest
import re
from functools import cached_property
from pathlib import Path

from tests.generated import load

DOCS = Path(__file__).parents[1] / "docs"
_PARTS = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```|^(?P<level>#+) (?P<heading>.*)", re.MULTILINE
)


class Page:
    def __init__(self, name, section=None):
        self.name, self._blocks, headings = name, [], {}
        for part in _PARTS.finditer((DOCS / name).read_text(encoding="utf-8")):
            if level := len(part["level"] or ""):
                headings = {n: text for n, text in headings.items() if n < level}
                headings[level] = part["heading"]
            elif section is None or section in headings.values():
                self._blocks.append((part["language"], part["code"]))
        assert self._blocks, f"{name} has no code under {section!r}"

    def blocks(self, language):
        return [code for written_in, code in self._blocks if written_in == language]

    def text(self, language):
        return "\n".join(self.blocks(language))

    @cached_property
    def module(self):
        """From a real file, since the compiler reads source."""
        return load(self.text("python"))

    def run_sessions(self):
        names, told = dict(vars(self.module)), []
        test = doctest.DocTestParser().get_doctest(self.text("pycon"), names, self.name, None, 0)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        failed, attempted = runner.run(test, out=told.append)
        assert attempted, f"{self.name} has no session"
        assert not failed, "".join(told)
