"""The plugin, as a user's pytest meets it."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from _pytest.pytester import SysModulesSnapshot

from pytest_verides import outcomes, scope
from tests.manual import Page
from verides import checking
from verides.notations.loading import READERS

ROOT = Path(__file__).parents[2]
COUNTER = """\
import verides as vd

def tick(s: int, now: float) -> vd.Outcome[int]:
    return s + 1, [vd.count("ticks"), *([vd.schedule(tick, after=1)] if s < 2 else [])]

model = vd.Model(
    initial=0, events=[tick], start=[vd.schedule(tick)],
    invariants={{"is small": lambda s: s <= {most}}}
)
experiment = vd.Experiment(until=5, expect={{"ticks": {expect}}})
"""
NET = """\
<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
<net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
<place id="p"><initialMarking><text>1</text></initialMarking></place><transition id="t"/>
<arc id="a" source="p" target="t"/></page></net></pnml>
"""
TRAP = "open('ran', 'w').close()\nmodel = 1\n"


def counter(most=3, expect="vd.Expect(3, 0)"):
    return COUNTER.format(most=most, expect=expect)


@pytest.fixture
def project(monkeypatch, pytester):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # pytester would unload what each run imports, but NumPy's extensions load only once.
    monkeypatch.setattr(SysModulesSnapshot, "restore", lambda self: None)

    def run(*arguments, files=None):
        for name, text in (files or {}).items():
            (pytester.path / name).parent.mkdir(parents=True, exist_ok=True)
            (pytester.path / name).write_text(text, encoding="utf-8")
        return pytester.runpytest_inprocess("-p", "verides", "--import-mode=importlib", *arguments)

    return run


@pytest.fixture
def jobs(monkeypatch):
    done = []

    def watch(name):
        work = getattr(outcomes, name)
        monkeypatch.setattr(outcomes, name, lambda *given: done.append(name) or work(*given))

    watch("checked"), watch("simulated")
    return done


def ids(result):
    return [line for line in result.outlines if "::" in line]


def files_of(result):
    return {line.partition("::")[0] for line in ids(result)}


def test_a_sound_spec_passes_with_one_check_and_one_simulation(project, jobs):
    result = project("cell.py", "-v", files={"cell.py": counter()})
    assert result.ret == 0
    for name in ("property[is small]", "experiment[main]", "expectation[main-ticks]"):
        assert f"cell.py::{name} PASSED" in result.stdout.str()
    assert jobs == ["checked", "simulated"]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (["cell.py", "--collect-only"], []),
        (["cell.py", "-k", "property and small"], ["checked"]),
        (["cell.py::property[is small]"], ["checked"]),
        (["cell.py", "-k", "expectation", "-m", "verides"], ["simulated"]),
    ],
)
def test_only_what_a_selected_test_needs_is_done(project, jobs, arguments, wanted):
    assert project(*arguments, files={"cell.py": counter()}).ret == 0
    assert jobs == wanted


def test_the_counterexample_is_the_message_and_reaches_junit(project):
    result = project("cell.py", "--junitxml=out.xml", files={"cell.py": counter(most=2)})
    cases = {case.get("name"): case for case in ElementTree.parse("out.xml").iter("testcase")}
    failed = {name for name, case in cases.items() if case.find("failure") is not None}
    assert failed == {"property[is small]", "experiment[main]"}
    assert "2 -> 3" in cases["property[is small]"].find("failure").text
    assert "experiment[main]" in cases["expectation[main-ticks]"].find("skipped").get("message")
    assert "Traceback" not in result.stdout.str()


def test_what_a_fault_leaves_open_fails_when_it_runs_alone(project):
    files = {"cell.py": counter(most=2)}
    project("cell.py", "-k", "expectation", files=files).assert_outcomes(failed=1)


def test_each_expectation_has_its_own_verdict(project):
    files = {"cell.py": counter(expect="[vd.Expect(3, 0), vd.Expect(4, 0)]")}
    result = project("cell.py", "-k", "not property", "-v", files=files)
    result.assert_outcomes(passed=3, failed=1)
    assert "expectation[main-ticks #2] FAILED" in result.stdout.str()
    assert "ticks is 3, against 4" in result.stdout.str()


def test_a_misspelt_measure_fails_without_repeating_the_work(project, jobs):
    files = {"cell.py": counter().replace('{"ticks"', '{"tiks"')}
    result = project("cell.py", "-k", "main", files=files)
    result.assert_outcomes(failed=2)
    assert "tiks" in result.stdout.str()
    assert jobs == ["simulated"]


def test_a_contract_that_the_check_alone_meets_is_not_lost(project, monkeypatch):
    listed = outcomes.properties_of
    monkeypatch.setattr(outcomes, "properties_of", lambda model: listed(model)[1:])
    result = project("cell.py::other_contracts", files={"cell.py": counter(most=2)})
    result.assert_outcomes(failed=1)
    assert "is small" in result.stdout.str()


def test_undecided_never_passes(project):
    files = {"cell.py": counter().replace("s < 2", "s >= 0").replace("s <= 3", "s < 10**15")}
    arguments = "cell.py::property[is small]", "--verides-budget=0.05"
    result = project(*arguments, files=files)
    result.assert_outcomes(failed=1)
    assert "Undecided" in result.stdout.str()
    project(*arguments, "--verides-undecided=skip").assert_outcomes(skipped=1)


def test_inconclusive_never_passes(project):
    files = {"cell.py": counter(expect="vd.Expect(3, 0.5, error=2)")}
    project("cell.py", "-k", "expectation", files=files).assert_outcomes(failed=1)


def test_the_option_overrides_the_budget_in_the_settings(project, monkeypatch):
    budgets, check = [], checking.check
    monkeypatch.setattr(
        checking, "check", lambda model, budget: budgets.append(budget) or check(model)
    )
    files = {"cell.py": counter(), "pytest.ini": "[pytest]\nverides_budget = 7"}
    project("cell.py", "-k", "small", files=files)
    project("cell.py", "-k", "small", "--verides-budget", "2.5")
    assert budgets == [7, 2.5]


@pytest.mark.parametrize(
    "setting",
    [
        *(f"verides_budget={value}" for value in ("0", "nan", "soon")),
        *("verides_undecided=pass", "verides_specs=nowhere"),
    ],
)
def test_a_bad_setting_is_a_usage_error(project, setting):
    result = project("-o", setting)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert setting.partition("=")[0] in result.stderr.str()


@pytest.mark.parametrize("named", ["specs", "specs/bad.{}"])
@pytest.mark.parametrize(
    ("ending", "text", "told"),
    [
        ("py", "import verides as vd\nmodel = vd.Modle()\n", "bad.py:2"),
        ("py", "import verides as vd\nmodel = (\n", "bad.py:2: SyntaxError"),
        ("toml", "[place.p\n", "bad.toml"),
        ("pnml", NET[:200], "bad.pnml"),
    ],
    ids=["name", "syntax", "toml", "pnml"],
)
def test_a_spec_that_does_not_load_is_one_error(project, named, ending, text, told):
    result = project(named.format(ending), files={f"specs/bad.{ending}": text})
    result.assert_outcomes(errors=1)
    assert told in result.stdout.str()
    assert "pytest_verides/" not in result.stdout.str()


def test_a_folder_gives_its_specs_and_runs_nothing_else(project):
    specs = {
        "models/cell.py": "\ufeff" + counter().replace("\n", "\r\n"),
        "models/variant.py": "from cell import model\n",
        "models/deeper/net.pnml": NET,
        "models/ward.toml": (ROOT / "specs/ward.toml").read_text(encoding="utf-8"),
    }
    others = {"models/train.py": TRAP, "models/ruff.toml": "x = 1", "models/pom.xml": "<a/>"}
    assert files_of(project("models", "--co", "-q", files=specs | others)) == set(specs)
    assert not Path("ran").exists()


def test_a_named_spec_keeps_its_own_test_functions(project):
    files = {"cell.py": counter() + "def test_own():\n    assert model.initial == 0\n"}
    found = ids(project("cell.py", "--co", "-q", files=files))
    assert {"cell.py::test_own", "cell.py::property[is small]"} <= set(found)


def test_listed_specs_join_the_testpaths(project):
    files = {
        "pyproject.toml": Page("testing.md").text("toml") + 'testpaths = ["tests"]',
        "specs/three_jobs.py": counter(),
        "specs/one_system/ward.toml": (ROOT / "specs/ward.toml").read_text(encoding="utf-8"),
        "specs/one_system/ruff.toml": "x = 1",
        "other/cell.py": counter(),
        "tests/test_it.py": "def test_it(): pass",
    }
    wanted = {"specs/three_jobs.py", "specs/one_system/ward.toml", "tests/test_it.py"}
    assert files_of(project("--co", "-q", files=files)) == wanted
    assert files_of(project("--co", "-q", "-o", "testpaths=")) == wanted
    assert files_of(project("--co", "-q", "tests")) == {"tests/test_it.py"}


def test_an_unrelated_project_does_not_even_import_verides(project):
    files = {
        "tests/test_it.py": "import sys\ndef test_it(): assert 'verides' not in sys.modules",
        "tests/data/net.pnml": NET,
        "tests/data/run.toml": "[experiment]\nepochs = 3",
        "tests/helper.py": "import verides\n" + TRAP,
        "src/train.py": TRAP,
    }
    project("--co", files=files)
    for arguments in ([], ["tests", "src"]):
        subprocess.run([sys.executable, "-m", "pytest", "-p", "verides", *arguments], check=True)
    assert not Path("ran").exists()


def test_verides_itself_is_not_rewritten(project):
    """A wheel marks every package that comes with a plugin, as this conftest does."""
    Path("conftest.py").write_text("import pytest\npytest.register_assert_rewrite('verides')")
    Path("test_it.py").write_text(
        "from verides.kernel import clock\ndef test_it(): assert '@pytest_ar' not in vars(clock)"
    )
    subprocess.run([sys.executable, "-m", "pytest", "-p", "verides"], check=True)


def test_xdist_workers_share_the_work(project):
    conftest = (
        "from pytest_verides import outcomes\n"
        "def checked(spec, *given):\n"
        "    with open('log', 'a') as log: log.write('checked')\n"
        "    return {test: ('fail', 'shared') for test in outcomes.check_tests(spec)}\n"
        "outcomes.checked = checked\n"
    )
    Path("cell.py").write_text(counter())
    Path("conftest.py").write_text(conftest)
    plugins = ["-p", "verides", "-p", "xdist", "-n2", "--basetemp=temp", "--assert=plain"]
    command = [sys.executable, "-m", "pytest", *plugins, "-v", "-k", "property", "cell.py"]
    told = subprocess.run(command, capture_output=True, text=True).stdout
    assert all(word in told for word in ("[gw0]", "[gw1]", "shared"))
    assert told.count("\nshared") == told.count("] FAILED"), told
    assert Path("log").read_text() == "checked"


def test_every_ending_that_verides_reads_is_looked_at():
    assert set(scope._ENDINGS) == set(READERS)
