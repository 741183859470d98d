"""The reference traces, where they are at hand."""

import json
from pathlib import Path

import pytest

PATH = Path(__file__).parents[2] / "shared" / "reference" / "traces.json"


def reference_trace(name):
    if not PATH.exists():
        pytest.skip("the reference traces in ../shared are not here")
    return next(each for each in json.loads(PATH.read_text())["traces"] if each["id"] == name)
