import codecs
import sys

import pytest

import verides as vd
from tests.sample_specs import TICKER, written
from verides.notations import assignments

KINDS = """
class Rule(enum.Enum):
    FIFO = 1
    LIFO = 2

def model(servers: int = 1, loose=2, rate=1.0, fast=False, rule=Rule.FIFO, label="x",
          sizes=(1, 2), room: int | None = 5, extra=None, gap=vd.Exponential(mean=1)):
    return vd.Model(initial=0)
"""
SEVERAL = """
def experiments(period):
    mean = vd.Expect(5.5 * period, tolerance=0.01, relative=True)
    return {
        "short": vd.Experiment(events=10, reps=3, expect={"now": mean}),
        "long": vd.Experiment(until=100, warmup=10, reps=2),
    }
"""


def typed(path, *words):
    return vd.load(path, **assignments(words))


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("servers=3", 3),
        ("servers=1e3", 1000),
        ("servers=007", 7),
        ("loose=2.5", 2.5),
        ("rate=2", 2.0),
        ("rate=inf", float("inf")),
        ("fast=True", True),
        ("fast=false", False),
        ("label=007", "007"),
        ("label=a=b", "a=b"),
        ("sizes=3,4", (3, 4)),
        ("sizes=[3]", (3,)),
        ("sizes=3", (3,)),
        ("room=None", None),
        ("extra=4", 4),
        ("extra=night", "night"),
        ("gap=Uniform(low=1, high=2)", vd.Uniform(low=1, high=2)),
    ],
)
def test_a_value_is_read_like_its_default(tmp_path, word, value):
    found = typed(written(tmp_path, KINDS), word).parameters[word.partition("=")[0]]
    assert (found, type(found)) == (value, type(value))


def test_an_enum_is_set_by_name(tmp_path):
    assert typed(written(tmp_path, KINDS), "rule=lifo").parameters["rule"].name == "LIFO"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("servers=2.5", "servers must be a whole number"),
        ("rate=1,5", "rate must be a number"),
        ("rate=nan", "rate must be a number"),
        ("rate=", "rate must be a number"),
        ("fast=maybe", "true or false"),
        ("rule=siro", "one of FIFO, LIFO"),
        ("sizes=(1,", "sizes must be"),
        ("gap=print(1)", "print is not a distribution"),
        ("gap=Exponential(mean=-1)", "mean"),
        ("server=2", "Did you mean `servers`"),
        ("servers", "NAME=VALUE"),
        ("rate=1 rate=2", "set twice"),
    ],
)
def test_a_bad_parameter_is_refused(tmp_path, words, message):
    with pytest.raises(vd.SpecError, match=message):
        typed(written(tmp_path, KINDS), *words.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "does not define `model`"),
        ("model = 3", "`model` is a vd.Model or a function"),
        ("def model(): pass", "must return a vd.Model"),
        ("def model(rate): pass", "needs a value for rate"),
        ("def model(:", r"spec.py:7: SyntaxError"),
        ("model = 1 / 0", r"spec.py:7: ZeroDivisionError"),
        ("def model():\n    vd.Exponential(mean=-1)", r"spec.py:8: .*mean"),
        ("raise SystemExit(0)", "SystemExit"),
        ("model = vd.Model(initial=0)\nexperiment = {'until': 5}", "must be a vd.Experiment"),
        ("model = vd.Model(initial=0)\ndef experiment(rate): pass", "no parameter `rate`"),
        ("vd.Experiment(expect={'wait': 4.5})", r"spec.py:7: expect is written as"),
        ("vd.ExpectTable(['time'], [(1, 2)])", "row 1 of the expected table has 2 cells"),
    ],
)
def test_a_faulty_spec_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(vd.SpecError, match=message):
        vd.load(written(tmp_path, text))


@pytest.mark.parametrize(("name", "message"), [("spec", "Did you mean"), (".", "is a folder")])
def test_what_is_no_spec_file_is_refused(tmp_path, name, message):
    written(tmp_path, TICKER)
    with pytest.raises(vd.SpecError, match=message):
        vd.load(tmp_path / name)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = written(tmp_path, TICKER, name="my spec (2).py")
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert vd.run(path, until=3).measures["now"].mean == 2


def test_an_edit_is_seen_at_once(tmp_path):
    for value in (1, 2):
        spec = written(tmp_path, TICKER.replace("period=1.0", f"period={value}.0"))
        assert vd.run(spec, events=1).time == value


def test_each_spec_imports_its_own_neighbours(tmp_path):
    path = list(sys.path)
    for value in (1, 2):
        folder = tmp_path / str(value)
        folder.mkdir()
        (folder / "plant_data.py").write_text(f"SIZE = {value}")
        spec = written(folder, "from plant_data import SIZE\nmodel = vd.Model(initial=SIZE)")
        assert vd.load(spec).model.initial == value
    assert sys.path == path


def test_expectations_follow_the_parameters_or_are_set_aside(tmp_path):
    path = written(tmp_path, TICKER, SEVERAL)
    (expected,) = vd.load(path, period=2.0).experiments["short"].expect["now"]
    assert (expected.value, expected.margin) == (11, 0.11)
    assert vd.load(path, limit=10**9).experiments["short"].expect
    spec = vd.load(path, limit=50)
    assert not spec.experiments["short"].expect
    assert "limit" in spec.notes[0]


def test_options_override_the_chosen_experiment(tmp_path):
    def chosen(spec, *name, **settings):
        design = spec.experiment(*name, **settings).completed()
        return design.until, design.events, design.warmup, design.reps

    several = vd.load(written(tmp_path, TICKER, SEVERAL))
    assert chosen(several) == (None, 10, 0, 3)
    assert chosen(several, reps=7) == (None, 10, 0, 7)
    assert chosen(several, until=5) == (5, None, 0, 1)
    assert chosen(several, "long", events=50) == (None, 50, 10, 2)
    named = "experiments = {'day': vd.Experiment(until=9, reps=4)}"
    assert chosen(vd.load(written(tmp_path, TICKER, named)), until=5) == (5, None, 0, 1)
    only = "experiment = vd.Experiment(until=9, warmup=1, reps=4)"
    assert chosen(vd.load(written(tmp_path, TICKER, only)), until=5, warmup=0) == (5, None, 0, 4)
    with pytest.raises(vd.SpecError, match="Did you mean `long`"):
        several.experiment("lng")
