import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd
from tests.exact.rig import as_json, means, verides

RATES = "arrival_rate=10 service_rate=4"


def test_erlang_b_by_its_recursion():
    servers, blocked = 0, 1
    while blocked > 0.01:
        servers += 1
        blocked = 10 * blocked / (servers + 10 * blocked)
    found = vd.staff("M/G/c/c", "p_block<=1%", arrival_rate=10, service=vd.Uniform(low=0, high=2))
    assert (found.servers, found.exact) == (servers, True)


GOALS = {
    "p_abandon<=0.05": lambda m: m["p_abandon"] <= 0.05,
    "p_block<0.01": lambda m: m["p_block"] < 0.01,
    "P(Wq>0)<=0.3": lambda m: m["p_wait"] <= 0.3,
    "W<=1.05": lambda m: m["W"] <= 1.05,
    "W>=0.9": lambda m: m["W"] >= 0.9,
    "utilization<=0.8": lambda m: m["utilization"] <= 0.8,
    "utilization>=0.6": lambda m: m["utilization"] >= 0.6,
    "throughput>=3": lambda m: m["throughput"] >= 3,
}


@settings(max_examples=settings().max_examples * 3 // 8)
@given(
    st.sets(st.sampled_from(list(GOALS)), min_size=1, max_size=3), st.floats(1, 6), st.booleans()
)
def test_the_search_finds_what_trying_every_count_finds(goals, arrival, is_hasty):
    rates = {"arrival_rate": arrival, "service_rate": 1, "abandonment_rate": 3 if is_hasty else 0.3}
    tried = ((c, means(f"M/M/{c}/10+M", **rates)) for c in range(1, 11))
    expected = next((c for c, m in tried if all(GOALS[goal](m) for goal in goals)), None)
    try:
        found = vd.staff("M/M/c/10+M", sorted(goals), **rates).servers
    except vd.Unreachable:
        found = None
    assert found == expected


def test_a_bound_that_is_met_exactly():
    rates = {"arrival_rate": 1, "service_rate": 2}
    assert [vd.staff("M/M/c", goal, **rates).servers for goal in ("Wq<=1/2", "Wq<0.5")] == [1, 2]
    assert vd.staff("M/M/c/400", "P(Wq<=1)>=1", **rates).servers == 400
    assert vd.staff("D/D/c", "Wq<=0", arrival_rate=3, service_rate=1).servers == 3


@pytest.mark.parametrize(
    "goal", ["wq <= 1/2", "W_q =< 0.5", "Pr{WQ > 0} ≤ 50 %", "utilisation<=.5"]
)
def test_a_goal_as_books_spell_it(goal):
    assert vd.staff("m / m / c", goal, arrival_rate=1, service_rate=2).servers == 1


def test_a_goal_for_one_class():
    queue = "M/M/c/PREEMPTIVE arrival_rate=1,6 service_rate=2"
    assert as_json(f"staff {queue} --goal 'Wq[1]<=1'")["servers"] == 4


def test_an_approximate_count_says_so():
    command = f"staff D/G/c {RATES} service_scv=1.1 --goal 'Wq<=0.05'"
    assert "--approximate" in verides(command, 2).output
    command += " --approximate"
    assert as_json(command)["exact"] is False
    assert verides(command).stdout.startswith("Fewest servers: 4, APPROXIMATELY")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("M/M/c --goal 'W<=0.25'", "only tends to 0.25"),
        ("M/M/c --goal 'W<=0.2'", "no number of servers meets W<=0.2"),
        ("M/M/c --goal 'Wq<=0'", "only tends to 0 "),
        ("M/M/c --goal 'P(Wq<=1)>=1'", "only tends to 1 "),
        ("M/M/c --goal 'Wq<=0.01' --goal 'utilization>=0.8'", "together with Wq<=0.01"),
        ("M/M/c/3 --goal 'p_block<=0.01'", "with 3 servers"),
        ("M/M/c/SIRO --goal 'P(Wq<=1)>=0.9'", "needs the distribution"),
        ("M/M/c --goal 'P(Wq<=1)>=90'", "such as 90%"),
        ("M/M/c --goal 'wqq<=1'", "no measure `wqq`. Did you mean `Wq`"),
        ("M/M/c --goal 'Wq<=0,05'", "Decimals take a point"),
        ("M/M/c --goal 'Wq<=5%'", "only a share is a percentage"),
        ("M/M/c --goal 'Wq<=10**400'", "must be a number"),
        ("M/M/c --goal 'p_abandon<=0.1'", "no measure `p_abandon`"),
        ("M/M/c --goal Wq", "a goal is one bound"),
        ("M/M/c --goal 'Wq<=-1'", "0 or more"),
        ("M/M/3 --goal 'Wq<=1'", "write c in their place"),
        ("M/M/c c=3 --goal 'Wq<=1'", "drop c="),
        ("spec.py --goal 'Wq<=1'", "such as M/M/c"),
    ],
)
def test_a_refusal(line, words):
    assert words in verides(f"staff {line} {RATES}", 2).stderr
