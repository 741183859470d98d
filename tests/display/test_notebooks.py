"""Through IPython's own formatter, with a model that is defined in a cell."""

import pytest

CELL = """
from attrs import evolve, frozen
import verides as vd

@frozen
class Shop:
    waiting: vd.Count = 0

def arrive(s, now):
    return evolve(s, waiting=s.waiting + 1), [vd.schedule(arrive, after=vd.Exponential(mean=1.0))]

def build(most=3):
    return vd.Model(
        initial=Shop(),
        events=[arrive],
        start=[vd.schedule(arrive)],
        invariants={"<i>room</i>": lambda s: s.waiting <= most},
        averages={f"<i>{n}": lambda s: s.waiting for n in range(60)},
    )

model, roomy = build(), build(10**6)
checked = vd.check(model, budget=120)
rates = dict(arrival_rate=1, service_rate=2)
queue = vd.load("M/M/1/2", **rates)
quick = dict(until=2, reps=3, engine="reference", jobs=1)
"""
SHOWN = {
    "model": "<img",
    "queue": "<img",
    "vd.show(queue)": "<img",
    "vd.start(model, 0)": "waiting",
    "vd.run(roomy, **quick)": "more measures",
    "checked": "Violated",
    "checked['<i>room</i>']": "&lt;i&gt;room",
    "checked['<i>room</i>'].counterexample": "waiting: 3 -&gt; 4",
    "vd.trace(model)": "is violated",
    "vd.trace(model).violation": "is violated",
    "vd.explore(queue)": "deadlock",
    "vd.solve(queue)": "utilization",
    "vd.staff('M/M/c', 'Wq<=1', **rates)": "Fewest servers: 1",
    "vd.sweep(build, {'most': [50, 60]}, **quick)": "most=60",
    "vd.probability(roomy, 'waiting > 1', **quick)": "probability",
    "vd.report(model, experiment=vd.Experiment(until=9), budget=120, jobs=1)": "Fail",
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    module = pytest.importorskip("IPython.core.interactiveshell")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(module.sys.modules, "__main__", module.sys.modules["__main__"])
        shell = module.InteractiveShell.instance(ipython_dir=str(tmp_path_factory.mktemp("home")))
        shell.run_cell(CELL).raise_error()
        yield shell
        module.InteractiveShell.clear_instance()


@pytest.mark.parametrize("expression", SHOWN)
def test_a_result_is_short_escaped_html_and_has_a_short_repr(shell, expression):
    value = shell.ev(expression)
    bundle, _ = shell.display_formatter.format(value)
    assert SHOWN[expression] in bundle["text/html"]
    assert "<i>" not in bundle["text/html"]
    assert len(bundle["text/html"]) < 60_000
    assert len(bundle["text/plain"].splitlines()) < 60
    assert len(repr(value)) < 200


def test_a_model_from_a_cell_compiles(shell):
    assert shell.ev("vd.run(roomy, until=2, jobs=1).engine") == "native"
