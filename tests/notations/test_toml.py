import codecs
import copy
import json
import re
from pathlib import Path

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd
from tests.notations.test_toml_twins import TWINS
from verides.notations import assignments
from verides.notations.toml.lines import lines_of

WARD = (Path(__file__).parents[2] / "specs" / "ward.toml").read_text(encoding="utf-8")
DESK = """\
until = 100
units = { nurse = 1 }
[parameters]
gap = 4.0
work = "gap / 4"
[source.job]
gap = "gap"
attributes.size = 1
then = [
  { use = "nurse", time = "work" },
  { leave = "done" },
]
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text, *words):
        (path := tmp_path / "spec.toml").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        return vd.load(path, **assignments(words))

    return loaded


def test_parameters_follow_those_above_them(load):
    spec = load(DESK, "gap=10", "nurse.units=2")
    assert spec.parameters == {"gap": 10, "work": 2.5, "nurse.units": 2}
    found = vd.run(spec, engine="reference").measures
    assert (found["done"].mean, found["nurse.utilization"].mean) == (9, 9 * 2.5 / 200)


def test_expected_values_follow_the_parameters_or_are_set_aside(load):
    text = (
        DESK
        + """[experiments.day.expect]
done.value = 24
done.tolerance = 0
done.time = [{ value = "work", tolerance = 0.1, relative = true }]
"""
    )
    day = load(text).experiments["day"]
    assert (day.until, list(day.expect)) == (100, ["done", "done.time"])
    spec = load(text, "gap=8")
    assert spec.experiments["day"].expect == {"done.time": (vd.Expect(2, 0.1, relative=True),)}
    assert "gap" in spec.notes[0]
    assert not load(text, "gap=8", "work=3").experiments["day"].expect


def test_a_file_saved_on_windows_reads_the_same(load):
    saved = codecs.BOM_UTF8 + DESK.replace("\n", "\r\n").encode()
    assert vd.run(load(saved), engine="reference").measures["done"].mean == 24
    with pytest.raises(vd.SpecError, match="Save the file as UTF-8"):
        load(DESK.encode("utf-16"))


STEP = '{ leave = "done" }'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("until", "version = 2\nuntil", ":1: .*version 2 .*Upgrade"),
        ("until", "untill", ":1: .*Did you mean `until`"),
        ("100", "-1", ":1: until must be"),
        ("100", "2024-01-01", ":1: `until` is a number"),
        ("[source.", "[sources.", ":6: .*Did you mean `source`"),
        ("nurse = 1", "nurse = 1.5", ":2: .*whole number"),
        ("nurse = 1", "nurse = { values = [2, 1], every = 8 }", ":2: .*off_shift"),
        ("nurse = 1", "nurse = { values = { 0 = 1, 7.5 = 2 } }", ":2: .*goes in quotes"),
        ('gap = "gap"', "gap = gap", ":7: not TOML.*quotes"),
        ('gap = "gap"', "warmup = 5", ":7: .*above the first"),
        ('gap = "gap"', "", ":6: job needs one of rate="),
        ('"gap"', '"size"', ":7: .*no entity here"),
        ("attributes.size", "attributes.work", ":10: .*rename one"),
        ('"nurse",', '"nures",', ":10: there is no pool `nures`. Did you mean `nurse`"),
        ("time =", "tiem =", ":10: `use` has no key `tiem`. Did you mean `time`"),
        (', time = "work"', "", ":10: `use` needs the key `time`"),
        ("use =", "usee =", ":10: .*Did you mean `use`"),
        ('"work" }', '"sise" }', ":10: .*Did you mean `size`"),
        ('"work" }', '"busy(nurs)" }', ":10: .*Did you mean `nurse`"),
        ('"work" }', '"turn" }', ":10: .*only within repeat"),
        ('"work" }', '"Normal(mean=1, sd=1)" }', ":10: .*truncated"),
        ('"work" }', "1, units = 2 }", ":10: .*nurse"),
        (STEP, '{ release = "nurse" }', ":11: .*nurse"),
        (STEP, '"done"', ":11: an item of `then` is a step"),
        (STEP, '{ delay = 1, leave = "done" }', ":11: .*two steps"),
        (STEP, '{ wait_until = "now > 5" }', ":11: .*only when the state changes"),
        (STEP, "{ assign = { sizes = 2 } }", ":11: .*Did you mean `size`"),
        (STEP + ",\n]", '{ do = "a" }]\n[steps]\na = { do = "a" }', ":13: .*in terms of itself"),
        ("\n]\n", '\n]\n[derived]\nx = "mean(nurse.wiat)"', ":14: .*Did you mean `nurse.wait`"),
        ("\n]\n", '\n]\n[invariants]\nx = "Bernoulli(p=1)"', ":14: .*cannot be a distribution"),
        ("\n]\n", "\n]\n[experiment.expect]\ndone = 24", ":14: .*tolerance"),
        ("\n]\n", "\n]\n[experiment.expect]\ndone.value = 24", ":14: .*needs the key `tolerance`"),
    ],
)
def test_a_mistake_is_refused_at_its_line(load, old, new, message):
    with pytest.raises(vd.SpecError, match=rf"^[^:]*spec\.toml{message}"):
        load(DESK.replace(old, new, 1))


def test_steps_that_double_and_double_are_refused(load):
    lists = [f"s{n} = [" + f"{{ do = 's{n + 1}' }}," * 9 + "]" for n in range(9)]
    text = DESK.replace(STEP, '{ do = "s0" }') + "\n".join(["[steps]", *lists, "s9 = []"])
    with pytest.raises(vd.SpecError, match="over 5,000 steps"):
        load(text)


def test_a_broken_claim_is_shown_at_its_line(load):
    with pytest.raises(vd.Violation) as raised:
        vd.run(load(DESK + '[invariants]\nidle = "busy(nurse) == 0"'), engine="reference")
    assert raised.value.time == 4
    assert "spec.toml:14" in str(raised.value)


def test_lines_are_found_past_every_kind_of_text():
    text = '''a = """x = [
"" # ]"""  # b = 1
'q.r' . "s\\"" = \'\'\'
\'\'\'\'
[[t]]
[[ t ]]
[[t.u]]
v = [ # ,
  1979-05-27 07:32:00, [],
  { w = "}", x = [
    2,
  ] },
]'''
    assert tomli.loads(text)["t"][1]["u"][0]["v"][2]["x"] == [2]
    lines = lines_of(text)
    wanted = {("a",): 1, ("q.r", 's"'): 3, ("t", 1): 6, ("t", 1, "u", 0, "v", 2, "x", 0): 11}
    assert {address: lines[address] for address in wanted} == wanted


def addresses(data, above=()):
    inner = (
        data.items()
        if isinstance(data, dict)
        else enumerate(data)
        if isinstance(data, list)
        else ()
    )
    for key, each in inner:
        yield (*above, key)
        yield from addresses(each, (*above, key))


def as_toml(data):
    if isinstance(data, dict):
        return "{\n" + "".join(f"{json.dumps(k)} = {as_toml(v)},\n" for k, v in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(as_toml, data))}]"
    return re.sub("^Infinity", "inf", json.dumps(data))


SPECS = [tomli.loads(text) for text in (WARD, *(text for text, _ in TWINS.values()))]
SPOTS = [(spec, address) for spec in SPECS for address in addresses(spec)]
ODD = [0, -1, 2.5, 1e300, 10**30, float("inf"), True, "", "x", "None", "'x'", "now", "{1: 2}", "()"]
ODD += ["Uniform(low=0, high=1)", [], [1], [[1]], ["x"], {}, {"x": 1}, {"delay": 1}, None]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.sampled_from(SPOTS), st.sampled_from(ODD))
def test_a_spec_with_any_value_replaced_is_read_or_refused(tmp_path_factory, spot, odd):
    spec, (*above, last) = spot
    owner = spec = copy.deepcopy(spec)
    for key in above:
        owner = owner[key]
    owner[last] = odd
    if odd is None:
        del owner[last]
    text = "".join(f"{json.dumps(key)} = {as_toml(value)}\n" for key, value in spec.items())
    assert lines_of(text).keys() == set(addresses(spec))
    (path := tmp_path_factory.getbasetemp() / "odd.toml").write_text(text)
    try:
        vd.load(path)
    except vd.SpecError as error:
        assert str(error).startswith(str(path))
