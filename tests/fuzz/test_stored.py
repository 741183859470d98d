"""Any stored file is read, or refused in our own words. A checkpoint's checksum is mended."""

import json
import math
from contextlib import suppress
from functools import cache
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.checkpoints.forging import forged
from tests.fuzz.mangling import damaged, mangled
from verides.checking import saving

SAMPLES = Path(__file__).parents[1] / "stored"
ODD = st.sampled_from([None, True, 0, -1, 2.5, 10**400, math.nan, "", "x", [], [0], [[9]], {}])


def changed(name):
    data = json.loads((SAMPLES / name).read_bytes())
    return mangled(data, ODD).map(lambda each: json.dumps(each).encode())


def saved(folders, content):
    (path := folders.getbasetemp() / "odd.json").write_bytes(content)
    return path


def is_read_or_refused(read, path):
    try:
        read(path)
    except vd.ModelError as error:
        assert str(error).startswith(str(path))


@cache
def kiln():
    return vd.load(SAMPLES / "kiln.py", gap=3.0).model


@given(changed("result-1.json") | damaged((SAMPLES / "result-1.json").read_bytes()))
def test_any_result(tmp_path_factory, content):
    is_read_or_refused(vd.load_result, saved(tmp_path_factory, content))


@given(changed("counterexamples-1.json"))
def test_any_counterexamples(tmp_path_factory, content):
    is_read_or_refused(saving.read, saved(tmp_path_factory, content))


@given(changed("checkpoint-1.json"))
def test_any_checkpoint(tmp_path_factory, content):
    path = saved(tmp_path_factory, json.dumps({**json.loads(content), "checksum": ""}).encode())
    forged(path, lambda data: None)
    with suppress(vd.Violation):  # An edited state may break a contract.
        is_read_or_refused(lambda file: vd.load_snapshot(file, kiln()), path)
