import codecs
from pathlib import Path

import pytest
import tomli

import verides as vd
from verides.notations import assignments
from verides.notations.toml.lines import lines_of

SPECS = Path(__file__).parents[2] / "specs"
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
        ("4.0", "4,0", ":4: not TOML.*Decimals take a point"),
        ('"work" }', "2,5 }", ":10: not TOML.*Decimals take a point"),
        ('"work" }', '"2,5" }', ":10: .*Decimals take a point"),
        ("4.0", "4 min", ":4: not TOML.*no unit"),
        ('"gap"', "“gap”", ":7: not TOML.*curly quotes"),
        ("gap = 4", "gap\N{NO-BREAK SPACE}= 4", ":4: not TOML.*no-break space"),
        ("size = 1", "größe = 1", ":8: not TOML.*goes in quotes"),
        ("size = 1", 'file = "C:\\data"', ":8: not TOML.*write / for"),
        ('"work" },', '"work" }', ":11: not TOML.*comma"),
        ("\n]\n", "\n", ":12: not TOML.*cut short"),
        (DESK, " \r\n", " is empty"),
        ("work =", "warmup = 5\nwork =", r":5: `warmup` stands under \[parameters]"),
        ("nurse = 1", "nurse = nan", ":2: .*not a real number"),
        ("size = 1", '"\N{MICRO SIGN}" = 1', ":8: .*looks alike"),
        (STEP, "{ when = 0.3, then = [] }", ":11: .*Bernoulli"),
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
        ("\n]\n", "\n]\n[experiment.expect]\nnurse.wait = 2", ":14: `wait` is an expectation"),
        ("\n]\n", "\n]\n[experiment.expect]\ndone = 24", ":14: .*tolerance"),
        ("\n]\n", "\n]\n[experiment.expect]\ndone.value = 24", ":14: .*needs the key `tolerance`"),
    ],
)
def test_a_mistake_is_refused_at_its_line(load, old, new, message):
    with pytest.raises(vd.SpecError, match=rf"^[^:]*spec\.toml{message}"):
        load(DESK.replace(old, new, 1))


@pytest.mark.parametrize("path", sorted(SPECS.glob("one_system/*.toml")), ids=lambda p: p.stem)
@pytest.mark.parametrize(
    "claim", ['"9 <= 2,5"', "\"'9 <= 2'\"", "0.9", '["9 <= 2"]', '{ a = "9 <= 2" }']
)
def test_a_claim_that_would_only_pass_for_true_is_refused(load, path, claim):
    text = f"invariants.slip = {claim}\n{path.read_text(encoding='utf-8')}"
    with pytest.raises(vd.SpecError, match=r"spec\.toml:1: .*`slip`"):
        load(text)


@pytest.mark.parametrize(("do", "message"), [("1", "text in quotes"), ('"x = 2,5"', "Decimals")])
def test_a_wrong_state_change_is_refused(load, do, message):
    with pytest.raises(vd.SpecError, match=rf"spec\.toml:2: .*{message}"):
        load(f"state.x = 0\nvertex.Run.do = {do}")


@pytest.mark.parametrize("name", ["self", "\N{MICRO SIGN}"])
def test_a_name_that_no_field_can_have_is_refused(load, name):
    with pytest.raises(vd.SpecError, match="choose another name"):
        load(f'activity.b = 1\nentity."{name}" = {{ number = 1, cycle = "q -> b -> q" }}')


def test_a_count_may_be_a_quotient_and_a_name_may_have_a_micro_sign(load):
    text = DESK.replace("nurse = 1", 'nurse = "8 / gap"').replace('"work" }', '"\N{MICRO SIGN}" }')
    spec = load(text.replace("work =", '"\N{MICRO SIGN}" ='))
    assert vd.run(spec, engine="reference").measures["nurse.utilization"].mean == 24 / 200


def test_setting_a_parameter_that_nothing_uses_is_remarked_on(load):
    text = DESK.replace("work =", "spare = 1\nwork =")
    assert not load(text, "gap=2", "work=3").cautions
    assert "nothing in the spec uses the parameter spare" in load(text, "spare=2").cautions[0]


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
