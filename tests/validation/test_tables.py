import pytest

import verides as vd
from tests.validation.rigs import sampler, validated

MODEL = sampler(vd.Sequence(values=[0.1, 0.2], repeat=True))
COLUMNS = ("time", "event", "seen", "sum(x)")
ROWS = [(0, "tick", 1, 0.1), (1, "tick", 2, 0.3)]


def matched(rows, columns=COLUMNS, model=MODEL):
    return validated(model, until=1.5, table=vd.ExpectTable(columns=columns, rows=rows))


@pytest.mark.parametrize("rows", [ROWS, [(0, "(start)", 0, 0), *ROWS, (1.5, "(end)", 2, 0.3)]])
def test_a_table_that_agrees_passes(rows):
    assert matched(rows).verdict == "pass"


@pytest.mark.parametrize(
    ("rows", "difference"),
    [
        ([ROWS[0], (1, "tick", 3, 0.3)], "In row 2, seen is 2, not 3."),
        ([ROWS[0], (1, "tock", 2, 0.3)], "In row 2, event is tick, not tock."),
        ([ROWS[0], (1, "tick(1)", 2, 0.3)], "In row 2, event is tick, not tick(1)."),
        ([ROWS[0], (1.000000001, "tick", 2, 0.3)], "In row 2, time is 1, not 1.000000001."),
        (ROWS[:1], "The run goes on after row 1, where the table ends."),
        ([*ROWS, (2, "tick", 3, 0.4)], "The run ends before row 3."),
    ],
)
def test_the_first_difference_is_named(rows, difference):
    result = matched(rows)
    assert result.verdict == "fail"
    assert result.reasons == [f"main: the trace differs. {difference}"]


def test_the_calendar_is_compared_as_text():
    assert matched([("tick at 1",), ("tick at 2",)], ("calendar",)).verdict == "pass"
    assert matched([("tick at 1",), ("tick at 3",)], ("calendar",)).verdict == "fail"


@pytest.mark.parametrize("column", ["sean", "len(seen)", "len(time)"])
def test_an_unknown_column_is_an_error(column):
    with pytest.raises(vd.ModelError, match="has no column"):
        matched([(1,), (2,)], (column,))


def test_a_table_cannot_be_expected_of_a_random_run():
    with pytest.raises(vd.ModelError, match="draws random values"):
        matched(ROWS, model=sampler(vd.Exponential(mean=1)))
