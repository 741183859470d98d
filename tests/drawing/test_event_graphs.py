"""The event graph that is read from a compiled model."""

import random
from itertools import product

import pytest
from attrs import evolve, frozen

import verides as vd

FIELDS = ("waiting", "busy", "alarms")


@frozen
class Shop:
    waiting: int = 0
    busy: int = 0
    alarms: int = 0


def arrive(s, now, *, urgent=vd.draw(vd.Bernoulli(p=0.2))):
    effects = [vd.schedule(arrive, after=vd.Exponential(mean=2))]
    if urgent and s.busy > 0:
        effects += [vd.pause(finish), vd.schedule(alarm, after=1)]
    return evolve(s, waiting=s.waiting + 1), effects


def begin(s, now):
    work = vd.schedule(finish, 3, after=vd.Exponential(mean=s.waiting))
    return evolve(s, waiting=s.waiting - 1, busy=s.busy + 1), [work]


def finish(s, now, left):
    if left > 1:
        return s, [vd.schedule(finish, left - 1, after=left * 2)]
    return evolve(s, busy=s.busy - 1), [vd.cancel(alarm), vd.observe("end", now)]


def alarm(s, now):
    if s.alarms < 5:  # Either way it resumes, so that is no condition.
        return evolve(s, alarms=s.alarms + 1), [vd.resume(finish)]
    return s, [vd.count("ignored"), vd.resume(finish)]


SHOP = vd.Model(
    initial=Shop(),
    events=[finish, alarm, arrive, vd.when(lambda s: s.waiting > 0 and s.busy < 2, begin)],
    start=[vd.schedule(arrive, after=0.5)],
)


def links(model):
    return {tuple(link.values()) for link in vd.show(model, events=True).to_json()["links"]}


def test_who_does_what_to_whom():
    assert links(SHOP) == {
        ("(start)", "schedule", "arrive", "0.5", ""),
        ("arrive", "schedule", "arrive", "Exponential(mean=2)", ""),
        ("arrive", "pause", "finish", "", "busy > 0 and urgent"),
        ("arrive", "schedule", "alarm", "1", "busy > 0 and urgent"),
        ("arrive", "enable", "begin", "", ""),
        ("begin", "schedule", "finish", "Exponential(…)", ""),
        ("finish", "schedule", "finish", "left * 2", "left > 1"),
        ("finish", "cancel", "alarm", "", "left <= 1"),
        ("finish", "enable", "begin", "", ""),
        ("alarm", "resume", "finish", "", ""),
    }


def test_what_events_record_is_among_the_measures():
    assert vd.show(SHOP).to_json()["measures"] == ["end", "ignored"]


def test_a_loop_makes_an_edge_conditional():
    def spread(s, now):
        return s + 1, [vd.schedule(spread, after=1) for _ in range(s)]

    model = vd.Model(initial=1, events=[spread], start=[vd.schedule(spread)])
    ((*_, condition),) = [link for link in links(model) if link[0] == "spread"]
    assert condition


def test_a_model_that_does_not_compile_says_what_is_missing(tmp_path):
    def toss(s, now):
        return s, [vd.schedule(toss, after=random.random())]

    model = vd.Model(initial=0, events=[toss], start=[vd.schedule(toss)])
    assert links(model) == {("(start)", "schedule", "toss", "", "")}
    with pytest.warns(match=r"is missing: test_event_graphs\.py:\d+: cannot compile"):
        vd.show(model, tmp_path / "toss.svg")
    assert "is missing" in (tmp_path / "toss.svg").read_text()


def test_an_event_that_nothing_schedules_is_named():
    assert (
        "Nothing schedules finish"
        in vd.show(vd.Model(initial=Shop(), events=[finish, alarm])).notes[0]
    )


def test_any_notation_has_an_event_graph():
    assert ("fail", "enable", "begin", "", "") in links("specs/repair_net.toml")


def nested_ifs(rng, depth):
    def test():
        atoms = [f"s.{name} {rng.choice(['<', '==', '>='])} 1" for name in rng.sample(FIELDS, 2)]
        return rng.choice([atoms[0], f"not {atoms[0]}", " and ".join(atoms), " or ".join(atoms)])

    def block():
        return [f"    {line}" for line in nested_ifs(rng, depth - 1)]

    if depth == 0:
        return [rng.choice(["pass", "out += [vd.schedule(go, after=1)]", "return s, out"])]
    return [f"if {test()}:", *block(), "else:", *block(), *nested_ifs(rng, 0)]


@pytest.mark.parametrize("seed", range(20))
def test_a_condition_holds_exactly_where_python_schedules(seed, tmp_path):
    body = ["out = []", *nested_ifs(random.Random(seed), 2), "return s, out"]
    lines = ["import verides as vd", f"from {__name__} import Shop", "def go(s, now):"]
    lines += [f"    {line}" for line in body]
    lines += ["model = vd.Model(initial=Shop(), events=[go], start=[vd.schedule(go)])"]
    (tmp_path / "ifs.py").write_text("\n".join(lines))
    model = vd.load(tmp_path / "ifs.py").model
    said = [link[-1] or "True" for link in links(model) if link[0] == "go"] or ["False"]
    for values in product(range(3), repeat=3):
        _, effects = model.events[0](Shop(*values), 0)
        state = dict(zip(FIELDS, values, strict=True))
        assert eval(said[0], state) == bool(effects)
