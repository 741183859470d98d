"""Blocks as HTML for a notebook.

Front ends strip style sheets and scripts from output that is not trusted, so every style is inline.
Text takes the page's colour and tints are translucent, which suits a light theme and a dark one.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from html import escape

from verides.display.blocks import (
    TONES,
    Block,
    Blocks,
    Cell,
    Heading,
    More,
    Next,
    Note,
    Picture,
    Section,
    Table,
    Text,
    Verdict,
)
from verides.display.plain import PYTHON_HINT, WIDTH, Page
from verides.display.words import cut, printable

_TINTS = {"good": "46,160,67", "bad": "248,81,73", "open": "210,153,34"}
_RULE = "solid rgba(128,128,128,.35)"
_SPACED = "margin:.5em 0"
_PROSE = f"{_SPACED};max-width:52em;overflow-wrap:anywhere"
_CELL = "padding:.2em 1.2em .2em 0;vertical-align:top;border:0;max-width:none"
_LONGEST_ITEM, _LONGEST_LINE, _LONGEST_UNBROKEN = 200, 1200, 32
# MathJax and KaTeX would otherwise take a user's dollar signs for formulas.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def bundle(blocks: Blocks) -> dict[str, str]:
    listed: list[Block] = []
    images = {}
    for block in blocks:
        if isinstance(block, Picture):
            drawn = block.draw()
            if isinstance(drawn, str):
                images["image/svg+xml"] = drawn  # For an export that has no HTML, such as PDF.
                block = block._replace(draw=partial(str, drawn))
            else:
                block = drawn
        listed.append(block)
    style = "font-size:13px;line-height:1.45;font-variant-numeric:tabular-nums"
    return images | {
        "text/plain": Page(WIDTH).text(listed),
        "text/html": f'<div class="verides {_NO_MATH}" style="{style}">{_all(listed)}</div>',
    }


def _all(blocks: Blocks) -> str:
    return "".join(map(_block, blocks))


def _tag(name: str, style: str, inner: str) -> str:
    return f'<{name} style="{style}">{inner}</{name}>'


def _safe(text: str, most: int = _LONGEST_ITEM) -> str:
    return escape(printable(cut(text, most))).replace("$", "<span>$</span>")


def _prose(text: str) -> str:
    return "<br>".join(_safe(line, _LONGEST_LINE) for line in text.split("\n"))


def _badge(word: str) -> str:
    tint = _TINTS[TONES[word.lower()]]
    style = f"background:rgba({tint},.22);border:1px solid rgba({tint},.8);border-radius:4px"
    return _tag("span", f"{style};padding:0 .45em;font-weight:600", word)


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return _tag("div", f"{_PROSE};font-size:1.15em;font-weight:600", _safe(text))
        case Text(text):
            return _tag("div", _PROSE, _prose(text)) if text else ""
        case Note(text):
            return _tag("div", _PROSE, f"<b>Note:</b> {_prose(text)}")
        case Verdict(word, text):
            return _tag("div", _PROSE, f"{_badge(word.capitalize())} {_prose(text)}")
        case More():
            return _tag("div", "opacity:.75", _safe(block.worded(PYTHON_HINT)))
        case Table():
            return _table(block)
        case Section(title, blocks, folded):
            head = _tag("summary", "display:list-item;cursor:pointer;font-weight:600", _safe(title))
            body = _tag("div", f"padding-left:1em;border-left:2px {_RULE}", _all(blocks))
            return f'<details style="{_SPACED}"{"" if folded else " open"}>{head}{body}</details>'
        case Picture(label, draw):
            drawn = draw()
            return _picture(label, drawn) if isinstance(drawn, str) else _block(drawn)
        case Next(why, command):
            return _tag("div", _PROSE, f"{_prose(why)} <code>{_prose(command)}</code>")


def _picture(label: str, svg: str) -> str:
    """As an image, which outlives sanitising where inline SVG does not."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    style = "max-width:100%;height:auto;background:#fff;border-radius:6px"
    image = f'<img alt="{escape(printable(label))}" src="{source}" style="{style}">'
    return _tag("div", f"{_SPACED};max-height:48em;overflow:auto", image)


def _table(table: Table) -> str:
    def cell(at: int, value: Cell, name: str) -> str:
        whole = value if isinstance(value, str) else ", ".join(value)
        inner = _safe(value) if isinstance(value, str) else ", ".join(map(_safe, value))
        style = f"{_CELL};text-align:{'right' if at in table.numeric else 'left'}"
        style += ";white-space:nowrap" * (len(whole) <= _LONGEST_UNBROKEN)
        if name == "th":
            style += f";border-bottom:1px {_RULE}"
        elif at == table.verdicts and whole in TONES:
            inner = _badge(whole)
        elif at == 0 and not table.headings:
            style += ";opacity:.75"
        return _tag(name, style, inner)

    def row(cells: Sequence[Cell] | More, name: str = "td") -> str:
        if isinstance(cells, More):
            inner = f'<td colspan="999" style="{_CELL};text-align:left">{_block(cells)}</td>'
        else:
            inner = "".join(cell(at, value, name) for at, value in enumerate(cells))
        return _tag("tr", "background:none", inner)

    head = f"<thead>{row(table.headings, 'th')}</thead>" if table.headings else ""
    style = "border-collapse:collapse;table-layout:auto;margin:0;color:inherit;font-size:inherit"
    body = _tag("table", style, f"{head}<tbody>{''.join(map(row, table.rows))}</tbody>")
    if table.is_cut_silently:
        body += _tag("div", "opacity:.75", f"... long lists are cut ({PYTHON_HINT})")
    return _tag("div", f"{_SPACED};overflow-x:auto", body)
