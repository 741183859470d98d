import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.reading import rendered
from verides.report.markdown import syntax as md

PIECES = [*"\\`*_[]<>&|~$#!-+=:.()@ \n\t/a1", "http://a.test", "&amp;", "<b>", "1.", "---", "```"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=7).map("".join).filter(str.strip)


@settings(max_examples=150)
@given(TEXTS)
def test_any_text_is_read_back_as_itself(text):
    flat = " ".join(text.split())
    for block, tags in (
        (md.paragraph(text), {"p"}),
        (md.heading(2, text), {"h2"}),
        (md.bullets([text]), {"ul", "li"}),
        (md.fenced(text), {"pre"}),
    ):
        found = rendered(block)
        assert (found.text, found.tags - {"code"}) == (flat, tags)
    row = [text, md.code(text), md.link(text, text)]
    assert rendered(md.table("abc", [row])).rows == [["a", "b", "c"], [flat] * 3]


@pytest.mark.parametrize("word", ["https://a.test/x", "www.a.test", "me@a.test", "@me", ":smile:"])
def test_what_github_would_link_is_code(word):
    assert md.inline(f"see {word} now") == f"see `{word}` now"


def test_ordinary_text_needs_no_escape():
    text = "-0.5 <= time_in_system < 3 & more (50%), a|b"
    assert md.paragraph(text) == text


def test_a_table_is_aligned_and_has_no_empty_column():
    assert md.table(("name", "none", "n"), [("日本語", "", "1"), ("a", "", "1000")], [2]) == (
        "| name   |    n |\n| ------ | ---: |\n| 日本語 |    1 |\n| a      | 1000 |"
    )


@pytest.mark.parametrize(
    ("values", "bars"),
    [
        (range(8), "`▁▂▃▄▅▆▇█`"),
        ([0, 0, 6, 8] * 4, "`▁█▁█▁█▁█`"),
        ([0, None, 7], "`▁·█`"),
        ([-1.7e308, 1.7e308], "`▁█`"),
        ([0, 0], "`▁▁`"),
        ([None], ""),
        ([], ""),
    ],
)
def test_sparklines(values, bars):
    assert md.sparkline(list(values), width=8) == bars
