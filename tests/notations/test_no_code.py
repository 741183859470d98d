"""A data file never runs code, even where it names a Python file or module that is at hand."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from tests.checkpoints.forging import forged
from tests.notations.pnml.samples import P, document
from verides.cli.app import app

STORED = Path(__file__).parents[1] / "stored"
CALL = "__import__('planted').model"
FLOW = "[source.a]\nthen = []\n"
OURS = f'<toolspecific tool="verides" version="1"><settings rate="{CALL}"/></toolspecific>'


@pytest.fixture(autouse=True)
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text("open('ran', 'w').close()\nclass Batch: pass\nmodel = 1\n")
    yield
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.toml", f'{FLOW}rate = "{CALL}"'),
        ("a.toml", f'{FLOW}rate = "planted.model"'),
        ("a.toml", f"{FLOW}rate = \"eval('1')\""),
        ("a.toml", f'{FLOW}arrivals = "planted.py"'),
        ("a.toml", f'model = "planted.py"\n{FLOW}rate = 1'),
        ("a.toml", 'vertex.Run.do = "import planted"'),
        ("a.toml", f"{FLOW}rate = 1\nattributes.\"a=__import__('planted')\" = 1"),
        ("a.pnml", document(f'{P}<transition id="t">{OURS}</transition>')),
        ("a.pnml", '<!DOCTYPE a [<!ENTITY e SYSTEM "planted.py">]>' + document("&e;")),
    ],
)
def test_a_spec(name, content):
    Path(name).write_text(content)
    with pytest.raises(vd.SpecError):
        vd.load(name)


def test_a_counterexample_only_names_its_spec():
    data = json.loads((STORED / "counterexamples-1.json").read_bytes())
    Path("c.json").write_text(json.dumps(data | {"spec": "planted.py"}))
    result = CliRunner().invoke(app, ["replay", "c.json"])
    assert result.exit_code == 2 and "name the spec too" in result.stderr


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data["parameters"].update(gap=CALL),
        lambda data: data["runs"][0]["names"][0].update(name="planted.Batch"),
        lambda data: data["runs"][0]["rows"].append(["numpy", "O", "planted"]),
    ],
)
def test_a_checkpoint(edit):
    forged(file := Path(shutil.copy(STORED / "checkpoint-1.json", "c.json")), edit)
    with pytest.raises(vd.ModelError):
        vd.run(STORED / "kiln.py", resume=file, until=30, engine="reference")
