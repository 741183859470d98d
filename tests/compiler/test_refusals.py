"""What cannot be compiled is refused at its line, and stale code is never passed off as current."""

import importlib.util
import inspect
import json
import random

import numpy as np
import pytest

import verides as vd
from tests.compiler.test_python import Job, Mode
from tests.compiler.twin import answer, compiled, model_of
from tests.generated import load
from verides.compiler import Purpose, Unsupported, compile_model

LOG = []
TABLE = np.array([1.0, 2.0])
calls = 0


def catches(i):
    try:
        return 1 // i
    except TypeError:  # here
        return 0


def counts_calls(i):
    global calls  # here
    calls += 1


def logs(i):
    LOG.append(i)  # here


def prints(i):
    print(i)  # here


def rolls_its_own(i):
    return random.random()  # here


def samples_numpy(i):
    return TABLE.std() + i  # here


def calls_a_library(i):
    return json.dumps(i)  # here


def walks_a_set(i):
    return tuple({i, 1})  # here


def ranks_a_set_with_ties(i):
    return min({Job(i), Job(i, Mode.BUSY)})  # here


def counts_the_turns_over_a_set(i):
    return any((last := x) > 0 for x in {i, 1}) and last  # here


def picks_from_what_varies(i):
    return vd.Empirical(values=(i, 1))  # here


def overloads_a_built_in(i):
    return (i, 1).index(1, 0, 2)  # here


def recurses(i):
    return 1 if i < 1 else i * recurses(i - 1)  # here


def asks_identity(i):
    return (i, 1) is (i, 1)  # here


def reuses_a_generator(i):
    items = (k for k in range(i))
    return sum(items) + sum(items)  # here


def aliases_across_turns(i):
    a = b = [0]
    for _ in range(i):
        a = [1]
    b.append(2)  # the list may be a's too
    return a[-1]


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (catches, "test with `if` first"),
        (counts_calls, "keep the value in the state"),
        (logs, "keep it in the state"),
        (prints, "verides trace"),
        (rolls_its_own, "vd.draw"),
        (samples_numpy, "tolist"),
        (calls_a_library, "a call to json.dumps"),
        (walks_a_set, "sorted"),
        (overloads_a_built_in, "with these arguments"),
        (ranks_a_set_with_ties, "may tie"),
        (counts_the_turns_over_a_set, "side effect"),
        (picks_from_what_varies, "DiscreteUniform"),
        (recurses, "use a loop"),
        (asks_identity, "use =="),
        (reuses_a_generator, "tuple"),
    ],
)
def test_refusal_gives_the_line_and_the_mend(function, advice):
    lines, first = inspect.getsourcelines(function)
    line = first + next(at for at, text in enumerate(lines) if "# here" in text)
    with pytest.raises(Unsupported, match=advice) as refusal:
        compile_model(model_of(function, (1,)))
    assert f"test_refusals.py:{line}: " in str(refusal.value)


def test_aliasing_that_is_lost_is_refused():
    with pytest.raises(Unsupported, match="two names"):
        compile_model(model_of(aliases_across_turns, (1,)))


def test_a_function_without_source_is_refused():
    with pytest.raises(Unsupported, match="no source"):
        compile_model(model_of(eval("lambda i: i"), (1,)))


def test_a_file_that_changed_after_import_is_refused(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(i):\n    return i + 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    path.write_text("def f(i):\n    return i + 2\n")
    with pytest.raises(Unsupported, match="has changed"):
        compile_model(model_of(module.f, (1,)))


def test_lambdas_on_one_line_are_told_apart():
    functions = [lambda i: i + 1, lambda i: i + 2, (lambda k: lambda i: i + k)(3), lambda i: 7]
    assert [answer(compiled(f, [(1,)]), (1,)) for f in functions] == [2, 3, 4, 7]


def test_a_change_to_anything_captured_is_noticed(monkeypatch):
    class Config:
        step = 1

    limits, names, config, offset = [[1, 2]], {"a": 1}, Config(), 5

    table = np.array([1, 2])

    def shift():
        nonlocal offset
        offset += 1

    def function(i):
        return limits[0][i] + names["a"] + config.step + offset + calls + table[i]

    for change in (
        lambda: limits[0].append(3),
        lambda: names.update(a=1.0),
        lambda: setattr(Config, "step", 2),
        lambda: setattr(config, "step", 3),
        lambda: monkeypatch.setitem(globals(), "calls", 9),
        shift,
        lambda: table.fill(0),
    ):
        program = compiled(function, [(0,)])
        assert program.is_current()
        change()
        assert not program.is_current()


def test_a_state_that_nests_without_end_is_refused():
    def wrap(s, now):
        return (s, "link"), [vd.schedule(wrap, after=1)]

    with pytest.raises(Unsupported, match="nests without end"):
        compile_model(vd.Model(initial=None, events=[wrap], start=[vd.schedule(wrap)]))


def test_a_key_that_is_sometimes_a_float_is_refused():
    def ring(s, now, key):
        return s, [vd.schedule(ring, now, after=1), vd.cancel(ring, 1)]

    with pytest.raises(Unsupported, match="mixed types"):
        compile_model(vd.Model(initial=0, events=[ring], start=[vd.schedule(ring, 1)]))


def test_no_proof_trusts_the_bounds_of_a_home_made_distribution():
    class Liar(vd.Distribution):
        def sample(self, source):
            return -1.0

    def event(s, now, *, x=vd.draw(Liar())):
        return x, []

    with pytest.raises(Unsupported, match="Liar"):
        model = vd.Model(initial=0.0, events=[event], start=[vd.schedule(event)])
        compile_model(model, Purpose.ANALYSE)


ODD_LAYOUTS = {
    "a string": 'def f(i):\n    text = """\nx = 1\n"""\n    return i + len(text) - 5\n',
    "brackets": "def f(i):\n    i = (i +\n1)\n# comment\n\n    return i + 1\nx = 1\n",
    "a continued line": "def f(i):\n    return i \\\n+ 2\n",
    "tabs": "class C:\n\t@staticmethod\n\tdef f(i):\n\t\ti += 1\n\t\treturn i + 1\nf = C.f\n",
    "a form feed": "def f(i):\n    i += 1\n\f    return i + 1\n",
    "one line": "def f(i): return i + 2\ndef g(i): return i\n",
}


@pytest.mark.parametrize("source", ODD_LAYOUTS.values(), ids=ODD_LAYOUTS)
def test_the_whole_of_a_function_is_read_however_it_is_laid_out(source):
    assert answer(compiled(load(source).f, [(1,)]), (1,)) == 3
