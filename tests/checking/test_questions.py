"""`always` and `sometimes` claims are independent: a false one ends no run and hides nothing."""

from attrs import evolve, frozen

import verides as vd


@frozen
class Level:
    n: vd.Count = 0


def up(s, now):
    return evolve(s, n=s.n + 1), []


def down(s, now):
    return evolve(s, n=s.n - 1), []


def ladder(**claims):
    events = (vd.when(lambda s: s.n < 900, up), vd.when(lambda s: s.n > 0, down))
    return vd.Model(initial=Level(), events=[events], **claims)


def test_each_is_decided_by_itself():
    def below(top):
        return lambda s: s.n < top

    always = {f"below {top}": below(top) for top in (3, 800, 901)}
    outcome = vd.check(ladder(always=always, sometimes={"over": lambda s: s.n > 900}), budget=120)
    assert outcome["below 3"].counterexample.events == 3
    assert outcome["below 800"].counterexample.events >= 800
    assert (outcome["below 901"].kind, outcome["below 901"].verdict) == ("always", "proved")
    assert outcome["over"].verdict == "violated"


def test_a_run_ignores_them():
    assert vd.run(ladder(always={"never": lambda s: False}), events=50).to_json()["events"] == 50


def test_one_that_can_raise_is_not_proved():
    outcome = vd.check(ladder(always={"ratio": lambda s: 1 / (s.n - 2) < 5}), budget=2)
    assert outcome["ratio"].verdict == "undecided"


def test_a_saved_counterexample_replays(tmp_path):
    model = ladder(always={"low": lambda s: s.n < 3})
    vd.check(model).save(tmp_path / "run.json")
    assert vd.replay(tmp_path / "run.json", model).verdict == "violated"
    mended = ladder(always={"low": lambda s: s.n < 901})
    assert vd.replay(tmp_path / "run.json", mended).verdict == "pass"
