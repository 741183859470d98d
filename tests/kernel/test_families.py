"""Families of averages and claims, and names for their members."""

import pytest

import verides as vd

DEVICES = vd.Names(["cpu", "disk"])


def use(s, now, at):
    key = DEVICES.key(at)
    effects = [vd.observe("*.size", 5, key=key), vd.count("uses", key=key)]
    return s.set(at, s[at] + 1), [*effects, vd.schedule(use, at, after=1, stream=("*.gap", key))]


def model(**more):
    return vd.Model(initial=vd.Array([0, 0]), events=[use], start=[vd.schedule(use, 1)], **more)


def test_a_member_spells_a_name_at_its_star_or_else_in_brackets():
    whole = vd.compose(site=model(averages={"*.load": vd.each(DEVICES, lambda s, at: s[at])}))
    found = vd.measures(whole, vd.advance(whole, vd.start(whole), until=2).snapshot)
    assert {name: measure.mean for name, measure in found.items()} == {
        "site.disk.size": 5,
        "site.uses[disk]": 3,
        "site.cpu.load": 0,
        "site.disk.load": 1.5,
    }


def test_a_family_of_claims_may_count_the_calendar():
    idle = model(invariants={"idle": vd.each(2, lambda s, at, pending: not pending(use, at))})
    with pytest.raises(vd.Violation, match="false for member 1 of") as caught:
        vd.start(idle)
    assert caught.value.contract == "idle"
    assert caught.value.place.file == __file__


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: vd.Names("cpu"), "list of strings"),
        (lambda: vd.Names([1]), "list of strings"),
        (lambda: vd.Names(["a", "b", "b"]), "named 'b'"),
        (lambda: vd.each(["a"], max), "a size"),
        (lambda: model(invariants={"x": vd.each(2, lambda s: True)}), "a member"),
        (lambda: model(sometimes={"x": vd.each(2, lambda s, at: True)}), "no family"),
    ],
)
def test_a_mistake_is_refused(mistake, words):
    with pytest.raises(vd.ModelError, match=words):
        mistake()


@pytest.mark.parametrize("index", [-1, 2])
def test_a_key_is_within_the_names(index):
    with pytest.raises(IndexError):
        DEVICES.key(index)
