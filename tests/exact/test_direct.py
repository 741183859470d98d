"""Hypothesis picks the parameters, and each formula must equal a direct solution."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

import verides as vd
from tests.exact.direct import mean, outlasts, steady
from tests.exact.rig import by_formula, close, means
from verides.flow import Network, Station

rates = st.floats(0.2, 5)
loads = st.floats(0.1, 0.7)


def agree(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8, abs=1e-10)


@given(
    rates,
    rates,
    st.integers(1, 6),
    st.integers(0, 8),
    st.none() | st.integers(1, 15),
    st.just(0) | rates,
    st.floats(0, 3),
)
def test_birth_and_death(arrival, service, c, room, population, patience, time):
    top = min(c + room, population or math.inf)

    def tries(n):
        return arrival * (population - n if population else 1)

    def moves(n):
        yield n + 1, tries(n) * (n < top)
        yield n - 1, min(n, c) * service + max(n - c, 0) * patience

    p = steady(0, moves)
    offered, admitted = mean(p, tries), mean(p, lambda n: tries(n) * (n < top))
    behind = [p[n] * tries(n) / admitted for n in range(c, top)]
    waiting = mean(p, lambda n: max(n - c, 0))
    text = f"M/M/{c}/{c + room}/{population or 'inf'}+M"
    solution = by_formula(
        text, arrival_rate=arrival, service_rate=service, abandonment_rate=patience
    )
    expected = {
        "p0": p[0],
        "L": mean(p, lambda n: n),
        "Wq": waiting / admitted,
        "throughput": admitted - waiting * patience,
        "p_block": 1 - admitted / offered,
        "p_wait": sum(behind),
    }
    agree({name: value.mean for name, value in solution.measures.items()}, expected)
    longer = outlasts(behind, c * service, patience, time) if behind else 0
    assert solution.waiting.tail(time) == pytest.approx(longer, rel=1e-8, abs=1e-10)
    if quantile := solution.waiting.quantile(0.9):
        assert outlasts(behind, c * service, patience, quantile) == close(0.1, 1e-7)


@given(st.integers(2, 4), st.integers(1, 6), loads)
def test_erlang_arrivals_at_several_servers(k, c, load):
    def moves(state):
        n, phase = state
        yield (n, phase + 1) if phase < k - 1 else (min(n + 1, 90), 0), k * load * c
        yield (n - 1, phase), min(n, c)

    p = steady((0, 0), moves)
    expected = {
        "p0": mean(p, lambda s: s[0] == 0),
        "L": mean(p, lambda s: s[0]),
        "p_wait": k * mean(p, lambda s: s[0] >= c and s[1] == k - 1),
    }
    agree(means(f"E{k}/M/{c}", arrival_rate=load * c, service_rate=1), expected)


def test_the_point_at_which_a_term_of_takacs_is_zero_over_zero():
    """With these gaps, half of those who find the line at one length find it longer."""
    rate = 1 / (2 * (2**0.5 - 1))
    near = [means("E2/M/2", arrival_rate=rate * f, service_rate=1)["Wq"] for f in (1, 1 + 1e-9)]
    assert near[0] == close(near[1], 1e-7)
    gap = vd.Hyperexponential(chances=[0.5, 0.5], means=[0.25, 4])
    apart = vd.Hyperexponential(chances=[0.5, 0.5], means=[0.25, 4 + 1e-9])
    at, beside = (means("G/M/2", arrival=law, service_rate=1)["Wq"] for law in (gap, apart))
    assert at == close(beside, 1e-7)


@pytest.mark.parametrize("c", [1, 3])
@pytest.mark.parametrize(
    ("plain", "same"),
    [
        (vd.Gamma(shape=0.5, mean=1), vd.Scipy(stats.gamma(0.5, scale=2))),
        (vd.Uniform(low=0.5, high=1.5), vd.Uniform(low=0.5, high=9).truncated(high=1.5)),
    ],
)
def test_quadrature_is_within_its_error_of_a_closed_form(plain, same, c):
    expected = means(f"G/M/{c}", arrival=plain, service_rate=1.25 / c)
    for name, value in by_formula(f"G/M/{c}", arrival=same, service_rate=1.25 / c).measures.items():
        assert abs(value.mean - expected[name]) <= value.error < 1e-3


@given(st.integers(1, 4), loads)
def test_erlang_service(k, load):
    p = steady(0, lambda work: [(work + k, load * (work < 90 * k)), (work - 1, k * (work > 0))])
    found = means(f"M/E{k}/1", arrival_rate=load, service_rate=1)
    agree(found, {"L": mean(p, lambda work: math.ceil(work / k)), "p0": p[0]})


@settings(max_examples=8)
@given(st.floats(0.05, 0.2), st.floats(0.05, 0.2), st.floats(0.5, 2), st.booleans())
def test_two_classes_on_one_server(urgent_load, other_load, other_rate, preempts):
    arrival, service = (urgent_load, other_load * other_rate), (1, other_rate)

    def settled(a, b, serving):
        if preempts or serving is None:
            serving = 0 if a else 1 if b else None
        return a, b, serving

    def moves(state):
        a, b, serving = state
        yield settled(a + 1, b, serving), arrival[0] * (a < 20)
        yield settled(a, b + 1, serving), arrival[1] * (b < 36)
        if serving is not None:
            yield settled(a - (serving == 0), b - (serving == 1), None), service[serving]

    p = steady((0, 0, None), moves)
    order = "PREEMPTIVE" if preempts else "PRIORITY"
    found = means(f"M/M/1/{order}", arrival_rate=arrival, service_rate=service)
    agree(found, {"L[1]": mean(p, lambda s: s[0]), "L[2]": mean(p, lambda s: s[1])})


@given(
    st.lists(st.tuples(rates, st.sampled_from([1, 2, 3, math.inf])), min_size=2, max_size=4),
    st.integers(1, 6),
    st.data(),
)
def test_a_closed_network(stations, population, data):
    size = len(stations)
    row = st.lists(st.floats(0.05, 1), min_size=size, max_size=size)
    routing = [[p / sum(own) for p in own] for own in (data.draw(row) for _ in stations)]

    def moves(state):
        for i, (rate, servers) in enumerate(stations):
            for j in range(size):
                after = tuple(n - (at == i) + (at == j) for at, n in enumerate(state))
                yield after, rate * min(state[i], servers) * routing[i][j]

    p = steady((population,) + (0,) * (size - 1), moves)
    listed = [Station(f"s{i}", vd.Exponential(rate=r), c) for i, (r, c) in enumerate(stations)]
    found = means(Network(listed, routing, population=population))
    for i, (rate, servers) in enumerate(stations):
        busy = sum(chance * min(state[i], servers) for state, chance in p.items())
        present = sum(chance * state[i] for state, chance in p.items())
        agree(found, {f"s{i}.L": present, f"s{i}.throughput": busy * rate})


@settings(max_examples=10)
@given(st.floats(0.05, 0.2), st.floats(0, 0.5), st.integers(1, 3))
def test_an_open_network(rate, back, servers):
    def moves(state):
        a, b = state
        yield (a + 1, b), rate * (a < 30)
        yield (a - 1, min(b + 1, 30)), min(a, servers)
        yield (min(a + 1, 30), b - 1), 2 * back * (b > 0)
        yield (a, b - 1), 2 * (1 - back) * (b > 0)

    p = steady((0, 0), moves)
    first = Station("a", vd.Exponential(rate=1), servers, arrivals=rate)
    found = means(Network([first, Station("b", vd.Exponential(rate=2))], [[0, 1], [back, 0]]))
    agree(found, {"a.L": mean(p, lambda s: s[0]), "W": mean(p, sum) / rate})


@given(st.integers(2, 5), loads, st.floats(0, 12))
def test_the_wait_behind_erlang_services(k, load, time):
    p = steady(0, lambda work: [(work + k, load * (work < 40 * k)), (work - 1, k * (work > 0))])
    longer = mean(p, lambda work: special.gammaincc(work, k * time) if work else 0)
    waiting = by_formula(f"M/E{k}/1", arrival_rate=load, service_rate=1).waiting
    assert waiting.tail(time) == pytest.approx(longer, abs=1e-9)


@given(st.integers(1, 4), loads, st.floats(0, 10))
def test_the_wait_when_the_last_is_served_first(c, load, time):
    def busy_period(t):
        root = math.sqrt(load)
        return special.ive(1, 2 * c * root * t) * math.exp(-c * t * (1 - root) ** 2) / (t * root)

    ended = integrate.quad(busy_period, 1e-12, max(time, 1e-12), epsabs=1e-12)[0]
    found = by_formula(f"M/M/{c}/LIFO", arrival_rate=load * c, service_rate=1)
    assert found.waiting.tail(time) == pytest.approx(found["p_wait"].mean * (1 - ended), abs=1e-9)


@pytest.mark.parametrize("load", [0.3, 0.98])
def test_the_tail_of_the_wait_behind_constant_services_adds_up_to_its_mean(load):
    waiting = by_formula("M/D/1", arrival_rate=load / 2, service_rate=0.5).waiting
    assert waiting.cdf(1) == close((1 - load) * math.exp(load / 2))
    edges = [*range(0, 20, 2), 100, 300, 1500]
    area = sum(
        integrate.fixed_quad(np.vectorize(waiting.tail), *ends, n=14)[0] for ends in pairwise(edges)
    )
    assert area == close(load / (1 - load), 1e-6)


def test_gaps_that_are_piled_up_at_a_bound():
    gap = vd.Uniform(low=0, high=4).clipped(low=1, high=3)

    def transform(s):
        return (math.exp(-s) * (1 + 1 / s) + math.exp(-3 * s) * (1 - 1 / s)) / 4

    root = optimize.brentq(lambda x: transform(1 - x) - x, 0, 0.9)
    assert means("G/M/1", arrival=gap, service_rate=1)["p_wait"] == close(root, 1e-9)
