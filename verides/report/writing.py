"""The forms of a report, chosen by a file's ending. Each is made from the same plain data."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import fields, frozen

from verides.files.inputs import File
from verides.files.stored import json_text
from verides.files.writing import write_atomically
from verides.report.junit import junit
from verides.report.markdown import markdown
from verides.report.outputs import vet
from verides.report.page import page
from verides.validation import Validation

_FORMS: dict[str, Callable[[Mapping[str, Any]], str]] = {
    ".html": page,
    ".htm": page,
    ".md": markdown,
    ".json": json_text,
    ".xml": junit,
}


def write_all(data: Mapping[str, Any], paths: Iterable[File]) -> None:
    """Write each file whole, or leave what was there as it was."""
    for target in [vet(path) for path in paths]:
        write_atomically(target, _FORMS[target.suffix.lower()](data))


@frozen(repr=False)
class Report(Validation):
    """A validation that can be written down."""

    @classmethod
    def of(cls, result: Validation) -> "Report":
        parts = (each for each in fields(Validation) if each.init)
        return cls(**{str(each.alias): getattr(result, each.name) for each in parts})

    def save(self, path: File, *more: File) -> None:
        """As HTML (.html), Markdown (.md), JSON (.json) or JUnit XML (.xml)."""
        write_all(self.to_json(), [path, *more])

    def to_html(self) -> str:
        return page(self.to_json())

    def to_markdown(self) -> str:
        return markdown(self.to_json())

    def to_junit(self) -> str:
        return junit(self.to_json())
