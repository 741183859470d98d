"""The examples in docs/modelling.md run, and print what the page shows."""

from tests.manual import Page


def test_the_manual_shows_what_its_examples_print():
    Page("modelling.md").run_sessions()
