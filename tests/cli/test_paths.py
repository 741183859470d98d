"""Messages name a spec's file from the working folder."""

import pytest

import verides as vd
from verides.kernel.places import Place

SPEC = """import verides as vd
def rise(n, now):
    return n + 1, [vd.schedule(rise, after=1)]
low = {"low": lambda n: n < 2}
model = vd.Model(initial=0, events=[rise], start=[vd.schedule(rise)], invariants=low)
"""


@pytest.mark.parametrize(("folder", "named"), [("specs", "up.py"), ("else", "../specs/up.py")])
def test_a_violation_is_placed_as_the_spec_was_named(tmp_path, monkeypatch, folder, named):
    for each in ("specs", "else"):
        (tmp_path / each).mkdir()
    (tmp_path / "specs/up.py").write_text(SPEC)
    monkeypatch.chdir(tmp_path / folder)
    with pytest.raises(vd.Violation) as raised:
        vd.run(named, until=5, engine="reference")
    assert f"see {named}:4" in str(raised.value)
    vd.report(tmp_path / "specs/up.py", "report.json")
    written = (tmp_path / folder / "report.json").read_text()
    assert '"up.py:4"' in written and "specs/" not in written


def test_a_data_file_keeps_the_name_that_it_was_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert str(Place(str(tmp_path / "a.toml"), 3)) == f"{tmp_path / 'a.toml'}:3"
