import os
import subprocess
import sys
from pathlib import Path

import pytest

from verides.digest import digest
from verides.notations import load

SPECS = Path(__file__).parent.parent / "specs"
HELPER = "LIMIT = 3\nUNUSED = 1\n\n\ndef step(n):\n    return min(n + 1, LIMIT)\n"
SPEC = '''"""A counter."""
import enum
from pathlib import Path
from typing import Annotated

import icontract
import numpy as np
from attrs import frozen

import helping
import verides as vd

GAPS = [float(x) for x in (Path(__file__).parent / "gaps.csv").read_text().split()]
TABLE = Path(__file__).parent / "table.txt"
WEIGHTS = np.array([1.0, 2.0])
NAMES = frozenset({"a", "b", "c"})
MOST = 9


class Mode(enum.Enum):
    ON = 1


@frozen
class State:
    n: Annotated[int, vd.Capacity(MOST)] = 0
    mode: Mode = Mode.ON
    line: vd.Queue[int] = vd.Queue([4, 5])

    @property
    def twice(self):
        return 2 * self.n


def model(scale=1.0):
    @icontract.require(lambda s: s.n >= 0)
    def tick(s, now, *, luck=vd.draw(vd.Bernoulli(p=0.5))):
        """Count."""
        seen = vd.observe(f"x{len(NAMES)}", scale * WEIGHTS[0] + len(TABLE.read_text()))
        return State(helping.step(s.n)), [seen, vd.schedule(tick, after=vd.Empirical(values=GAPS))]

    return vd.Model(
        initial=State(), events=[tick], start=[vd.schedule(tick)], averages={"n": lambda s: s.twice}
    )
'''
FILES = {"spec.py": SPEC, "helping.py": HELPER, "gaps.csv": "1\n2\n", "table.txt": "abc"}


def written(folder, old="", new=""):
    assert not old or sum(text.count(old) for text in FILES.values()) == 1
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new) if old else text)
    return folder / "spec.py"


def digests(tmp_path, old, new):
    edits = {"a": ("", ""), "b": (old, new)}
    return {digest(load(written(tmp_path / name, *edit)).model) for name, edit in edits.items()}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 3", "LIMIT = 4"),
        ("n + 1", "n + 2"),
        ("1\n2\n", "1\n3\n"),
        ("abc", "abd"),
        ("2.0]", "2.5]"),
        ('"c"', '"d"'),
        ("MOST = 9", "MOST = 8"),
        ("ON = 1", "ON = 2"),
        ("[4, 5]", "[5, 4]"),
        ("2 * self", "3 * self"),
        ("scale=1.0", "scale=1.5"),
        ("s.n >= 0", "s.n > -2"),
        ("p=0.5", "p=0.25"),
        ("[vd.schedule(tick)]", "[vd.schedule(tick, after=1)]"),
        ("initial=State()", "resolution=0.001, initial=State()"),
    ],
)
def test_it_changes_with_what_the_model_is(tmp_path, old, new):
    assert len(digests(tmp_path, old, new)) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("MOST = 9", "# A remark.\n\n\nMOST = (9)"),
        ('"""Count."""', '"""Other words."""  # And a remark.'),
        ("UNUSED = 1", "UNUSED = 2"),
        ("initial=State()", "name='other', initial=State()"),
    ],
)
def test_it_ignores_how_and_where_it_is_written(tmp_path, old, new):
    assert len(digests(tmp_path, old, new)) == 1


@pytest.mark.parametrize("spec", sorted(SPECS.glob("*.toml")), ids=lambda path: path.stem)
def test_a_toml_spec_keeps_it_when_moved_and_commented(tmp_path, spec):
    moved = tmp_path / "moved.toml"
    moved.write_text("# A remark.\n\n" + spec.read_text())
    assert digest(load(moved).model) == digest(load(spec).model)


@pytest.mark.parametrize(
    ("spec", "old", "new"),
    [
        ("ward.toml", "1.5 / acuity", "1.5 * acuity"),
        ("repair_net.toml", "running + broken", "running - broken"),
        ("tandem_event_graph.toml", "now - since", "now + since"),
    ],
)
def test_it_changes_with_a_toml_spec(tmp_path, spec, old, new):
    assert old in (SPECS / spec).read_text()
    (tmp_path / spec).write_text((SPECS / spec).read_text().replace(old, new))
    assert digest(load(tmp_path / spec).model) != digest(load(SPECS / spec).model)


def test_it_is_the_same_in_another_process_and_loads_no_llvm(tmp_path):
    specs = [written(tmp_path / "a"), SPECS / "ward.toml", SPECS / "kanban_net.py"]
    program = (
        "import sys; from verides.digest import digest; from verides.notations import load;"
        "print(*(digest(load(p).model) for p in sys.argv[1:]), 'llvmlite' in sys.modules)"
    )
    command, environment = [sys.executable, "-c", program, *specs], os.environ.copy()
    environment["PYTHONHASHSEED"] = "77"
    printed = subprocess.check_output(command, env=environment, text=True).split()
    assert printed == [*(digest(load(spec).model) for spec in specs), "False"]
