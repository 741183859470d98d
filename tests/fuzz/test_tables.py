"""Any bytes, as any kind of table, give a result or our own error."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd
from verides.flow import NotationError, Source, read_arrivals
from verides.kernel.places import nearby

CELL = vd.load(Path(__file__).parents[2] / "specs/milling_cell.py")
KINDS = [
    ["1", "2.5", "1,5", "1.234", "1,234.5", "1 000", "-3", "1e308", "1e-9999", "9" * 5000, "٣"],
    ["8:30", "25:00:01,5", "12:00 pm", "0:05:30", "999999 days 999999:59", "5:30.5"],
    ["2024-01-01", "0001-01-01T00:00+05:00", "9999-12-31 99:00", "9999-12-31T23:00-05:00"],
    ["1/1/2024", "13/1/2024 8:00", "1/2/24", "1 Mar 2024 1:00 PM UTC", "1.2.2024 8:00 +99:00"],
    ["arrive", "finish", "finish(1e999)", "true", "no", "NA", "nan", "Total", "'=1", "[" * 5000],
]
cells = st.sampled_from([cell for kind in KINDS for cell in kind]) | st.text(max_size=4)
MORE = settings(max_examples=3 * settings().max_examples)


@st.composite
def tables(draw):
    """Mostly of like cells, so that the reader gets past the first."""
    others = st.sampled_from(["Date", "x", "busy", "since", "draws", "time", "", "²", "class"])
    headers = ["time", "event", *draw(st.lists(others, max_size=2))]
    kinds = [KINDS[4][:3] if h == "event" else draw(st.sampled_from(KINDS)) for h in headers]
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, kinds)).map(list), min_size=1, max_size=3))
    if draw(st.booleans()):
        rows[-1][draw(st.integers(0, len(headers) - 1))] = draw(cells)
    delimiter = draw(st.sampled_from(",;\t"))
    return "\n".join(map(delimiter.join, [headers, *rows])).encode()


@st.composite
def spoilt(draw):
    data = draw(tables())
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.integers(0, 9)) :]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "any.csv"


@MORE
@given(
    tables() | spoilt() | st.binary(),
    st.sampled_from([None, "hour"]),
    st.sampled_from([None, None, None, "8:00", "0001-01-01", 1]),
)
def test_any_bytes_are_read_or_refused(path, data, unit, start):
    path.write_bytes(data)

    def arrivals():
        found = read_arrivals(path, unit=unit, start=start)
        assert Source("job", times=found.times, attributes=found.attributes).times

    def audit():
        assert vd.audit(CELL, path, unit=unit, start=start, outside="finish").verdict

    for read in (arrivals, audit, lambda: vd.Observed(path, "time", 1, unit=unit)):
        try:
            read()
        except vd.ModelError as error:
            assert nearby(path) in str(error) or "start" in str(error)
            assert len(str(error)) < 1500


@MORE
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=4),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from([0, 1, 2, 4]),
    st.sampled_from(",;\t"),
)
def test_numbers_in_any_locale_are_read_right_or_refused(path, wholes, marks, digits, delimiter):
    numbers = [whole / 10**digits for whole in wholes]
    spelt = [f"{n:,.{digits}f}".translate(str.maketrans(",.", marks)) for n in numbers]
    # The first row shows the decimal mark, without which 1.234 is taken as the delimiter suggests.
    rows = [("time", "x"), (f"0{marks[1]}5", 0), *((1, each) for each in spelt)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    path.write_text(text.getvalue())
    try:
        assert read_arrivals(path).attributes["x"].values == (0, *numbers)
    except NotationError as error:
        assert digits == 0
        assert "thousands" in str(error)
