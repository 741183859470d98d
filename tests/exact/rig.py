import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from verides.cli.app import app

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"


def reference(file, key):
    path = REFERENCE / file
    if not path.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"../shared lacks {file}"))]
    cases = json.loads(path.read_text(encoding="utf-8"))[key]
    return [pytest.param(case, id=case["id"]) for case in cases]


def verides(line, status=0):
    outcome = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def as_json(line):
    return json.loads(verides(f"{line} --json").stdout, parse_constant=pytest.fail)


def by_formula(source, **parameters):
    return vd.solve(vd.load(source, **parameters) if parameters else source, method="formula")


def means(source, **parameters):
    return {name: value.mean for name, value in by_formula(source, **parameters).measures.items()}


def close(value, relative=1e-9):
    return pytest.approx(value, rel=relative, abs=0)
