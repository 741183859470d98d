"""Any TOML file is a spec, or is refused in a message that starts with its name."""

import datetime
import json
import math
import re
from pathlib import Path

import tomli
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.fuzz.mangling import addresses, damaged, mangled, often, spliced
from tests.notations.test_toml_twins import TWINS
from verides.notations.toml.lines import lines_of

PACKAGE = Path(vd.__file__).parent
FILES = [*(PACKAGE / "cli").rglob("*.toml"), *(Path(__file__).parents[2] / "specs").rglob("*.toml")]
TEXTS = [path.read_text(encoding="utf-8") for path in sorted(FILES)]
TEXTS += [text for text, _ in TWINS.values()]
SPECS = list(map(tomli.loads, TEXTS))
ODD = [0, -1, 2.5, 1e300, 5e-324, 10**30, math.inf, math.nan, True, datetime.time(8)]
ODD += [
    "",
    "x",
    "None",
    "'x'",
    "now",
    "{1: 2}",
    "()",
    "10 ** 300",
    "2,5",
    "Uniform(low=-1, high=1)",
]
ODD += [[], [1], [[1]], ["x"], {}, {"x": 1}, {"delay": 1}]
TOKEN = re.compile(r"\w+|.", re.DOTALL)


def as_toml(data):
    if isinstance(data, dict):
        return "{\n" + "".join(f"{json.dumps(k)} = {as_toml(v)},\n" for k, v in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(as_toml, data))}]"
    return json.dumps(data) if isinstance(data, str | bool) else str(data)


def is_read_or_refused(folders, content):
    (path := folders.getbasetemp() / "odd.toml").write_bytes(content)
    try:
        assert isinstance(vd.load(path).model, vd.Model)
    except vd.SpecError as error:
        assert str(error).startswith(str(path))


@often
@given(st.sampled_from(SPECS).flatmap(lambda spec: mangled(spec, st.sampled_from(ODD))))
def test_any_values_and_keys(tmp_path_factory, spec):
    text = "".join(f"{json.dumps(key)} = {as_toml(value)}\n" for key, value in spec.items())
    assert lines_of(text).keys() == set(addresses(spec))
    is_read_or_refused(tmp_path_factory, text.encode())


def reworded(text):
    """This reaches inside expressions, state changes and cycles."""
    pieces = TOKEN.findall(re.sub("(?m)^#.*", "", text))
    return spliced(pieces, st.sampled_from(pieces))


@often
@given(st.sampled_from(TEXTS).flatmap(reworded))
def test_any_words(tmp_path_factory, text):
    is_read_or_refused(tmp_path_factory, text.encode())


@given(st.sampled_from(TEXTS).map(str.encode).flatmap(damaged))
def test_any_bytes(tmp_path_factory, content):
    is_read_or_refused(tmp_path_factory, content)
