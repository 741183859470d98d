"""What the package promises as a whole: a light import, real types and whole files."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

import verides as vd
from verides.files.writing import write_atomically

HEAVY = {"llvmlite", "z3", "scipy", "hypothesis", "matplotlib", "jinja2", "rich", "pygraphviz"}
TYPED = """\
import verides as vd

def finish(s: int, now: float, job: int, since: float) -> vd.Outcome[int]:
    return s, []

vd.schedule(finish, 1, 2.0, after=vd.Exponential(mean=1.0))
vd.schedule(finish, 1)  # wrong
vd.schedule(finish, "one", 2.0)  # wrong
vd.schedule(finish, 1, 2.0, 3)  # wrong
vd.schedule(finish, 1, 2.0, after="soon")  # wrong
events: int = vd.run("cell.py", vd.Experiment(until=80, reps=3)).events
name: str = vd.run("cell.py").events  # wrong
vd.Experiment(until="late")  # wrong
vd.report("cell.py", "cell.html")
vd.rnu("cell.py")  # wrong
"""


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_and_loading_a_spec_load_nothing_heavy(pytestconfig):
    cell = str(pytestconfig.rootpath / "specs/milling_cell.py")
    assert not modules_after(f"import verides; verides.load({cell!r}); verides.run") & HEAVY


def test_intervals_do_not_load_scipy():
    code = "from verides.experiments import interval; assert interval([1, 2], 0.95)"
    assert "scipy" not in modules_after(code)


def test_the_import_alone_loads_neither_numpy_nor_the_command_line():
    assert not modules_after("import verides") & {*HEAVY, "numpy", "click", "pytest"}


def test_the_libraries_imported_are_those_declared(pytestconfig):
    root = pytestconfig.rootpath
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    declared = {re.split("[>=<]", each)[0] for each in project["dependencies"]}
    imports = re.compile(r"^ *(?:from (\w+)[\w.]* import |import (?:sys, )?(\w+)[\w. ]*$)", re.M)
    sources = (file.read_text(encoding="utf-8") for file in (root / "verides").rglob("*.py"))
    modules = {"".join(found) for text in sources for found in imports.findall(text)}
    for_types_or_extras = {"typing_extensions", "pytest", "pandas"}
    modules -= {"verides", *sys.stdlib_module_names, *for_types_or_extras}
    assert {{"z3": "z3-solver", "rpds": "rpds-py"}.get(m, m) for m in modules} == declared


def test_every_export_exists():
    assert all(hasattr(vd, name) for name in vd.__all__)
    assert not hasattr(vd, "rnu")


def test_report_stays_a_function_once_its_package_is_imported():
    from verides.api import report
    from verides.report import vet

    assert callable(vet)
    assert vd.report is report


def test_mypy_rejects_exactly_the_wrong_calls(tmp_path, pytestconfig):
    (tmp_path / "user.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    told = subprocess.run(
        [*command, tmp_path / "user.py"], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    refused = {int(line) for line in re.findall(r"user\.py:(\d+): error", told.stdout)}
    wrong = {n for n, line in enumerate(TYPED.splitlines(), 1) if line.endswith("# wrong")}
    assert refused == wrong, told.stdout + told.stderr


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("no space left")

    path = tmp_path / "kept.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_a_write_follows_a_link_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )
