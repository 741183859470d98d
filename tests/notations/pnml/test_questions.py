"""Formulas from a file, and claims that are typed."""

import csv
import enum
import json
import operator

import pytest
from attrs import evolve, frozen
from click.testing import CliRunner

import verides as vd
from tests.notations.pnml.samples import PQ, SHARED, T, arc, document, loaded, needs_shared
from verides.cli.app import app
from verides.notations import SpecError
from verides.notations.pnml import read_formulas

DRAIN = document(PQ.replace('"q"', '"q-1"') + T + arc("p", "t") + arc("t", "q-1"))
"""Three tokens go one by one from p to q-1."""
P_COUNT = "<tokens-count><place>p</place></tokens-count>"
FIREABLE = "<is-fireable><transition>t</transition></is-fireable>"


def always(condition):
    return f"<all-paths><globally>{condition}</globally></all-paths>"


def sometime(condition):
    return f"<exists-path><finally>{condition}</finally></exists-path>"


def compared(sign, number):
    constant = f"<integer-constant>{number}</integer-constant>"
    return f"<integer-{sign}>{P_COUNT}{constant}</integer-{sign}>"


def formulas(folder, *bodies):
    listed = "".join(
        f"<property><id>f{n}</id><formula>{body}</formula></property>\n"
        for n, body in enumerate(bodies)
    )
    (folder / "f.xml").write_text(f"<property-set>{listed}</property-set>")
    return folder / "f.xml"


def verides(*words, status):
    outcome = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return {each["name"]: each["verdict"] for each in json.loads(outcome.stdout)["properties"]}


def test_formulas_and_typed_claims_are_decided_and_replay_without_their_file(tmp_path):
    net, saved = loaded(tmp_path, DRAIN).path, tmp_path / "saved.json"
    bodies = always(compared("le", 3)), always(FIREABLE), sometime("<deadlock/>")
    file = formulas(tmp_path, *bodies, sometime(compared("gt", 3)))
    typed = (
        "--invariant",
        "p + tokens('q-1') == 3",
        "--invariant",
        "p > 1",
        "--sometimes",
        "p > 1",
    )
    found = verides("check", net, "--properties", file, *typed, "--save", saved, status=1)
    assert [found[f"f{n}"] for n in range(4)] == ["proved", "violated", "proved", "violated"]
    assert [found[n] for n in (typed[1], "p > 1", "sometimes p > 1")] == [
        "proved",
        "violated",
        "proved",
    ]
    assert "no deadlock" not in found
    file.unlink()
    assert verides("replay", saved, net, status=1) == {"f1": "violated", "p > 1": "violated"}


@pytest.mark.parametrize("sign", ["le", "lt", "ge", "gt", "eq", "ne"])
def test_comparisons(tmp_path, sign):
    file = formulas(tmp_path, always(compared(sign, 2)))
    (formula,) = read_formulas(file, loaded(tmp_path, DRAIN).model.origin)
    for tokens in (1, 2, 3):
        assert formula.claim()({"p": tokens}) == getattr(operator, sign)(tokens, 2)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (always(sometime(FIREABLE)), "CTL and LTL"),
        (f"<all-paths><finally>{FIREABLE}</finally></all-paths>", "CTL and LTL"),
        (f"<negation>{always(FIREABLE)}</negation>", "CTL and LTL"),
        ("<place-bound><place>p</place></place-bound>", "UpperBounds"),
        (always(FIREABLE.replace(">t<", ">u<")), "no transition 'u'"),
        (always(f"<negation>{FIREABLE * 2}</negation>"), "one element, not 2"),
        (always("<xor/>"), "<xor> is not a condition"),
    ],
)
def test_refused_formulas(tmp_path, body, said):
    with pytest.raises(SpecError, match=f"f.xml:1: .*{said}"):
        vd.check(loaded(tmp_path, DRAIN), properties=formulas(tmp_path, body))


@needs_shared
def test_the_contests_answers_for_a_small_net():
    folder, name = SHARED / "contest", "Angiogenesis-PT-01.pnml"
    table = csv.DictReader((folder / "expected_properties.csv").read_text().splitlines())
    rows = [row for row in table if row["net"] == name]
    check = vd.check(folder / name, properties=folder / rows[0]["file"])
    published = [{"true": "proved", "false": "violated"}[row["verdict"]] for row in rows]
    assert [check[row["id"]].verdict for row in rows] == published


class Mode(enum.Enum):
    OFF = 0
    ON = 1


@frozen
class Lamp:
    mode: Mode = Mode.OFF


@frozen
class Room:
    lamp: Lamp = Lamp()
    waiting: vd.Queue[int] = vd.Queue()


def switch(s, now):
    return evolve(s, lamp=Lamp(Mode.ON)), []


ROOM = vd.Model(initial=Room(), events=[switch], start=[vd.schedule(switch, after=1)])


def test_the_fields_of_a_python_model():
    claims = {"dark": "lamp.mode == Mode.OFF", "empty": "len(waiting) == 0"}
    check = vd.check(ROOM, invariants=claims, sometimes="lamp.mode == Mode.ON")
    found = [check[name].verdict for name in (*claims, "lamp.mode == Mode.ON")]
    assert found == ["violated", "proved", "proved"]


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("lamp.mode != 'ON'", "never equal. Write a member as CLASS.NAME"),
        ("waiting == 0", "never equal.*len"),
        ("waiting <= 3", "write len"),
        ("lamp.mood", "Did you mean `lamp.mode`"),
        ("open('x')", "not a distribution or a known function"),
        ("Bernoulli(p=0.5)", "not a condition"),
        (lambda s: True, "as text"),
    ],
)
def test_refused_claims(claim, said):
    with pytest.raises(SpecError, match=said):
        vd.check(ROOM, invariants=claim)


def test_a_flow_has_the_words_of_its_toml(tmp_path):
    source = 'units = { a = 2 }\n[source.s]\nrate = 9\nthen = { use = "a", time = 1 }'
    (spec := tmp_path / "flow.toml").write_text(source)
    check = vd.check(spec, invariants=["busy(a) <= 2", "waiting(a) < 2"])
    assert (check["busy(a) <= 2"].verdict, check["waiting(a) < 2"].verdict) == (
        "proved",
        "violated",
    )
    check.save(tmp_path / "saved.json")
    assert vd.replay(tmp_path / "saved.json", spec).verdict == "violated"


def test_a_number_is_no_claim_wherever_it_is_written(tmp_path):
    claim = '<claim kind="invariants" name="few" value="3"/>'
    with pytest.raises(SpecError, match=r":\d+: 'few' is a condition"):
        loaded(
            tmp_path,
            document(f'<toolspecific tool="verides" version="1">{claim}</toolspecific>{PQ}'),
        )
    with pytest.raises(SpecError, match="a claim is a condition"):
        vd.check(loaded(tmp_path, DRAIN), invariants="3")
    (file := tmp_path / "net.toml").write_text(
        '[parameters]\nmost = 3\n[place]\np = 1\n[invariants]\nfew = "most"\n'
    )
    with pytest.raises(SpecError, match=":6: `few` is a condition"):
        vd.load(file)
