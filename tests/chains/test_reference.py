"""Published chains, and the queues of the reference tables by way of their chains."""

import pytest

import verides as vd
from tests.chains.benchmarks import measure_of, net_of_benchmark, reference
from tests.chains.rig import assert_values, solved


@pytest.mark.parametrize(
    ("name", "sizes"), [("kanban", [1, 2, 3]), ("tandem", [5, 7, 15, 31, 63]), ("fms", [1, 3])]
)
def test_a_benchmark(name, sizes, tmp_path):
    described = reference("ctmc.json")["models"][name]
    instances = {each[described["parameter"]]: each for each in described["instances"]}
    for size in sizes:
        solution, instance = solved(net_of_benchmark(described, size, tmp_path)), instances[size]
        measure, value, error = measure_of(described, solution)
        assert value == pytest.approx(instance["computed"][measure], rel=1e-11)
        assert error < 1e-8 * value
        for count in ("states", "arcs"):
            assert solution.details[count] == instance["computed"][count]
        if exact := instance["published"].get("reference"):
            assert abs(value - exact[measure]) <= error


def queue_of(case):
    parameters = {name: value for name, value in case.items() if name.endswith("_rate")}
    return vd.load(case["notation"], **parameters)


@pytest.mark.parametrize(
    "notation", ["M/M/3", "M/M/1/5000", "M/M/3/3/10", "M/M/inf", "M/M/5+M", "M/E2/1", "E10/M/1"]
)
def test_a_queue(notation):
    case = next(c for c in reference("kendall.json")["cases"] if c["notation"] == notation)
    expected = {name: value for name, value in case["expected"].items() if value is not None}
    assert_values(solved(queue_of(case)), expected)
