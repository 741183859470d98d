"""Every published case, through the command line."""

from decimal import Decimal
from fractions import Fraction

import pytest

from tests.exact.rig import as_json, close, reference

LAWS = {
    "gamma": "Gamma(shape={shape}, scale={scale})",
    "hyperexponential": "Hyperexponential(chances={probabilities}, means={means})",
    "uniform": "Uniform(low={low}, high={high})",
    "discrete": "Discrete(values={values}, chances={probabilities})",
}


def rates(case):
    return " ".join(f"{name}={value}" for name, value in case.items() if name.endswith("_rate"))


@pytest.mark.parametrize("case", reference("kendall.json", "cases"))
def test_a_single_queue(case):
    law = case.get("service_distribution", {"type": None})
    service = f"'service={LAWS[law['type']].format(**law)}'" if law["type"] in LAWS else ""
    data = as_json(f"solve {case['notation']} {rates(case)} {service}")
    found = data["measures"]
    expected = {name: value for name, value in case["expected"].items() if value is not None}
    assert (data["method"], data["exact"], set(found)) == ("formula", True, set(expected))
    for name, value in expected.items():
        assert found[name]["mean"] == close(value, 1e-12), name
        assert abs(found[name]["mean"] - value) <= found[name]["error"] + 6e-15 * value, name
    for name, digits in case.get("below_double_range", {}).items():
        assert float(Decimal(found[name]["below_double_range"]) / Decimal(digits)) == close(
            1, 1e-13
        )


@pytest.mark.parametrize("case", reference("kendall.json", "priority"))
def test_priority_classes(case):
    order = "PRIORITY" if case["discipline"] == "non-preemptive" else "PREEMPTIVE"
    listed = {
        name: ",".join(str(each[name]) for each in case["classes"])
        for name in ("arrival_rate", "service_rate")
    }
    found = as_json(f"solve {case['notation']}/{order} {rates(listed)}")["measures"]
    for rank, each in enumerate(case["classes"], 1):
        for name, value in each["expected"].items():
            assert found[f"{name}[{rank}]"]["mean"] == close(value, 1e-13)


@pytest.mark.parametrize("case", reference("kendall.json", "staffing"))
def test_staffing(case):
    form = "Wq<={max_Wq}" if "max_Wq" in case["target"] else "P(Wq<={t})>={min_probability}"
    data = as_json(f"staff M/M/c {rates(case)} --goal '{form.format(**case['target'])}'")
    (goal,) = data["goals"]
    found = {"servers": data["servers"], **goal}
    for name, value in case["expected"].items():
        assert found[name] == (value and close(value, 1e-12))


@pytest.mark.parametrize("case", reference("networks.json", "networks"))
def test_a_network(case, tmp_path):
    stations = ", ".join(
        f"Station({s['name']!r}, vd.Exponential(mean={s['mean_service']}), {s['servers']}, "
        f"{s.get('external_arrival_rate') or None})"
        for s in case["stations"]
    )
    routing = [[float(Fraction(p)) for p in row] for row in case.get("routing_exact", [])]
    (spec := tmp_path / "network.py").write_text(
        "import verides as vd\nfrom verides.flow import Network, Station\n"
        f"model = Network([{stations}], {routing or case['routing']}, "
        f"population={case.get('population')})\n"
    )
    found = as_json(f"solve '{spec}'")["measures"]
    expected = case["expected"]["system"] | {
        f"{station['name']}.{name}": value
        for name, values in case["expected"].items()
        if name != "system"
        for station, value in zip(case["stations"], values, strict=True)
        if value is not None
    }
    assert {name: each["mean"] for name, each in found.items()} == close(expected, 1e-12)
