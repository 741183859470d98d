"""A file that is no table, or far too large, is refused at once and in little memory."""

import subprocess
import sys

import pytest

from verides.flow import NotationError, read_arrivals
from verides.tabular import sheets

CAPPED = """
import resource, sys
from verides.flow import NotationError, read_arrivals
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        read_arrivals(path)
    except NotationError as error:
        print(error)
"""


def refusals(*paths):
    command = [sys.executable, "-c", CAPPED, *map(str, paths)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_sizes_are_refused_under_a_cap(tmp_path):
    cases = {
        "at most 500,000,000 are read": 10**11,
        "more than 1,000,000 characters": 10**8,
        "more than 20,000 cells": "time" + ",x" * 30_000,
        "row 2: this row has more than 20,000 cells": "time,x\n" + "," * 30_000,
        "row 2: a quote here is not closed": 'time,x\n1,"' + ("a" * 999 + "\n") * 2000,
        "the column holds numbers": "time\n" + "1" * 500_000 + "x",
    }
    paths = [tmp_path / f"{number}.csv" for number in range(len(cases))]
    for path, content in zip(paths, cases.values(), strict=True):
        with path.open("w") as file:
            file.write(content) if isinstance(content, str) else file.truncate(content)
    for words, said in zip([*cases, "a folder"], refusals(*paths, tmp_path), strict=True):
        assert words in said


def test_cells_are_counted_only_in_the_columns_that_are_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_CELLS", 5)
    (path := tmp_path / "wide.csv").write_text("time,a,b\n1,2,3\n4,5,6\n")
    assert read_arrivals(path, columns="a").times == (1, 4)
    with pytest.raises(NotationError, match="take fewer columns"):
        read_arrivals(path)


@pytest.mark.slow
def test_too_many_rows_are_refused_under_a_cap(tmp_path):
    (path := tmp_path / "long.csv").write_text("time\n" + "10\n" * 20_000_000)
    assert "at most 5,000,000 rows" in refusals(path)[0]
