"""A point that shares another's compilation must give what the reference kernel gives alone."""

import sys
from pathlib import Path
from types import ModuleType

import pytest
from attrs import frozen

import verides as vd
from verides.studies import points

SPECS = Path(__file__).parents[2] / "specs"
LENGTH = {"events": 150, "reps": 2, "warmup": 0}


def compilations(source, over):
    swept = vd.sweep(source, over, engine="native", jobs=1, **LENGTH)
    (name,) = over
    for point, value in zip(swept, over[name], strict=True):
        given = {name: value}
        if callable(source):
            alone = source(**given)
        else:
            alone = vd.load(source.path or source.source, **{**source.changed, **given})
        expected = vd.run(alone, engine="reference", jobs=1, **LENGTH)
        assert point.error is None
        assert point.measures == expected.measures
    return swept.compilations


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("M/M/1", "arrival_rate"),
        ("milling_cell.py", "mean_milling"),
        ("one_system/flow.toml", "load_time"),
        ("repair_net.toml", "failure_rate"),
        ("kanban_net.py", "fork.rate"),
    ],
)
def test_rates_compile_once(source, name):
    is_queue = source == "M/M/1"
    spec = (
        vd.load(source, arrival_rate=0.1, service_rate=2) if is_queue else vd.load(SPECS / source)
    )
    assert compilations(spec, {name: [0.55, 0.75, 1.25]}) == 1


def test_a_rate_that_meets_another_in_a_net():
    """A net shares one law between equal rates. Code for two laws serves one, not the reverse."""
    assert compilations(vd.load(SPECS / "kanban_net.py"), {"fork.rate": [0.55, 0.5]}) == 1
    assert compilations(vd.load(SPECS / "kanban_net.py"), {"fork.rate": [0.5, 0.55]}) == 2


def ticking(law, value=lambda s: s):
    def tick(s, now):
        return s + 1, [vd.observe("x", value(s)), vd.schedule(tick, after=law)]

    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick, after=law)])


GAP = vd.Exponential(mean=1.0)
PRESETS = {0.5: GAP, 1.0: vd.Exponential(mean=2.0), 2.0: vd.Exponential(mean=3.0)}
STEERED = {
    "a branch": lambda x: ticking(GAP, lambda s: s if x > 0.7 else -s),
    "an equality": lambda x: ticking(GAP, lambda s: 1 if (x, 2) == (1.0, 2) else 0),
    "a loop": lambda x: ticking(GAP, lambda s: sum(s + i for i in range(int(4 * x)))),
    "a key": lambda x: ticking(GAP, lambda s: {0.5: 1, 1.0: 5}.get(x, 9)),
    "text": lambda x: ticking(GAP, lambda s: len(f"{x * 5}")),
    "a table": lambda x: ticking(GAP, lambda s, t=tuple(x * i for i in range(40)): t[s % 40]),
    "a moment": lambda x: ticking(u := vd.Uniform(low=0, high=x), lambda s: u.variance),
    "a family": lambda x: ticking(vd.Exponential(mean=x) if x < 1 else vd.Constant(value=x)),
    "a shape": lambda x: ticking(vd.Gamma(shape=x, scale=1.0)),
    "a shared law": lambda x: ticking(PRESETS[x], lambda s: PRESETS[0.5].mean),
}


@pytest.mark.parametrize("kind", STEERED)
def test_a_float_that_steers_the_compiler(kind):
    compilations(lambda x: STEERED[kind](x), {"x": [0.5, 1.0, 2.0]})
    assert GAP.mean == 1.0


def test_two_objects_that_are_one_at_another_point():
    @frozen(eq=False)
    class Badge:
        pass

    def model(x):
        first = Badge()
        second = first if x > 0.7 else Badge()
        return ticking(GAP, lambda s: x + (first == second))

    compilations(model, {"x": [0.5, 1.0]})


def test_a_float_that_is_left_in_a_shared_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "settings", settings := ModuleType("settings"))

    def model(x):
        settings.x = x
        return ticking(GAP, lambda s: settings.x)

    compilations(model, {"x": [0.5, 1.0, 2.0]})


def test_laws_compile_once():
    laws = [vd.Exponential(mean=mean) for mean in (1, 2, 3)]
    assert compilations(lambda law: ticking(law), {"law": laws}) == 1
    assert [law.mean for law in laws] == [1, 2, 3]


@frozen
class Stock:
    left: int


def dwindling(n):
    def sell(s, now):
        return Stock(s.left - 1), [vd.observe("left", s.left), vd.schedule(sell, after=GAP)]

    return vd.Model(initial=Stock(n), events=[sell], start=[vd.schedule(sell)])


COUNTED = {
    "a divisor": lambda n: ticking(GAP, lambda s: s % n),
    "a loop": lambda n: ticking(GAP, lambda s: sum(s + i for i in range(n))),
    "the initial state": dwindling,
}


@pytest.mark.parametrize("kind", COUNTED)
def test_counts_share_a_compilation_once_the_first_point_proves_short(kind):
    assert compilations(lambda n: COUNTED[kind](n), {"n": [2, 3, 4, 2]}) == 2


def test_servers_share_a_compilation():
    spec = vd.load("M/M/c", arrival_rate=1.5, service_rate=1, servers=2)
    assert compilations(spec, {"servers": [2, 3, 4]}) == 2


def test_a_long_run_keeps_its_counts_constant(monkeypatch):
    monkeypatch.setattr(points, "_SHORT_RUN", LENGTH["events"])
    assert compilations(lambda n: COUNTED["a divisor"](n), {"n": [2, 3, 4, 2]}) == 3


NEEDED = {
    "to compile": lambda n: ticking(GAP, lambda s: len(f"{n * 4:x}")),
    "to fit in 64 bits": lambda n: ticking(GAP, lambda s: s + 10 ** (10 * n) // 10 ** (10 * n - n)),
    "by the kernel": lambda n: ticking(vd.Erlang(k=n, mean=1.0)),
}


@pytest.mark.parametrize("kind", NEEDED)
def test_a_count_that_must_be_known(kind):
    compilations(lambda n: NEEDED[kind](n), {"n": [2, 3, 4]})


def test_a_violation_is_told_in_the_points_own_terms(written):
    text = """
        import enum
        from attrs import frozen
        import verides as vd

        class Mode(enum.Enum):
            ON = 1

        @frozen
        class State:
            level: float = 0.0
            mode: Mode = Mode.ON

        def model(step=1.0):
            def rise(s, now):
                return State(s.level + step, s.mode), [vd.schedule(rise, after=1)]

            low = {"low": lambda s: s.level < 10 and s.mode is Mode.ON}
            start = [vd.schedule(rise)]
            return vd.Model(initial=State(), events=[rise], start=start, invariants=low)
    """
    swept = vd.sweep(written(text), {"step": [1.0, 2.5, 5.0]}, until=6, engine="native", jobs=1)
    assert [point.violation and point.violation["time"] for point in swept] == [None, 3, 1]
    assert swept.compilations == 1
