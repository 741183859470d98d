import re
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len

from verides.display import Heading, More, Next, Note, Section, Table, Text, Verdict, ends, first
from verides.display.notebook import bundle
from verides.display.plain import Page

ODD = "<b>&amp; [red]\x1b[2J $x$ \u202e"
EVERY_BLOCK = [
    Heading(ODD),
    Text(ODD),
    Note(ODD),
    Verdict("violated", ODD),
    Section(ODD, [Table((ODD, ODD), [("proved", (ODD, ODD)), More(2, ODD)], verdicts=0)]),
    Next(ODD, ODD),
]


def test_columns_line_up_under_wide_and_combining_characters():
    rows = [("待ち時間", "1.5"), ("cafe\u0301", "22.25"), ("🚚", "3")]
    lines = Page().text([Table(("measure", "mean"), rows, [1])]).split("\n")
    assert {cell_len(line) for line in lines} == {8 + 2 + 5}


@pytest.mark.parametrize(
    "words", ["some words of prose " * 9, "待ち時間が長い" * 20], ids=["en", "ja"]
)
def test_prose_and_cells_wrap_and_lose_nothing(words):
    for block in (Note(words), Section("a", [Text(words)]), Table((), [("a", words)])):
        text = Page(40).text([block])
        assert max(map(cell_len, text.split("\n"))) <= 40
        assert "".join(words.split()) in "".join(text.split())


def test_a_command_stays_on_one_line():
    command = "verides run " + "a=1 " * 30 + "b=2"
    assert Page(40).text([Next("Why.", command)]) == f"Why.\nNext: {command}"


def test_a_table_too_wide_for_a_screen_gives_way_but_not_in_a_file():
    table = Table(["heading"] * 10, [["1"] * 10], narrow=[Text("instead")])
    assert Page(40, is_screen=True).text([table]) == "instead"
    assert Page(40).text([table]).count("heading") == 10


def test_what_is_left_out_is_counted():
    assert first(range(9), "row", False, 3) == [0, 1, 2, More(6, "row")]
    assert ends(range(9), "row", False, 1, 2) == [0, More(6, "row"), 7, 8]
    assert first(range(9), "row", True, 3) == ends(range(9), "row", True, 1, 2) == [*range(9)]


def test_colour_adds_nothing_but_colour():
    plain, coloured = (Page(80, colour=colour).text(EVERY_BLOCK) for colour in (False, True))
    assert "\x1b" not in plain and "\u202e" not in plain
    assert "\x1b[32mproved" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain


def test_text_stays_text_in_html():
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(bundle(EVERY_BLOCK)["text/html"])
    assert "".join(texts).count(r"<b>&amp; [red]\x1b[2J $x$ \u202e") == 12
