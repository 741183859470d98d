"""The benchmark chains of the reference file, as nets."""

import importlib.util
import json
import math
import re
from pathlib import Path

import pytest

from verides.nets import Net, Transition

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"


def reference(name):
    if not (REFERENCE / name).exists():
        pytest.skip(f"../shared/reference/{name} is absent")
    return json.loads((REFERENCE / name).read_text())


def net_of_benchmark(described, size, folder):
    """Its expressions go into a source file, since functions are compiled from their source."""
    constants = {described["parameter"]: size, "floor": math.floor, "min": min}
    places = {name: eval(str(n), dict(constants)) for name, n in described["places"].items()}

    def spelt(expression):
        names = compile(str(expression), "", "eval").co_names
        if places.keys().isdisjoint(names):
            return repr(eval(str(expression), dict(constants)))
        return "lambda m: " + re.sub(r"\w+", lambda w: "m." * (w[0] in places) + w[0], expression)

    def arcs(given):
        return "{\n" + "".join(f"{place!r}: {spelt(n)},\n" for place, n in given.items()) + "}"

    lines = ["from math import floor", f"{described['parameter']} = {size}", "ROWS = ["]
    for row in described["transitions"]:
        lines += [f"dict(name={row['name']!r}, inputs={arcs(row['in'])},"]
        lines += [f"outputs={arcs(row['out'])},"]
        lines += [f"{key}={spelt(row[key])}," for key in ("rate", "weight", "guard") if key in row]
        lines += ["),"]
    path = Path(folder) / f"benchmark_{len(places)}_{size}.py"
    path.write_text("\n".join([*lines, "]"]))
    found = importlib.util.spec_from_file_location(path.stem, path)
    found.loader.exec_module(module := importlib.util.module_from_spec(found))
    return Net(places, [Transition(**row) for row in module.ROWS])


def measure_of(described, solution):
    """Its one measure's name, value and error."""
    ((name, measure),) = described["measures"].items()
    if "mean" in measure:
        terms = {f"tokens.{place}": 1 for place in measure["mean"].split("+")}
    else:
        terms = {f"throughput.{t}": factor for t, factor in measure["firing_rate"].items()}
    value = sum(factor * solution[term].mean for term, factor in terms.items())
    return name, value, sum(factor * solution[term].error for term, factor in terms.items())
