"""XML as elements that know their line. Whatever a reader does not take from one is refused."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from pyexpat import ErrorString, ExpatError, errors
from typing import Any

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from verides.files.inputs import DEEPEST_XML, MOST_ELEMENTS, MOST_TOKENS, MOST_XML_BYTES
from verides.notations.spec import SpecError, contents

_SCHEMA_HINTS = (
    "http://www.omg.org/XMI}",
    "http://www.w3.org/2001/XMLSchema-instance}",
    "http://www.w3.org/XML/1998/",
)
_WHOLE = re.compile(r"\+?([0-9]{1,40})(?:\.0*)?")
_CUT_SHORT = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
        errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class Element:
    """Tags are without their namespaces, which editors give as they please."""

    __slots__ = ("attributes", "children", "file", "line", "pieces", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], file: str, line: int) -> None:
        self.tag, self.attributes, self.file, self.line = tag, attributes, file, line
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def refusal(self, problem: str) -> SpecError:
        return SpecError(f"{self.place}: {problem}")

    def required(self, attribute: str) -> str:
        value = self.attributes.pop(attribute, "")
        if not value.strip():
            raise self.refusal(f"this <{self.tag}> has no `{attribute}`")
        return value

    def take_all(self, *tags: str) -> list[Element]:
        taken = [child for child in self.children if child.tag in tags]
        if taken:
            self.children = [child for child in self.children if child.tag not in tags]
        return taken

    def take(self, *tags: str) -> Element | None:
        """The one child that has any of these tags."""
        if not (self.children and (taken := self.take_all(*tags))):
            return None
        if len(taken) > 1:
            raise taken[1].refusal(
                f"<{taken[1].tag}> repeats the <{taken[0].tag}> of line {taken[0].line}"
            )
        return taken[0]

    def descendants(self) -> Iterator[Element]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def whole(self, text: str, what: str) -> int:
        if not (digits := _WHOLE.fullmatch(text.strip())):
            raise self.refusal(f"{what} is a whole number, 0 or more, not {quoted(text)}")
        if (number := int(digits[1])) > MOST_TOKENS:
            raise self.refusal(f"{what} is over the limit of {MOST_TOKENS:,}")
        return number


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def opened(path: Path) -> Element:
    return parsed(contents(path, MOST_XML_BYTES), str(path))


def parsed(data: bytes, file: str) -> Element:
    if data.count(b"<") - data.count(b"</") > MOST_ELEMENTS:
        raise SpecError(f"{file} is over the limit of {MOST_ELEMENTS:,} XML elements")
    expat: Any = DefusedXMLParser().parser
    document = Element("", {}, file, 0)
    inside = [document]

    def start(tag: str, attributes: dict[str, str]) -> None:
        for name in [name for name in attributes if "}" in name]:
            if name.startswith(_SCHEMA_HINTS):
                del attributes[name]
        element = Element(tag.rpartition("}")[2], attributes, file, expat.CurrentLineNumber)
        if len(inside) > DEEPEST_XML:
            raise element.refusal(f"elements are nested over {DEEPEST_XML} deep")
        inside[-1].children.append(element)
        inside.append(element)

    def characters(text: str) -> None:
        if (pieces := inside[-1].pieces) or not text.isspace():
            pieces.append(text)

    def skipped(name: str, _: bool) -> None:
        raise SpecError(f"{file}:{expat.CurrentLineNumber}: the entity &{name}; is not defined")

    expat.ordered_attributes = False
    expat.StartElementHandler, expat.EndElementHandler = start, lambda _: inside.pop()
    expat.CharacterDataHandler, expat.SkippedEntityHandler = characters, skipped
    expat.DefaultHandlerExpand = expat.CommentHandler = expat.ProcessingInstructionHandler = None
    try:
        expat.Parse(data, True)
    except SpecError:
        raise
    except DefusedXmlException:
        problem = "the file declares an XML entity. Entities are never expanded: write the text out"
    except ExpatError as error:
        problem = _ill_formed(error, inside[-1], bool(document.children))
    except (LookupError, ValueError) as error:
        problem = f"its encoding cannot be read ({error}). Save it as UTF-8"
    else:
        return document.children[0]
    raise SpecError(f"{file}:{expat.CurrentLineNumber}: {problem}")


def _ill_formed(error: ExpatError, innermost: Element, has_begun: bool) -> str:
    reason = ErrorString(error.code)
    opening = f"the <{innermost.tag}> of line {innermost.line}"
    if error.code in _CUT_SHORT and innermost.tag:
        return f"the file is cut short: {opening} is never closed"
    if reason == errors.XML_ERROR_TAG_MISMATCH:
        return f"this closing tag does not match {opening}"
    if reason == errors.XML_ERROR_MISPLACED_XML_PI:
        return "nothing may stand before the <?xml ...?> declaration, not even a blank line"
    if not has_begun:
        return f"this is not XML ({reason})"
    if reason == errors.XML_ERROR_INVALID_TOKEN:
        reason = "a bare & or <, or a letter that is not in the declared encoding, by default UTF-8"
    return f"the XML is damaged at column {error.offset + 1}: {reason}"
