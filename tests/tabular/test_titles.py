"""A title above the header, however much it looks like one."""

import pytest

import verides as vd
from verides.flow import read_arrivals


def read(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    return read_arrivals(tmp_path / "a.csv")


@pytest.mark.parametrize("title", ["Time,Clinic A", "Time:,morning,Clinic A\n", "Time,x\nNorth"])
def test_a_title_that_names_the_key_is_passed_over(tmp_path, title):
    found = read(tmp_path, f"{title}\ntime,service\n1,2\n3,4\n")
    assert found.attributes == {"service": vd.Sequence(values=(2, 4))}


def test_a_missing_column_is_sought_in_the_header(tmp_path):
    with pytest.raises(vd.ModelError, match=r"row 2.*This row has 'when', 'service'"):
        read(tmp_path, "Arrivals,Clinic A\nwhen,service\n1,2\n")


def test_a_second_header_does_not_hide_the_rows_above_it(tmp_path):
    with pytest.raises(vd.ModelError, match="row 3"):
        read(tmp_path, "time,service\n1,2\ntime,service\n3,4\n")
