"""The pages of the manual, and the running of their examples.

A page's blocks run from top to bottom, in a scratch folder that holds `specs/` and `examples/`.
The word after the opening fence says how:

    python               Runs. All such blocks of a page share their names.
    pycon                A doctest among those names.
    toml, xml            A spec. It is loaded, and simulated for a few events.
    ANY title="a.py"     Is saved under that name, and a later block must use it.
    diff title="a.py"    Edits that file. A line of `@@` parts one edit from the next.
    console              Each `$ ` line runs, and must end with status 0 unless it says
                         `# exit status N`. Output is compared where the page shows any.
    sh                   Is not run, so it may only install, or start a benchmark or a campaign.
    text                 Is not run: a diagram, a formula or a synopsis.

In output, `...` stands for anything. Spacing and the figures of timings may differ.
"""

import doctest
import io
import re
import runpy
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from functools import cached_property
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import pytest
from attrs import frozen
from click.testing import CliRunner
from markdown_it import MarkdownIt

import verides as vd
from tests.generated import load
from verides.cli.app import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
_TIMING = re.compile(r"\b\d[\d.,]* (s|ms)\b")
_NOT_RUN = re.compile(
    r"(\w+=\S+ )*(make|pip|git|cd|cvc5|python3? (-m (venv|tests\.\S+)|benchmarks/\S+))( |$)"
)


@frozen
class Block:
    language: str
    title: str | None
    code: str
    line: int


class Page:
    """A file of docs/ by its name, or any other by its path; or one section of either."""

    def __init__(self, name, section=None):
        self.path = DOCS / name
        self.source = self.path.read_text(encoding="utf-8")
        self.fences, self.anchors, self.links, above = [], [], [], {}
        tokens = MarkdownIt().enable("table").parse(self.source)
        for at, token in enumerate(tokens):
            if token.type == "heading_open":
                above = {tag: text for tag, text in above.items() if tag < token.tag}
                above[token.tag] = tokens[at + 1].content
                self.anchors.append(re.sub(r"[^\w -]", "", above[token.tag]).lower())
            elif token.type in ("fence", "code_block") and section in (None, *above.values()):
                language, title = re.match(r'(\w*)(?: title="(.+)")?', token.info).groups()
                self.fences.append(Block(language, title, token.content, token.map[0] + 1))
            for child in token.children or ():
                self.links += [child.attrs[key] for key in ("href", "src") if key in child.attrs]
        self.anchors = [anchor.replace(" ", "-") for anchor in self.anchors]

    def blocks(self, language):
        return [block.code for block in self.fences if block.language == language]

    def text(self, language):
        return "\n".join(self.blocks(language))

    @cached_property
    def module(self):
        """What the `python` blocks define, for a test that asks more of it than the page shows."""
        return load(self.text("python"))

    def run(self):
        """Follow the page as a reader would, in the current folder."""
        for folder in ("specs", "examples"):
            shutil.copytree(ROOT / folder, folder)
        reader = _Reader(ModuleType(f"manual_{re.sub(r'[^a-z]', '_', self.path.stem)}"))
        sys.modules[reader.module.__name__] = reader.module
        for at, block in enumerate(self.fences):
            try:
                reader.follow(block, later=self.fences[at + 1 :])
            except BaseException as error:
                error.add_note(f"in the example at {self.path}:{block.line}")
                raise


@frozen
class _Reader:
    module: ModuleType

    def follow(self, block, later):
        if block.title:
            assert any(block.title in each.code for each in later), "no later block uses the file"
            (_edit if block.language == "diff" else _save)(block.title, block.code)
            return
        match block.language:
            case "python":  # From a real file, since the compiler reads source.
                path = _save(f"line_{block.line}.py", block.code)
                exec(compile(block.code, path, "exec"), vars(self.module))
            case "pycon":
                self._doctest(block.code)
            case "toml" | "xml":
                path = _save(f"line_{block.line}.{block.language}", block.code)
                assert vd.trace(path, events=50).violation is None
            case "console":
                _follow_transcript(block.code)
            case "sh":
                for line in block.code.splitlines():
                    assert _NOT_RUN.match(line), f"put `{line}` in a console block, which is run"
            case "text":
                assert not re.search(r"^(\$|>>>) ", block.code, re.M), "a session is not text"
            case _:
                pytest.fail(f"no way to run a block in {block.language!r}: see tests/manual.py")

    def _doctest(self, code):
        test, told = doctest.DocTestParser().get_doctest(code, {}, "the page", None, 0), []
        test.globs = vars(self.module)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        failed, attempted = runner.run(test, out=told.append, clear_globs=False)
        assert attempted and not failed, "".join(told)


def _save(name, text):
    path = Path(name).resolve()
    path.write_text(text, encoding="utf-8")
    return str(path)


def _edit(name, diff):
    text = Path(name).read_text(encoding="utf-8")
    for hunk in filter(None, re.split(r"^@@.*\n", diff, flags=re.M)):
        old, new = (
            "".join(f"{line[1:]}\n" for line in hunk.splitlines() if not line.startswith(other))
            for other in "+-"
        )
        assert text.count(old) == 1, f"{name} does not have just one place like\n{old}"
        text = text.replace(old, new)
    _save(name, text)


def _follow_transcript(transcript):
    before, *entries = re.split(r"^\$ ", transcript, flags=re.M)
    assert entries and not before, "a transcript starts with `$ `"
    for entry in entries:
        line, _, shown = entry.partition("\n")
        words, stated = shlex.split(line, comments=True), re.search(r"# exit status (\d+)", line)
        target = words[-1] if words[-2:-1] == [">"] else None
        program, *arguments = words[:-2] if target else words
        status, output = _PROGRAMS[program](arguments)
        assert status == int(stated[1] if stated else 0), f"$ {line}\n{output}status {status}"
        if target:
            _save(target, output)
        elif shown.strip():
            assert _matches(shown, output), f"$ {line}\n{output}\nThe page shows:\n{shown}"


def _matches(shown, output):
    shown, output = (_TIMING.sub("a time", text).strip() for text in (shown, output))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, output, flags)


def _verides(arguments):
    outcome = CliRunner().invoke(app, arguments, prog_name="verides", catch_exceptions=False)
    return outcome.exit_code, outcome.output


def _python(arguments):
    with patch.object(sys, "argv", arguments), redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(Path(arguments[0]).resolve()), run_name="__main__")
    return 0, printed.getvalue()


def _pytest(arguments):
    """Without the plugin that collects garbage at the end, which is slow in a large process."""
    with redirect_stdout(io.StringIO()) as printed:
        status = pytest.main(["-p", "no:cacheprovider", "-p", "no:unraisableexception", *arguments])
    return status, printed.getvalue()


_PROGRAMS = {"verides": _verides, "python": _python, "pytest": _pytest}
